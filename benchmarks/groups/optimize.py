"""The main job as a whole process, beside SimulSI; and what workers and starting up cost."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Row, best_seconds, command_line, duration, run, speed_row

FLOWCHART = ROOT / "benchmarks" / "flowcharts" / "call_centre.yaml"
RANGES = {"day": (5, 25), "evening": (2, 16)}
SIMULSI = f"""
from simulsi.cost import CostModel
from simulsi.flowchart import load_flowchart
from simulsi.optimization import optimize

costs = CostModel().resource("agent", per_capacity_time=0.5).waiting("agent", per_time=0.6)
costs = costs.variable("lost_calls", "sink.abandoned", 20)
optimize(
    load_flowchart({str(FLOWCHART)!r}), None, {RANGES}, method="bayes", budget=30, replications=5,
    transform=lambda metrics: costs.calculate(metrics).total_cost,
)
"""
STUDY = {
    "model": str(FLOWCHART),
    "decisions": {name: {"low": low, "high": high} for name, (low, high) in RANGES.items()},
    "costs": [
        {"resource": "agent", "per_capacity_time": 0.5},
        {"waiting": "agent", "per_time": 0.6},
        {"variable": "lost_calls", "metric": "sink.abandoned", "rate": 20},
    ],
    "minimize": "cost.total",
    "method": "bayes",
    "budget": 30,
    "replications": 5,
}


def rows() -> Iterator[Row]:
    """Whole processes, each writing its journal, results and report."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def seconds(*arguments: str | Path, repeats: int = 5) -> float:
            command = [command_line(), *arguments]
            return best_seconds(lambda: run(command, cwd=folder), repeats)

        study, example = folder / "bayes.json", ROOT / "examples" / "call_centre" / "study.yaml"
        study.write_text(json.dumps(STUDY))
        peer = run([sys.executable, "-c", SIMULSI]).seconds
        work = "`bayes`, 30 designs × 5 runs, with confirmation and validation on top"
        yield speed_row(work, seconds("optimize", study), "SimulSI", peer, "150×")
        one_worker = seconds("optimize", study, "--workers", "1")
        yield speed_row("The same on one worker", one_worker, "SimulSI", peer, "")
        yield Row("The README's example", duration(seconds("optimize", example)), "", "", "1 s")
        for work, arguments in [
            ("`optimize`, the README's example", ["optimize", str(example)]),
            ("`run`, 2,000 replications", ["run", str(FLOWCHART), "--replications", "2000"]),
        ]:
            one, two = (seconds(*arguments, "--workers", count) for count in "12")
            yield speed_row(f"{work}, two workers", two, "one worker", one, "1.8×")
        empty = best_seconds(lambda: run([shutil.which("true") or "true"]), 200)
        for arguments in [["list"], ["check", str(example)], ["run", "builtin:EXAMPLE-1"]]:
            ours = seconds(*arguments, repeats=200)
            peer_text, result = f"`true`: {duration(empty)}", f"{ours / empty:.1f}× its time"
            yield Row(f"`{arguments[0]}`, small", duration(ours), peer_text, result, "at most 10×")
