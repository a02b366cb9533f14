"""The generalised matching law: log(B₁/B₂) = slope · log(R₁/R₂) + log(bias)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..core import InputError

# A line through fewer points leaves no residual to judge its error by.
_FEWEST_ROWS = 3
# The quantile at the upper end of a 95% interval.
_UPPER_QUANTILE = 0.975


class _Estimates(NamedTuple):
    """One group's slope and bias, with the ends of their intervals. NaN where unknown."""

    slope: float = np.nan
    slope_low: float = np.nan
    slope_high: float = np.nan
    bias: float = np.nan
    bias_low: float = np.nan
    bias_high: float = np.nan


def matching_law(table: pd.DataFrame) -> pd.DataFrame:
    """Each group's slope and bias, with 95% intervals, by least squares.

    Args:
        table: A sweep's summary, or organisms' rows, from several ratios of schedules. It needs
            the column `group`, and `responses_<action>` and `rewards_<action>` for two actions.

    Returns:
        A row for each group, with `slope` and `bias` and the `_low` and `_high` of each. `n` counts
        the rows that were used. A row in which an action was never chosen or never paid has no
        ratio, and is counted in `dropped`. The estimates are empty for a group with fewer than
        three rows left, or with only one ratio of rewards.

    Raises:
        InputError: If the table does not have the responses of two actions.
    """
    usable = log_ratios(table)
    sizes = table.groupby("group", sort=False, observed=True).size()
    rows = []
    for group, size in sizes.items():
        ratios = usable[usable["group"] == group]
        dropped = size - len(ratios)
        rows.append((group, len(ratios), dropped, *_fit_line(ratios)))
    return pd.DataFrame(rows, columns=["group", "n", "dropped", *_Estimates._fields])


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
