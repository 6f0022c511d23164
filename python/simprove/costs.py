"""Costs and revenues, worked out for each run from that run's metrics."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from simprove._data import html_table
from simprove._native import costs as native
from simprove.model import SimulationResult


@dataclass(frozen=True)
class CostTerm:
    """One line of a cost model: `fixed + rate × metric`.

    With `above` or `below` it charges nothing until the metric passes that threshold, and then
    `fixed + rate × excess`.
    """

    name: str
    kind: Literal["cost", "revenue"] = "cost"
    metric: str | None = None
    rate: float = 0.0
    fixed: float = 0.0
    above: float | None = None
    below: float | None = None

    def amount(self, metrics: Mapping[str, float]) -> float:
        """What this term comes to in one run."""
        return CostModel([self]).calculate(metrics).items[self.name]


@dataclass
class CostBreakdown:
    """What one run cost and earned: the amount of each term in `items`, and their sums."""

    items: dict[str, float]
    total_cost: float
    total_revenue: float
    profit: float

    def to_dict(self) -> dict[str, Any]:
        """The breakdown as plain data."""
        return dataclasses.asdict(self)

    def _repr_html_(self) -> str:
        sums = {"total": self.total_cost, "revenue": self.total_revenue, "profit": self.profit}
        rows = [{"term": name, "amount": amount} for name, amount in (self.items | sums).items()]
        return html_table(rows, len(rows))


@dataclass
class CostModel:
    """A list of terms, each turning one metric into money.

    Each method adds to this model and returns it, so calls can be chained. Given to a job as
    `costs=`, it adds the metrics `cost.total`, `cost.revenue`, `cost.profit` and `cost.<term>`.

    >>> costs = CostModel().fixed("rent", 50).revenue("sales", "served", 12)
    >>> costs.calculate({"served": 10}).profit
    70.0
    """

    terms: list[CostTerm] = field(default_factory=list)
    prefix: str = "cost"

    def __post_init__(self) -> None:
        self._checked: tuple[list[CostTerm], native.Costs] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self.terms), self.prefix)

    def fixed(self, name: str, amount: float) -> CostModel:
        """Adds the same amount to every run."""
        return self._add(fixed=name, amount=amount)

    def variable(self, name: str, metric: str, rate: float) -> CostModel:
        """Adds a cost of `rate` per unit of a metric or, within a job, of a parameter."""
        return self._add(variable=name, metric=metric, rate=rate)

    def revenue(self, name: str, metric: str, rate: float) -> CostModel:
        """Adds a revenue of `rate` per unit of a metric or, within a job, of a parameter."""
        return self._add(revenue=name, metric=metric, rate=rate)

    def resource(
        self, resource: str, *, per_capacity_time: float = 0.0, per_busy_time: float = 0.0
    ) -> CostModel:
        """Adds the cost of having a unit of a resource, and of using it, per unit of time."""
        return self._add(
            resource=resource, per_capacity_time=per_capacity_time, per_busy_time=per_busy_time
        )

    def waiting(self, resource: str, *, per_time: float) -> CostModel:
        """Adds the cost of all time spent queueing for a resource, by those who gave up too."""
        return self._add(waiting=resource, per_time=per_time)

    def penalty(
        self,
        name: str,
        metric: str,
        *,
        amount: float = 0.0,
        above: float | None = None,
        below: float | None = None,
        per_unit: float | None = None,
    ) -> CostModel:
        """Adds `amount + per_unit × excess` for runs in which `metric` passes a threshold."""
        return self._add(
            penalty=name, metric=metric, amount=amount, above=above, below=below, per_unit=per_unit
        )

    def _add(self, **term: Any) -> CostModel:
        self.terms = self.from_dict([*self.to_dict()["terms"], term]).terms
        return self

    def calculate(self, result: SimulationResult | Mapping[str, float]) -> CostBreakdown:
        """The breakdown for a `SimulationResult` or a mapping of metrics."""
        if isinstance(result, SimulationResult):
            result = {**result.parameters, **result.metrics}
        if self._checked is None or self._checked[0] != self.terms:
            self._checked = list(self.terms), native.Costs(self.to_dict())
        return CostBreakdown(*self._checked[1].calculate(result))

    def metrics(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """The derived metrics: `cost.<term>`, `cost.total`, `cost.revenue` and `cost.profit`."""
        found = self.calculate(metrics)
        sums = {"total": found.total_cost, "revenue": found.total_revenue, "profit": found.profit}
        return {f"{self.prefix}.{name}": amount for name, amount in (found.items | sums).items()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> CostModel:
        """Reads `{"terms": [{"name": …, "kind": …, "metric": …, …}]}`, or just the list.

        The terms may also be written as in a study file: `{"waiting": "agent", "per_time": 0.6}`.
        """
        checked = native.Costs(data).to_dict()
        terms = [CostTerm(fixed=term.pop("amount"), **term) for term in checked["terms"]]
        return cls(terms, checked["prefix"])

    def to_dict(self) -> dict[str, Any]:
        """The model as plain data, which `from_dict` reads."""
        return {"prefix": self.prefix, "terms": [dict(vars(term)) for term in self.terms]}

    def _repr_html_(self) -> str:
        return html_table(self.to_dict()["terms"], len(self.terms))
