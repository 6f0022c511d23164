"""A whole surrogate from a file of past runs, beside scikit-learn's bare fit."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from groups.gaussian_process import INPUTS, error_row, fit_peer, sample
from harness import Row, command_line, peak_megabytes, run, speed_row


def rows() -> Iterator[Row]:
    """Ours is the whole process: choosing a model, checking it, Sobol indices and predictions."""
    points, values, queries = sample(2000)
    names = ",".join(f"x{j}" for j in range(INPUTS))
    with tempfile.TemporaryDirectory() as name:
        folder, style = Path(name), {"delimiter": ",", "comments": ""}
        np.savetxt(folder / "runs.csv", np.c_[points, values], header=f"{names},y", **style)
        np.savetxt(folder / "points.csv", queries, header=names, **style)
        options = "--data runs.csv --outputs y --predict points.csv --workers 1 --json"
        command = [command_line(), "surrogate", *options.split()]
        ours = min((run(command, folder) for _ in range(2)), key=lambda done: done.seconds)
        megabytes = peak_megabytes(command, folder)
    peer, seconds = fit_peer(points, values, starts=1)
    work = "Surrogate of 2,000 designs with 6 inputs"
    yield speed_row(work, ours.seconds, "scikit-learn, one start", seconds, "10×")
    means = [point["outputs"]["y"]["mean"] for point in json.loads(ours.output)["predictions"]]
    yield error_row("Error of that surrogate", np.array(means), peer.predict(queries), queries)
    yield Row("Its peak memory", f"{megabytes:.0f} MB", "", "", "under 300 MB")
