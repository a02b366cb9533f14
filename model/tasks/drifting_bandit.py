"""The restless bandit, whose means wander."""

from functools import cached_property

import numpy as np

from ...core import Repertoire, RewardLaw, limits, parameter, streams
from ...core.arrays import Floats, compiled
from ...core.values import Name
from .action_names import action_names
from .payoff_task import PayoffTask

_FIRST_TRIALS = 1_024  # of the walk that are worked out. It is then doubled as needed


class DriftingBandit(PayoffTask):
    """Each arm's mean takes a random walk that decays toward a centre. Daw and others (2006).

    On each trial mean ← centre + decay · (mean − centre) + a normal step. A reward is normal about
    its mean, and is not rounded. All organisms meet the same walk, as subjects do.
    """

    name = "drifting-bandit"
    independent = trusted = True
    fixed_at_birth = ("arms", "centre", "decay", "drift", "walk")
    arms: int = parameter(4, "The number of actions.", low=1, high=limits.ACTIONS, usual=(2, 8))
    actions: list[Name] | None = parameter(None, "The actions' names. By default A, B, C…")
    centre: float = parameter(50.0, "The mean that all decay toward.")
    decay: float = parameter(
        0.9836, "The share of a mean's distance from it that lasts a trial.", low=0, high=1
    )
    drift: float = parameter(2.8, "The sd of each mean's step.", low=0, usual=(0, 10))
    sd: float = parameter(
        4.0, "The sd of a reward about its mean.", low=0, usual=(0, 20), live=True
    )
    walk: int = parameter(1, "The number of the walk. Another number gives another.", low=0)

    def repertoire(self) -> Repertoire:
        """The actions. The rewards have no fixed range."""
        return Repertoire(action_names(self.actions, self.arms), ("paid",), full_feedback=True)

    def law(self, trial: int) -> RewardLaw:
        """The means on a trial, counted from 1."""
        return RewardLaw.normal(self.means_until(trial)[-1], self.sd)

    def reward_range_on(self, trials: range) -> tuple[float, float]:
        means = self.means_until(trials[-1])[trials[0] - 1 :]
        return means.min(), means.max()

    def means_until(self, trial: int) -> Floats:
        """The means of every trial up to this one, with shape (trials, actions)."""
        length = max(_FIRST_TRIALS, 1 << (trial - 1).bit_length())
        if length not in self._walks:
            limits.require_memory(3 * 8.0 * length * self.arms, "Lower trials.")
            keys = streams.keys(self.walk, 0, length)
            steps = [streams.standard_normal(keys, 0, arm) for arm in range(self.arms)]
            self._walks[length] = self.centre + _walk(
                self.drift * np.column_stack(steps), self.decay
            )
        return self._walks[length][: max(trial, 1)]

    @cached_property
    def _walks(self) -> dict[int, Floats]:
        return {}


@compiled
def _walk(steps: Floats, decay: float) -> Floats:
    """Distances from the centre. They start as spread as they stay, up to that of 50 steps."""
    distances = steps.copy()
    distances[0] *= np.sqrt(1 / max(1 - decay**2, 1 / 50))
    for trial in range(1, len(steps)):
        distances[trial] += decay * distances[trial - 1]
    return distances
