"""One run of each testbed problem, beside simoptlib 1.2.4.

simoptlib needs an older NumPy than other peers, so it has an environment of its own, whose
interpreter `SIMOPT_PYTHON` names. Its faster generator, written in Rust, is the one timed.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from harness import Row, command_line, native, run, speed_row


def through_the_command_line(name: str, estimate: float) -> float:
    """The seconds for each run of a whole `simprove run` of about 0.1 s."""
    runs = min(200_000, int(0.1 / estimate))
    command = ["run", f"builtin:{name}", "--replications", str(runs), "--workers", "1"]
    return min(run([command_line(), *command]).seconds for _ in range(3)) / runs


def rows() -> Iterator[Row]:
    """Every problem at its start, on one thread."""
    ours = json.loads(run([native("testbed")]).output)
    os.environ["MRG32K3A_BACKEND"] = "rust"
    python = os.environ.get("SIMOPT_PYTHON", sys.executable)
    peer = json.loads(run([python, Path(__file__).with_name("_simopt_runs.py"), *ours]).output)
    for name, seconds in ours.items():
        yield speed_row(f"A run of {name}", seconds, "simoptlib", peer[name], "")
    theirs = geometric_mean(peer.values())
    yield speed_row("Geometric mean", geometric_mean(ours.values()), "simoptlib", theirs, "50×")
    # DYNAMNEWS-1 is a closed form here and a simulation there.
    own, other = ([t for name, t in each.items() if name != "DYNAMNEWS-1"] for each in (ours, peer))
    work = "The same without DYNAMNEWS-1"
    yield speed_row(work, geometric_mean(own), "simoptlib", geometric_mean(other), "50×")
    whole = geometric_mean(through_the_command_line(*entry) for entry in ours.items())
    yield speed_row("All eleven through `simprove run`", whole, "simoptlib", theirs, "50×")
