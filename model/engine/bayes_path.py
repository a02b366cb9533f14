"""The Bayesian prediction that is recorded beside a group."""

import numpy as np

from ...core import Task
from ...core.arrays import Floats
from ...theory import mean_posterior, posterior


class BayesPath:
    """The mean of each organism's Eq. 10, from its own start and rate."""

    def __init__(self, priors: Floats, rates: Floats) -> None:
        self.rates = rates[:1].copy() if (rates == rates[0]).all() else rates
        alike = len(self.rates) == 1 and (priors == priors[:, :1]).all()
        self.priors = priors[:, :1].copy() if alike else priors
        self.rewards = np.zeros(len(priors))
        self.trial = 0

    def with_rates(self, rates: Floats) -> "BayesPath":
        """The same path so far, which goes on at other rates."""
        path = BayesPath(posterior(self.priors, np.outer(self.rewards, self.rates)), rates)
        path.trial = self.trial
        return path

    def at(self, trial: int, task: Task) -> Floats:
        """The prediction after `trial` trials, which may not be earlier than the last one asked."""
        for count, law in task.spans(self.trial, trial):
            self.rewards += count * law.means
        self.trial = trial
        return mean_posterior(self.priors, self.rewards, self.rates)
