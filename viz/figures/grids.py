"""The organisms of a grid, each in its cell."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ...core import InputError
from ...core.arrays import Floats
from ...core.errors import unknown
from ...studies import Result
from ...studies.results.by_stimulus import groups_shown_stimuli
from ...studies.results.copiers import copiers
from ..grid_shape import grid_shape, is_grid_game
from ..style import (
    BEFORE_COPYING,
    axes_or_new,
    colour,
    figure_of,
    legend_beside,
    legend_label,
    panels,
    styled,
)
from .selection import actions_of, group_names

_GROUP = "group"
_MOST_TRAITS = 2


def has_grid(result: Result) -> bool:
    """Whether the organisms live on a grid, and the result says where."""
    return _shape(result) is not None and _seats(result) is not None


def _shape(result: Result) -> tuple[int, int] | None:
    scenario = result.scenario
    everyone = sum(group.size for group in scenario.groups)
    return grid_shape(scenario.task, scenario.society, everyone)


def _seats(result: Result) -> pd.Series | None:
    """Each organism's cell, or None if the table of organisms does not give distinct cells."""
    seats = result.organisms.get("node" if is_grid_game(result.scenario.task) else "seat")
    everyone = sum(group.size for group in result.scenario.groups)
    if seats is None or not seats.is_unique or not seats.isin(range(everyone)).all():
        return None
    return seats


@styled
def plot_grid(result: Result, ax: Axes | None = None, *, colour_by: str | None = None) -> Axes:
    """The grid at the end of a run. A cell is blank if its organism has gone, or has no value.

    Args:
        result: The result of a run on a grid, which may be a society's or a game's own.
        ax: The axes to draw on. By default, new ones.
        colour_by: "group", or a column of numbers in the table of organisms, such as a trait. By
            default it is the probability of the first action, or else the total reward.

    Returns:
        The axes.

    Raises:
        InputError: There is no grid, or no such column.
    """
    if not has_grid(result):
        raise InputError("this figure needs a society or a game on a grid.")
    column = colour_by or _usual_column(result)
    known = [_GROUP, *result.organisms.select_dtypes(["number", "bool"])]
    if column not in known:
        raise InputError(unknown("column", column, known), "colour_by")
    ax = axes_or_new(ax)
    if column == _GROUP:
        _draw_groups(ax, result)
    else:
        _draw_numbers(ax, result, column)
    ax.set(xlabel="Column", ylabel="Row")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if "generations" in result.tables:
        ax.set_title(f"Generation {result.generations['generation'].max():,}")
    return ax


def _usual_column(result: Result) -> str:
    """The column to colour by: the first action's probability, or else the total reward."""
    p_first = f"p_{actions_of(result)[0]}"
    if p_first in result.organisms and not groups_shown_stimuli(result):
        return p_first
    return "total_reward"


def _in_cells(result: Result, values: ArrayLike) -> Floats:
    """A value for each organism, with the grid's shape."""
    cells = np.full(_shape(result) or (), np.nan)
    cells.flat[np.asarray(_seats(result), np.int64)] = values
    return cells


def _draw_groups(ax: Axes, result: Result) -> None:
    names = group_names(result)
    shades = [colour(n) for n in range(len(names))]
    cells = _in_cells(result, pd.Index(names).get_indexer(result.organisms[_GROUP]))
    ax.imshow(
        cells, ListedColormap(shades), vmin=-0.5, vmax=len(names) - 0.5, interpolation="nearest"
    )
    keys = [Patch(color=shades[n], label=legend_label(name)) for n, name in enumerate(names)]
    legend_beside(ax, keys)


def _draw_numbers(ax: Axes, result: Result, column: str) -> None:
    cells = _in_cells(result, result.organisms[column].to_numpy(np.float64, na_value=np.nan))
    is_probability = column in [f"p_{action}" for action in actions_of(result)]
    image = ax.imshow(cells, vmin=0, vmax=1) if is_probability else ax.imshow(cells)
    is_own = is_probability and copiers(result)
    ax.figure.colorbar(image, ax=ax, label=f"{column} ({BEFORE_COPYING})" if is_own else column)


def grid_figure(result: Result) -> Figure:
    """The grid by group, by probability if that differs within a group, and by evolving trait."""
    organisms = result.organisms
    usual = _usual_column(result)
    shown = [_GROUP] if len(group_names(result)) > 1 else []
    if not shown or organisms.groupby(_GROUP, observed=True)[usual].nunique().max() > 1:
        shown.append(usual)
    evolution = result.scenario.evolution
    if evolution:
        shown += [trait for trait in evolution.mutation if trait in organisms][:_MOST_TRAITS]
    axes = panels(len(shown), width=4 if len(shown) == 1 else 4.6, height=4, across=2)
    for ax, column in zip(axes, shown, strict=True):
        plot_grid(result, ax, colour_by=column)
    return figure_of(axes[0])
