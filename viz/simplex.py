"""The triangle of three action probabilities, with its corners where Zhang puts them."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import mpltern  # noqa: F401  (registers the ternary projection)
import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Floats
from .style import INK, axes_or_new


def corners(p: Any) -> Any:
    """mpltern's order is top, left, right. The first action is on the right, the second on top."""
    return p[1], p[2], p[0]


def simplex_axes(ax: Axes | None, actions: Sequence[str]) -> Axes:
    """Ternary axes with the actions at the corners. Ordinary axes give up their place to them."""
    ternary: Any = axes_or_new(ax)
    if ternary.name != "ternary":
        figure, place = ternary.figure, ternary.get_subplotspec() or ternary.get_position()
        add = figure.add_subplot if ternary.get_subplotspec() else figure.add_axes
        ternary.remove()
        ternary = add(place, projection="ternary")
    for axis in (ternary.taxis, ternary.laxis, ternary.raxis):
        axis.set_ticks([])
        axis.set_visible(False)
    places = [(1, -0.03, "top"), (0.5, 1.02, "bottom"), (0, -0.03, "top")]
    for action, (x, y, side) in zip(actions, places, strict=True):
        ternary.text(x, y, action, ha="center", va=side, transform=ternary.transAxes)
    return cast(Axes, ternary)


def lattice(steps: int) -> Floats:
    """Evenly spaced points of the simplex, with shape (3, points)."""
    points = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    return np.array(points, dtype=np.float64).T / steps


def draw_flow(ax: Any, flow: Callable[[Floats], Floats], colour: str = INK) -> None:
    """Arrows of a flow, which maps points of the simplex to their velocities."""
    points = lattice(13)
    velocity = flow(points)
    if (fastest := np.abs(velocity).max()) > 1e-15:
        # mpltern takes the step from a point to its end, which has to stay near the triangle.
        step = 0.07 * velocity / fastest
        ax.quiver(*corners(points), *corners(step), color=colour, width=0.005, scale=1.15)
