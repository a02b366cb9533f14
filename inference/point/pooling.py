"""Empirical Bayes: each subject's most probable point, under a normal prior fitted to them all."""

from functools import partial

import numpy as np

from ...core.arrays import Array, Floats
from .optimum import Loss, Optimum
from .search import polish

# The prior's variance counts this many more subjects, spread evenly over the bounds. Without them
# it can collapse to 0, since subjects who are pulled together make it narrower in the next round.
_PSEUDO_SUBJECTS = 1
_VARIANCE_OF_UNIFORM = 1 / 12
_MOST_ROUNDS = 100
_SETTLED = 5e-4  # the prior has settled when no mean or sd moves this far in a round


def pooled(loss: Loss, alone: Optimum) -> tuple[Loss, Optimum]:
    """Fit the prior and the subjects in turn, by expectation-maximisation.

    Each subject's uncertainty is by Laplace's approximation.

    Args:
        loss: The loss of each candidate, from its subject and its point.
        alone: Each subject's optimum with no prior, from `minimise`.

    Returns:
        The loss with the prior, and each subject's optimum under it.
    """
    everyone = np.arange(len(alone.loss))
    best = alone
    mean, variance = _prior_of(alone.scaled, 0)
    for _ in range(_MOST_ROUNDS):
        before = np.array([mean, np.sqrt(variance)])
        with_prior = partial(_loss_with_prior, loss, mean, variance)
        best = polish(with_prior, everyone, best.scaled)
        # Data cannot leave a subject less certain than the prior did.
        mean, variance = _prior_of(best.scaled, np.minimum(best.variances(), variance))
        after = np.array([mean, np.sqrt(variance)])
        if np.abs(after - before).max() < _SETTLED:
            return with_prior, best
    best.unfinished[:] = True  # everyone's point rests on a prior that is still moving
    return with_prior, best


def _prior_of(scaled: Floats, uncertainty: Floats | float) -> tuple[Floats, Floats]:
    """The mean and the variance of subjects at these points, which have these variances."""
    mean = scaled.mean(axis=0)
    squares = ((scaled - mean) ** 2 + uncertainty).sum(axis=0)
    degrees = len(scaled) - 1 + _PSEUDO_SUBJECTS  # one is spent on the mean
    return mean, (squares + _PSEUDO_SUBJECTS * _VARIANCE_OF_UNIFORM) / degrees


def _loss_with_prior(
    loss: Loss, mean: Floats, variance: Floats, subjects: Array, scaled: Floats
) -> Floats:
    """The loss, less the log density of a normal prior, up to a constant."""
    penalty = ((scaled - mean) ** 2 / (2 * variance)).sum(axis=1)
    return np.asarray(loss(subjects, scaled) + penalty)
