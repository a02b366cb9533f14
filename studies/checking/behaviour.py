"""A table's schedule, and what real or simulated subjects did on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.arrays import Array, Floats, Ints
from ...data.choices import Choices
from ...data.shown import Shown
from ...inference.two_steps import has_two_steps, transitions
from ..payoffs.task_means import PhaseMeans, is_best
from .phases import Phases, last_meetings
from .rows import choices_along


class Responses(NamedTuple):
    """What happened on each row. `shown` and `inputs` are None if they are the table's own."""

    action: Ints
    reward: Floats
    shown: Shown | None = None
    rt: Floats | None = None
    inputs: Floats | None = None
    response: Floats | None = None


@dataclass(frozen=True, eq=False)
class Schedule:
    """The rows that subjects go through, whatever they choose.

    Attributes:
        choices: A table with the blocks, offers and stimuli.
        best: Whether each action pays most on each row, if that is known.
        phases: The stretches of rows in which the best action stays the same.
        source: The row of the real table that each row repeats.
        win: The return above which a choice counts as a win: the real table's mean.
        by_phase: What tells `best` anew for each study, if that has its own stimuli or reversals.
    """

    choices: Choices
    best: Array | None
    phases: Phases
    source: Array
    win: float
    by_phase: PhaseMeans | None

    @classmethod
    def of(cls, choices: Choices, best: Array | None, by_phase: PhaseMeans | None) -> "Schedule":
        """The schedule of a real table."""
        win = _returns(choices.reward, choices.shown, choices.bounds)[choices.scored].mean()
        phases = Phases.of(choices, best, by_phase)
        return cls(choices, best, phases, np.arange(len(choices.action)), win, by_phase)

    def along(self, rows: Array, lengths: Array) -> "Schedule":
        """The schedule of these rows of the real table, whose phases are this long.

        Several replicates, each with its row of `lengths`, become one long table.
        """
        bounds = np.r_[0, lengths.cumsum()]
        is_reversal = np.resize(self.phases.is_reversal, lengths.size)
        blocks = bounds[np.append(~is_reversal, True)]
        return replace(
            self,
            choices=choices_along(self.choices, rows, blocks),
            best=None if self.best is None else self.best[rows],
            phases=self.phases._replace(bounds=bounds, is_reversal=is_reversal),
            source=rows,
        )

    def played(self, responses: Responses) -> "Behaviour":
        """The study of simulated subjects who gave these responses."""
        if not self.by_phase:
            return Behaviour(self, responses)
        phase = self.by_phase.phases_on(self.choices, responses.action, responses.reward)
        means = self.by_phase.means[phase, responses.shown.stimulus if responses.shown else 0]
        return Behaviour(replace(self, best=is_best(means, self.choices.on_offer())), responses)

    @cached_property
    def has_choice(self) -> Array:
        """Whether each row offers more than one action."""
        return self.choices.options() > 1

    @cached_property
    def can_be_wrong(self) -> Array:
        """Whether each row is scored, and offers an action that may not be the best."""
        if self.best is None:
            return np.asarray(self.has_choice & self.choices.scored)
        return np.asarray((self.choices.on_offer() & ~self.best).any(axis=1) & self.choices.scored)

    @cached_property
    def can_be_paid(self) -> Array:
        """Whether each row has a reward in the table. A first stage that shares a row has none."""
        trials = self.choices.trials
        if "stage" not in trials:
            return np.ones(len(self.source), bool)
        return np.asarray(trials["stage"].to_numpy()[self.source] == 2)

    @cached_property
    def has_two_steps(self) -> bool:
        """Whether there are two actions, and one first stage that leads to two last ones."""
        return has_two_steps(self.choices)

    @cached_property
    def is_after_reversal(self) -> Array:
        """Whether each row's phase follows another in its block."""
        return np.repeat(self.phases.is_reversal, self.phases.lengths)

    @cached_property
    def trials(self) -> Array:
        """Each row's trial within its phase, from 1."""
        return self.phases.trials()

    @cached_property
    def last_meetings(self) -> Array:
        """For each row, the last of its block with the table's same stimulus and offers, or −1."""
        return last_meetings(self.choices, self.choices.shown)

    @cached_property
    def presentations(self) -> Array:
        """How often each row's stimulus in the table has been shown in its phase, from 1."""
        return _presentations(self.choices.shown, self.phases)


