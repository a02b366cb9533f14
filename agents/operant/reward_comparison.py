"""Learning from the difference between a reward and the rewards before it."""

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import TINY, Floats, Ints
from .law_of_effect import without_tiny
from .probability_rule import ProbabilityRule, of_others


class RewardComparison(ProbabilityRule):
    """p += rate · (r − b) · (e_i − p), where b is a running mean of past rewards.

    Zhang (2009) likens this class of rules to his Eq. 5 but gives no formula, so this one is a
    reconstruction. A step stops at the edge of the simplex.
    """

    name = "reward-comparison"
    compiled = trusted = True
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
        if self.has_trait("initial"):
            batch.baseline += batch.initial

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Step by the reward less the baseline, and then move the baseline."""
        error = batch.prediction_error = reward - batch.baseline
        size = np.minimum(batch.rate * error, 1)
        # A negative step would amplify any rounding error in the sum of p, so work from the
        # others' own sum and leave the rest to the chosen action.
        chosen = batch.one_hot(action)
        others = of_others(batch.p, chosen)
        shrink = np.minimum(1 - size, 1 / np.maximum(others, TINY))
        moved = np.where(chosen, 1 - shrink * others, shrink * batch.p)
        batch.p = without_tiny(np.minimum(moved, 1))
        batch.baseline += batch.baseline_rate * error

    def bayes_rate(self, batch: Batch) -> Floats:
        """The rate itself, since the baseline drops out of the mean step."""
        return np.asarray(batch.rate)
