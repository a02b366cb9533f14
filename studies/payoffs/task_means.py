"""What a task's actions pay on average on the rows of a table, and so which of them is best."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError, Task
from ...core.arrays import Array, Floats, Ints
from ...data.cells import indices_in
from ...data.choices import Choices
from ...data.wording import counted, listed
from ...model.tasks.phases import Timetable, means_by_phase_of, timetable_of
from .luck import Luck

IF_COUNTERBALANCED = "If the right actions were counterbalanced, give `correct=`."

_ROUNDING = 1e-12  # so that 2 × 0.3 ties with 3 × 0.2


class IncomparableError(InputError):
    """A table's rows cannot be set beside a task's means, so they neither agree nor contradict."""


def is_best(means: Floats, on_offer: Array | bool = True) -> Array:
    """Whether each action, on the last axis, pays most of those on offer."""
    means = np.where(on_offer, means, -np.inf)
    most = means.max(axis=-1, keepdims=True)
    return np.asarray(means >= most - _ROUNDING * np.abs(most))


def numbers_in(names: tuple[str, ...], words: tuple[str, ...]) -> Ints:
    """Each word's index among the names, or −1."""
    return indices_in(names, pd.Series(words, dtype=object))


def actions_in(task: Task, choices: Choices) -> Ints:
    """The task's number for each of the table's actions."""
    names = task.repertoire_of(0).actions
    actions = numbers_in(names, choices.actions)
    if (actions < 0).any():
        raise InputError(
            f"the task's actions are {listed(names)}, but the table's are "
            f"{listed(choices.actions)}. Name them alike, with the task's key `actions`."
        )
    return actions


class PhaseMeans(NamedTuple):
    """A task's `means_by_phase`, for subjects who each have their own stimuli and phases.

    Attributes:
        means: Of shape (the task's phases, its stimuli, the table's actions).
        actions: The task's number for each of the table's actions.
        timetable: When the phases start.
    """

    means: Floats
    actions: Ints
    timetable: Timetable

    @classmethod
    def of(cls, task: Task, choices: Choices) -> "PhaseMeans | None":
        """None if the task has no such means, or has a `law`, which holds for everyone."""
        means = means_by_phase_of(task) if task.law(1) is None else None
        if means is None or (means.shape[1] > 1 and not choices.shown):
            return None
        actions = actions_in(task, choices)
        return cls(means[..., actions], actions, timetable_of(task))

    def phases_on(
        self, design: Choices, action: Ints, reward: Floats, trial: Array | None = None
    ) -> Ints:
        """The task's phase on each row of a design. Without `trial`, none was missed."""
        if trial is None:
            trial = np.arange(len(action)) - design.bounds[design.sequence] + 1
        return self.timetable.replayed(trial, design.bounds, self.actions[action], reward)

    def best_in_phases(self) -> Array:
        """A number for each phase, shared by those with the same best actions at every stimulus."""
        best = is_best(self.means).reshape(len(self.means), -1)
        return np.unique(best, axis=0, return_inverse=True)[1].ravel()


def means_of(task: Task, choices: Choices) -> Floats | None:
    """Each action's mean reward on each row, if the task tells them.

    Raises:
        InputError: The table's rewards contradict the task.
        IncomparableError: Its stimuli are not the task's, or its phases cannot be told.
    """
    if task.law(1) is not None:
        return _by_law(task, choices)
    by_phase = PhaseMeans.of(task, choices)
    return None if by_phase is None else _in_phases(task, by_phase, choices)


