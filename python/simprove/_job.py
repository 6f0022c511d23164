"""From the arguments of a Python call to a job for the native part."""

from __future__ import annotations

import numbers
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

from simprove._native.job import Job
from simprove.costs import CostModel
from simprove.errors import ConfigError
from simprove.model import ModelLike, as_model

Transform: TypeAlias = Callable[[Mapping[str, float]], float]
#: For each decision a tuple `(low, high)`, a list of choices, or a dict as in a study file.
Ranges: TypeAlias = Mapping[str, Any]
#: Parameter values by the name of their scenario, or the names of some of the model's presets.
Scenarios: TypeAlias = Mapping[str, Mapping[str, Any]] | Sequence[str]
Costs: TypeAlias = CostModel | Mapping[str, Any] | list[Any]


@dataclass(frozen=True)
class Progress:
    """How far a job has come. Times are in seconds; `best_value` is not validated yet."""

    phase: str
    done: int
    total: int | None
    failures: int
    elapsed: float
    remaining: float | None
    best_parameters: dict[str, Any] | None
    best_value: float | None


class RunOptions(TypedDict, total=False):
    """How a job's runs are carried out. Only `timeout` can change a result.

    workers: How many runs at once; `None` or -1 for every core. Python functions then run in
        other processes, lambdas and notebook functions included. Default 1.
    executor: A `concurrent.futures` executor, a Dask `Client` or the module `ray`.
    timeout: The seconds after which a run is ended and counted as a failure.
    out: A folder for the journal and the results. Without one, nothing is written.
    resume: Whether to continue from the journal in `out`.
    progress: True for a line on standard error, or a function that takes a `Progress`.
    """

    workers: int | None
    executor: Any
    timeout: float | None
    out: str | os.PathLike[str] | None
    resume: bool
    progress: bool | Callable[[Progress], object] | None


def job(
    model: ModelLike,
    keys: Mapping[str, Any],
    options: RunOptions,
    transform: Transform | None = None,
) -> Job:
    """A job for the `keys` of a study file; those that are `None` are left out.

    `decisions` may hold tuples and lists, `costs` a `CostModel` and `fixed` and `scenarios` any
    objects. With a `transform`, `minimize` or `maximize` is only the name of what it computes.
    """
    for unknown in options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown!r}")
    keys = study_keys(keys)
    model, keys["fixed"] = as_model(model)._holding(keys.get("fixed", {}))
    if isinstance(keys.get("scenarios"), Mapping):
        keys["scenarios"] = scenarios = dict(keys["scenarios"])
        for name, values in scenarios.items():
            model, scenarios[name] = model._holding(values)
    goal = None
    if transform is not None:
        if not callable(transform):
            raise ConfigError("`transform` is not a function\n  fix: give `lambda metrics: …`")
        minimize = "maximize" not in keys
        goal = (keys.pop("minimize" if minimize else "maximize"), minimize, transform)

    executor, timeout, out = options.get("executor"), options.get("timeout"), options.get("out")
    workers = _count(options.get("workers", 1))
    if executor is not None and workers > 1:
        raise ConfigError("both `workers` and `executor` are given\n  fix: keep one of them")
    pool = None
    if executor is not None:
        from simprove import _pools

        pool = _pools.pool(executor, _pools.Parcel(model, timeout))
        timeout = None
    runnable = model._runnable(apart=workers > 1, timeout=timeout, identified=out is not None)
    settings = {"workers": workers, "pool": pool, "out": out, "progress": _watcher(options)}
    return Job(runnable, keys, goal, {**settings, "resume": bool(options.get("resume"))})


def study_keys(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys as a study file would hold them."""
    given = {key: value for key, value in keys.items() if value is not None}
    if isinstance(given.get("decisions"), Mapping):
        given["decisions"] = {name: _domain(name, d) for name, d in given["decisions"].items()}
    if isinstance(given.get("costs"), CostModel):
        given["costs"] = given["costs"].to_dict()
    return given


def goal(metric: str | None, minimize: bool, transform: Transform | None = None) -> dict[str, str]:
    """The key that names the objective."""
    if metric is None and transform is None:
        raise ConfigError("there is no objective\n  fix: give `metric` or `transform`")
    name = "objective" if transform is not None or metric is None else metric
    return {"minimize" if minimize else "maximize": name}


def _domain(name: str, given: Any) -> Any:
    if isinstance(given, Mapping):
        return given
    if isinstance(given, tuple):
        if len(given) == 2 and all(isinstance(end, numbers.Real) for end in given):
            return {"low": given[0], "high": given[1]}
    elif hasattr(given, "__len__") and not isinstance(given, str | set | frozenset):
        return {"choices": given}
    raise ConfigError(
        f"`{name}` has the range {given!r}\n"
        "  fix: give a tuple of two numbers for a range, or a list of choices"
    )


def _count(workers: int | None) -> int:
    if workers is None or workers == -1:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if not isinstance(workers, numbers.Integral) or not 1 <= workers <= 4096:
        raise ConfigError(f"`workers` is {workers!r}\n  fix: give 1 to 4096, or -1 for every core")
    return workers


def _watcher(options: RunOptions) -> Callable[[dict[str, Any]], object] | None:
    progress = options.get("progress")
    show = progress if callable(progress) else _ProgressLine() if progress else None
    return None if show is None else lambda fields: show(Progress(**fields))


class _ProgressLine:
    """One line that is written over, twice a second."""

    def __init__(self) -> None:
        self._shown, self._width = -1.0, 0

    def __call__(self, now: Progress) -> None:
        if now.elapsed < self._shown + 0.5:
            return
        line = f"{now.phase or 'starting'}: {now.done:,}"
        line += f" of {now.total:,} runs" if now.total else " runs"
        line += f", {now.failures:,} failed" if now.failures else ""
        line += f", about {now.remaining:,.0f} s left" if now.remaining is not None else ""
        self._shown, self._width = now.elapsed, max(self._width, len(line))
        print(line.ljust(self._width), end="\r", file=sys.stderr, flush=True)

    def __del__(self) -> None:
        print(" " * self._width, end="\r", file=sys.stderr, flush=True)
