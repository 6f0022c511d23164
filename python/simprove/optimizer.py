"""The search alone, by ask and tell, for users who own the loop."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from simprove._job import Costs, Ranges, goal, study_keys
from simprove._native import optimize as native
from simprove.errors import ConfigError
from simprove.optimization import Method


@dataclass(frozen=True)
class Trial:
    """One run to make. Trials with the same `seed` should share their random numbers."""

    id: int
    parameters: dict[str, Any]
    seed: int


class Optimizer:
    """Proposes runs, and learns from their results in whatever order they are told.

    The arguments are those of `optimize`. All `runs` go to the search, so estimate the design that
    it recommends on fresh seeds before relying on it. It can be pickled between calls.

    >>> optimizer = Optimizer({"x": (0, 9)}, runs=100)
    >>> for trial in optimizer:
    ...     optimizer.tell(trial, abs(trial.parameters["x"] - 3))
    >>> optimizer.recommend()
    {'x': 3}
    """

    def __init__(
        self,
        ranges: Ranges,
        metric: str | None = None,
        *,
        runs: int | None = None,
        method: Method | None = None,
        minimize: bool = True,
        constraints: Sequence[str] | None = None,
        costs: Costs | None = None,
        fixed: Mapping[str, Any] | None = None,
        start: Mapping[str, Any] | None = None,
        budget: int | None = None,
        replications: int | None = None,
        grid_levels: int | None = None,
        n_initial: int | None = None,
        batch: int | None = None,
        seed: int = 0,
    ) -> None:
        keys = {
            **goal(metric or "value", minimize),
            "decisions": ranges,
            "runs": runs,
            "method": method,
            "constraints": constraints,
            "costs": costs,
            "fixed": fixed,
            "start": start,
            "budget": budget,
            "replications": replications,
            "grid_levels": grid_levels,
            "n_initial": n_initial,
            "batch": batch,
            "seed": seed,
        }
        self.__setstate__((study_keys(keys), metric is None, []))

    def ask(self, n: int = 1) -> list[Trial]:
        """At most `n` trials.

        There are fewer when the search needs the results of `pending` ones first. No trial with
        none pending means that the search is over.
        """
        if n < 0:
            raise ConfigError(f"cannot ask for {n} trials\n  fix: ask for 1 or more")
        trials = self._native.ask(n)
        self._calls.append((n,))
        return [Trial(*trial) for trial in trials]

    def tell(
        self, trial: Trial | int, metrics: Mapping[str, float] | float | BaseException | None
    ) -> None:
        """Records a trial's metrics. `None`, an exception or NaN records it as a failure.

        Unless a `metric` was named, the objective is the number told, the metric "value", or the
        only metric.
        """
        result: Any = None if isinstance(metrics, BaseException) else metrics
        if isinstance(result, Mapping):
            result = dict(result)
            if self._metric_is_open and len(result) == 1:
                result.setdefault("value", *result.values())
        call = (trial.id if isinstance(trial, Trial) else trial, result)
        self._native.tell(*call)
        self._calls.append(call)

    def recommend(self) -> dict[str, Any] | None:
        """The design to choose if the search ended now; `None` before any run has succeeded."""
        return self._native.recommend()

    @property
    def told(self) -> int:
        """How many trials have been told."""
        return self._native.counts()[0]

    @property
    def pending(self) -> int:
        """How many trials have been asked for and not told."""
        return self._native.counts()[1]

    def __iter__(self) -> Iterator[Trial]:
        """One trial after another until the search is over. Tell each before taking the next."""
        while trials := self.ask():
            yield trials[0]

    def __getstate__(self) -> tuple[Any, ...]:
        return self._keys, self._metric_is_open, self._calls

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # A search never reads a clock or seeds itself, so the same calls rebuild it.
        self._keys, self._metric_is_open, calls = state
        self._calls: list[tuple[Any, ...]] = list(calls)
        self._native = native.Optimizer(self._keys)
        for call in calls:
            self._native.ask(*call) if len(call) == 1 else self._native.tell(*call)
