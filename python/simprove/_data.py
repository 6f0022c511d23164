"""What the Python faces of all results share."""

from __future__ import annotations

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from simprove._native import report as native
from simprove._plot import draw

if TYPE_CHECKING:
    from os import PathLike
    from pathlib import Path

    import pandas as pd
    from matplotlib.axes import Axes


def real(stored: float | str | None) -> float:
    """A number from strict JSON, in which NaN is `None` and infinity is a word."""
    return math.nan if stored is None else float(stored)


def html_table(rows: Sequence[Mapping[str, Any]], limit: int = 20) -> str:
    """The first `limit` rows as a table for a notebook. Users' text stays text."""
    from html import escape

    def cell(value: Any) -> str:
        return escape(f"{value:.6g}" if isinstance(value, float) else str(value))

    columns = list(dict.fromkeys(column for row in rows[:limit] for column in row))
    lines = ["".join(f"<th>{cell(column)}</th>" for column in columns)]
    for row in rows[:limit]:
        lines.append("".join(f"<td>{cell(row.get(column, ''))}</td>" for column in columns))
    if len(rows) > limit:
        lines.append(f'<td colspan="{len(columns)}">and {len(rows) - limit:,} more</td>')
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


class Result(ABC):
    """A job's result: the plain data of its `result.json`, seen through attributes."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data

    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """The result's main table, one dict per row."""

    def format(self) -> str:
        """The result as the command line prints it."""
        return native.text(self._json())

    def to_dict(self) -> dict[str, Any]:
        """Everything in the result, as strict JSON data."""
        return copy.deepcopy(self._whole())

    def to_pandas(self) -> pd.DataFrame:
        """The result's main table as a data frame. Needs pandas."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._whole() == other._whole()

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        from html import escape

        return f"<pre>{escape(self.format())}</pre>{html_table(self.rows())}"

    def _whole(self) -> dict[str, Any]:
        """The data, with any part that is read only on demand."""
        return self._data

    def _json(self) -> str:
        import json

        return json.dumps(self._whole())


class ReportedResult(Result):
    """A result that has a report. In a notebook it shows that report's answer and main figures."""

    def report(self, path: str | PathLike[str]) -> Path:
        """Writes the report as one self-contained page, and returns that page's path.

        A folder, or a name without an ending, gets `report.html` and each figure as SVG. A name in
        `.svg` gets the answer and its main figures as one picture.
        """
        return self._report().write(path)

    @property
    def figures(self) -> list[str]:
        """The names of the report's figures, for `plot`."""
        return self._report().figures()

    def plot(self, figure: str | None = None, ax: Axes | None = None) -> Axes:
        """Draws one of `figures`, by default the main one. Returns the matplotlib axes."""
        return draw(self._report().drawing(figure), ax)

    def _repr_html_(self) -> str:
        return self._report().excerpt()

    def _report(self) -> native.Report:
        return native.Report(self._json())
