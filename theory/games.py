"""The replicator dynamics of matrix games."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from .ensemble import replicator_flow


def game_flow(p: ArrayLike, payoffs: ArrayLike, others: ArrayLike | None = None) -> Floats:
    """Eq. 9, where θ is the payoff against `others`: by default, against p itself.

    Args:
        p: The players' action probabilities, with shape (actions,) or (actions, points).
        payoffs: What a player gets, as payoffs[own action][other's action].
        others: The action probabilities of those whom they meet.

    Returns:
        How fast each probability changes, with the shape of `p`.
    """
    opponents = p if others is None else others
    theta = np.asarray(payoffs) @ np.asarray(opponents)
    return replicator_flow(p, theta)


def game_paths(
    starts: Sequence[ArrayLike],
    payoffs: Sequence[ArrayLike],
    meets: ArrayLike,
    times: ArrayLike,
    rates: ArrayLike = 1.0,
) -> Floats:
    """Each group's mean probabilities over time, as the replicator equations give them.

    Args:
        starts: Each group's first action probabilities.
        payoffs: Each group's payoffs[own action][other's action].
        meets: [g][h] is the chance that a player of group g faces one of group h.
        times: When, rising from 0.
        rates: Each group's speed, or one for all.

    Returns:
        The probabilities, with shape (groups, actions, times).
    """
    from scipy.integrate import solve_ivp  # slow to import

    first = np.array(starts, dtype=np.float64)
    times = np.asarray(times, dtype=np.float64)
    speeds = np.reshape(rates, (-1, 1))

    def flow(_time: float, flat: Floats) -> Floats:
        # With negative payoffs a drift off the simplex grows, so put each group back on it.
        p = flat.reshape(first.shape).clip(0)
        p /= p.sum(axis=1, keepdims=True)
        opponents = np.asarray(meets) @ p
        flows = np.array(list(map(game_flow, p, payoffs, opponents)))
        return np.ravel(flows * speeds)

    solved = solve_ivp(flow, (0, times[-1]), first.ravel(), t_eval=times, rtol=1e-9, atol=1e-12)
    return np.asarray(solved.y.reshape(*first.shape, -1))
