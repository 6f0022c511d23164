"""The parts that results are made of."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from simprove._data import ReportedResult, real

Verdict: TypeAlias = Literal["feasible", "undecided", "infeasible"]


class _Record:
    def to_dict(self: Any) -> dict[str, Any]:
        """The fields as plain data."""
        return dataclasses.asdict(self)

    def __getitem__(self, field: str) -> Any:
        """A field by its name, as in the result's JSON."""
        return vars(self)[field]


@dataclass(frozen=True)
class Estimate(_Record):
    """A mean over `n` runs, the interval for the true mean, and the spread from run to run."""

    mean: float
    std: float
    low: float
    high: float
    n: int


def estimate(stored: dict[str, Any]) -> Estimate:
    """An estimate from its JSON."""
    mean, std, low, high = (real(stored[key]) for key in ("mean", "std", "low", "high"))
    return Estimate(mean, std, low, high, stored["n"])


@dataclass(frozen=True)
class ConstraintEstimate(Estimate):
    """The quantity that a constraint bounds, and on which side of the bound its interval lies."""

    constraint: str
    bound: float
    verdict: Verdict


def constraint_estimate(stored: dict[str, Any]) -> ConstraintEstimate:
    """A constraint's estimate from its JSON."""
    own = {key: stored[key] for key in ("constraint", "bound", "verdict")}
    return ConstraintEstimate(**vars(estimate(stored)), **own)


@dataclass(frozen=True)
class Evaluation(_Record):
    """One design's runs in a search. The best of these means is optimistic.

    `feasible` says that its means kept the constraints and that it seldom failed; it is no verdict.
    """

    parameters: dict[str, Any]
    value: float
    metrics: dict[str, float]
    std: float
    runs: int
    failures: int
    feasible: bool


def evaluation(stored: dict[str, Any]) -> Evaluation:
    """An evaluation from its JSON."""
    return Evaluation(
        dict(stored["parameters"]),
        real(stored["value"]),
        {name: real(mean) for name, mean in stored["metrics"].items()},
        real(stored["std"]),
        stored["runs"],
        stored["failures"],
        stored["feasible"],
    )


@dataclass(frozen=True)
class FailedRun(_Record):
    """A run that gave no usable metrics. `detail` is its traceback or its standard error."""

    parameters: dict[str, Any]
    seed: int
    kind: Literal["crash", "timeout", "not_finite", "bad_input"]
    message: str
    detail: str

    @property
    def replay(self) -> str:
        """The call that repeats it, for a function or a `Model` named `model`."""
        return f"model({self.parameters!r}, {self.seed})"


def row(first: dict[str, Any], **groups: dict[str, Any]) -> dict[str, Any]:
    """One row of a table. A column whose name is taken gets its group's name in front."""
    cells = dict(first)
    for group, columns in groups.items():
        for name, cell in columns.items():
            cells[f"{group}.{name}" if name in cells else name] = cell
    return cells


class RunsResult(ReportedResult):
    """The result of a job that ran a model."""

    @property
    def runs(self) -> int:
        """How many runs were made, of all kinds."""
        return int(self._data["runs"])

    @property
    def failures(self) -> int:
        """How many of the runs failed."""
        return int(self._data["failures"])

    @property
    def failed_runs(self) -> list[FailedRun]:
        """The first hundred failed runs, each with all the values that it was given."""
        return [
            FailedRun(
                {**self._data["fixed"], **run["parameters"]},
                run["seed"],
                run["kind"],
                run["message"],
                run.get("detail", ""),
            )
            for run in self._data["failed_runs"]
        ]

    @property
    def confidence(self) -> float:
        """The level of every interval and guarantee."""
        return float(self._data["confidence"])

    @property
    def notes(self) -> list[str]:
        """What a reader must know."""
        return list(self._data["notes"])
