"""The learner that Zhang's populations resemble."""

import math

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import Floats, Ints, compiled
from .probability_rule import ProbabilityRule


class Bayesian(ProbabilityRule):
    """Bayes' formula on each trial: p_k ∝ p_k · exp(rate · r_k). Zhang (2009), Eq. 2.

    It needs r_k, what every action would have paid.
    """

    name = "bayesian"
    full_feedback = True
    rate: Trait = parameter(
        0.1,
        "The weight of a reward as evidence.",
        low=0,
        usual=(0, 1),
        live=True,
        scale="log",
        unit="1/reward",
    )

    def begin(self, batch: Batch) -> None:
        """Set `batch.p`, and its logarithm."""
        super().begin(batch)
        # Kept in logarithms, so that a belief too small for a float can still come back.
        with np.errstate(divide="ignore"):
            batch.log_p = np.log(batch.p)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Apply Bayes' formula."""
        _update(batch.p, batch.log_p, batch.payoffs, batch.rate)

    def bayes_rate(self, batch: Batch) -> Floats:
        """The rate itself."""
        return np.asarray(batch.rate)


@compiled
def _update(p: Floats, log_p: Floats, payoffs: Floats, rate: Floats) -> None:
    for i in range(rate.size):
        top = -np.inf
        total = 0.0
        for k in range(len(p)):
            log_p[k, i] += rate[i] * payoffs[k, i]
            top = max(top, log_p[k, i])
        for k in range(len(p)):
            log_p[k, i] -= top
            p[k, i] = math.exp(log_p[k, i])
            total += p[k, i]
        for k in range(len(p)):
            p[k, i] /= total
