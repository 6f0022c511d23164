"""How good `auto`'s answers are beside SimOpt's solvers and on new problems, and its own time."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import ROOT, Row, command_line, duration, run

SUITES = ROOT / "benchmarks" / "search"
TIE = 0.002
# The mean gap at the full budget of the best solver of simoptlib 1.2.4 at its default factors,
# without gradients and, where SimOpt supplies them, with (Eckman, Henderson and Shashaani, 2023).
SIMOPT = {
    "EXAMPLE-1": (1.831e-05, 0.0),
    "CNTNEWS-1": (0.02259, 0.02361),
    "MM1-1": (0.0008569, 0.0006789),
    "PARAMESTI-1": (0.009556, None),
    "SSCONT-1": (0.07258, None),
    "IRONORECONT-1": (0.02996, None),
    "DUALSOURCING-1": (0.6065, None),
    "DYNAMNEWS-1": (0.1554, None),
    "SAN-1": (0.01398, 0.003171),
    "FIXEDSAN-1": (0.01072, 0.001984),
    "FACSIZE-1": (0.2519, 1.0),
}


def bench(suite: str) -> dict[str, Any]:
    """The summary of each problem of a suite."""
    with tempfile.TemporaryDirectory() as folder:
        done = run([command_line(), "bench", SUITES / suite, "--out", folder, "--json"])
    return dict(json.loads(done.output)["profile"]["problems"])


def steps(curve: dict[str, Any]) -> list[tuple[float, float]]:
    """The corners of a curve. A censored value is infinite."""
    return list(zip(curve["x"], map(float, curve["y"]), strict=True))


def gap(problem: dict[str, Any], solver: str, share: float) -> float:
    """A solver's mean gap after a share of the budget."""
    corners = steps(problem["solvers"][solver]["progress"]["mean"])
    return [y for x, y in corners if x <= share * problem["budget"]][-1]


def study_seconds(runs: int) -> float:
    """The time of a whole process in which `auto` spends all runs on SAN-1."""
    decisions = {f"x{j}": {"low": 0.01, "high": 12} for j in range(1, 14)}
    study = {"model": "builtin:SAN-1", "decisions": decisions, "minimize": "objective"}
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "study.json"
        path.write_text(json.dumps({**study, "runs": runs, "validation": 0}))
        return run([command_line(), "optimize", path, "--workers", "1"], path.parent).seconds


def rows() -> Iterator[Row]:
    """Mean gaps over 30 macroreplications: 1 at the start, 0 at the optimum."""
    wins = [0, 0]
    for name, problem in bench("testbed.yaml").items():
        (free, with_gradients), gaps = SIMOPT[name], [gap(problem, "auto", s) for s in (1, 0.5)]
        won = [ours <= max(free, TIE) for ours in gaps]
        wins = [count + new for count, new in zip(wins, won, strict=True)]
        peer = f"SimOpt, full budget: {free:.4f}"
        peer += "" if with_gradients is None else f" ({with_gradients:.4f} with gradients)"
        ours = f"{gaps[0]:.4f} ({gaps[1]:.4f} at a quarter)"
        yield Row(
            f"{name}, gap at half the budget", ours, peer, "no worse" if won[0] else "worse", ""
        )
    yield Row(
        "Testbed problems no worse", f"{wins[0]} ({wins[1]} at a quarter)", "", "", "10 of 11"
    )

    for name, problem in bench("variants.yaml").items():
        best = min(["cem", "nelder-mead"], key=lambda solver: gap(problem, solver, 1))
        half, other = gap(problem, "auto", 0.5), gap(problem, best, 1)
        result = "no worse" if half <= max(other, TIE) else "worse"
        peer = f"our `{best}`, full budget: {other:.4f}"
        yield Row(f"`{name}`, gap at half the budget", f"{half:.4f}", peer, result, "no worse")

    flowchart = ROOT / "benchmarks" / "flowcharts" / "call_centre.yaml"
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["--replications", "10000", "--workers", "1"]
        simulating = run([command_line(), "run", flowchart, *arguments], Path(folder)).seconds
    own, peer = study_seconds(10_000), f"10,000 runs of the call centre: {duration(simulating)}"
    result = f"{own / simulating:.2f}× its time"
    yield Row("10,000 runs of SAN-1, whole process", duration(own), peer, result, "under 5×")
