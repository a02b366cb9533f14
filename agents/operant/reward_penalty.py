"""Learning from the absence of reward too."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints, compiled
from .linear_operator import reinforce
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule


class RewardPenalty(RangedRule, ProbabilityRule):
    """A reward acts as in Zhang's Eq. 3. No reward moves rate · p_i evenly to the other actions."""

    name = "reward-penalty"
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0, and steps above 1."""
        super().check(repertoire, traits)
        self.require_steps_within_1(repertoire, traits["rate"])

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Reinforce a rewarded action, and penalise an unrewarded one."""
        reward = self.scaled(reward)
        reinforce(batch.p, action, reward, batch.rate)
        _penalise(batch.p, action, reward, batch.rate)


@compiled
def _penalise(p: Floats, action: Ints, reward: Floats, rate: Floats) -> None:
    lost = np.zeros(action.size)
    for k in range(len(p) if len(p) > 1 else 0):
        for i in range(action.size):
            lost[i] += rate[i] * p[k, i] * ((action[i] == k) & (reward[i] <= 0))
    for k in range(len(p)):
        for i in range(action.size):
            p[k, i] += -lost[i] if action[i] == k else lost[i] / (len(p) - 1)
