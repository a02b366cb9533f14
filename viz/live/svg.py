"""Panels as a vector figure, for download."""

import io
import math
from typing import Any

import numpy as np

from ..style import legend_beside, legend_label, new_figure, styled
from .scene import Layer, Panel

_COLUMNS = 2
_LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "dashed": {"linestyle": "--"},
    "dotted": {"linestyle": ":"},
    "dots": {"linestyle": "", "marker": "o", "mew": 0},
    "ring": {"linestyle": "", "marker": "o", "fillstyle": "none"},
}


@styled
def as_svg(panels: list[Panel]) -> bytes:
    """The content of an SVG file with the panels, two to a row."""
    rows = math.ceil(len(panels) / _COLUMNS)
    figure = new_figure(12, 3.8 * rows)
    for number, panel in enumerate(panels, start=1):
        _draw_panel(figure.add_subplot(rows, _COLUMNS, number), panel)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return buffer.getvalue()


def _draw_panel(ax: Any, panel: Panel) -> None:
    """Draw a panel's layers, axes and legend."""
    x = panel.range("x")
    y = panel.range("y")
    handles = [_draw_layer(ax, layer, (*x, *y)) for layer in panel.layers + panel.keys]
    ax.set(title=panel.title, xlabel=panel.xlabel, ylabel=panel.ylabel, xlim=x, ylim=y)
    if panel.xticks:
        ax.set_xticks(range(len(panel.xticks)), panel.xticks)
    if panel.plain:
        ax.set_aspect("equal")
        ax.set_axis_off()
    labelled = [handle for handle in handles if handle and handle.get_label().strip()]
    if labelled:
        legend_beside(ax, labelled)


def _draw_layer(ax: Any, layer: Layer, extent: tuple[float, ...]) -> Any:
    """Draw a layer, and return what stands for it in a legend, if anything does."""
    if layer.kind == "image":
        ax.imshow(layer.x, extent=extent, aspect="auto", interpolation="nearest")
        return None
    if layer.kind == "text":
        ax.text(np.ravel(layer.x)[0], np.ravel(layer.y)[0], layer.label, ha="center", va="center")
        return None
    look = {"color": layer.colour, "label": legend_label(layer.label)}
    if layer.kind == "area":
        # A key has no points, and Matplotlib makes no patch of none.
        outline = (layer.x, layer.y) if np.size(layer.x) else ([np.nan], [np.nan])
        return ax.fill(*outline, linewidth=0, **look)[0]
    sizes = {"linewidth": 0.8 * layer.size, "markersize": 1.5 * layer.size}
    return ax.plot(layer.x, layer.y, **look, **sizes, **_LOOKS[layer.kind])[0]
