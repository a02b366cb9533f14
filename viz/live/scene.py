"""What the page shows, as data. The browser's canvas draws it live, and Matplotlib for download."""

import io
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..style import INK, legend_beside, new_figure, styled

Range = tuple[float, float]


@dataclass
class Layer:
    """Marks of one kind.

    Attributes:
        kind: NaN breaks a line. An image has its pixels in `x`, as (rows, columns, RGB in 0 to 1),
            and fills the panel. A text shows `label` at its point.
        organisms: The number of the organism at each point or pixel, if a click should pick it.
    """

    kind: Literal["line", "dashed", "dotted", "dots", "ring", "area", "image", "text"]
    x: ArrayLike
    y: ArrayLike = ()
    colour: str = INK
    size: float = 1.5
    label: str = ""
    organisms: ArrayLike = ()


@dataclass
class Panel:
    """One plot. A range of None fits the data. A `plain` one has no axes and keeps its shape."""

    title: str
    layers: list[Layer]
    xlabel: str = ""
    ylabel: str = ""
    x: Range | None = None
    y: Range | None = None
    plain: bool = False
    xticks: list[str] = field(default_factory=list)
    keys: list[Layer] = field(default_factory=list)

    def range(self, axis: Literal["x", "y"]) -> Range:
        if given := getattr(self, axis):
            return float(given[0]), float(given[1])
        values = np.concatenate(
            [np.zeros(0), *(np.ravel(getattr(each, axis)) for each in self.layers)]
        )
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0, 1)
        margin = 0.05 * (high - low) if high - low > 1e-9 else 0.1 * abs(high) or 1
        return float(low - margin), float(high + margin)

    def legend(self) -> list[Layer]:
        return [each for each in self.layers if each.label and each.kind != "text"] + self.keys


def key(kind: Any, label: str, colour: str = INK) -> Layer:
    """An entry for the legend alone."""
    return Layer(kind, (), (), colour, 3 if kind == "dots" else 1.5, label)


def pack(panels: list[Panel]) -> dict[str, Any]:
    """The panels for canvas.js: every array is a span of one buffer of 32-bit floats."""
    arrays: list[Any] = []
    used = 0

    def span(values: ArrayLike) -> tuple[int, int]:
        nonlocal used
        arrays.append(array := np.asarray(values, dtype=np.float32).ravel())
        used += array.size
        return used - array.size, used

    def layer(each: Layer) -> dict[str, Any]:
        spans = {name: span(getattr(each, name)) for name in ("x", "y", "organisms")}
        return vars(each) | spans | {"shape": np.shape(each.x)}

    packed = [
        vars(panel)
        | {"x": panel.range("x"), "y": panel.range("y"), "layers": list(map(layer, panel.layers))}
        | {"keys": [(each.kind, each.colour, each.label) for each in panel.legend()]}
        for panel in panels
    ]
    return {"panels": packed, "numbers": np.concatenate(arrays).tobytes()}


_LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "dashed": {"linestyle": "--"},
    "dotted": {"linestyle": ":"},
    "dots": {"linestyle": "", "marker": "o", "mew": 0},
    "ring": {"linestyle": "", "marker": "o", "fillstyle": "none"},
}


@styled
def as_svg(panels: list[Panel]) -> bytes:
    """The panels as a vector figure."""
    rows = -(-len(panels) // 2)
    figure = new_figure(12, 3.8 * rows)
    for number, panel in enumerate(panels, start=1):
        ax, x, y = figure.add_subplot(rows, 2, number), panel.range("x"), panel.range("y")
        handles = [_draw(ax, each, (*x, *y)) for each in panel.layers + panel.keys]
        ax.set(title=panel.title, xlabel=panel.xlabel, ylabel=panel.ylabel, xlim=x, ylim=y)
        if panel.xticks:
            ax.set_xticks(range(len(panel.xticks)), panel.xticks)
        if panel.plain:
            ax.set_aspect("equal")
            ax.set_axis_off()
        if labelled := [handle for handle in handles if handle and handle.get_label().strip()]:
            legend_beside(ax, labelled)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg")
    return buffer.getvalue()


def _draw(ax: Any, layer: Layer, extent: tuple[float, ...]) -> Any:
    look = {"color": layer.colour, "label": f" {layer.label}"}
    if layer.kind == "image":
        ax.imshow(layer.x, extent=extent, aspect="auto", interpolation="nearest")
    elif layer.kind == "text":
        ax.text(np.ravel(layer.x)[0], np.ravel(layer.y)[0], layer.label, ha="center", va="center")
    elif layer.kind == "area":
        return ax.fill(
            *((layer.x, layer.y) if np.size(layer.x) else ([np.nan], [np.nan])), lw=0, **look
        )[0]
    else:
        sizes = {"linewidth": 0.8 * layer.size, "markersize": 1.5 * layer.size}
        return ax.plot(layer.x, layer.y, **look, **sizes, **_LOOKS[layer.kind])[0]
    return None
