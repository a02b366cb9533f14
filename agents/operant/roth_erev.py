"""Cumulative reinforcement."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints
from .law_of_effect import reinforce
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule


class RothErev(RangedRule, ProbabilityRule):
    """The reward is added to the chosen action's propensity, and choice is proportional.

    That is Zhang's Eq. 3 with a shrinking rate: 1 / (the sum of the propensities).
    """

    name = "roth-erev"
    compiled = trusted = True
    strength: Trait = parameter(
        10.0,
        "The sum of the propensities at first.",
        low=1e-6,
        usual=(0.01, 100),
        scale="log",
        unit="spread",
    )

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0."""
        super().check(repertoire, traits)
        self.highest_reward(repertoire)

    def begin(self, batch: Batch) -> None:
        """Set `batch.p`, and the sum of the propensities."""
        super().begin(batch)
        batch.total = batch.strength.copy()

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Add the reward to the chosen propensity."""
        r = self.scaled(reward)
        batch.total += np.maximum(r, 0)
        reinforce(batch, action, 1 / batch.total * r)
