"""Finding an equilibrium, and scoring flows."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from simprove._data import ReportedResult, real
from simprove._native import traffic as native
from simprove.errors import ConfigError
from simprove.traffic.network import FilePath, Network, ScenarioOptions, scenario

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

_COLUMNS = (
    "relative_gap",
    "average_excess_cost",
    "beckmann_objective",
    "tstt",
    "sptt",
    "node_balance_residual",
    "so_relative_gap",
    "so_average_excess_cost",
    "tstt_mc",
    "sptt_mc",
    "sue_fixed_point_residual",
    "sue_residual_se",
    "sue_residual_floor",
)


class Certificate(ReportedResult):
    """The score of some flows. Unless they are `feasible`, gaps are NaN and `reason` says why.

    A column that does not apply is `None`. Each can also be read as `certificate["tstt"]`.
    """

    relative_gap: float
    average_excess_cost: float
    beckmann_objective: float
    tstt: float
    sptt: float
    node_balance_residual: float
    so_relative_gap: float | None
    so_average_excess_cost: float | None
    tstt_mc: float | None
    sptt_mc: float | None
    sue_fixed_point_residual: float | None
    sue_residual_se: float | None
    sue_residual_floor: float | None

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(data)
        self.feasible: bool = data["feasible"]
        self.reason: str | None = data.get("reason")
        self.notes: list[str] = data["notes"]
        vars(self).update({name: real(data[name]) if name in data else None for name in _COLUMNS})

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name) if name in _COLUMNS else self._data[name]

    def rows(self) -> list[dict[str, Any]]:
        """One row, with the columns that apply."""
        return [{name: self[name] for name in ("feasible", *_COLUMNS) if name in self._data}]


class Assignment(Certificate):
    """Certified flows: `flows` and `costs` have an entry for each link, in the network's order."""

    def __init__(self, found: native.Assignment) -> None:
        super().__init__(found.result())
        self._found: native.Assignment | None = found
        self.converged: bool = self["converged"]
        self.solver: str = self["solver"]
        self.iterations: int = self["iterations"]
        self.total_travel_time: float = self["total_travel_time"]
        self.history: list[dict[str, Any]] = self["history"]

    @functools.cached_property
    def network(self) -> Network:
        """The network that was solved."""
        return Network._of(self._native().network())

    @functools.cached_property
    def flows(self) -> NDArray[np.float64]:
        """The flow on each link."""
        return self._native().flows()

    @functools.cached_property
    def costs(self) -> NDArray[np.float64]:
        """The cost of each link at its flow, toll and distance included."""
        return self._native().link_costs()

    def zone_costs(self) -> NDArray[np.float64]:
        """The cost of the cheapest path from each zone to each zone; infinite if there is none."""
        return self._native().zone_costs()

    def paths(self) -> list[tuple[list[int], float]]:
        """Each path in use, as the indices of its links, with its flow."""
        return self._native().paths()

    def write_flows(self, path: FilePath) -> None:
        """Writes the flows as CSV if the name ends in `.csv`, and otherwise as TNTP."""
        self._native().write_flows(path)

    def rows(self) -> list[dict[str, Any]]:
        """One row for each link."""
        columns = self.network.tail, self.network.head, self.flows, self.costs
        links = zip(*(column.tolist() for column in columns), strict=True)
        return [dict(zip(("from", "to", "flow", "cost"), link, strict=True)) for link in links]

    def __getstate__(self) -> dict[str, Any]:
        kept = {"network": self.network, "flows": self.flows, "costs": self.costs}
        return vars(self) | kept | {"_found": None}

    def _native(self) -> native.Assignment:
        if self._found is None:
            raise ConfigError("a copied assignment keeps only its flows, costs and certificate")
        return self._found


def assign(
    net: Network | FilePath,
    trips: FilePath | ArrayLike,
    *,
    gap: float | None = None,
    solver: str | None = None,
    system_optimum: bool = False,
    iterations: int | None = None,
    time_limit: float | None = None,
    start: Assignment | None = None,
    seed: int = 0,
    workers: int = 1,
    out: FilePath | None = None,
    progress: Callable[[int, float | None], object] | None = None,
    **options: Unpack[ScenarioOptions],
) -> Assignment:
    """Finds the equilibrium of a network, and certifies it.

    `net` is a `Network` or a TNTP file, and `trips` a square matrix or a TNTP or CSV file. `gap` is
    by default 1e-10. `start` is an earlier assignment on the same roads, whose costs and trips may
    differ. `progress` is called with each iteration and its gap. If a limit ends the run first,
    `converged` is false and a warning says so.
    """
    if iterations is not None and iterations < 1:
        raise ConfigError(f"`iterations` is {iterations}, not 1 or more")
    settings = {"solver": solver, "system_optimum": system_optimum, "gap": gap, "seed": seed}
    settings |= {"iterations": iterations, "time_limit": time_limit}
    earlier = None if start is None else start._native()
    found = scenario(net, trips, workers, **options).assign(settings, earlier, progress, workers)
    if out is not None:
        found.save(out)
    assignment = Assignment(found)
    if not assignment.converged:
        import warnings

        warnings.warn(assignment.notes[0], RuntimeWarning, stacklevel=2)
    return assignment


def certify(
    net: Network | FilePath,
    trips: FilePath | ArrayLike,
    flows: FilePath | ArrayLike | None = None,
    *,
    paths: Sequence[tuple[Sequence[int], float]] | None = None,
    system_optimum: bool = False,
    probit_samples: int = 2000,
    seed: int = 0,
    workers: int = 1,
    **options: Unpack[ScenarioOptions],
) -> Certificate:
    """Scores any tool's flows.

    `flows` is a TNTP or CSV file, an array with a flow for each link, or one with such a row for
    each origin zone. Or give `paths`, each as the indices of its links with its flow.
    """
    if (flows is None) == (paths is None):
        raise ConfigError("give either `flows` or `paths`")
    problem = scenario(net, trips, workers, **options)
    covered = system_optimum, probit_samples, seed
    return Certificate(problem.certify(flows, paths or [], covered, workers))
