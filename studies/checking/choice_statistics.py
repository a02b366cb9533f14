"""The mean reward, habits of staying and shifting, and trials to criterion."""

from collections.abc import Iterator

import numpy as np

from ...core.arrays import Array, Floats
from ...core.stimuli import NOTHING
from ...data.choices import Choices
from ..results.by_stimulus import EFFECTS_ON_STAYING, LAST_EPISODES, last_episodes
from .behaviour import Behaviour, Schedule
from .criterion import Criterion
from .measures import (
    TOLERANCE_OF_REWARD,
    TOLERANCE_OF_TRIALS,
    Levels,
    Means,
    Measure,
    Statistic,
    ratio,
    standard_error_of_ratio,
)

REWARD = "reward"
TO_CRITERION = "trials to criterion"
OF_PAID = " of paid choices"
AFTER_REVERSAL = " after a reversal"
STAY = "stay probability"


class Reward(Means):
    """The mean reward of a scored trial."""

    def __init__(self, real: Choices) -> None:
        self.statistics = [Statistic(REWARD, REWARD)]
        self.tolerance = TOLERANCE_OF_REWARD * real.reward.std()

    def terms(self, study: Behaviour) -> Iterator[tuple[Array, Array]]:
        counts = study.schedule.choices.scored & study.schedule.can_be_paid
        yield np.where(counts, 0, -1), study.responses.reward


class Habits(Means):
    """Each choice, set against the last with the same stimulus and offers."""

    def __init__(self) -> None:
        names = "win-stay", "lose-shift", "switching"
        self.statistics = [Statistic(name, name) for name in names]

    def terms(self, study: Behaviour) -> Iterator[tuple[Array, Array]]:
        action, last = study.responses.action, study.last_meetings
        counts = (last >= 0) & study.schedule.has_choice
        shifted = action != action[last]
        won = (study.returns > study.schedule.win)[last]
        yield np.where(counts, ~won, -1), shifted != won
        yield np.where(counts, 2, -1), shifted


class TrialsToCriterion(Measure):
    """In first phases and in later ones, as far as the real ones are long enough to meet it.

    A phase that never meets it counts as its length. One that spans several levels is in none, and
    so is one in which no choice can be wrong.
    """

    relative_tolerance = TOLERANCE_OF_TRIALS

    def __init__(self, real: Behaviour, criterion: Criterion) -> None:
        self._criterion = criterion
        schedule, phases = real.schedule, real.schedule.phases
        counts = _scored_in_first(phases.lengths, schedule) >= criterion.of
        counts &= np.logical_or.reduceat(schedule.can_be_wrong, phases.bounds[:-1])
        stages = np.unique(phases.is_reversal[counts])
        self._stage = np.where(counts, np.searchsorted(stages, phases.is_reversal), -1)
        is_of_best = schedule.best is not None and np.array_equal(real.is_success, real.is_right)
        first = TO_CRITERION + ("" if is_of_best else OF_PAID)
        names = [first + (AFTER_REVERSAL if is_later else "") for is_later in stages]
        self.statistics = [Statistic(name, name) for name in names]

    def measure(self, study: Behaviour, levels: Levels) -> Floats:
        schedule, n_stages = study.schedule, len(self.statistics)
        met = self._criterion.met_in(schedule.phases, study.is_success, schedule.choices.scored)
        trials = _scored_in_first(np.minimum(met, schedule.phases.lengths), schedule)
        starts = schedule.phases.bounds[:-1]
        low, high = (f.reduceat(levels.of_row, starts) for f in (np.minimum, np.maximum))
        cell = Levels(np.where(low == high, low, -1), levels.size).crossed(self._stage, n_stages)
        size = levels.size * n_stages + 1
        means = ratio(np.bincount(cell, trials, size), np.bincount(cell, minlength=size))
        return means[1:].reshape(levels.size, n_stages)


def _scored_in_first(trials: Array, schedule: Schedule) -> Array:
    """How many are scored, of so many first trials of each phase."""
    total, starts = np.r_[0, schedule.choices.scored.cumsum()], schedule.phases.bounds[:-1]
    return np.asarray(total[starts + trials.astype(int)] - total[starts])


class Stays(Means):
    """The two-step task's four stay probabilities, and two contrasts of them.

    Each is the mean of the subjects' own. A subject's common transitions are those that it met
    most, and an episode is paid if it is a win.
    """

    def __init__(self) -> None:
        self.statistics = [
            *(Statistic(f"{STAY} after {kind}", STAY, choices=kind) for kind in LAST_EPISODES),
            *(Statistic(name, name) for name in EFFECTS_ON_STAYING),
        ]

    def terms(self, study: Behaviour) -> Iterator[tuple[Array, Array]]:
        shown, choices, action = study.shown, study.schedule.choices, study.responses.action
        assert shown
        is_first = shown.then != NOTHING
        follows = (
            is_first
            & np.roll(is_first, 2)
            & np.roll(~is_first, 1)
            & (np.arange(len(action)) >= choices.bounds[choices.sequence] + 2)
            & choices.scored
            & (study.usual_transition != 0)
        )
        is_paid = study.returns > study.schedule.win
        kind, stayed = last_episodes(action, study.is_rare, is_paid)
        yield np.where(follows, kind, -1), stayed

    def measure(self, study: Behaviour, levels: Levels) -> Floats:
        values, counts = self._of_subjects(study, levels)
        return ratio(values.sum(axis=0), counts.sum(axis=0))

    def standard_errors(self, study: Behaviour, levels: Levels) -> Floats:
        return standard_error_of_ratio(*self._of_subjects(study, levels))

    def _of_subjects(self, study: Behaviour, levels: Levels) -> tuple[Floats, Array]:
        """Each subject's own statistics, with 0 for those that it lacks, and which it has."""
        own = ratio(*self.sums_by_subject(study, levels))
        bars, contrasts = np.split(own, [len(LAST_EPISODES)], axis=-1)
        contrasts[:] = bars @ np.transpose(list(EFFECTS_ON_STAYING.values()))
        return np.nan_to_num(own), ~np.isnan(own)
