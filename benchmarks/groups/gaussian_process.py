"""Fitting and predicting with a Gaussian process, beside scikit-learn's."""

from __future__ import annotations

import json
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from harness import Row, best_seconds, native, run, speed_row

Array = NDArray[np.float64]
INPUTS = 6


def response(x: Array) -> Array:
    """The function of Friedman (1991), with a weak sixth input."""
    bend = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    return np.asarray(bend + 10 * x[:, 3] + 5 * x[:, 4] + np.cos(4 * x[:, 5]))


def sample(count: int) -> tuple[Array, Array, Array]:
    """Points, their noisy values, and 2,000 other points to predict at."""
    random = np.random.default_rng(count)
    points = random.random((count, INPUTS))
    return points, response(points) + random.normal(0, 0.5, count), random.random((2000, INPUTS))


def fit_peer(points: Array, values: Array, starts: int) -> tuple[GaussianProcessRegressor, float]:
    """The same model in scikit-learn, and the seconds its fit took."""
    kernel = ConstantKernel() * RBF([0.7] * INPUTS, (5e-3, 1e3)) + WhiteKernel(0.05, (1e-10, 10))
    peer = GaussianProcessRegressor(
        kernel, normalize_y=True, n_restarts_optimizer=starts - 1, random_state=0
    )
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        peer.fit(points, values)
    return peer, time.perf_counter() - start


def error_row(work: str, ours: Array, peer: Array, queries: Array) -> Row:
    """The root mean square errors of two predictions of the true response."""
    own, other = (np.sqrt(np.mean((mean - response(queries)) ** 2)) for mean in (ours, peer))
    return Row(work, f"{own:.4f}", f"scikit-learn: {other:.4f}", f"{own / other:.3f}", "≤ 1.1")


def rows() -> Iterator[Row]:
    """Six inputs, four starts, one thread."""
    for count in [200, 500, 1000]:
        points, values, queries = sample(count)
        with tempfile.TemporaryDirectory() as folder:
            data = {"points": points, "values": values, "queries": queries}
            path = Path(folder, "data.json")
            path.write_text(json.dumps({key: x.ravel().tolist() for key, x in data.items()}))
            ours = json.loads(run([native("gaussian_process"), path]).output)
        peer, seconds = fit_peer(points, values, starts=4)
        yield speed_row(f"Fit, n = {count:,}", ours["fit"], "scikit-learn", seconds, "10×")
        means = np.array(ours["mean"]), peer.predict(queries)
        yield error_row(f"Error of that fit, n = {count:,}", *means, queries)
        if count == 500:
            seconds = best_seconds(lambda p=peer, q=queries: p.predict(q, return_std=True))
            work = "Mean and deviation at 2,000 points, n = 500"
            yield speed_row(work, ours["predict"], "scikit-learn", seconds, "2×")
