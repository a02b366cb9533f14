"""Where a choice was last faced, and where the right action changes."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.arrays import Array
from ...data.choices import Choices
from ...data.shown import Shown
from ..payoffs.task_means import PhaseMeans

# A right action that seldom holds for this many meetings is a matter of luck, and marks no phase.
_STEADY_MEETINGS = 3
_STEADY_SHARE = 0.9


def last_meetings(choices: Choices, shown: Shown | None) -> Array:
    """For each scored row, the last such of its block with the same stimulus and offers, or −1."""
    situation = choices.sequence
    if shown:
        situation = situation * len(shown.names) + shown.stimulus
    for byte in np.packbits(choices.offered, axis=1).T if len(choices.offered) else ():
        situation = pd.factorize(situation)[0] * 256 + byte
    order = np.argsort(situation, kind="stable")
    order = order[choices.scored[order]]
    is_same = np.diff(situation[order]) == 0
    last = np.full(len(situation), -1)
    last[order[1:][is_same]] = order[:-1][is_same]
    return last


class Phases(NamedTuple):
    """Stretches of rows in which the right actions stay the same. A block begins with a new one.

    Attributes:
        bounds: Where each begins, and where the last one ends.
        is_reversal: Whether each follows another in its block.
        are_known: Whether reversals could be told. If not, each block is one phase.
    """

    bounds: Array
    is_reversal: Array
    are_known: bool

    @classmethod
    def of(cls, choices: Choices, best: Array | None, by_phase: PhaseMeans | None) -> "Phases":
        """From whether each action is the best, with shape (rows, actions), if that is known.

        With `by_phase`, they must also suit subjects who meet other stimuli on these rows.
        """
        if by_phase:
            reversals = _reversals_on_timetable(choices, by_phase)
        elif best is not None:
            reversals = _reversals(best, last_meetings(choices, choices.shown))
        else:
            reversals = None
        bounds = np.union1d(choices.bounds, np.array(reversals or [], int))
        return cls(bounds, ~np.isin(bounds[:-1], choices.bounds), reversals is not None)

    @property
    def lengths(self) -> Array:
        """Each phase's number of trials."""
        return np.diff(self.bounds)

    @property
    def ends_block(self) -> Array:
        """Whether each phase is the last of its block."""
        return np.append(~self.is_reversal[1:], True)

    def trials(self) -> Array:
        """Each row's trial within its phase, from 1."""
        return np.asarray(
            np.arange(self.bounds[-1]) - np.repeat(self.bounds[:-1], self.lengths) + 1
        )


def _reversals_on_timetable(choices: Choices, by_phase: PhaseMeans) -> list[int] | None:
    """The rows that begin one, at any stimulus. None if each subject earns its own."""
    if by_phase.timetable.has_earned_phases:
        return None
    phase = by_phase.phases_on(choices, choices.action, choices.reward)
    best = by_phase.best_in_phases()[phase]
    return _reversals(best[:, None], last_meetings(choices, None))


def _reversals(best: Array, last: Array) -> list[int] | None:
    """The rows that begin one. None if the best action changes too often to speak of phases."""
    has_changed = (last >= 0) & (best != best[last]).any(axis=1)
    changes = np.flatnonzero(has_changed)
    held = np.ones(len(changes), bool)
    earlier = changes
    for _ in range(_STEADY_MEETINGS - 1):
        earlier = np.where(earlier >= 0, last[earlier], -1)
        held &= (earlier >= 0) & ~has_changed[earlier] & (last[earlier] >= 0)
    if len(changes) and held.mean() < _STEADY_SHARE:
        return None
    reversals: list[int] = []
    for row in changes.tolist():
        # Several stimuli may reverse together. Each shows that when it is next met.
        if not reversals or last[row] >= reversals[-1]:
            reversals.append(row)
    return reversals
