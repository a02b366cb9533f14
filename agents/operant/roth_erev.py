"""Cumulative reinforcement."""

from collections.abc import Mapping

from ...core import Batch, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints
from .law_of_effect import CLIPPED, reinforce
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule, ends_of_range, in_range, ranged_step


class RothErev(RangedRule, ProbabilityRule):
    """The reward is added to the chosen action's propensity, and choice is proportional.

    That is Zhang's Eq. 3 with a shrinking rate: 1 / (the sum of the propensities).
    """

    name = "roth-erev"
    independent = trusted = True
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

    @ranged_step(constants=ends_of_range, counts=CLIPPED)
    @staticmethod
    def learn(
        p: Floats,
        total: Floats,
        low: float,
        high: float,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> int:
        """Add the reward to the chosen propensity."""
        r = in_range(reward, low, high, scratch[0])
        rate = scratch[1]
        for i in range(len(action)):
            total[i] += max(r[i], 0.0)
            rate[i] = 1 / total[i]
        return reinforce(p, action, r, rate, scratch[2])
