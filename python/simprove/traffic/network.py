"""Networks and trips: from arrays, from files, built in, made up or downloaded."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from simprove._native import traffic as native
from simprove.errors import ConfigError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

FilePath: TypeAlias = str | os.PathLike[str]

_COLUMNS = ("tail", "head", "capacity", "length", "free_flow_time", "b", "power", "toll")
_HEADER = ("nodes", "zones", "first_thru_node", "toll_factor", "distance_factor")


class Network:
    """One-way links between nodes numbered from 1, of which the first `zones` are zones.

    At flow v a link costs `free_flow_time * (1 + b * (v / capacity) ** power)`, plus
    `toll_factor * toll + distance_factor * length`. Each column is an array with an entry for each
    link, or one number for all. No path crosses a node numbered below `first_thru_node`.
    Every argument is also an attribute; the arrays are read-only, so use `replace`.
    """

    tail: NDArray[np.int64]
    head: NDArray[np.int64]
    capacity: NDArray[np.float64]
    length: NDArray[np.float64]
    free_flow_time: NDArray[np.float64]
    b: NDArray[np.float64]
    power: NDArray[np.float64]
    toll: NDArray[np.float64]
    nodes: int
    zones: int
    first_thru_node: int
    toll_factor: float
    distance_factor: float
    _native: native.Network

    def __init__(
        self,
        tail: ArrayLike,
        head: ArrayLike,
        capacity: ArrayLike,
        free_flow_time: ArrayLike,
        *,
        zones: int,
        b: ArrayLike = 0.15,
        power: ArrayLike = 4.0,
        length: ArrayLike = 0.0,
        toll: ArrayLike = 0.0,
        first_thru_node: int = 1,
        nodes: int | None = None,
        toll_factor: float = 0.0,
        distance_factor: float = 0.0,
    ) -> None:
        columns = [tail, head, capacity, length, free_flow_time, b, power, toll]
        header = [nodes, zones, first_thru_node, toll_factor, distance_factor]
        self._adopt(_built(header, columns, None))

    @classmethod
    def read(
        cls, path: FilePath, toll_factor: float | None = None, distance_factor: float | None = None
    ) -> Network:
        """Reads a TNTP net file. A factor that is not given comes from its tag, or is 0."""
        return cls._of(native.Network.read(path, toll_factor, distance_factor))

    def replace(self, **changes: Any) -> Network:
        """A copy with other columns or factors, such as `replace(toll=tolls, toll_factor=1)`."""
        for unknown in changes.keys() - {*_HEADER, *_COLUMNS}:
            raise ConfigError(
                f"a network has no `{unknown}`\n  fix: use one of {_COLUMNS + _HEADER}"
            )
        values = vars(self) | changes
        header, columns = ([values[name] for name in names] for names in (_HEADER, _COLUMNS))
        return self._of(_built(header, columns, self._native))

    def __len__(self) -> int:
        return len(self.tail)

    def __repr__(self) -> str:
        return f"<Network: {self.zones:,} zones, {self.nodes:,} nodes, {len(self):,} links>"

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a network cannot be changed; use network.replace({name}=...)")

    def __getstate__(self) -> tuple[Any, Any]:
        return self._native.header(), self._native.links()

    def __setstate__(self, state: tuple[Any, Any]) -> None:
        self._adopt(native.Network(*state, None))

    @classmethod
    def _of(cls, network: native.Network) -> Network:
        made = cls.__new__(cls)
        made._adopt(network)
        return made

    def _adopt(self, network: native.Network) -> None:
        vars(self).update(zip(_HEADER, network.header(), strict=True), _native=network)
        for name, column in zip(_COLUMNS, network.links().T, strict=True):
            vars(self)[name] = column.astype(int if name in ("tail", "head") else float)
            vars(self)[name].flags.writeable = False


def _built(header: list[Any], columns: list[Any], like: native.Network | None) -> native.Network:
    import numpy as np

    try:
        links = np.stack(np.broadcast_arrays(*(np.asarray(c, float).ravel() for c in columns)), 1)
    except (TypeError, ValueError) as cause:
        raise ConfigError(f"each column needs one number, or one for each link: {cause}") from None
    nodes, zones, first_thru_node, toll_factor, distance_factor = header
    try:
        nodes = int(links[:, :2].max(initial=zones)) if nodes is None else nodes
        fields = nodes, zones, first_thru_node, toll_factor, distance_factor
        return native.Network(fields, links, like)
    except ConfigError:
        raise
    except (OverflowError, ValueError) as cause:
        raise ConfigError(f"nodes and zones are numbered from 1 to 10,000,000: {cause}") from None


class ScenarioOptions(TypedDict, total=False):
    """What drivers care about, and how many there are."""

    toll_factor: float | None
    """The time that a unit of toll is worth; by default the network's own."""
    distance_factor: float | None
    """The time that a unit of length is worth; by default the network's own."""
    demand_scale: float
    """What all trips are multiplied by."""
    logit: float | None
    """Drivers choose by a logit model with this dispersion."""
    probit: float | None
    """Drivers misjudge links, with this variance per unit of free-flow time."""


def scenario(
    net: Network | FilePath,
    trips: FilePath | ArrayLike,
    workers: int = 1,
    *,
    toll_factor: float | None = None,
    distance_factor: float | None = None,
    demand_scale: float = 1.0,
    logit: float | None = None,
    probit: float | None = None,
) -> native.Scenario:
    """The checked problem that the arguments of a call describe."""
    if workers < 1:
        raise ConfigError(f"`workers` is {workers}, not 1 or more")
    sources = net._native if isinstance(net, Network) else net, trips
    factors = toll_factor, distance_factor
    return native.Scenario(sources, factors, demand_scale, (logit, probit), workers)


def read_trips(path: FilePath, zones: int) -> NDArray[np.float64]:
    """The matrix in a TNTP trips file, or in a CSV file of origin, destination and trips."""
    return native.read_trips(path, zones)


def builtin(name: str) -> tuple[Network, NDArray[np.float64]]:
    """The network and the trips of `"braess"` or `"tworoute"`."""
    found = native.Scenario.builtin(name)
    return Network._of(found.network()), found.trips()


def generate_city(links: int, zones: int, seed: int = 0) -> tuple[Network, NDArray[np.float64]]:
    """A made-up city with exactly this many links and zones, and its trips in a busy hour."""
    city = native.Scenario.city(links, zones, seed)
    return Network._of(city.network()), city.trips()


def write_tntp(net: Network, trips: ArrayLike, net_path: FilePath, trips_path: FilePath) -> None:
    """Writes a network and its trips as TNTP files that read back exactly."""
    scenario(net, trips).write(net_path, trips_path)


def scenario_hash(
    net: Network | FilePath, trips: FilePath | ArrayLike, **options: Unpack[ScenarioOptions]
) -> str:
    """The SHA-256 of everything that decides the equilibrium, as TABenchmark computes it."""
    return scenario(net, trips, **options).hash()


def fetch(name: str, cache: FilePath | None = None, mirror: str | None = None) -> dict[str, Any]:
    """Downloads a public network such as `"SiouxFalls"`, unless it is in the cache.

    Returns the paths `net`, `trips` and `flows`, the `toll_factor` and `distance_factor` that it
    needs, and the `credit` and `terms` under which it may be used.
    """
    return native.fetch(name, mirror, cache)
