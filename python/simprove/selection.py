"""Ranking and selection: which of several designs is the best, with a guarantee."""

from __future__ import annotations

from typing import Any

from simprove._data import Result, real


class Selection(Result):
    """How designs were compared on fresh seeds, and what that guarantees."""

    def __init__(self, data: dict[str, Any], metric: str, minimize: bool) -> None:
        super().__init__(data)
        self.metric, self.minimize = metric, minimize

    @property
    def best(self) -> str:
        """The name of the chosen design."""
        return str(self._data["best"])

    @property
    def converged(self) -> bool:
        """Whether the comparison came to its end, so that its guarantee holds."""
        return bool(self._data["guaranteed"])

    @property
    def note(self) -> str:
        """What is guaranteed, in words."""
        return str(self._data["statement"])

    @property
    def confidence(self) -> float:
        """The level of the guarantee."""
        return float(self._data["confidence"])

    @property
    def indifference(self) -> float | None:
        """The smallest difference that matters."""
        smallest: float | None = self._data["indifference"]
        return smallest

    @property
    def as_good(self) -> list[str]:
        """The designs that the runs could not tell from the chosen one."""
        return list(self._data["as_good"])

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
        return int(self._data["runs"])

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
            for design in self._data["finalists"]
        ]

    def format(self) -> str:
        """The winner and the guarantee."""
        return f"Best: {self.best}. {self.note}"
