"""Learning from the absence of reward too."""

from collections.abc import Mapping

from ...core import Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints
from .law_of_effect import reinforce
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule, ends_of_range, in_range, ranged_step


class RewardPenalty(RangedRule, ProbabilityRule):
    """A reward acts as in Zhang's Eq. 3. No reward moves rate · p_i evenly to the other actions."""

    name = "reward-penalty"
    independent = trusted = True
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0, and steps above 1."""
        super().check(repertoire, traits)
        self.require_steps_within_1(repertoire, traits["rate"])

    @ranged_step(constants=ends_of_range)
    @staticmethod
    def learn(
        p: Floats,
        rate: Floats,
        low: float,
        high: float,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> None:
        """Reinforce a rewarded action, and penalise an unrewarded one."""
        r = in_range(reward, low, high, scratch[0])
        reinforce(p, action, r, rate, scratch[1])
        if len(p) == 1:
            return
        lost = scratch[1]
        lost[:] = 0.0
        for k in range(len(p)):
            for i in range(len(action)):
                lost[i] += rate[i] * p[k, i] * ((action[i] == k) & (r[i] <= 0))
        for k in range(len(p)):
            for i in range(len(action)):
                p[k, i] += -lost[i] if action[i] == k else lost[i] / (len(p) - 1)
