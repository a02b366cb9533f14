"""Learning from the difference between a reward and the rewards before it."""

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import TINY, Floats, Ints, compiled
from .probability_rule import ProbabilityRule


class RewardComparison(ProbabilityRule):
    """p += rate · (r − b) · (e_i − p), where b is a running mean of past rewards.

    Zhang (2009) likens this class of rules to his Eq. 5 but gives no formula, so this one is a
    reconstruction. A step stops at the edge of the simplex.
    """

    name = "reward-comparison"
    rate: Trait = parameter(
        0.1, "The learning rate ε.", low=0, usual=(0, 1), live=True, scale="log", unit="1/reward"
    )
    baseline_rate: Trait = parameter(
        0.1,
        "How fast b, which starts at 0, follows the rewards.",
        low=0,
        high=1,
        live=True,
        scale="log",
    )

    def begin(self, batch: Batch) -> None:
        """Set `batch.p`, and the baseline b."""
        super().begin(batch)
        batch.baseline = np.zeros(batch.size)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Step by the reward less the baseline, and then move the baseline."""
        _compare(batch.p, batch.baseline, action, reward, batch.rate, batch.baseline_rate)

    def bayes_rate(self, batch: Batch) -> Floats:
        """The rate itself, since the baseline drops out of the mean step."""
        return np.asarray(batch.rate)


@compiled
def _compare(
    p: Floats, baseline: Floats, action: Ints, reward: Floats, rate: Floats, baseline_rate: Floats
) -> None:
    # A negative step would amplify any rounding error in the sum of p, so work from the others'
    # own sum and leave the rest to the chosen action.
    others = np.zeros(action.size)
    shrink = np.empty(action.size)
    for k in range(len(p)):
        for i in range(action.size):
            others[i] += p[k, i] * (action[i] != k)
    for i in range(action.size):
        step = min(rate[i] * (reward[i] - baseline[i]), 1.0)
        shrink[i] = min(1 - step, 1 / others[i])
        baseline[i] += baseline_rate[i] * (reward[i] - baseline[i])
    for k in range(len(p)):
        for i in range(action.size):
            moved = 1 - shrink[i] * others[i] if action[i] == k else shrink[i] * p[k, i]
            p[k, i] = min(moved, 1.0) if moved > TINY else 0.0
