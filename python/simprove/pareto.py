"""Trade-offs between objectives: the designs that no other beats in all of them.

>>> from simprove.models import disruption_recovery
>>> res = pareto_search(
...     disruption_recovery,
...     {"cost": "min", "otp": "max"},
...     grid={"policy": ["delay", "cancel", "spares"], "spares": [1, 3]},
...     replications=2,
... )
>>> len(res.front) >= 1
True
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from simprove import records
from simprove._data import html_table, real
from simprove._job import Costs, Ranges, RunOptions, Scenarios, job
from simprove._native import pareto as native
from simprove._native import report
from simprove._plot import draw
from simprove.errors import ConfigError
from simprove.model import ModelLike
from simprove.records import ConstraintEstimate, Estimate, RunsResult, Verdict, _Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

Sense: TypeAlias = Literal["min", "max"]
Status: TypeAlias = Literal["on", "undecided", "off"]


def dominates(a: Sequence[float], b: Sequence[float], senses: Sequence[Sense]) -> bool:
    """Whether `a` is at least as good as `b` in every objective, and better in one.

    >>> dominates([1, 5], [1, 4], ["min", "max"])
    True
    """
    return native.dominates(list(a), list(b), list(senses))


def pareto_front(points: ArrayLike, senses: Sequence[Sense]) -> list[int]:
    """The positions of the points that no other dominates. One with a NaN is never among them.

    >>> pareto_front([[1, 9], [2, 10], [3, 4], [0, float("nan")]], ["min", "min"])
    [0, 2]
    """
    return native.front(points, list(senses))


def hypervolume(points: ArrayLike, senses: Sequence[Sense], reference: ArrayLike) -> float:
    """The volume of all that is better than `reference` and dominated by one of `points`.

    >>> hypervolume([[1, 3], [2, 1]], ["min", "min"], [4, 4])
    7.0
    """
    return native.hypervolume(points, list(senses), reference)


@dataclass(frozen=True)
class Design(_Record):
    """One design of a front search.

    Attributes:
        name: The name of its scenario, or else its values in words.
        parameters: Its values, beside the fixed ones.
        objectives: The mean of each objective; from fresh runs if `validated`.
        half_widths: The distance from each mean to the farther end of its interval.
        on_front: Whether it is listed in the front.
        status: Whether the runs show it to be on the front or off it, or leave that undecided.
        verdict: Whether it keeps every constraint. Only fresh runs can make it feasible.
    """

    name: str
    parameters: dict[str, Any]
    objectives: dict[str, float]
    half_widths: dict[str, float] = field(default_factory=dict)
    on_front: bool = False
    status: Status = "undecided"
    estimates: dict[str, Estimate] = field(default_factory=dict)
    validated: bool = False
    runs: int = 0
    failures: int = 0
    verdict: Verdict = "feasible"
    constraints: list[ConstraintEstimate] = field(default_factory=list)


def _design(stored: dict[str, Any]) -> Design:
    estimates = {name: records.estimate(found) for name, found in stored["estimates"].items()}
    same = ("name", "on_front", "status", "validated", "runs", "failures", "verdict")
    return Design(
        parameters=dict(stored["parameters"]),
        objectives={name: found.mean for name, found in estimates.items()},
        half_widths={name: max(e.high - e.mean, e.mean - e.low) for name, e in estimates.items()},
        estimates=estimates,
        constraints=[records.constraint_estimate(limit) for limit in stored["constraints"]],
        **{key: stored[key] for key in same},
    )


class ParetoResult(RunsResult):
    """The designs that were tried, and the front among them.

    Attributes:
        objectives: Each objective with its sense.
        designs: Every design that was run.
        replications: The fewest search runs of any design.
    """

    def __init__(
        self,
        objectives: dict[str, Sense],
        designs: list[Design],
        replications: int,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__({"notes": list(notes)})
        self.objectives, self.designs, self.replications = objectives, designs, replications

    @classmethod
    def _of(cls, data: dict[str, Any]) -> ParetoResult:
        designs = [_design(design) for design in data["designs"]]
        result = cls(dict(data["objectives"]), designs, data["replications"])
        result._data = data
        return result

    @property
    def front(self) -> list[Design]:
        """The designs that no other dominated in the search, sorted by the first objective."""
        first = next(iter(self.objectives))
        return sorted((d for d in self.designs if d.on_front), key=lambda d: d.objectives[first])

    @property
    def nearest_miss(self) -> Design | None:
        """If no design keeps the constraints, the one that comes nearest."""
        stored = self._data["nearest_miss"]
        return None if stored is None else _design(stored)

    @property
    def verdict(self) -> Verdict:
        """The best verdict on any design of the front, or else that on the nearest miss."""
        verdict: Verdict = self._data["verdict"]
        return verdict

    @property
    def hypervolume(self) -> float:
        """The volume that the front dominates, up to `reference`."""
        return real(self._data["hypervolume"])

    @property
    def reference(self) -> list[float]:
        """The front's worst value in each objective, moved out by a tenth of its extent."""
        return [real(value) for value in self._data["reference"]]

    def rows(self) -> list[dict[str, Any]]:
        """One row per design: its values, its objectives, and where it stands."""
        return [_row(design) for design in self.designs]

    def plot(  # type: ignore[override]
        self, x: str | None = None, y: str | None = None, ax: Axes | None = None
    ) -> Axes:
        """Draws two objectives, by default the first two, with the front marked. Needs matplotlib.

        Returns the axes.
        """
        if "format" in self._data:
            return draw(report.front(self._json(), x, y), ax)
        designs = [
            (d.name, d.on_front, [(k, v, d.half_widths.get(k, 0)) for k, v in d.objectives.items()])
            for d in self.designs
        ]
        return draw(report.front_of(list(self.objectives.items()), designs, x, y), ax)

    def __repr__(self) -> str:
        return self.format() if "format" in self._data else f"ParetoResult(front={self.front})"

    def _repr_html_(self) -> str:
        return super()._repr_html_() if "format" in self._data else html_table(self.rows())


