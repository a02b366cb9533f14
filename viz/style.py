"""The look that all figures share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart, and three more of Tol's.
COLOURS = [
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00"),
    *("#56B4E9", "#332288", "#999933", "#882255", "#000000"),
]
INK, FAINT = "#222222", "#B8B8B8"

_STYLE: Any = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "svg.fonttype": "none",
    "svg.hashsalt": "thorndike",
    "text.parse_math": False,  # a user's name with a dollar sign stays text
}

Drawing = TypeVar("Drawing", bound=Callable[..., Any])


def styled(draw: Drawing) -> Drawing:
    """Draw in our style, and leave the user's own settings as they are."""

    @wraps(draw)
    def in_style(*args: Any, **kwargs: Any) -> Any:
        with mpl.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return cast(Drawing, in_style)


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def panels(count: int, width: float = 4.6, height: float = 3.2, across: int = 3) -> list[Axes]:
    """`count` axes on a new figure, at most `across` to a row."""
    columns = min(count, across)
    rows = -(-count // columns)
    figure = new_figure(width * columns + 1, height * rows)
    return [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


def panel_each(
    plot: Callable[..., Axes], result: Any, groups: list[str], width: float = 5.2
) -> Any:
    """A figure with one group's plot in each panel."""
    axes = panels(len(groups), width, across=2)
    drawn = [plot(result, group, ax=ax) for ax, group in zip(axes, groups, strict=True)]
    return drawn[0].figure


def axes_or_new(ax: Axes | None) -> Axes:
    """`ax`, or new axes that pyplot can show."""
    if ax is not None:
        return ax
    from matplotlib import pyplot  # chooses a window system, which saving does not need

    return pyplot.subplots(layout="constrained")[1]


def legend_beside(ax: Axes, handles: list[Any] | None = None) -> None:
    """A legend to the right of the axes, where it hides no data."""
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1))
