"""The Bayesian prediction that is recorded beside a group."""

import numpy as np

from ...core import Task
from ...core.arrays import Array, Floats, compiled
from ...core.saving import Saved
from ...theory import mean_posterior, posterior

_LEAST_PRIOR = 1e-100  # a smaller one might round to 0, and could then never come back


class BayesPath(Saved):
    """The mean of each organism's Eq. 10, from its own start and rate.

    Args:
        priors: Each organism's start, with shape (actions, organisms).
        rates: Each organism's ε.

    Attributes:
        rewards: Each action's mean reward, summed over the trials so far.
        trial: The last trial that has been summed.
        earlier: The evidence at earlier rates, if it is too strong to be folded into the priors.
    """

    _saved = ("priors", "rates", "rewards", "trial", "earlier")

    def __init__(self, priors: Floats, rates: Floats) -> None:
        # Where all are alike, one stands for all.
        one_rate = (rates == rates[0]).all()
        one_prior = one_rate and (priors == priors[:, :1]).all()
        self.rates = rates[:1].copy() if one_rate else rates
        self.priors = priors[:, :1].copy() if one_prior else priors
        self.rewards = np.zeros(len(priors))
        self.trial = 0
        self.earlier: Floats | None = None

    def with_rates(self, rates: Floats) -> "BayesPath":
        """A copy of this path so far, which goes on at other rates."""
        evidence = self._evidence()
        so_far = posterior(self.priors, evidence)
        if ((so_far < _LEAST_PRIOR) & (self.priors > 0)).any():
            path = BayesPath(self.priors, rates)
            path.earlier = evidence
        else:
            path = BayesPath(so_far, rates)
        path.trial = self.trial
        return path

    def keep_only(self, chosen: Array) -> None:
        """Go on with the organisms that a mask chooses."""

        def of_chosen(values: Floats) -> Floats:
            stands_for_all = values.shape[-1] == 1
            return values if stands_for_all else values.compress(chosen, axis=-1)

        self.priors = of_chosen(self.priors)
        self.rates = of_chosen(self.rates)
        if self.earlier is not None:
            self.earlier = of_chosen(self.earlier)

    def at(self, trial: int, task: Task) -> Floats:
        """The prediction after `trial` trials, which may not be earlier than the last one asked."""
        for count, law in task.spans(self.trial, trial):
            self.rewards += count * law.means
        self.trial = trial
        if self.earlier is None and self.priors.shape[1] == 1 == len(self.rates):
            return _one_posterior(self.priors, self.rewards, self.rates[0])
        if self.earlier is None:
            return mean_posterior(self.priors, self.rewards, self.rates)
        return np.asarray(posterior(self.priors, self._evidence()).mean(axis=1))

    def _evidence(self) -> Floats:
        """φ of each action, for each organism or for all."""
        evidence = np.outer(self.rewards, self.rates)
        return evidence if self.earlier is None else evidence + self.earlier


@compiled
def _one_posterior(prior: Floats, rewards: Floats, rate: float) -> Floats:
    """Eq. 10 where all are alike. In NumPy it would take longer than a small group's trial."""
    log_weights = np.log(prior[:, 0]) + rate * (rewards - rewards.max())
    weights: Floats = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return weights