def _row(design: Design) -> dict[str, Any]:
    row = dict(design.parameters)
    own = {key: design[key] for key in ("name", "on_front", "status", "verdict", "runs")}
    for kind, columns in [("objective", design.objectives), ("design", own)]:
        for name, cell in columns.items():
            row[f"{kind}.{name}" if name in row else name] = cell
    return row


def pareto_search(
    model: ModelLike,
    objectives: Mapping[str, Sense],
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    ranges: Ranges | None = None,
    scenarios: Scenarios | None = None,
    budget: int | None = None,
    replications: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    fixed: Mapping[str, Any] | None = None,
    costs: Costs | None = None,
    constraints: Sequence[str] | None = None,
    start: Mapping[str, Any] | None = None,
    validation: int | None = None,
    confidence: float = 0.95,
    batch: int | None = None,
    time_limit: float | None = None,
    **options: Unpack[RunOptions],
) -> ParetoResult:
    """Runs designs on shared seeds, finds those that no other dominates, and validates them.

    Args:
        model: A function `f(params, seed)`, a `Model`, or whatever `load_model` takes.
        objectives: "min" or "max" for each metric, or arithmetic over metrics and parameters.
        grid: The values of each parameter; every combination is a design.
        ranges: Instead, for each parameter a tuple `(low, high)` or a list of choices.
        scenarios: Instead, named sets of parameter values.
        budget: The designs of the Latin hypercube over `ranges` (30).
        replications: The search runs of each design (5).
        runs: The most runs of all kinds. With it, the search places designs and replications
            where the front is unsure.
        seed: Decides the seed of every run.
        fixed: Parameters that keep one value.
        costs: A `CostModel`; it adds the metrics `cost.total`, `cost.profit` and so on.
        constraints: On decisions, on a mean or on the share of runs, as for `optimize`.
        start: Today's design, which is run too.
        validation: The fresh runs of each design of the front; 0 leaves it unvalidated.
        confidence: The level of each interval and status, and of all verdicts together.
        batch: How many runs the search asks for at once (16).
        time_limit: The seconds that the whole job may take.
        options: `workers`, `executor`, `timeout`, `out`, `resume` and `progress`; see `RunOptions`.
    """
    if sum(given is not None for given in (grid, ranges, scenarios)) != 1:
        raise ConfigError("the designs need exactly one of `grid`, `ranges` and `scenarios`")
    keys = {
        "objectives": objectives,
        "grid": grid,
        "decisions": ranges,
        "scenarios": scenarios,
        "budget": budget,
        "replications": replications,
        "runs": runs,
        "seed": seed,
        "fixed": fixed,
        "costs": costs,
        "constraints": constraints,
        "start": start,
        "validation": validation,
        "confidence": confidence,
        "batch": batch,
        "time_limit": time_limit,
    }
    return ParetoResult._of(native.search(job(model, keys, options)))
