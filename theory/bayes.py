"""The ensemble's path in closed form, and its Bayesian reading (Zhang 2009, Sections 2.3, 2.4).

Time is t = trials × rate. Actions are the first axis. All work is in logarithms, so nothing
overflows and a probability of exactly 0 stays 0.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..core.arrays import Floats
from .ensemble import aligned, expected_reward

# Above this, a likelihood and its reciprocal are both far inside the range of a float.
_LOWEST_SAFE_LOG = -500


def _log(p: ArrayLike) -> Floats:
    """The logarithm, which is −∞ at 0 with no warning."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(p, dtype=np.float64))


def bayes_update(prior: ArrayLike, likelihood: ArrayLike) -> Floats:
    """p_k ← p_k l_k / Σ p_i l_i (Eq. 2).

    Args:
        prior: Action probabilities, with actions on the first axis.
        likelihood: Each action's likelihood l, which may not be negative.

    Returns:
        The probabilities after the update, with actions on the first axis.
    """
    return posterior(prior, _log(likelihood))


def posterior(prior: ArrayLike, phi: ArrayLike) -> Floats:
    """p_k(t) = p_k(0) exp(φ_k) / Z (Eq. 10): Bayes' formula with log-likelihood φ.

    Args:
        prior: The probabilities p(0), with shape (actions,) or (actions, organisms).
        phi: Each action's accumulated reward, with shape (actions,) or (actions, times).

    Returns:
        p(t), with actions on the first axis. The arguments' further axes are broadcast together.
    """
    prior, phi = aligned(prior, phi)
    return np.asarray(special.softmax(_log(prior) + phi, axis=0))


def stationary_posterior(prior: ArrayLike, theta: ArrayLike, t: ArrayLike) -> Floats:
    """Eq. 10 for constant rewards, where φ_k = θ_k t (Eq. 11).

    Args:
        prior: The probabilities p(0).
        theta: Each action's mean reward.
        t: A time, which is trials × rate, or an array of times.

    Returns:
        p(t), with shape (actions,) for one time and (actions, times) for several.
    """
    return posterior(prior, np.multiply.outer(theta, t))


def mean_posterior(priors: Floats, rewards: Floats, rates: Floats) -> Floats:
    """The mean of each organism's own Eq. 10, which is not Eq. 10 of their mean start.

    Args:
        priors: Each organism's start, with shape (actions, organisms).
        rewards: Each action's mean reward, summed over the trials so far.
        rates: Each organism's rate, or an array of one rate for all.

    Returns:
        Each action's mean probability.
    """
    if len(rates) == 1:
        phi = rates[0] * (rewards - rewards.max())
        if phi.min() > _LOWEST_SAFE_LOG:
            return _mean_update(priors, np.exp(phi))
    posteriors = posterior(priors, np.outer(rewards, rates))
    return np.asarray(posteriors.mean(axis=1))


def _mean_update(priors: Floats, likelihood: Floats) -> Floats:
    """The mean of Eq. 2 with one likelihood for all, which needs no exponential for each."""
    evidence = np.einsum("k,kn->n", likelihood, priors)
    summed_priors = np.einsum("kn,n->k", priors, 1 / evidence)
    return np.asarray(likelihood * summed_priors / len(evidence))


def accumulated_reward(theta: Callable[[float], ArrayLike], t: float, s: float = 0.0) -> Floats:
    """φ_k(t|s), the integral of θ_k from s to t.

    Args:
        theta: Gives each action's mean reward at a time.
        t: The later time.
        s: The earlier time.

    Returns:
        φ for each action, as `posterior` takes it.
    """
    from scipy import integrate  # slow to import, and no run needs it

    integral, _error = integrate.quad_vec(lambda time: np.asarray(theta(time), float), s, t)
    return np.asarray(integral)


def log_partition(prior: ArrayLike, phi: ArrayLike) -> Floats:
    """log Z, where Z = Σ p_k(0) exp(φ_k). For constant rewards its derivatives are Θ and σ.

    Args:
        prior: The probabilities p(0).
        phi: Each action's accumulated reward, with shape (actions,) or (actions, times).

    Returns:
        log Z, with the arguments' shape without its first axis.
    """
    prior, phi = aligned(prior, phi)
    return np.asarray(special.logsumexp(_log(prior) + phi, axis=0))


def psi(prior: ArrayLike, phi: ArrayLike) -> Floats:
    """ψ_k = φ_k − Σ p_i(s) φ_i. `posterior(prior, ψ)` is the same as `posterior(prior, φ)`.

    Args:
        prior: The probabilities p(s).
        phi: Each action's reward accumulated since s, with shape (actions,) or (actions, times).

    Returns:
        ψ, with actions on the first axis. Its mean under the prior is 0.
    """
    prior, phi = aligned(prior, phi)
    return phi - expected_reward(prior, phi)


def psi_between(earlier: ArrayLike, later: ArrayLike) -> Floats:
    """The ψ that takes p(s) to p(t) (Corollary 2).

    Args:
        earlier: The probabilities p(s).
        later: The probabilities p(t), with shape (actions,) or (actions, times).

    Returns:
        ψ, with actions on the first axis. It is NaN where p_k(s) is 0, as any ψ_k would do.
    """
    earlier, later = aligned(earlier, later)
    with np.errstate(invalid="ignore"):
        return _log(later) - _log(earlier) + divergence(earlier, later)


def divergence(earlier: ArrayLike, later: ArrayLike) -> Floats:
    """K(p(s), p(t)) = Σ p_k(s) log(p_k(s) / p_k(t)), after Kullback and Leibler.

    Args:
        earlier: The probabilities p(s).
        later: The probabilities p(t), with shape (actions,) or (actions, times).

    Returns:
        K in nats, with the arguments' shape without its first axis.
    """
    earlier, later = aligned(earlier, later)
    return np.asarray(special.rel_entr(earlier, later).sum(axis=0))


def continuum_posterior(x: ArrayLike, density: ArrayLike, phi: ArrayLike) -> Floats:
    """p(x, t) = p(x, 0) exp(φ(x, t)) / Z(t), which solves Eq. 14.

    Args:
        x: Rising points along the continuum of actions.
        density: The density p(x, 0) at each point.
        phi: The accumulated reward at each point, with shape (points,) or (points, times).

    Returns:
        The density at each point. Its integral by the trapezoid rule is 1.
    """
    unscaled = posterior(density, phi)
    area = np.trapezoid(unscaled, np.asarray(x, dtype=np.float64), axis=0)
    return np.asarray(unscaled / area)
