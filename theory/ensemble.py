"""The mean step of an ensemble (Zhang 2009, Sections 2.1 to 2.3).

`p` holds action probabilities and `theta` mean rewards. Actions are the first axis of both, and
any further axes of `p` are organisms or points.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats


def aligned(*arrays: ArrayLike) -> list[Floats]:
    """Some arrays as floats, with trailing axes added so that their first axes line up."""
    floats = [np.asarray(array, dtype=np.float64) for array in arrays]
    most_axes = max(array.ndim for array in floats)
    return [array.reshape(array.shape + (1,) * (most_axes - array.ndim)) for array in floats]


def expected_reward(p: ArrayLike, theta: ArrayLike) -> Floats:
    """Θ = Σ p_k θ_k (Eq. 4).

    Args:
        p: Action probabilities, with shape (actions,) or (actions, organisms).
        theta: Each action's mean reward.

    Returns:
        Θ for each organism: the shape of `p` without its first axis.
    """
    p, theta = aligned(p, theta)
    return np.asarray((p * theta).sum(axis=0))


def reward_variance(p: ArrayLike, theta: ArrayLike) -> Floats:
    """σ = Σ p_k (θ_k − Θ)² (Eq. 6). One mean step raises Θ by ε σ.

    Args:
        p: Action probabilities, with shape (actions,) or (actions, organisms).
        theta: Each action's mean reward.

    Returns:
        σ for each organism: the shape of `p` without its first axis.
    """
    p, theta = aligned(p, theta)
    advantage = theta - expected_reward(p, theta)
    return expected_reward(p, advantage**2)


def replicator_flow(p: ArrayLike, theta: ArrayLike) -> Floats:
    """dp_k/dt = p_k (θ_k − Θ) (Eq. 9).

    Args:
        p: Action probabilities, with shape (actions,) or (actions, organisms).
        theta: Each action's mean reward.

    Returns:
        How fast each probability changes, with the shape of `p`. Time is trials × rate.
    """
    p, theta = aligned(p, theta)
    advantage = theta - expected_reward(p, theta)
    return p * advantage


def ensemble_step(p: ArrayLike, theta: ArrayLike, rate: float = 1.0) -> Floats:
    """Δp_k = ε p_k (θ_k − Θ) (Eq. 5), which is also ε p_k (1 − p_k)(θ_k − θ′_k) (Eq. 7).

    The paper prints Eq. 7 without ε.

    Args:
        p: Action probabilities, with shape (actions,) or (actions, organisms).
        theta: Each action's mean reward.
        rate: The learning rate ε.

    Returns:
        The mean change of each probability in one trial, with the shape of `p`.
    """
    return rate * replicator_flow(p, theta)


def reward_of_others(p: ArrayLike, theta: ArrayLike) -> Floats:
    """θ′_k, the mean reward of the actions other than k (Eq. 8).

    Args:
        p: Action probabilities, with shape (actions,) or (actions, organisms).
        theta: Each action's mean reward.

    Returns:
        θ′ with the shape of `p`. It is NaN where p_k is 1.
    """
    p, theta = aligned(p, theta)
    # Summing the other probabilities keeps the digits that 1 − p_k would lose.
    is_other = 1 - np.eye(len(p))
    earned_by_others = np.tensordot(is_other, p * theta, axes=1)
    chance_of_others = np.tensordot(is_other, p, axes=1)
    with np.errstate(invalid="ignore"):
        return np.asarray(earned_by_others / chance_of_others)


def log_odds_flow(p: ArrayLike, theta: ArrayLike) -> Floats:
    """d/dt log(p_k / (1 − p_k)) = θ_k − θ′_k.

    Args:
        p: Action probabilities, with shape (actions,) or (actions, organisms).
        theta: Each action's mean reward.

    Returns:
        How fast each action's log odds change, with the shape of `p`. It is NaN where p_k is 1.
    """
    p, theta = aligned(p, theta)
    return theta - reward_of_others(p, theta)
