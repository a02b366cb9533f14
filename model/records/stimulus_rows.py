"""A group's rows of stimuli.csv: its mean choice and learned values, for every stimulus."""

from typing import NamedTuple

import numpy as np

from ...core import Batch, Rule, Task
from ...core.arrays import Floats
from ...core.learned import as_columns
from ...core.saving import stored_by_name
from ...core.stimulus_state import StimulusState, stimulus_state_of
from ...engine import guards
from ..cohorts.cohort import Cohort


@stored_by_name
class StimulusRows(NamedTuple):
    """A group's means after one trial, with shape (stimuli, columns)."""

    trial: int
    columns: tuple[str, ...]
    means: Floats


def stimulus_rows(cohort: Cohort, task: Task, trial: int) -> StimulusRows | None:
    """The rows of a group, or None if it is shown no stimuli."""
    stimulus_states = [
        stimulus_state
        for tile in cohort.tiles
        if (stimulus_state := stimulus_state_of(cohort.rule, tile.organisms))
    ]
    if not stimulus_states:
        return None
    like = _test_players(stimulus_states[0], task.stimuli_never_shown())
    means = {}
    for stimulus in set(like):
        parts = [
            measures_of(cohort.rule, stimulus_state.view(stimulus))
            for stimulus_state in stimulus_states
        ]
        columns = tuple(parts[0])
        means[stimulus] = [
            sum(part[name].sum() for part in parts) / cohort.size for name in columns
        ]
    rows = np.array([means[stimulus] for stimulus in like])
    if cohort.rule.has_probabilities():
        guards.require_no_overflow(cohort.rule, rows[:, 0])
    return StimulusRows(trial, columns, rows)


def measures_of(rule: Rule, batch: Batch) -> dict[str, Floats]:
    """Each organism's probabilities and learned values for the stimulus that is shown."""
    by_name = {"p": guards.probabilities(rule, batch)} if rule.has_probabilities() else {}
    # A table over all the cues or stimuli would be the same in every row.
    values = {
        name: array
        for name, array in rule.learned_values(batch).items()
        if array.ndim <= 2 and (not rule.sees_stimuli or _is_by_action_alone(rule, name, array))
    }
    return dict(as_columns(rule, batch.repertoire, by_name | values | by_name))


def _is_by_action_alone(rule: Rule, name: str, array: Floats) -> bool:
    return array.ndim == 1 or rule.value_axes.get(name) in ("action", ("action",))


def _test_players(stimulus_state: StimulusState, never_shown: set[int]) -> list[int]:
    """For each stimulus, one with the same rows.

    Nothing is learned about a stimulus none of whose elements is ever shown. So one stands for
    all such that have as many elements.
    """
    table, counts = stimulus_state.elements.table, stimulus_state.elements.counts
    if not never_shown:
        return list(range(len(counts)))
    is_element = np.arange(table.shape[1]) < counts[:, None]
    is_shown = np.ones(len(counts), bool)
    is_shown[list(never_shown)] = False
    is_met = (np.isin(table, table[is_element & is_shown[:, None]]) & is_element).any(axis=1)
    like = np.arange(len(counts))
    for count in np.unique(counts[~is_met]):
        alike = np.flatnonzero(~is_met & (counts == count))
        like[alike] = alike[0]
    return list(like.tolist())
