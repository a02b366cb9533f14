"""Picking one group's numbers out of a result's tables."""

import numpy as np
import pandas as pd

from ..core import InputError
from ..core.arrays import Array, Floats
from ..core.errors import unknown
from ..studies import Result


def actions_of(result: Result) -> tuple[str, ...]:
    return result.scenario.task.repertoire().actions


def group_names(result: Result) -> list[str]:
    return [group.name for group in result.scenario.groups]


def rows_of(result: Result, table: str, group: str | None) -> pd.DataFrame:
    """A table's rows for one group, by default the first."""
    names = group_names(result)
    if group is not None and group not in names:
        raise InputError(unknown("group", group, names))
    if table not in result.tables:
        raise InputError(f"this figure needs a '{table}' table, which {result} lacks.")
    rows = result.tables[table]
    return rows[rows["group"] == (group or names[0])]


def by_action(result: Result, rows: pd.DataFrame, measure: str) -> Floats | None:
    """The columns `<measure>_<action>`, with shape (actions, rows). None if they are empty."""
    columns = [f"{measure}_{action}" for action in actions_of(result)]
    if not set(columns) <= set(rows) or rows[columns].isna().all(axis=None):
        return None
    return np.asarray(rows[columns].to_numpy(np.float64).T)


def probabilities(result: Result, rows: pd.DataFrame) -> Floats:
    if (p := by_action(result, rows, "p")) is None:
        raise InputError(
            "this figure needs a rule with action probabilities, and record.organisms above 0."
        )
    return p


def mean_rewards(result: Result, trials: Array) -> Floats:
    """θ on each of some trials, with shape (actions, trials)."""
    laws = [result.scenario.stage_on(trial).task.law(max(int(trial), 1)) for trial in trials]
    if None in laws:
        raise InputError("this figure needs a task whose rewards depend on the action alone.")
    return np.array([law.means for law in laws if law]).T


def spaced_trials(rows: pd.DataFrame, count: int) -> Array:
    """Up to `count` recorded trials, as evenly spaced as the record allows."""
    recorded = np.unique(rows["trial"])
    wanted = np.linspace(recorded[0], recorded[-1], count)
    return np.unique(recorded[np.abs(recorded[:, None] - wanted).argmin(axis=0)])


def thinned(rows: pd.DataFrame, most: int = 2_000) -> pd.DataFrame:
    """No more rows than a figure can show, with the first and the last."""
    return rows.iloc[np.unique(np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int))]
