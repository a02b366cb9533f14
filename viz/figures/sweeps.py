"""A sweep's summary against the keys that it varied. Different points are never averaged."""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from scipy import special

from ...core import InputError
from ...core.errors import unknown
from ...studies.results.series import varied_keys
from ..style import COLOURS, axes_or_new, colour, legend_beside, legend_label, styled

_UPPER_QUANTILE = 0.975  # of Student's t, for a 95% interval
_MOST_JOINED = 25  # values. More are likely a sample, and a line through them would mislead.
_MOST_NUMBERS = 8  # along a side of a heat map
_MOST_NAMES = 25  # along any axis

_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def in_order(values: pd.Series) -> list[Any]:
    """A key's distinct values, by the numbers in them. Those with other words keep their order."""
    distinct = list(values.dropna().unique())
    wordings: dict[str, int] = {}

    def place(value: Any) -> tuple[int, list[float]]:
        text = str(value).lower()
        wording = _NUMBER.sub("", text).replace(" ", "")
        numbers = [float(number) for number in _NUMBER.findall(text)]
        return wordings.setdefault(wording, len(wordings)), numbers

    return sorted(distinct, key=place)


def by_point(summary: pd.DataFrame, keys: list[str]) -> list[tuple[dict[str, Any], pd.DataFrame]]:
    """Each combination of some keys' values, in order, with its rows."""
    if not keys:
        return [({}, summary)]
    parts = summary.groupby([_places(summary[key]) for key in keys])
    return [({key: rows[key].iloc[0] for key in keys}, rows) for _, rows in parts]


def describe(group: str, point: Mapping[str, Any]) -> str:
    """A group's name and some keys' values, on a line each."""
    return "\n".join([str(group), *(f"{key} = {_as_text(value)}" for key, value in point.items())])


def _require(summary: pd.DataFrame, *columns: str) -> None:
    """Refuse a summary that lacks any of these columns."""
    for column in columns:
        if column not in summary:
            raise InputError(unknown("column", column, summary.columns))


def _other_keys(summary: pd.DataFrame, *drawn: str) -> list[str]:
    """The keys that differ between the rows, and are on no axis."""
    return [key for key in varied_keys(summary) if key not in drawn and summary[key].nunique() > 1]


@styled
def plot_sweep(summary: pd.DataFrame, key: str, measure: str, ax: Axes | None = None) -> Axes:
    """Each group's mean of a measure against a varied key, with 95% intervals over replicates.

    Each combination of the other varied keys has a line of its own. In a sample, or where that
    would make more than ten lines, each point is a dot in its group's colour.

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
    summary = summary.dropna(subset="group").reset_index(drop=True)
    x = _positions(summary[key])
    others = _other_keys(summary, key)
    lines = [(str(group), rows) for group, rows in summary.groupby("group", sort=False)]
    has_lines = _share_lines(summary, key, others)
    if has_lines:
        lines = [
            (describe(group, point), own)
            for group, rows in lines
            for point, own in by_point(rows, others)
        ]
    for n, (name, rows) in enumerate(lines):
        runs = rows.groupby([x, *others])[measure]
        mean = runs.mean()
        half_width = runs.sem() * special.stdtrit(runs.count() - 1, _UPPER_QUANTILE)
        joined = has_lines and _is_numeric(summary[key]) and len(mean) <= _MOST_JOINED
        ax.errorbar(
            mean.index.get_level_values(0),
            mean,
            half_width.fillna(0),
            color=colour(n),
            linestyle="-" if joined else "",
            marker="o",
            markersize=4,
            capsize=2,
            label="\n".join(map(legend_label, name.splitlines())),
        )
    ax.set(xlabel=key, ylabel=measure)
    if not _is_numeric(summary[key]):
        _label_places(ax.xaxis, summary[key])
    if len(lines) > 1:
        legend_beside(ax)
    return ax


def _share_lines(summary: pd.DataFrame, key: str, others: list[str]) -> bool:
    """Whether the points fall on lines along a key, and on few enough to tell apart."""
    if not others:
        return True
    lines = summary.groupby(["group", *others])[key]
    return bool(lines.ngroups <= len(COLOURS) and lines.nunique().min() > 1)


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
        InputError: The summary has no column for a key or for the measure, or points that differ
            in a third key would fall on one cell.
    """
    _require(summary, *keys, measure)
    across, up = keys
    group = group or summary["group"].dropna().iloc[0]
    rows = summary[summary["group"] == group].reset_index(drop=True)
    cells = rows.groupby([_positions(rows[across]), _positions(rows[up])])
    for other in _other_keys(rows, *keys):
        if cells[other].nunique().max() > 1:
            raise InputError(
                f"the summary also varies {other}, which a map cannot show. Give it the rows "
                "that have one value of that key."
            )
    ax = axes_or_new(ax)
    means = cells[measure].mean()
    grid = means.unstack(0)
    mostly_empty = grid.size > 2 * len(means)
    marks: Any
    if mostly_empty:
        x, y = map(means.index.get_level_values, keys)
        marks = ax.scatter(x, y, c=means)
    else:
        marks = ax.imshow(grid, origin="lower", aspect="auto")
    for axis, key in ((ax.xaxis, across), (ax.yaxis, up)):
        if not (mostly_empty and _is_numeric(rows[key])):
            _label_places(axis, rows[key])
    ax.figure.colorbar(marks, ax=ax, label=measure)
    ax.set(xlabel=across, ylabel=up, title=group)
    return ax


def _is_numeric(values: pd.Series) -> bool:
    return bool(pd.api.types.is_any_real_numeric_dtype(values))


def _places(values: pd.Series) -> pd.Series:
    """The place of each value, from 0, when they are `in_order`."""
    return values.map({value: place for place, value in enumerate(in_order(values))}).astype(float)


def _positions(values: pd.Series) -> pd.Series:
    """Where values go on an axis: a number stands for itself."""
    return values if _is_numeric(values) else _places(values)


def _label_places(axis: Axis, values: pd.Series) -> None:
    """Name the `_places` along an axis, or evenly spaced ones if they are many."""
    labels = [_as_text(value) for value in in_order(values)]
    step = math.ceil(len(labels) / (_MOST_NUMBERS if _is_numeric(values) else _MOST_NAMES))
    is_slanted = axis is axis.axes.xaxis and not _is_numeric(values)
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_slanted else {}
    axis.set_ticks(range(0, len(labels), step), labels[::step], **slant)


def _as_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
