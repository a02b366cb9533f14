"""The replicator dynamics of matrix games."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats
from .ensemble import replicator_flow


def game_flow(p: ArrayLike, payoffs: ArrayLike, others: ArrayLike | None = None) -> Floats:
    """Eq. 9, where θ is the payoff against `others`: by default, against p itself."""
    return replicator_flow(p, np.asarray(payoffs) @ np.asarray(p if others is None else others))


def game_paths(
    starts: Sequence[ArrayLike],
    payoffs: Sequence[ArrayLike],
    meets: ArrayLike,
    times: ArrayLike,
    rates: ArrayLike = 1.0,
) -> Floats:
    """Each group's mean probabilities over time, with shape (groups, actions, times).

    Args:
        starts: Each group's start.
        payoffs: Each group's payoffs[own][other].
        meets: [g][h] is the chance that a player of group g faces one of group h.
        times: When, rising from 0.
        rates: Each group's speed.
    """
    from scipy.integrate import solve_ivp  # slow to import

    first, when = np.array(starts, dtype=np.float64), np.asarray(times, dtype=np.float64)

    def flow(_: float, flat: Floats) -> Floats:
        p = flat.reshape(first.shape).clip(0)
        p /= p.sum(axis=1, keepdims=True)  # with negative payoffs, a drift off the simplex grows
        flows = map(game_flow, p, payoffs, np.asarray(meets) @ p)
        return np.ravel(np.array(list(flows)).T * rates, order="F")

    solved = solve_ivp(flow, (0, when[-1]), first.ravel(), t_eval=when, rtol=1e-9, atol=1e-12)
    return np.asarray(solved.y.reshape(*first.shape, -1))
