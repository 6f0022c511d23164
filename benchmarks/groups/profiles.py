"""Certified runs, profiles and bands, beside TABenchmark 0.2.0.

TABenchmark (github.com/UMN-Choi-Lab/TABenchmark, commit ad85bfb) must be installed from its source.
`TNTP` names a folder that holds `Anaheim/`.
"""

from __future__ import annotations

import json
import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tabench
from tabench.data import tntp
from tabench.experiments import profiles as theirs

import simprove as sp
from harness import ROOT, Row, best_seconds, command_line, duration, peak_megabytes, run, speed_row
from simprove import profiles as ours

PEER = "TABenchmark"
ANAHEIM = Path(os.environ.get("TNTP", ROOT.parent / "shared/data/tntp"), "Anaheim")
BAND = """
import numpy
from {module} import bootstrap_curve_band
bootstrap_curve_band(numpy.random.default_rng(0).random((30, 200)), 0)
"""


def certified_iteration() -> Iterator[Row]:
    """Ours is a whole benchmark, with reading the network, the certifier's bound and a ranking."""
    network = tntp.load_network(ANAHEIM / "Anaheim_net.tntp", name="anaheim")
    demand = tabench.Demand(matrix=tntp.parse_trips(ANAHEIM / "Anaheim_trips.tntp"))
    scenario = tabench.Scenario(name="anaheim", network=network, demand=demand, family="tntp")
    models, budget = [tabench.BiconjugateFrankWolfeModel()], tabench.Budget(iterations=100)
    peer = best_seconds(lambda: tabench.run_experiment(scenario, models, budget), 2) / 100
    seconds = best_seconds(lambda: sp.benchmark(ANAHEIM, "bfw", iterations=100, workers=1))
    yield speed_row("A certified `bfw` iteration on Anaheim", seconds / 100, PEER, peer, "30×")
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--solvers", "bfw", "--iterations", "100", "--workers", "1"]
        command: list[str | Path] = [
            command_line(),
            "bench",
            "--problems",
            ANAHEIM.resolve(),
            *flags,
        ]
        seconds = min(run(command, Path(folder)).seconds for _ in range(5))
    yield speed_row("The same through `simprove bench`", seconds / 100, PEER, peer, "30×")


def gaps(solvers: int, macroreps: int, checkpoints: int) -> Iterator[tuple[str, int, list[float]]]:
    """Noisy traces that fall at a rate of their own."""
    random = np.random.default_rng(0)
    for solver in range(solvers):
        for macrorep in range(macroreps):
            fall = np.linspace(0, random.uniform(6, 12 + solver), checkpoints)
            yield f"s{solver}", macrorep, np.exp(random.normal(0, 0.2, checkpoints) - fall).tolist()


def profiles_and_bands() -> Iterator[Row]:
    """10 solvers × 30 macroreplications × 200 checkpoints, called from Python."""
    rows: list[dict[str, Any]] = [
        {"model": name, "macrorep": macrorep, "iterations": k, "sp_calls": k}
        | {"feasible": 1.0, "relative_gap": gap}
        for name, macrorep, trace in gaps(10, 30, 200)
        for k, gap in enumerate(trace, 1)
    ]
    manifest = {"scenario": "made-up", "budget": {"sp_calls": 200}}
    own, other = ours.Run(rows, manifest), theirs.Run(rows, manifest)
    seconds = best_seconds(lambda: ours.cdf_solvability(own, 1e-4))
    peer = best_seconds(lambda: theirs.cdf_solvability(other, 1e-4), 3)
    yield speed_row("cdf solvability of 60,000 rows", seconds, PEER, peer, "30×")

    def band(module: Any, of: object) -> float:
        curves = [c for key, c in module.progress_curves(of).items() if key[0] == "s0"]
        return best_seconds(lambda: module.bootstrap_progress_band(curves, 0), 7)

    work = "A band of 30 curves from 10,000 resamples"
    yield speed_row(work, band(ours, own), PEER, band(theirs, other), "3×")
    modules = ["simprove.profiles", "tabench.experiments.bootstrap"]
    small, large = (peak_megabytes([sys.executable, "-c", BAND.format(module=m)]) for m in modules)
    work = "Its memory, Python and NumPy included"
    yield Row(
        work, f"{small:.0f} MB", f"{PEER}: {large:.0f} MB", f"{large / small:.1f}×", "< 100 MB"
    )


def many_rows(macroreps: int) -> Row:
    """`simprove profile`, with all its bands, on 10 solvers of 1,000 checkpoints."""
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "run.csv").open("w") as file:
            file.write("model,macrorep,iterations,sp_calls,wall_ms,feasible,relative_gap\n")
            for name, macrorep, trace in gaps(10, macroreps, 1000):
                lines = [f"{name},{macrorep},{k},{k},0.5,1.0,{y}\n" for k, y in enumerate(trace, 1)]
                file.write("".join(lines))
        Path(folder, "run.manifest.json").write_text(json.dumps({"scenario": "made-up"}))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        megabytes = peak_megabytes(
            [command_line(), "profile", "run.csv", "--workers", "1"], Path(folder)
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, count = sum(after[:2]) - sum(before[:2]), macroreps * 10_000
    spent = f"{duration(seconds)} of CPU, {megabytes:.0f} MB"
    work = f"`simprove profile` on {count:,} rows"
    return Row(work, spent, "", f"{duration(seconds / count)} a row", "linear, < 1 GB")


def rows() -> Iterator[Row]:
    """All on one thread."""
    command_line()
    yield from certified_iteration()
    yield from profiles_and_bands()
    yield from map(many_rows, [100, 1000])
