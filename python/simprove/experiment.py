"""Named designs side by side, on common random numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from simprove import records
from simprove._job import Costs, RunOptions, Scenarios, goal, job
from simprove._native import compare as native
from simprove.errors import ConfigError
from simprove.model import ModelLike, as_model
from simprove.records import ConstraintEstimate, Estimate, RunsResult
from simprove.selection import Selection

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Unpack


class ExperimentResult(RunsResult):
    """Each scenario's metrics with intervals, and its differences from the first scenario.

    Wherever a `scenario` may be left out, it is the first.
    """

    def __init__(self, data: dict[str, Any], samples: dict[str, dict[str, list[float]]]) -> None:
        super().__init__(data)
        self._samples = samples

    @property
    def scenarios(self) -> list[str]:
        """The names of the scenarios. The first is the baseline."""
        return list(self._samples)

    @property
    def metric_names(self) -> list[str]:
        """The metrics that were measured."""
        return list(self._samples[self._scenario(None)])

    @property
    def replications(self) -> int:
        """The runs of each scenario."""
        return int(self._data["replications"])

    @property
    def may_be_best(self) -> list[str]:
        """The scenarios among which the best is, if there is an objective."""
        return list(self._data["may_be_best"])

    @property
    def selection(self) -> Selection | None:
        """The choice of the best, on seeds of its own, if an `indifference` was given."""
        return None if self._data["selection"] is None else Selection(self._data)

    def values(self, metric: str, scenario: str | None = None) -> NDArray[np.float64]:
        """A metric in each replication; NaN where the run failed."""
        import numpy as np

        return np.array(self._samples[self._scenario(scenario)][self._metric(metric)])

    def estimate(self, metric: str, scenario: str | None = None) -> Estimate:
        """A metric's mean with its interval."""
        return records.estimate(self._stored(scenario)["metrics"][self._metric(metric)])

    def mean(self, metric: str, scenario: str | None = None) -> float:
        """A metric's mean over the runs that did not fail."""
        return self.estimate(metric, scenario).mean

    def difference(self, metric: str, scenario: str) -> Estimate:
        """A scenario's metric less the baseline's, seed by seed. These intervals hold jointly."""
        wanted = (self._metric(metric), self._scenario(scenario))
        for found in self._data["differences"]:
            if (found["metric"], found["scenario"]) == wanted:
                return records.estimate(found)
        raise ConfigError(f"`{scenario}` is the baseline\n  fix: name another scenario")

    def constraints(self, scenario: str | None = None) -> list[ConstraintEstimate]:
        """Each constraint, with its interval and its verdict."""
        return [records.constraint_estimate(c) for c in self._stored(scenario)["constraints"]]

    def summary(self) -> list[dict[str, Any]]:
        """One row per scenario and metric: its mean, spread and interval."""
        return [
            {"scenario": name, "metric": metric, **vars(records.estimate(found))}
            for name, scenario in self._data["scenarios"].items()
            for metric, found in scenario["metrics"].items()
        ]

    def rows(self) -> list[dict[str, Any]]:
        """One row per run: its scenario, its values and its metrics."""
        return [
            records.row(
                {"scenario": name, "replication": replication},
                parameter=self._data["scenarios"][name]["parameters"],
                metric={metric: values[replication] for metric, values in columns.items()},
            )
            for name, columns in self._samples.items()
            for replication in range(self.replications)
        ]

    def _stored(self, scenario: str | None) -> Any:
        return self._data["scenarios"][self._scenario(scenario)]

    def _scenario(self, name: str | None) -> str:
        known = self.scenarios
        return known[0] if name is None else native.find_name("scenario", name, known)

    def _metric(self, name: str) -> str:
        try:
            return native.find_name("metric", name, self.metric_names)
        except ConfigError as error:
            raise ConfigError(f"{error} (to measure others, list them in `metrics=`)") from None


class Experiment:
    """Runs each scenario on the same seeds, which no search has used.

    Args:
        model: A function `f(params, seed)`, a `Model`, or whatever `load_model` takes.
        scenarios: Parameter values by the name of their scenario. The first is the baseline. By
            default there is one, with the model's defaults.
        grid: Instead of `scenarios`, lists of values, of which every combination is run.
        replications: The runs of each scenario (20).
        metrics: The metrics to report; by default the model's main ones, or all.
        objective: A metric or expression by which to rank the scenarios; by default cost or
            profit, if there are `costs`.
        indifference: With this, the best is also selected, as by `select_best`.
        precision: Replicates until each interval reaches at most this far from its mean,
        relative_precision: or at most this share of the mean,
        max_replications: but no more often than this.

    The other arguments are those of `optimize`.

    >>> scenarios = {"today": {"x": 1}, "more": {"x": 3}}
    >>> result = Experiment(lambda p, seed: p["x"] + seed % 7, scenarios).run()
    >>> result.difference("value", "more").mean
    2.0
    """

    def __init__(
        self,
        model: ModelLike,
        scenarios: Scenarios | None = None,
        *,
        grid: Mapping[str, Sequence[Any]] | None = None,
        replications: int | None = None,
        seed: int = 0,
        name: str | None = None,
        metrics: Sequence[str] | None = None,
        fixed: Mapping[str, Any] | None = None,
        costs: Costs | None = None,
        constraints: Sequence[str] | None = None,
        objective: str | None = None,
        minimize: bool = True,
        indifference: float | None = None,
        confidence: float = 0.95,
        precision: float | None = None,
        relative_precision: float | None = None,
        max_replications: int | None = None,
        time_limit: float | None = None,
        **options: Unpack[RunOptions],
    ) -> None:
        if scenarios is not None and grid is not None:
            raise ConfigError("both `scenarios` and `grid` are given\n  fix: keep one of them")
        self.model, self.replications, self.seed = as_model(model), replications, seed
        self._options = options
        self._keys = {
            **({} if objective is None else goal(objective, minimize)),
            "scenarios": {"baseline": {}} if scenarios is None and grid is None else scenarios,
            "grid": grid,
            "name": name,
            "metrics": metrics,
            "fixed": fixed,
            "costs": costs,
            "constraints": constraints,
            "indifference": indifference,
            "confidence": confidence,
            "precision": precision,
            "relative_precision": relative_precision,
            "max_replications": max_replications,
            "time_limit": time_limit,
        }

    def run(
        self,
        *,
        replications: int | None = None,
        seed: int | None = None,
        **options: Unpack[RunOptions],
    ) -> ExperimentResult:
        """Carries it out. What is given here overrides what the experiment was made with."""
        keys = {
            **self._keys,
            "replications": self.replications if replications is None else replications,
            "seed": self.seed if seed is None else seed,
        }
        return ExperimentResult(*native.compare(job(self.model, keys, self._options | options)))
