"""Hands the dots, lines and areas of a figure to matplotlib. What they mean is decided in Rust."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

POINTS_PER_PIXEL = 0.75


def draw(drawing: dict[str, Any], ax: Axes | None) -> Axes:
    """Draws on `ax`, or on new axes, and returns them."""
    try:
        import matplotlib
    except ImportError as missing:
        raise ImportError("plots need matplotlib: pip install 'simprove[plot]'") from missing

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(7.0, 4.4), layout="constrained")[1]
    ink = matplotlib.rcParams["text.color"]
    entries: dict[Artist, str] = {}
    for order, layer in enumerate(drawing["layers"]):
        colour = ink if layer["colour"] == "currentColor" else layer["colour"]
        look = {"alpha": layer["opacity"], "zorder": 2 + order / len(drawing["layers"])}
        artist = _SHAPES[layer["shape"]](ax, layer, colour, look)
        if layer["label"]:
            entries[artist] = _literal(layer["label"])
            artist.set_label(entries[artist])
    for place, tag in drawing["tags"]:
        ax.annotate(_literal(tag), place, (5, 4), textcoords="offset points", fontsize="small")
    if drawing["blank"]:
        ax.text(0.5, 0.5, drawing["blank"], ha="center", transform=ax.transAxes)
    _frame(ax, drawing)
    if entries:
        title = _literal(drawing["legend_title"])
        # A surface leaves no empty corner.
        where: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)} if title else {}
        ax.legend(list(entries), list(entries.values()), title=title, fontsize="small", **where)
    return ax


def _literal(text: str) -> str:
    """Text that matplotlib will not read as a formula."""
    return text.replace("$", r"\$")


def _dots(ax: Axes, layer: dict[str, Any], colour: str, look: dict[str, Any]) -> Artist:
    places = [place for part in layer["parts"] for place in part]
    paint: dict[str, Any] = {"color": colour, "linewidths": 1.2 * (layer["marker"] == "x")}
    if layer["hollow"]:
        paint = {"facecolors": "none", "edgecolors": colour}
    size = (2 * layer["radius"] * POINTS_PER_PIXEL) ** 2
    x, y = [place[0] for place in places], [place[1] for place in places]
    return ax.scatter(x, y, size, marker=layer["marker"], clip_on=False, **paint, **look)


def _lines(ax: Axes, layer: dict[str, Any], colour: str, look: dict[str, Any]) -> Artist:
    places = [place for part in layer["parts"] for place in [(math.nan, math.nan), *part]][1:]
    x, y = [place[0] for place in places], [place[1] for place in places]
    width, dashes = layer["width"] * POINTS_PER_PIXEL, layer["dashes"]
    return ax.plot(x, y, color=colour, lw=width, ls=(0, dashes) if dashes else "-", **look)[0]


def _area(ax: Axes, layer: dict[str, Any], colour: str, look: dict[str, Any]) -> Artist:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    rings = (Path([*ring, ring[0]], closed=True) for ring in layer["parts"])
    return ax.add_patch(PathPatch(Path.make_compound_path(*rings), fc=colour, lw=0, **look))


_SHAPES = {"dots": _dots, "lines": _lines, "area": _area}


def _frame(ax: Axes, drawing: dict[str, Any]) -> None:
    from matplotlib import ticker

    ax.set_title(_literal(drawing["title"]), loc="left")
    for name, axis in [("x", ax.xaxis), ("y", ax.yaxis)]:
        frame = drawing[name]
        ax.set(**{f"{name}scale": "log" if frame["log"] else "linear"})
        ax.set(**{f"{name}lim": frame["limits"], f"{name}label": _literal(frame["label"])})
        if frame["percent"]:
            axis.set_major_formatter(ticker.PercentFormatter(1))
        if frame["whole"]:
            axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    rows = drawing["y"]["rows"]
    if rows:
        ax.set_yticks(range(len(rows)), [_literal(row["label"]) for row in rows])
        notes = ax.secondary_yaxis("right")
        notes.set_yticks(range(len(rows)), [_literal(row["note"]) for row in rows])
        notes.tick_params(length=0)
        notes.spines["right"].set_visible(False)
    ax.grid(axis="x" if rows else "y", alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