def _by_law(task: Task, choices: Choices) -> Floats:
    actions = actions_in(task, choices)
    done = choices.trials["trial_in_block"].to_numpy() - 1
    spans, laws = zip(*task.spans(0, int(done.max()) + 1), strict=True)
    law = np.repeat(np.arange(len(laws)), spans)[done]
    means: Floats = np.array([each.means[actions] for each in laws])[law]
    variances = np.array([each.sds[actions] for each in laws])[law, choices.action] ** 2
    luck = Luck.of(choices, means)
    _require_alike(choices, luck, means, variances, law)
    # Few subjects have too few rewards on any one trial to show that the means drifted otherwise.
    surplus = choices.reward - _of_chosen(means, choices)
    if not laws[0].binary and luck.has_other_spread(surplus, variances):
        raise InputError(
            "the task does not agree with the table. The rewards have a standard deviation of "
            f"{np.sqrt(np.mean(surplus**2)):.3g} about its means, where its own have "
            f"{np.sqrt(variances.mean()):.3g}."
        )
    return means


def _in_phases(task: Task, by_phase: PhaseMeans, choices: Choices) -> Floats:
    n_unsure = choices.skipped + int(np.count_nonzero(~choices.scored))
    if n_unsure and by_phase.timetable.has_earned_phases:
        raise IncomparableError(
            "the task's phases start at a criterion, and nothing says how that counted the table's "
            f"{counted(n_unsure, 'missed or unscored trial')}."
        )
    trial = choices.trials["trial_in_block"].to_numpy()
    phase = by_phase.phases_on(choices, choices.action, choices.reward, trial)
    n_stimuli = by_phase.means.shape[1]
    stimulus = _stimuli_in(task, choices) if n_stimuli > 1 else 0
    means: Floats = by_phase.means[phase, stimulus]
    situation = phase * n_stimuli + stimulus
    variances = _most_variance(task, choices, _of_chosen(means, choices), situation)
    _require_alike(choices, Luck.of(choices, means), means, variances, situation)
    return means


def _most_variance(task: Task, choices: Choices, expected: Floats, situation: Array) -> Floats:
    """Bhatia and Davis's bound, (high − mean)(mean − low), which is exact for two rewards.

    Those are the least and the most that the action paid there, or else that the task can pay.
    """
    paid = pd.Series(choices.reward).groupby([situation, choices.action])
    least, most = paid.transform("min"), paid.transform("max")
    lowest, highest = task.repertoire().rewards or (least.min(), most.max())
    low, high = least.where(least <= expected, lowest), most.where(most >= expected, highest)
    return np.asarray(np.abs((high - expected) * (expected - low)), float)


def _stimuli_in(task: Task, choices: Choices) -> Ints:
    """The task's number for each row's stimulus."""
    assert choices.shown
    names, shown = task.repertoire_of(0).stimuli, choices.shown
    stimulus = numbers_in(names, shown.names)[shown.stimulus]
    for unknown in shown.stimulus[stimulus < 0][:1]:
        raise IncomparableError(f"the task has no stimulus '{shown.names[unknown]}'.")
    return stimulus


def _of_chosen(means: Floats, choices: Choices) -> Floats:
    return means[np.arange(len(means)), choices.action]


def _require_alike(
    choices: Choices, luck: Luck, means: Floats, variances: Floats, situation: Array
) -> None:
    """Each action must have paid about its mean, in each set of rows that share their means."""
    expected = _of_chosen(means, choices)
    group = situation * len(choices.actions) + choices.action
    for rows in luck.unlike_rows(choices.reward, expected, variances, group):
        trials = choices.trials["trial_in_block"].iloc[rows]
        where = ""
        if choices.shown and not np.ptp(choices.shown.stimulus[rows]):
            where = f" at '{choices.shown.names[choices.shown.stimulus[rows[0]]]}'"
        raise InputError(
            f"the task does not agree with the table. From trial {trials.min():,} to "
            f"{trials.max():,}, {choices.actions[choices.action[rows[0]]]} paid "
            f"{choices.reward[rows].mean():.3g} on average{where}, and in the task it pays "
            f"{expected[rows[0]]:.3g}. {IF_COUNTERBALANCED}"
        )
    lead = expected - means.mean(axis=1)
    if luck.favours_worse_actions(choices.reward - expected, variances, lead):
        raise InputError(
            "the task does not agree with the table. Its better actions paid less than it says, "
            f"and its worse ones more. {IF_COUNTERBALANCED}"
        )
