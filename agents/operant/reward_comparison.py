"""Learning from the difference between a reward and the rewards before it."""

import numpy as np

from ...core import Batch, Trait, parameter, step
from ...core.arrays import TINY, Floats, Ints
from ...core.rule import optional_traits_given
from .probability_rule import ProbabilityRule, fill_others


class RewardComparison(ProbabilityRule):
    """p += rate · (r − b) · (e_i − p), where b is a running mean of past rewards.

    Zhang (2009) likens this class of rules to his Eq. 5 but gives no formula, so this one is a
    reconstruction. A step stops at the edge of the simplex.
    """

    name = "reward-comparison"
    independent = trusted = True
    rate: Trait = parameter(
        0.1, "The learning rate ε.", low=0, usual=(0, 1), live=True, scale="log", unit="1/spread"
    )
    baseline_rate: Trait = parameter(
        0.1,
        "How fast b follows the rewards.",
        low=0,
        high=1,
        live=True,
        scale="log",
    )
    initial: Trait = parameter(0.0, "b at first.", fitted=False, unit="reward", optional=True)

    def begin(self, batch: Batch) -> None:
        """Set `batch.p`, and the baseline b."""
        super().begin(batch)
        batch.baseline = np.zeros(batch.size)
        if "initial" in optional_traits_given(self):
            batch.baseline += batch.initial

    @step
    @staticmethod
    def learn(
        p: Floats,
        baseline: Floats,
        rate: Floats,
        baseline_rate: Floats,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> None:
        """Step by the reward less the baseline, and then move the baseline."""
        # A negative step would amplify any rounding error in the sum of p, so work from the
        # others' own sum and leave the rest to the chosen action.
        others = scratch[0]
        shrink = scratch[1]
        fill_others(p, action, others)
        for i in range(len(action)):
            surprise = reward[i] - baseline[i]
            size = min(rate[i] * surprise, 1.0)
            shrink[i] = min(1 - size, 1 / others[i])
            baseline[i] += baseline_rate[i] * surprise
        for k in range(len(p)):
            for i in range(len(action)):
                moved = 1 - shrink[i] * others[i] if action[i] == k else shrink[i] * p[k, i]
                p[k, i] = min(moved, 1.0) if moved > TINY else 0.0

    def bayes_rate(self, batch: Batch) -> Floats:
        """The rate itself, since the baseline drops out of the mean step."""
        return np.asarray(batch.rate)
