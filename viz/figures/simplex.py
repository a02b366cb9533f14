"""The triangle of three action probabilities, with its corners where Zhang puts them."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import mpltern  # noqa: F401  (registers the ternary projection)
import numpy as np
from matplotlib.axes import Axes

from ...core.arrays import Floats
from ..style import INK, axes_or_new

# For each action's name: its x and y in the axes, and the side of the text that is there.
_NAME_PLACES = [(1, -0.03, "top"), (0.5, 1.02, "bottom"), (0, -0.03, "top")]

_ARROW_STEPS = 13  # along a side
_LONGEST_ARROW = 0.07  # mpltern needs an arrow's end to stay near the triangle
_STANDSTILL = 1e-15  # a slower flow is rounding error


def corners(p: Any) -> Any:
    """Probabilities in mpltern's order: top, left, right. The first action is on the right."""
    return p[1], p[2], p[0]


def simplex_axes(ax: Axes | None, actions: Sequence[str]) -> Axes:
    """Ternary axes with the actions at the corners. Ordinary axes give up their place to them."""
    ternary = _as_ternary(axes_or_new(ax))
    for axis in (ternary.taxis, ternary.laxis, ternary.raxis):
        axis.set_ticks([])
        axis.set_visible(False)
    for action, (x, y, side) in zip(actions, _NAME_PLACES, strict=True):
        ternary.text(x, y, action, ha="center", va=side, transform=ternary.transAxes)
    return cast(Axes, ternary)


def _as_ternary(ax: Any) -> Any:
    """`ax` if it is ternary, or else new ternary axes in its place."""
    if ax.name == "ternary":
        return ax
    figure = ax.figure
    cell = ax.get_subplotspec()
    position = ax.get_position()
    ax.remove()
    if cell is None:
        return figure.add_axes(position, projection="ternary")
    return figure.add_subplot(cell, projection="ternary")


def lattice(steps: int) -> Floats:
    """Evenly spaced points of the simplex, with shape (3, points)."""
    points = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    return np.array(points, dtype=np.float64).T / steps


def draw_flow(ax: Any, flow: Callable[[Floats], Floats]) -> None:
    """Draw the arrows of a flow, which maps points of the simplex to their velocities."""
    points = lattice(_ARROW_STEPS)
    velocity = flow(points)
    fastest = np.abs(velocity).max()
    if fastest > _STANDSTILL:
        step = _LONGEST_ARROW * velocity / fastest
        ax.quiver(*corners(points), *corners(step), color=INK, width=0.005, scale=1.15)
