"""What it costs to attach a model: the driver, a worker's pipe, the journal and resuming."""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import optuna

import simprove as sp
from harness import ROOT, Row, best_seconds, command_line, duration, peak_megabytes, run, speed_row

RANGES = {"x": (0.0, 1.0), "y": (0.0, 1.0)}
DECISIONS = {name: {"low": low, "high": high} for name, (low, high) in RANGES.items()}
ECHO = """import sys
for line in sys.stdin:
    sys.stdout.write('{"value": 1.0}\\n')
    sys.stdout.flush()
"""


def rows() -> Iterator[Row]:
    """Each measurement of the group."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield import_time()
        yield time_per_run()
        yield round_trip(folder)
        yield journal_cost(folder)
        yield busy_workers()
        yield from resume_million(folder)


def import_time() -> Row:
    def seconds(module: str) -> float:
        return best_seconds(lambda: run([sys.executable, "-c", f"import {module}"]), 10)

    work = "Start Python and import the package"
    return speed_row(work, seconds("simprove"), "NumPy", seconds("numpy"), "≥ 1×")


def time_per_run(runs: int = 2000) -> Row:
    def ours() -> None:
        def model(params: dict[str, Any], seed: int) -> float:
            return float(params["x"] + params["y"])

        sp.optimize(
            model, "value", RANGES, method="random", runs=runs, replications=1, validation=0
        )

    def peer() -> None:
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        study.optimize(lambda t: t.suggest_float("x", 0, 1) + t.suggest_float("y", 0, 1), runs)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    work = "One run of a trivial Python model under `random`, each a new design"
    return speed_row(
        work, best_seconds(ours) / runs, "Optuna", best_seconds(peer, 3) / runs, "≥ 20×"
    )


def round_trip(folder: Path, runs: int = 20_000) -> Row:
    worker = [sys.executable, "-c", ECHO]
    study = folder / "echo.json"
    study.write_text(json.dumps({"model": {"worker": worker}, "fixed": {"x": 0.5, "y": 0.25}}))

    def ours() -> None:
        options = ["--replications", str(runs), "--workers", "1", "--json"]
        run([command_line(), "run", study, *options], cwd=folder)

    def bare() -> None:
        request = b'{"parameters":{"x":0.5,"y":0.25},"seed":1234567890}\n'
        with subprocess.Popen(worker, stdin=-1, stdout=-1, bufsize=0) as echo:
            assert echo.stdin and echo.stdout
            for _ in range(runs):
                echo.stdin.write(request)
                echo.stdout.read(4096)

    command_line()
    own, peer = best_seconds(ours) / runs, best_seconds(bare) / runs
    return Row(
        "A `worker:` round trip, as a share of a whole job",
        duration(own),
        f"a bare pipe to the same worker: {duration(peer)}",
        f"{own / peer:.2f}× the time",
        "< 2×",
    )


def journal_cost(folder: Path, pairs: int = 7) -> Row:
    model = sp.load_model(ROOT / "examples/call_centre/call_centre.yaml")
    costs = sp.CostModel().resource("agent", per_capacity_time=0.5).waiting("agent", per_time=0.6)
    ranges = {"day": (5, 25), "evening": (2, 16)}

    def seconds(out: Path | None) -> float:
        start = time.perf_counter()
        limits = ["resource.agent.wait.p95 <= 4"]
        sp.optimize(
            model, "cost.total", ranges, costs=costs, constraints=limits, runs=2000, out=out
        )
        return time.perf_counter() - start

    timed = [(seconds(folder / f"journal-{pair}"), seconds(None)) for pair in range(pairs)]
    written, plain = map(min, zip(*timed, strict=True))
    return Row(
        "The call-centre study, 2,000 runs, with its journal and result files",
        duration(written),
        f"without files: {duration(plain)}",
        f"{written / plain - 1:+.1%}",
        "< +5%",
    )


def busy_workers(workers: int = 8, runs: int = 800, sleep: float = 0.05) -> Row:
    def model(params: dict[str, Any], seed: int) -> float:
        time.sleep(sleep)
        return float((params["x"] - 0.3) ** 2 + (params["y"] - 0.6) ** 2 + seed % 1000 / 1e4)

    def share(seed: int) -> float:
        start = time.perf_counter()
        done = sp.optimize(
            model, "value", RANGES, method="bayes", runs=runs, workers=workers, seed=seed
        )
        return done.runs * sleep / workers / (time.perf_counter() - start)

    work = f"{workers} workers on a 50 ms model under `bayes`, {runs} runs, their start included"
    return Row(work, f"{statistics.mean(map(share, range(2))):.0%} busy", "", "", "≥ 85%")


def resume_million(folder: Path) -> Iterator[Row]:
    def resume(runs: int) -> tuple[float, float]:
        study, out = folder / "long.json", folder / "long"
        decisions = {name: {"low": -2.0, "high": 2.0} for name in ("x1", "x2")}
        keys = {"decisions": decisions, "minimize": "objective", "method": "random", "runs": runs}
        study.write_text(json.dumps({"model": "builtin:EXAMPLE-1", **keys}))
        command: list[str | Path] = [command_line(), "optimize", study, "--out", out]
        run(command)
        (out / "result.json").unlink()
        start = time.perf_counter()
        megabytes = peak_megabytes([*command, "--resume"])
        seconds = time.perf_counter() - start
        shutil.rmtree(out)
        return seconds, megabytes

    (tenth, _), (whole, megabytes) = resume(100_000), resume(1_000_000)
    work = "Resume a journal of a million runs"
    yield Row(
        work, duration(whole), f"a tenth: {duration(tenth)}", f"{whole / tenth:.1f}×", "≈ 10×"
    )
    yield Row(f"{work}: memory", f"{megabytes:.0f} MB", "", "", "< 500 MB")