@dataclass(frozen=True, eq=False)
class Behaviour:
    """What the subjects of one study did, with what several statistics need of it."""

    schedule: Schedule
    responses: Responses

    @property
    def shown(self) -> Shown | None:
        """The stimuli that they met."""
        return self.responses.shown or self.schedule.choices.shown

    @cached_property
    def is_right(self) -> Array:
        """Whether each choice was the best action, or else was a win."""
        action, best = self.responses.action, self.schedule.best
        if best is None:
            return self.responses.reward > self.schedule.win
        return np.asarray(best[np.arange(len(action)), action])

    @cached_property
    def is_success(self) -> Array:
        """Whether each choice counts toward a criterion. A task's own may go by the reward."""
        by_phase = self.schedule.by_phase
        if by_phase and by_phase.timetable.counts_rewards:
            return self.responses.reward > 0
        return self.is_right

    @cached_property
    def can_end_phase(self) -> Array:
        """Whether each row counts toward a criterion that ends its phase.

        A block with earned reversals is one phase here, which only the task's last can end.
        """
        by_phase, choices = self.schedule.by_phase, self.schedule.choices
        if not (by_phase and by_phase.timetable.has_earned_phases):
            return choices.scored
        phase = by_phase.phases_on(choices, self.responses.action, self.responses.reward)
        return np.asarray(phase == len(by_phase.means) - 1)

    @cached_property
    def usual_transition(self) -> Array:
        """In a two-step task, the one of `transitions` that each row's subject met most, or 0."""
        assert self.shown
        choices = self.schedule.choices
        majority = choices.by_subject(transitions(self.shown, self.responses.action))
        return np.asarray(np.sign(majority)[choices.subject])

    @cached_property
    def is_rare(self) -> Array:
        """In a two-step task, whether each row's episode had its subject's rarer transition."""
        assert self.shown
        own = transitions(self.shown, self.responses.action)
        return np.asarray(np.where(own, own, np.roll(own, 1)) == -self.usual_transition)

    @cached_property
    def results(self) -> dict[str, Array]:
        """What each row tells of its subject's responses, by what it is called in a message."""
        if self.responses.response is not None:
            return {"the rating": self.responses.response}
        results = {
            "the choice": self.responses.action,
            "whether the choice was right": self.is_right,
            "the reward": self.responses.reward,
        }
        if self.schedule.has_two_steps:
            results |= {"the episode's reward": self.returns, "the transition": self.is_rare}
        return results

    @cached_property
    def returns(self) -> Floats:
        """All that each row's episode paid from that row on."""
        return _returns(self.responses.reward, self.shown, self.schedule.choices.bounds)

    @cached_property
    def last_meetings(self) -> Array:
        """For each row, the last of its block with the same stimulus and offers, or −1."""
        own = self.responses.shown
        return last_meetings(self.schedule.choices, own) if own else self.schedule.last_meetings

    @cached_property
    def presentations(self) -> Array:
        """How often each row's stimulus has been shown in its phase, from 1."""
        own = self.responses.shown
        return _presentations(own, self.schedule.phases) if own else self.schedule.presentations


def _returns(reward: Floats, shown: Shown | None, bounds: Array) -> Floats:
    if not (shown and shown.leads_on):
        return reward
    is_last = shown.ends.copy()
    is_last[bounds[1:] - 1] = True
    total = reward.cumsum()
    end = np.flatnonzero(is_last)[is_last.cumsum() - is_last]
    return np.asarray(total[end] - total + reward)


def _presentations(shown: Shown | None, phases: Phases) -> Array:
    assert shown
    phase = np.repeat(np.arange(len(phases.lengths)), phases.lengths)
    situation = phase * len(shown.names) + shown.stimulus
    return np.asarray(pd.Series(situation).groupby(situation, sort=False).cumcount() + 1)
