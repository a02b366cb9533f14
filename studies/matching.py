"""The generalised matching law: log(B₁/B₂) = slope · log(R₁/R₂) + log(bias)."""

import numpy as np
import pandas as pd
from scipy import special

from ..core import InputError

_COLUMNS = [
    "group",
    "n",
    "dropped",
    "slope",
    "slope_low",
    "slope_high",
    "bias",
    "bias_low",
    "bias_high",
]


def log_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """Base-10 ratios of the first two actions' responses and rewards. Rows with a 0 are dropped."""
    names = [column.removeprefix("responses_") for column in table.filter(regex="^responses_")][:2]
    if len(names) < 2:
        raise InputError("matching needs the responses and rewards of two schedules.")
    ratios = table[["group"]].copy()
    for measure in ("responses", "rewards"):
        first, second = (table[f"{measure}_{name}"].where(lambda n: n > 0) for name in names)
        ratios[measure] = np.log10(first / second)
    return ratios.dropna()


def matching_law(table: pd.DataFrame) -> pd.DataFrame:
    """Each group's slope and bias, with 95% intervals, by least squares.

    A row in which an action was never chosen or never paid has no ratio, and is `dropped`. The
    estimates are empty for a group with fewer than three rows left.

    Args:
        table: A sweep's summary, or organisms' rows, from several ratios of schedules.
    """
    rows, usable = [], log_ratios(table)
    for group, count in table.groupby("group", sort=False, observed=True).size().items():
        ratios, estimates = usable[usable["group"] == group], np.full(6, np.nan)
        if len(ratios) > 2 and ratios["rewards"].nunique() > 1:
            line, covariance = np.polyfit(ratios["rewards"], ratios["responses"], 1, cov=True)
            half = special.stdtrit(len(ratios) - 2, 0.975) * np.sqrt(np.diag(covariance))
            slope, log_bias = line[:, None] + np.outer(half, [0, -1, 1])
            estimates = np.r_[slope, 10**log_bias]
        rows.append((group, len(ratios), count - len(ratios), *estimates))
    return pd.DataFrame(rows, columns=_COLUMNS)
