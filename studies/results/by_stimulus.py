"""Reading a run's tables stimulus by stimulus, for its figures and its printed summary."""

from typing import NamedTuple

import pandas as pd

from ...model.tasks.two_step import LEFT, START, STIMULI
from .result import Result

# What the last episode of the two-step task can have been, in the order of the usual four bars.
LAST_EPISODES = ("paid, common", "paid, rare", "unpaid, common", "unpaid, rare")
STAY_COLUMNS = tuple("stay_" + kind.replace(", ", "_") for kind in LAST_EPISODES)


class StimulusSubset(NamedTuple):
    """Some of a task's stimuli, and a note that says which, if they are not all."""

    names: list[str]
    note: str = ""


def groups_shown_stimuli(result: Result) -> list[str]:
    """The names of the groups that have rows in stimuli.csv, in the scenario's order."""
    if "stimuli" not in result.tables:
        return []
    shown = set(result.stimuli["group"].unique())
    return [group.name for group in result.scenario.groups if group.name in shown]


def stimulus_subset(result: Result, most: int) -> StimulusSubset:
    """No more than `most` stimuli, in the task's order: those that tracked organisms saw most."""
    names = list(result.scenario.task.repertoire().stimuli)
    if len(names) <= most:
        return StimulusSubset(names)
    if "stimulus" not in result.trials:
        return StimulusSubset(names[:most], f"the first {most} of {len(names):,} stimuli")
    times_shown = result.trials["stimulus"].value_counts().reindex(names, fill_value=0)
    kept = set(times_shown.nlargest(most).index)
    note = f"the {most} most shown of {len(names):,} stimuli"
    return StimulusSubset([name for name in names if name in kept], note)


def stays(trials: pd.DataFrame) -> pd.DataFrame:
    """Whether each first choice was repeated, in a trials table of the two-step task.

    Returns:
        A row for each episode that another choice followed: its `organism`, its `kind`, which is
        one of `LAST_EPISODES`, and `stayed`.
    """
    first = trials[["organism", "trial", "episode", "stimulus", "action", "reward"]]
    second = first.shift(-1)
    next_first = first.shift(-2)
    is_followed = (
        (first["stimulus"] == STIMULI[START])
        & (next_first["organism"] == first["organism"])
        & (next_first["trial"] == first["trial"] + 2)
        & (next_first["episode"] == first["episode"] + 1)  # and so of the same generation
    )
    is_rare = (first["action"] == first["action"].cat.categories[0]) != (
        second["stimulus"] == STIMULI[LEFT]
    )
    is_unpaid = second["reward"] == 0
    columns = {
        "organism": first["organism"],
        "kind": pd.Categorical.from_codes(2 * is_unpaid + is_rare, list(LAST_EPISODES)),
        "stayed": (next_first["action"] == first["action"]).astype(float),
    }
    return pd.DataFrame(columns)[is_followed]


def stay_shares(trials: pd.DataFrame) -> pd.DataFrame:
    """Each organism's share of `stays`, with a column for each of `LAST_EPISODES`.

    A cell is NaN if the organism never chose after such an episode.
    """
    shares = stays(trials).groupby(["organism", "kind"], observed=True)["stayed"].mean()
    return shares.unstack().reindex(columns=list(LAST_EPISODES)).astype(float)
