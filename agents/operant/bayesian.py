"""The learner that Zhang's populations resemble."""

import numpy as np

from ...core import Batch, Trait, parameter, step
from ...core.arrays import Floats
from ...core.vector_math import LEAST_EXPONENT, exp, larger
from .probability_rule import ProbabilityRule


class Bayesian(ProbabilityRule):
    """Bayes' formula on each trial: p_k ∝ p_k · exp(rate · r_k). Zhang (2009), Eq. 2.

    It needs r_k, what every action would have paid.
    """

    name = "bayesian"
    independent = trusted = True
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

    @step
    @staticmethod
    def learn(p: Floats, log_p: Floats, rate: Floats, payoffs: Floats, scratch: Floats) -> None:
        """Apply Bayes' formula."""
        top = scratch[0]
        total = scratch[1]
        top[:] = -np.inf
        total[:] = 0.0
        for k in range(len(p)):
            for i in range(len(rate)):
                log_p[k, i] += rate[i] * payoffs[k, i]
                top[i] = larger(top[i], log_p[k, i])
        for k in range(len(p)):
            for i in range(len(rate)):
                log_p[k, i] -= top[i]
                p[k, i] = exp(log_p[k, i]) if log_p[k, i] >= LEAST_EXPONENT else 0.0
                total[i] += p[k, i]
        for k in range(len(p)):
            for i in range(len(rate)):
                p[k, i] /= total[i]

    def bayes_rate(self, batch: Batch) -> Floats:
        """The rate itself."""
        return np.asarray(batch.rate)
