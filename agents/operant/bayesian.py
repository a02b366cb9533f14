"""The learner that Zhang's populations resemble."""

import numpy as np

from ...core import Batch, Trait, parameter, softmax
from ...core.arrays import Floats, Ints
from .law_of_effect import without_tiny
from .probability_rule import ProbabilityRule


class Bayesian(ProbabilityRule):
    """Bayes' formula on each trial: p_k ∝ p_k · exp(rate · r_k). Zhang (2009), Eq. 2.

    It needs r_k, what every action would have paid.
    """

    name = "bayesian"
    compiled = trusted = True
    full_feedback = True
    unreported = ("log_p",)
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
        batch.log_p += batch.rate * batch.payoffs
        batch.log_p -= batch.log_p.max(axis=0)
        batch.p = without_tiny(softmax(batch.log_p))

    def bayes_rate(self, batch: Batch) -> Floats:
        """The rate itself."""
        return np.asarray(batch.rate)
