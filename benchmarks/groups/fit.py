"""Fitting distributions to a CSV column, beside pandas and SciPy."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from harness import Row, best_seconds, command_line, run, speed_row


def fit_peer(path: Path) -> None:
    """Fits five of our eight families, and takes each one's largest gap."""
    values = pd.read_csv(path)["minutes"].to_numpy()
    for family in [stats.expon, stats.gamma, stats.lognorm, stats.weibull_min, stats.norm]:
        parameters = family.fit(values) if family is stats.norm else family.fit(values, floc=0)
        stats.kstest(values, family.cdf, parameters)


def rows() -> Iterator[Row]:
    """Our whole process against the peer's calls, its imports not counted."""
    with tempfile.TemporaryDirectory() as folder:
        for count in [10_000, 1_000_000]:
            path, values = Path(folder) / "data.csv", np.random.default_rng(1).gamma(4, 3, count)
            np.savetxt(path, values, fmt="%.4f", header="minutes", comments="")
            ours = best_seconds(functools.partial(run, [command_line(), "fit", path]))
            peer = best_seconds(functools.partial(fit_peer, path), repeats=2)
            yield speed_row(f"`simprove fit`, {count:,} values", ours, "SciPy", peer, "2×")
