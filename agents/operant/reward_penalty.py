"""Learning from the absence of reward too."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, Repertoire, Trait, of_chosen, parameter
from ...core.arrays import Floats, Ints
from .law_of_effect import clipped, moved, without_tiny
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule


class RewardPenalty(RangedRule, ProbabilityRule):
    """A reward acts as in Zhang's Eq. 3. No reward moves rate · p_i evenly to the other actions."""

    name = "reward-penalty"
    compiled = trusted = True
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0, and steps above 1."""
        super().check(repertoire, traits)
        self.require_steps_within_1(repertoire, traits["rate"])

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Reinforce a rewarded action, and penalise an unrewarded one."""
        r = self.scaled(reward)
        chosen = batch.one_hot(action)
        batch.p = without_tiny(moved(batch.p, clipped(batch.rate * r), chosen))
        if batch.n_actions > 1:
            lost = batch.rate * of_chosen(batch.p, action) * (r <= 0)
            batch.p += np.where(chosen, -lost, lost / (batch.n_actions - 1))
