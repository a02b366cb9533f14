"""A sweep's summary against the keys that it varied."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from scipy import special

from ...core import InputError
from ...core.errors import unknown
from ..style import axes_or_new, colour, legend_beside, legend_label, styled

_UPPER_QUANTILE = 0.975  # of Student's t, for a 95% interval
_MOST_JOINED = 25  # values. More are likely a sample, and a line through them would mislead.
_MOST_TICKS = 8  # along a side of a heat map


def _require(summary: pd.DataFrame, *columns: str) -> None:
    """Refuse a summary that lacks any of these columns."""
    for column in columns:
        if column not in summary:
            raise InputError(unknown("column", column, summary.columns))


@styled
def plot_sweep(summary: pd.DataFrame, key: str, measure: str, ax: Axes | None = None) -> Axes:
    """Each group's mean of a measure against a varied key, with 95% intervals over its runs.

    Args:
        summary: The table that `sweep` returns.
        key: A key that was varied, such as "groups.0.rate".
        measure: A column of the summary, such as "total_reward".
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The summary has no column for the key or for the measure.
    """
    _require(summary, key, measure)
    ax = axes_or_new(ax)
    numeric = pd.api.types.is_numeric_dtype(summary[key])
    for n, (group, rows) in enumerate(summary.groupby("group", sort=False)):
        runs = rows.groupby(key, sort=numeric)[measure]
        mean = runs.mean()
        half_width = runs.sem() * special.stdtrit(runs.count() - 1, _UPPER_QUANTILE)
        joined = numeric and len(mean) <= _MOST_JOINED
        ax.errorbar(
            mean.index,
            mean,
            half_width.fillna(0),
            color=colour(n),
            linestyle="-" if joined else "",
            marker="o",
            markersize=4,
            capsize=2,
            label=legend_label(group),
        )
    ax.set(xlabel=key, ylabel=measure)
    if not numeric:
        for label in ax.get_xticklabels():
            label.set(rotation=30, ha="right")
    if summary["group"].nunique() > 1:
        legend_beside(ax)
    return ax


@styled
def plot_sweep_map(
    summary: pd.DataFrame,
    keys: tuple[str, str],
    measure: str,
    group: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of one group's mean measure over two keys. A sample is shown as coloured dots.

    Args:
        summary: The table that `sweep` returns.
        keys: The varied keys that go across and up.
        measure: A column of the summary, such as "total_reward".
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The summary has no column for a key or for the measure.
    """
    _require(summary, *keys, measure)
    ax = axes_or_new(ax)
    across, up = keys
    group = group or summary["group"].dropna().iloc[0]
    means = summary[summary["group"] == group].groupby([across, up])[measure].mean()
    grid = means.unstack(0)
    mostly_empty = grid.size > 2 * len(means)
    marks: Any
    if mostly_empty:
        x = means.index.get_level_values(across)
        y = means.index.get_level_values(up)
        marks = ax.scatter(x, y, c=means)
    else:
        marks = ax.imshow(grid, origin="lower", aspect="auto")
        _label_cells(ax.xaxis, grid.columns)
        _label_cells(ax.yaxis, grid.index)
    ax.figure.colorbar(marks, ax=ax, label=measure)
    ax.set(xlabel=across, ylabel=up, title=group)
    return ax


def _label_cells(axis: Axis, values: pd.Index) -> None:
    """Name evenly spaced cells along one side of a heat map."""
    places = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
    labels = [f"{value:g}" if isinstance(value, float) else str(value) for value in values[places]]
    axis.set_ticks(places, labels)
