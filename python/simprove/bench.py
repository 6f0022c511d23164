"""Solvers against problems, scored by code that no solver can reach."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from simprove._data import ReportedResult
from simprove._job import Progress, RunOptions, _count, _watcher, job
from simprove._native import bench as native
from simprove._native.job import Job
from simprove.errors import ConfigError
from simprove.profiles import Analysis, Run

#: The keys of a problem that belong to the benchmark, and not to its study.
_PROTOCOL = ("name", "best", "budget_factor", "checkpoints", "post_replications")


class BenchmarkResult(ReportedResult):
    """The certified runs of a benchmark, and their ranking."""

    def __init__(self, data: dict[str, Any], runs: list[Run]) -> None:
        super().__init__(data)
        #: One for each problem, as the functions of `simprove.profiles` take them.
        self.runs = runs
        #: The CSV files and manifests, if `out` was given.
        self.files: list[str] = data["files"]
        #: The profiles and bands; `None` for a shard.
        self.profile = Analysis(data["profile"]) if data["profile"] else None
        #: The solvers, best first.
        self.ranking = self.profile.ranking if self.profile else []
        #: What could mislead.
        self.notes: list[str] = data["notes"] + (self.profile.notes if self.profile else [])

    def rows(self) -> list[dict[str, Any]]:
        """The ranking."""
        return self.ranking


def benchmark(
    problems: object,
    solvers: object = "all",
    *,
    macroreps: int | None = None,
    runs: int | None = None,
    sp_calls: int | None = None,
    iterations: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    timeout: float | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    shard: str | None = None,
    progress: bool | Callable[[Progress], object] | None = None,
    **suite: Any,
) -> BenchmarkResult:
    """Runs every solver on every problem, `macroreps` times, and ranks them.

    A problem is a name, a file, an entry of a suite file, or a study as a dict, whose `model` may
    be a function. A solver is a name, an entry of a suite file, a function `solve(problem)`, or a
    class or object with `ask()` and `tell(design, score)`; a dict of solvers names them. `suite`
    takes the other keys of a suite file.

    By default built-in code runs on every core and Python code on one, in this process. With
    `workers` or `timeout`, Python code runs in other processes.
    """
    problem_entries = _listed(problems)
    solver_entries = [_entry(solver) for solver in _named(solvers)]
    objects = [entry for entry in solver_entries if not isinstance(entry.get("solver", ""), str)]
    studies = [
        entry for entry in problem_entries if isinstance(entry, Mapping) and "model" in entry
    ]
    has_python = objects or any(callable(study["model"]) for study in studies)
    count = _count(1 if workers is None and has_python else workers)

    supplied: dict[str, tuple[str, object]] = {}
    for entry in objects:
        solver, entry["solver"] = entry["solver"], f"#{len(supplied)}"
        entry.setdefault("name", getattr(solver, "__name__", type(solver).__name__))
        entry.setdefault("trained_on", getattr(solver, "trained_on", None))
        supplied[entry["solver"]] = _supply(solver, apart=count > 1 or timeout is not None)
    jobs: dict[str, Job] = {}
    options: RunOptions = {"workers": count, "timeout": timeout, "out": out}
    for position, entry in enumerate(problem_entries):
        if isinstance(entry, Mapping) and "model" in entry:
            model, keys = entry["model"], {k: v for k, v in entry.items() if k != "model"}
            own = {key: keys.pop(key) for key in _PROTOCOL if key in keys}
            own.setdefault("name", getattr(model, "name", getattr(model, "__name__", "study")))
            jobs[f"#{position}"] = job(model, keys, options)
            problem_entries[position] = {"problem": f"#{position}", **own}

    keys = {
        **{"problems": problem_entries, "solvers": solver_entries, "macroreps": macroreps},
        **{"runs": runs, "sp_calls": sp_calls, "iterations": iterations},
        **{"seed": seed, "timeout": timeout, **suite},
    }
    settings = {
        **options,
        **{"shard": shard, "resume": resume, "progress": _watcher({"progress": progress})},
        **{"interpreter": sys.executable, "module_path": [os.fspath(path) for path in sys.path]},
    }
    data, rows = native.benchmark(keys, jobs, supplied, settings)
    return BenchmarkResult(data, [Run._of(run) for run in rows])


def _listed(given: object) -> list[Any]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    return list(given) if is_many and isinstance(given, Iterable) else [given]


def _named(solvers: object) -> list[Any]:
    if isinstance(solvers, Mapping) and not {"solver", "method", "program"} & solvers.keys():
        return [{**_entry(solver), "name": name} for name, solver in solvers.items()]
    return _listed(solvers)


def _entry(solver: object) -> dict[str, Any]:
    return dict(solver) if isinstance(solver, Mapping) else {"solver": solver}


def _supply(solver: object, apart: bool) -> tuple[str, object]:
    from simprove._fingerprint import fingerprint
    from simprove._shipping import pack

    if not callable(solver) and not (hasattr(solver, "ask") and hasattr(solver, "tell")):
        raise ConfigError(
            f"{solver!r} is not a solver\n"
            "  fix: give a name, a function of the problem, or an object with `ask` and `tell`"
        )
    return fingerprint(solver), pack(solver) if apart else solver
