"""Distributions and arrival rates from data, for use in a flowchart."""

from __future__ import annotations

import os
from typing import Any

from simprove._data import Result
from simprove._native import fit as native
from simprove.errors import ConfigError


class FitResult(Result):
    """What was made of each column of the data."""

    @property
    def columns(self) -> dict[str, dict[str, Any]]:
        """Each column's `spec`, `notes`, and its `ranking` and `histogram` or `rows` of rates."""
        return {column["column"]: column for column in self.to_dict()["columns"]}

    @property
    def spec(self) -> dict[str, Any]:
        """What to put in a flowchart, if just one column was fitted."""
        columns = self.columns
        if len(columns) > 1:
            raise ConfigError(
                f"several columns were fitted: {', '.join(columns)}\n"
                "  fix: use .columns[name]['spec'], or pass `column`"
            )
        return dict(columns.popitem()[1]["spec"])

    def rows(self) -> list[dict[str, Any]]:
        """One row for each distribution tried, and for each interval of a rate table."""
        return [
            {"column": name, **row}
            for name, column in self.columns.items()
            for row in column["rows" if column["kind"] == "arrivals" else "ranking"]
        ]

    def format(self) -> str:
        """The result as the command line prints it."""
        return native.text(self._data)


def fit(
    data: Any,
    column: str | None = None,
    *,
    since: str | None = None,
    counts: str | None = None,
    read_as: str | None = None,
    date_order: str | None = None,
    unit: str = "min",
    interval: float | None = None,
    period: str | None = None,
) -> FitResult:
    """Ranks distributions for durations, and turns timestamps into a `rate_table`.

    `data` is the path of a CSV file, a pandas frame, or a sequence of numbers, times or durations.
    The other arguments are the flags of `simprove fit`.
    """
    options = {
        "column": column,
        "since": since,
        "counts": counts,
        "read_as": read_as,
        "date_order": date_order,
        "unit": unit,
        "interval": interval,
        "period": period,
    }
    if isinstance(data, str | os.PathLike):
        return FitResult(native.of_file(data, options))
    if hasattr(data, "columns"):
        return FitResult(native.of_text(data.to_csv(index=False), options))

    import numpy as np

    name, values = str(getattr(data, "name", None) or "value"), np.asarray(data)
    if values.ndim != 1:
        raise ConfigError("the data must be one sequence\n  fix: pass one column, or a frame")
    if values.dtype.kind in "iuf" and read_as is None:
        return FitResult(native.of_numbers(name, values))
    if values.dtype.kind == "m":
        values = values.astype("timedelta64[us]").astype(object)
    cells = [name, *("" if value is None else str(value) for value in values)]
    table = "".join('"' + cell.replace('"', '""') + '"\n' for cell in cells)
    return FitResult(native.of_text(table, options))
