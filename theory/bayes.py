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


def _log(p: ArrayLike) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(p, dtype=np.float64))


def bayes_update(prior: ArrayLike, likelihood: ArrayLike) -> Floats:
    """p_k ← p_k l_k / Σ p_i l_i (Eq. 2)."""
    return posterior(prior, _log(likelihood))


def posterior(prior: ArrayLike, phi: ArrayLike) -> Floats:
    """p_k(t) = p_k(0) exp(φ_k) / Z (Eq. 10): Bayes' formula with log-likelihood φ."""
    prior, phi = aligned(prior, phi)
    return np.asarray(special.softmax(_log(prior) + phi, axis=0))


def stationary_posterior(prior: ArrayLike, theta: ArrayLike, t: ArrayLike) -> Floats:
    """Eq. 10 for constant rewards, where φ_k = θ_k t (Eq. 11). `t` may be an array."""
    return posterior(prior, np.multiply.outer(theta, t))


def mean_posterior(priors: Floats, rewards: Floats, rates: Floats) -> Floats:
    """The mean of each organism's own Eq. 10, which is not Eq. 10 of their mean start.

    Args:
        priors: Each organism's start, with shape (actions, organisms).
        rewards: Each action's mean reward, summed over the trials so far.
        rates: Each organism's rate, or one rate for all.
    """
    if len(rates) == 1 and (phi := rates[0] * (rewards - rewards.max())).min() > -500:
        # One likelihood serves everyone, and saves an exponential for each organism and action.
        likelihood = np.exp(phi)
        shares = 1 / np.einsum("k,kn->n", likelihood, priors)
        return np.asarray(likelihood * np.einsum("kn,n->k", priors, shares) / len(shares))
    return np.asarray(posterior(priors, np.outer(rewards, rates)).mean(axis=1))


def accumulated_reward(theta: Callable[[float], ArrayLike], t: float, s: float = 0.0) -> Floats:
    """φ_k(t|s), the integral of θ_k from s to t."""
    from scipy import integrate  # slow to import, and no run needs it

    return np.asarray(integrate.quad_vec(lambda time: np.asarray(theta(time), float), s, t)[0])


def log_partition(prior: ArrayLike, phi: ArrayLike) -> Floats:
    """log Z, where Z = Σ p_k(0) exp(φ_k). For constant rewards its derivatives are Θ and σ."""
    prior, phi = aligned(prior, phi)
    return np.asarray(special.logsumexp(_log(prior) + phi, axis=0))


def psi(prior: ArrayLike, phi: ArrayLike) -> Floats:
    """ψ_k = φ_k − Σ p_i(s) φ_i. `posterior(prior, ψ)` is the same as `posterior(prior, φ)`."""
    prior, phi = aligned(prior, phi)
    return phi - expected_reward(prior, phi)


def psi_between(earlier: ArrayLike, later: ArrayLike) -> Floats:
    """The ψ that takes p(s) to p(t) (Corollary 2). NaN where p_k(s) is 0, as any ψ_k would do."""
    earlier, later = aligned(earlier, later)
    with np.errstate(invalid="ignore"):
        return _log(later) - _log(earlier) + divergence(earlier, later)


def divergence(earlier: ArrayLike, later: ArrayLike) -> Floats:
    """K(p(s), p(t)) = Σ p_k(s) log(p_k(s) / p_k(t)), after Kullback and Leibler."""
    return np.asarray(special.rel_entr(*aligned(earlier, later)).sum(axis=0))


def continuum_posterior(x: ArrayLike, density: ArrayLike, phi: ArrayLike) -> Floats:
    """p(x, t) = p(x, 0) exp(φ(x, t)) / Z(t), which solves Eq. 14, as a density on the grid `x`."""
    shape = posterior(density, phi)
    return np.asarray(shape / np.trapezoid(shape, np.asarray(x, dtype=np.float64), axis=0))
