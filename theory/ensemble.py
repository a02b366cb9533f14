"""The mean step of an ensemble (Zhang 2009, Sections 2.1 to 2.3).

`p` holds action probabilities and `theta` mean rewards. Actions are the first axis of both, and
any further axes of `p` are organisms or points.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats


def aligned(*arrays: ArrayLike) -> list[Floats]:
    """The arrays as floats, with trailing axes added so that their first axes line up."""
    floats = [np.asarray(array, dtype=np.float64) for array in arrays]
    depth = max(array.ndim for array in floats)
    return [array.reshape(array.shape + (1,) * (depth - array.ndim)) for array in floats]


def expected_reward(p: ArrayLike, theta: ArrayLike) -> Floats:
    """Θ = Σ p_k θ_k (Eq. 4)."""
    p, theta = aligned(p, theta)
    return np.asarray((p * theta).sum(axis=0))


def reward_variance(p: ArrayLike, theta: ArrayLike) -> Floats:
    """σ = Σ p_k (θ_k − Θ)² (Eq. 6). One mean step raises Θ by ε σ."""
    p, theta = aligned(p, theta)
    return expected_reward(p, (theta - expected_reward(p, theta)) ** 2)


def replicator_flow(p: ArrayLike, theta: ArrayLike) -> Floats:
    """dp_k/dt = p_k (θ_k − Θ) (Eq. 9)."""
    p, theta = aligned(p, theta)
    return p * (theta - expected_reward(p, theta))


def ensemble_step(p: ArrayLike, theta: ArrayLike, rate: float = 1.0) -> Floats:
    """Δp_k = ε p_k (θ_k − Θ) (Eq. 5), which is also ε p_k (1 − p_k)(θ_k − θ′_k) (Eq. 7).

    The paper prints Eq. 7 without ε.
    """
    return rate * replicator_flow(p, theta)


def reward_of_others(p: ArrayLike, theta: ArrayLike) -> Floats:
    """θ′_k, the mean reward of the actions other than k (Eq. 8). NaN where p_k is 1."""
    p, theta = aligned(p, theta)
    others = 1 - np.eye(len(p))  # summing them keeps the digits that 1 − p_k would lose
    with np.errstate(invalid="ignore"):
        return np.asarray(np.tensordot(others, p * theta, 1) / np.tensordot(others, p, 1))


def log_odds_flow(p: ArrayLike, theta: ArrayLike) -> Floats:
    """d/dt log(p_k / (1 − p_k)) = θ_k − θ′_k."""
    p, theta = aligned(p, theta)
    return theta - reward_of_others(p, theta)
