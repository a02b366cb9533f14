"""The generalised matching law: log(B₁/B₂) = slope · log(R₁/R₂) + log(bias)."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..core import InputError
from ..core.values import spelling
from ..model import Scenario

# A line through fewer points leaves no residual to judge its error by.
_FEWEST_ROWS = 3
# The quantile at the upper end of a 95% interval.
_UPPER_QUANTILE = 0.975
# The key along whose values a line is fitted.
_SCHEDULES = "schedules"


class _Estimates(NamedTuple):
    """One group's slope and bias, with the ends of their intervals. NaN where unknown."""

    slope: float = np.nan
    slope_low: float = np.nan
    slope_high: float = np.nan
    bias: float = np.nan
    bias_low: float = np.nan
    bias_high: float = np.nan


FIT_COLUMNS = ("n", "dropped", *_Estimates._fields)


class Condition(NamedTuple):
    """The rows that one line is fitted to: a group's, at one value of each other varied key."""

    group: str
    keys: dict[str, Any]
    rows: pd.DataFrame


def matching_law(table: pd.DataFrame) -> pd.DataFrame:
    """Each group's slope and bias, with 95% intervals, by least squares.

    Runs of a sweep that differ in other keys than the schedules are never pooled. Each combination
    of those keys has a fit of its own.

    Args:
        table: A sweep's summary, or organisms' rows, from several ratios of schedules. It needs
            the column `group`, and `responses_<action>` and `rewards_<action>` for two actions.

    Returns:
        A row for each group and combination, with a column for each of those keys, and `slope` and
        `bias` with the `_low` and `_high` of each. `n` counts the rows that were used. A row in
        which an action was never chosen or never paid has no ratio, and is counted in `dropped`.
        The estimates are empty with fewer than three rows left, or with only one ratio of rewards.

    Raises:
        InputError: If the table does not have the responses of two actions.
    """
    ratios = log_ratios(table.reset_index(drop=True))
    rows = []
    for condition in conditions(table):
        usable = ratios.loc[condition.rows.index.intersection(ratios.index)]
        dropped = len(condition.rows) - len(usable)
        values = condition.keys.values()
        rows.append((condition.group, *values, len(usable), dropped, *_fit_line(usable)))
    return pd.DataFrame(rows, columns=["group", *_other_keys(table), *FIT_COLUMNS])


def conditions(table: pd.DataFrame) -> Iterator[Condition]:
    """A table's conditions, in the order of the rows of `matching_law`."""
    table = table.reset_index(drop=True)
    table = table[table["group"].notna()]  # a failed run has no group
    keys = _other_keys(table)
    by = [table["group"], *keys.values()]
    for (group, *values), rows in table.groupby(by, sort=False, observed=True, dropna=False):
        yield Condition(group, dict(zip(keys, values, strict=True)), rows)


def _other_keys(table: pd.DataFrame) -> dict[str, pd.Series]:
    """A sweep's columns of varied keys, less the schedules. Other tables have none."""
    table = table[table["group"].notna()]
    keys = {}
    for key in _varied_keys(table):
        if _SCHEDULES in map(spelling, key.split(".")):
            continue
        # A whole table, such as a phase, may differ in its schedules alone.
        rest = table[key].map(_without_schedules)
        held_schedules = (rest.astype(str) != table[key].astype(str)).any()
        if not held_schedules or rest.nunique() > 1:
            keys[key] = rest
    return keys


def _varied_keys(table: pd.DataFrame) -> list[str]:
    """The columns that name a scenario's keys: with a dot, or between `seed` and `trial`."""
    columns = [str(column) for column in table]
    between: list[str] = []
    if {"seed", "trial"} <= set(columns):
        between = columns[columns.index("seed") + 1 : columns.index("trial")]
    keys = []
    for column in columns:
        top_level_key, dot, _ = column.partition(".")
        if spelling(top_level_key) in Scenario.parameters() and (dot or column in between):
            keys.append(column)
    return keys


def _without_schedules(label: Any) -> Any:
    """A varied key's label, less any schedules in the tables that it spells out as JSON."""
    if not isinstance(label, str) or not label.startswith(("{", "[")):
        return label

    def drop_schedules(table: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if spelling(key) != _SCHEDULES}

    try:
        return json.dumps(json.loads(label, object_hook=drop_schedules))
    except ValueError:
        return label


def log_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """Base-10 ratios of the first two actions' responses and rewards. Rows with a 0 are dropped."""
    actions = [column.removeprefix("responses_") for column in table.filter(regex="^responses_")]
    if len(actions) < 2:
        raise InputError("matching needs the responses and rewards of two schedules.")
    ratios = table[["group"]].copy()
    for measure in ("responses", "rewards"):
        first = table[f"{measure}_{actions[0]}"]
        second = table[f"{measure}_{actions[1]}"]
        ratios[measure] = np.log10(first.where(first > 0) / second.where(second > 0))
    return ratios.dropna()


def _fit_line(ratios: pd.DataFrame) -> _Estimates:
    """The line through one group's log ratios, with intervals from Student's t."""
    if len(ratios) < _FEWEST_ROWS or ratios["rewards"].nunique() < 2:
        return _Estimates()
    line, covariance = np.polyfit(ratios["rewards"], ratios["responses"], deg=1, cov=True)
    slope, log_bias = line
    degrees_of_freedom = len(ratios) - len(line)
    t_quantile = special.stdtrit(degrees_of_freedom, _UPPER_QUANTILE)
    slope_margin, bias_margin = t_quantile * np.sqrt(np.diag(covariance))
    return _Estimates(
        slope=slope,
        slope_low=slope - slope_margin,
        slope_high=slope + slope_margin,
        bias=10**log_bias,
        bias_low=10 ** (log_bias - bias_margin),
        bias_high=10 ** (log_bias + bias_margin),
    )
