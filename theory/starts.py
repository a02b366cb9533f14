"""The action probabilities that a population starts from."""

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats


def as_columns(starts: ArrayLike) -> Floats:
    """One start or many, as an array with shape (actions, starts)."""
    array = np.asarray(starts, dtype=np.float64)
    return array.reshape(len(array), -1)


def even_starts(n_actions: int, count: int = 2**14) -> Floats:
    """Points that stand for a population spread evenly over the simplex.

    They come from a Sobol sequence, and are the same on every call.

    Args:
        n_actions: The number of actions.
        count: The number of points. A power of 2 spreads them best.

    Returns:
        Action probabilities, with shape (actions, count).
    """
    from scipy.stats import qmc  # slow to import

    n_cuts = n_actions - 1
    sample = qmc.Sobol(max(n_cuts, 1), rng=0).random(count)
    return uniform_spacings(sample.T[:n_cuts])


def uniform_spacings(cuts: Floats) -> Floats:
    """The pieces of [0, 1] between each column's cuts. Uniform cuts give a uniform simplex."""
    return np.diff(np.sort(cuts, axis=0), axis=0, prepend=0, append=1)
