"""Find the best design: search, compare the finalists, then validate the winner."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from simprove import records
from simprove._data import real
from simprove._job import Costs, Ranges, RunOptions, Transform, goal, job
from simprove._native import optimize as native
from simprove.model import ModelLike
from simprove.records import ConstraintEstimate, Estimate, Evaluation, RunsResult, Verdict
from simprove.selection import Selection

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method: TypeAlias = Literal["auto", "grid", "random", "bayes", "cem", "nelder-mead", "spsa"]


class OptimizationResult(RunsResult):
    """The best design found, and how far to trust it."""

    def __init__(self, data: dict[str, Any], unread_history: str | None = None) -> None:
        super().__init__(data)
        self._unread_history = unread_history

    def _whole(self) -> dict[str, Any]:
        if self._unread_history is not None:
            import json

            self._data["history"] = json.loads(self._unread_history)
            self._unread_history = None
        return self._data

    @property
    def best_parameters(self) -> dict[str, Any]:
        """The chosen design."""
        return dict(self._data["best_parameters"])

    @property
    def best_value(self) -> float:
        """Its objective, from runs that played no part in choosing it if `validated`."""
        return real(self._data["best_value"])

    @property
    def interval(self) -> tuple[float, float]:
        """The interval for its true mean; NaN unless `validated`."""
        low, high = self._data["interval"]
        return real(low), real(high)

    @property
    def validated(self) -> bool:
        """Whether the value comes from fresh runs."""
        return bool(self._data["validated"])

    @property
    def verdict(self) -> Verdict:
        """Whether the design keeps every constraint, at the study's confidence."""
        verdict: Verdict = self._data["verdict"]
        return verdict

    @property
    def constraints(self) -> list[ConstraintEstimate]:
        """Each constraint on outputs, with its interval and its own verdict."""
        return [records.constraint_estimate(limit) for limit in self._data["constraints"]]

    @property
    def metrics(self) -> dict[str, Estimate]:
        """Each metric of the chosen design, costs included."""
        return {name: records.estimate(found) for name, found in self._data["metrics"].items()}

    @property
    def gain(self) -> Estimate | None:
        """By how much it beats `start` on the same seeds, if a start was given."""
        baseline = self._data["baseline"]
        return None if baseline is None else records.estimate(baseline["gain"])

    @property
    def selection(self) -> Selection | None:
        """How the finalists were compared, if there were several."""
        return None if self._data["selection"] is None else Selection(self._data)

    @functools.cached_property
    def history(self) -> list[Evaluation]:
        """Each design that the search ran, in the order first tried."""
        return [records.evaluation(design) for design in self._whole()["history"]]

    @property
    def evaluations(self) -> int:
        """How many designs the search ran."""
        return len(self._whole()["history"])

    @property
    def method(self) -> str:
        """The search method."""
        return str(self._data["method"])

    @property
    def metric(self) -> str:
        """The objective."""
        return str(self._data["metric"])

    @property
    def minimize(self) -> bool:
        """Whether less is better."""
        return bool(self._data["minimize"])

    def top(self, n: int = 5) -> list[Evaluation]:
        """The designs with the best means in the search, those that kept the constraints first."""
        return [self.history[position] for position in native.top(self._json(), n)]

    def rows(self) -> list[dict[str, Any]]:
        """One row per design of the search: its values, its objective and its metrics."""
        return [_row(design) for design in self.history]


def _row(design: Evaluation) -> dict[str, Any]:
    own = {key: design[key] for key in ("value", "std", "runs", "failures", "feasible")}
    return records.row(design.parameters, objective=own, metric=design.metrics)


def optimize(
    model: ModelLike,
    metric: str | None,
    ranges: Ranges,
    *,
    method: Method | None = None,
    runs: int | None = None,
    budget: int | None = None,
    replications: int | None = None,
    minimize: bool = True,
    transform: Transform | None = None,
    fixed: Mapping[str, Any] | None = None,
    costs: Costs | None = None,
    constraints: Sequence[str] | None = None,
    start: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[float]] | Sequence[float] | None = None,
    seed: int = 0,
    grid_levels: int | None = None,
    n_initial: int | None = None,
    confirm_top: int = 3,
    indifference: float | None = None,
    confidence: float = 0.95,
    validation: int | None = None,
    batch: int | None = None,
    time_limit: float | None = None,
    **options: Unpack[RunOptions],
) -> OptimizationResult:
    """Searches `ranges` for the design with the best mean of `metric`.

    Args:
        model: A function `f(params, seed)`, a `Model`, or whatever `load_model` takes.
        metric: A metric, or arithmetic over metrics and parameters.
        ranges: For each decision a tuple `(low, high)`, a list of choices, or a dict with `low`,
            `high`, `kind`, `step` and `log`. Unless the model says otherwise, a range is of
            integers if both ends are.
        method: The search method; by default "auto".
        runs: The most runs of all kinds, confirmation and validation included.
        budget: Instead of `runs`, the designs to search (30), each with `replications` (5) runs.
            Confirmation and validation then come on top.
        minimize: False to maximise.
        transform: Computes the objective from the metrics of one run, in place of `metric`.
        fixed: Parameters that keep one value. A function may be given any object this way.
        costs: A `CostModel`; it adds the metrics `cost.total`, `cost.profit` and so on.
        constraints: On decisions (`"a + b <= 30"`), on a mean (`"wait <= 4"`), or on the share
            of runs (`"P(wait > 9) <= 0.1"`).
        start: Today's design. It is tried first, and is the baseline of the result.
        sweep: Other bounds for one constraint, to solve for as well.
        seed: Decides the seed of every run.
        grid_levels: The points of each real range under `grid` (5).
        n_initial: The designs that `bayes` spreads out before it follows its model.
        confirm_top: The fewest finalists to compare on fresh seeds.
        indifference: The smallest difference in the objective that matters.
        confidence: The level of every interval and guarantee.
        validation: The fresh runs of the winner; 0 leaves its value unvalidated.
        batch: How many runs may be proposed ahead of their results (16). Raise it to keep more
            workers busy.
        time_limit: The seconds that the whole job may take.
        options: `workers`, `executor`, `timeout`, `out`, `resume` and `progress`; see `RunOptions`.

    Raises:
        ConfigError: An argument is wrong.
        ModelError: The model failed at each of its first five designs.
    """
    keys = {
        **goal(metric, minimize, transform),
        "decisions": ranges,
        "method": method,
        "runs": runs,
        "budget": budget,
        "replications": replications,
        "fixed": fixed,
        "costs": costs,
        "constraints": constraints,
        "start": start,
        "sweep": sweep,
        "seed": seed,
        "grid_levels": grid_levels,
        "n_initial": n_initial,
        "confirm_top": confirm_top,
        "indifference": indifference,
        "confidence": confidence,
        "validation": validation,
        "batch": batch,
        "time_limit": time_limit,
    }
    return OptimizationResult(*native.optimize(job(model, keys, options, transform)))
