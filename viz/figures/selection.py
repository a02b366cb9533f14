"""Picking one group's numbers out of a result's tables."""

import numpy as np
import pandas as pd

from ...agents import LinearOperator
from ...core import InputError, Rule
from ...core.arrays import Array, Floats
from ...core.errors import unknown
from ...studies import Result
from ...studies.results.by_stimulus import groups_shown_stimuli
from ...studies.results.copiers import copiers
from ..style import BEFORE_COPYING

MOST_GROUPS = 12  # a figure with more panels than this cannot be read
MOST_POINTS = 2_000  # along a line: more than a figure is pixels wide


def actions_of(result: Result) -> tuple[str, ...]:
    """The names of the task's actions."""
    return result.scenario.task.repertoire().actions


def group_names(result: Result) -> list[str]:
    """The names of the scenario's groups."""
    return [group.name for group in result.scenario.groups]


def name_or_first(result: Result, group: str | None) -> str:
    """The name of the group that was asked for, by default the first."""
    names = group_names(result)
    if group is not None and group not in names:
        raise InputError(unknown("group", group, names))
    return group or names[0]


def group_index(result: Result, group: str | None) -> int:
    """A group's place in the scenario, by default the first."""
    return group_names(result).index(name_or_first(result, group))


def rows_of(result: Result, table: str, group: str | None) -> pd.DataFrame:
    """A table's rows for one group, by default the first."""
    name = name_or_first(result, group)
    if table not in result.tables:
        raise InputError(f"this figure needs a '{table}' table, which {result} lacks.")
    rows = result.tables[table]
    return rows[rows["group"] == name]


def tracked_trials(result: Result, group: str | None) -> pd.DataFrame:
    """A group's rows of the trials table, which must have some."""
    rows = rows_of(result, "trials", group)
    if rows.empty:
        raise InputError("this figure needs record.organisms above 0.")
    return rows


def trial_grid(result: Result, group: str | None, column: str) -> pd.DataFrame:
    """A column of the trials table, as tracked organisms (rows) by trials (columns)."""
    rows = tracked_trials(result, group)
    values = rows[column].cat.codes if column in ("action", "outcome") else rows[column]
    return rows.assign(value=values).pivot(index="organism", columns="trial", values="value")


def by_action(result: Result, rows: pd.DataFrame, measure: str) -> Floats | None:
    """The columns `<measure>_<action>`, with shape (actions, rows). None if they are empty."""
    columns = [f"{measure}_{action}" for action in actions_of(result)]
    if not set(columns) <= set(rows) or rows[columns].isna().all(axis=None):
        return None
    return np.asarray(rows[columns].to_numpy(np.float64).T)


def probabilities(result: Result, rows: pd.DataFrame) -> Floats:
    """The action probabilities in some rows, with shape (actions, rows)."""
    if _mixes_stimuli(result, rows):
        raise InputError(
            "this figure would mix the probabilities of different stimuli. "
            "Use plot_stimulus_choices."
        )
    p = by_action(result, rows, "p")
    if p is None:
        raise InputError(
            "this figure needs a rule with action probabilities, and record.organisms above 0."
        )
    return p


def _mixes_stimuli(result: Result, rows: pd.DataFrame) -> bool:
    """Whether these rows' probabilities are for whichever of several stimuli comes next."""
    shown = groups_shown_stimuli(result)
    are_by_stimulus = "stimulus" in rows and "organism" not in rows
    if not shown or are_by_stimulus or not rows["group"].isin(shown).any():
        return False
    return len(result.scenario.task.repertoire().stimuli) > 1


def copies(result: Result, group: str | None) -> bool:
    """Whether a group copies, so that its probabilities do not say what it chooses."""
    return name_or_first(result, group) in copiers(result)


def probability_label(result: Result, group: str | None, label: str) -> str:
    """The name of an axis of probabilities, which says so if they are only the rule's own."""
    return f"{label}\n({BEFORE_COPYING})" if copies(result, group) else label


def require_no_copying(result: Result, group: str | None) -> None:
    """Refuse a group for which theory does not hold, since it copies."""
    if copies(result, group):
        raise InputError(
            "this figure needs organisms that choose by their own probabilities, and those of "
            f"{name_or_first(result, group)} copy. Use plot_copying."
        )


def follows_mean_flow(result: Result, group: str | None) -> bool:
    """Whether Zhang's mean step (Eq. 9) says which way a group's probabilities move."""
    if copies(result, group):
        return False
    rule = result.scenario.groups[group_index(result, group)].rule
    has_bayes = by_action(result, rows_of(result, "population", group), "bayes") is not None
    return has_bayes or has_varying_rate(rule)


def has_varying_rate(rule: Rule) -> bool:
    """Whether a rule is a linear operator whose rate is a function: Eq. 9 holds, not Eq. 10."""
    return isinstance(rule, LinearOperator) and callable(rule.rate)


def has_reward_law(result: Result) -> bool:
    """Whether the task's rewards depend on the action alone."""
    return result.scenario.task.law(1) is not None


def mean_rewards(result: Result, trials: Array) -> Floats:
    """θ on each of some trials, with shape (actions, trials)."""
    means = []
    for trial in trials:
        task = result.scenario.stage_on(trial).task
        law = task.law(max(int(trial), 1))
        if law is None:
            raise InputError("this figure needs a task whose rewards depend on the action alone.")
        means.append(law.means)
    return np.array(means).T


def nearest_trials(rows: pd.DataFrame, wanted: Array) -> Array:
    """The recorded trial that is nearest to each wanted one, in order and without repeats."""
    recorded = np.unique(rows["trial"])
    return np.unique(recorded[np.abs(recorded[:, None] - wanted).argmin(axis=0)])


def spaced_trials(rows: pd.DataFrame, count: int) -> Array:
    """Up to `count` recorded trials, as evenly spaced as the record allows."""
    return nearest_trials(rows, np.linspace(rows["trial"].min(), rows["trial"].max(), count))


def thinned(rows: pd.DataFrame, most: int = MOST_POINTS) -> pd.DataFrame:
    """No more rows than a figure can show, with the first and the last."""
    places = np.linspace(0, len(rows) - 1, min(most, len(rows)))
    return rows.iloc[np.unique(places.astype(int))]
