"""Ranking and selection: which of several designs is the best, with a guarantee."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from simprove._data import ReportedResult, real
from simprove._job import Costs, RunOptions, Scenarios, Transform, goal, job
from simprove._native import compare as native
from simprove.model import ModelLike
from simprove.records import RunsResult

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Selection(ReportedResult):
    """How designs were compared on fresh seeds, and what that guarantees."""

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self._selection: dict[str, Any] = data["selection"]
        self.metric: str = data["metric"]
        self.minimize: bool = data["minimize"]

    @property
    def best(self) -> str:
        """The name of the chosen design."""
        return str(self._selection["best"])

    @property
    def converged(self) -> bool:
        """Whether the comparison came to its end, so that its guarantee holds."""
        return bool(self._selection["guaranteed"])

    @property
    def note(self) -> str:
        """What is guaranteed, in words."""
        return str(self._selection["statement"])

    @property
    def confidence(self) -> float:
        """The level of the guarantee."""
        return float(self._selection["confidence"])

    @property
    def indifference(self) -> float | None:
        """The smallest difference that matters."""
        smallest: float | None = self._selection["indifference"]
        return smallest

    @property
    def as_good(self) -> list[str]:
        """The designs that the runs could not tell from the chosen one."""
        return list(self._selection["as_good"])

    @property
    def means(self) -> dict[str, float]:
        """Each design's mean. These runs chose the winner, so they flatter it."""
        return {row["name"]: row["mean"] for row in self.rows()}

    @property
    def replications(self) -> dict[str, int]:
        """Each design's number of runs."""
        return {row["name"]: row["runs"] for row in self.rows()}

    @property
    def total_replications(self) -> int:
        """The runs that the comparison took."""
        return int(self._selection["runs"])

    def rows(self) -> list[dict[str, Any]]:
        """One row per design: what became of it, and its objective with an interval."""
        return [
            {
                "name": design["name"],
                "fate": design["fate"],
                **{key: real(design["value"][key]) for key in ("mean", "low", "high")},
                "runs": design["value"]["n"] + design["failures"],
                "failures": design["failures"],
            }
            for design in self._selection["finalists"]
        ]

    def format(self) -> str:
        """The winner and the guarantee."""
        return f"Best: {self.best}. {self.note}"

    def to_dict(self) -> dict[str, Any]:
        """The comparison as strict JSON data."""
        return copy.deepcopy(self._selection)


class SelectionResult(Selection, RunsResult):
    """The result of `select_best`."""

    def format(self) -> str:
        """The result as the command line prints it."""
        return RunsResult.format(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything in the result, as strict JSON data."""
        return RunsResult.to_dict(self)


def select_best(
    model: ModelLike,
    scenarios: Scenarios,
    metric: str | None,
    *,
    indifference: float,
    minimize: bool = True,
    confidence: float = 0.95,
    n0: int = 10,
    max_replications: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    transform: Transform | None = None,
    fixed: Mapping[str, Any] | None = None,
    costs: Costs | None = None,
    constraints: Sequence[str] | None = None,
    time_limit: float | None = None,
    **options: Unpack[RunOptions],
) -> SelectionResult:
    """Selects the best of the named `scenarios` by the procedure of Kim and Nelson (2001).

    With probability `confidence` the choice is the best, or within `indifference` of it. Each
    scenario gets `n0` runs, and then more only while it may still win. If `max_replications`
    (10,000) or `runs` ends that first, `converged` is false and there is no guarantee. The other
    arguments are those of `optimize`.

    >>> scenarios = {"a": {"x": 2}, "b": {"x": 1}}
    >>> select_best(lambda p, seed: p["x"] + seed % 7, scenarios, "value", indifference=0.5).best
    'b'
    """
    keys = {
        **goal(metric, minimize, transform),
        "scenarios": scenarios,
        "indifference": indifference,
        "confidence": confidence,
        "n0": n0,
        "max_replications": max_replications,
        "runs": runs,
        "seed": seed,
        "fixed": fixed,
        "costs": costs,
        "constraints": constraints,
        "time_limit": time_limit,
    }
    return SelectionResult(native.select_best(job(model, keys, options, transform)))
