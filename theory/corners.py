"""Γ_k(p), the chance of ending in corner k (Zhang 2009, Section 2.5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import InputError
from ..core.arrays import Floats
from .grid import GRID_ACTIONS, Grid
from .likeness import three_action_likeness
from .refinement import ERROR_GOAL, finer_grids, refined
from .starts import as_columns
from .steps import Stretch

# A chance or an error below this is not worth more work.
_NEGLIGIBLE = ERROR_GOAL / 10
# For each number of actions, the nodes along a side of the grid that `absorption_map` uses.
_MAP_SIDE = {2: 2_000, 3: 63}

# Each rival of the best action costs a solution on the grid, so only so many are tried,
_MOST_RIVALS = 5
# and no more once the error is too large for the answer to be of use.
_HOPELESS_ERROR = 0.1

# The bound costs a search for each stretch, so it is not tried with this many.
_TOO_MANY_STRETCHES = 100
# The exponents that the bound tries, from the steepest down, in units of 1 / the largest step.
_EXPONENTS = np.geomspace(50, 1e-3, 200)
# The best action's probabilities at which an exponent is tested, as a column.
_TEST_POINTS = np.linspace(1e-6, 1 - 1e-6, 101)[:, None]
# Added to the bound's error, to cover rounding.
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Absorption:
    """Where a population ends.

    Attributes:
        probability: Each action's chance of being the one that remains.
        error: The estimated error of each chance.
        method: How they were found: "bound", "grid" or "likeness".
    """

    probability: Floats
    error: Floats
    method: str


def absorption(starts: ArrayLike, stretches: Sequence[Stretch]) -> Absorption:
    """Where a population of linear operators ends, if the last of the stretches goes on for ever.

    A bound serves at small rates, a grid for two or three actions, and likenesses of three
    actions for more. The method with the smallest error is used.

    Args:
        starts: The first action probabilities: one start, or many with shape (actions, starts).
        stretches: The rewards and the rate, in order from trial 1.

    Returns:
        A record with each action's `probability` of being the one that remains, the estimated
        `error` of each, and the `method`. Look at the error before you use the numbers.
    """
    starts = as_columns(starts)
    by_bound = _by_bound(starts, stretches)
    candidates = [by_bound]
    if by_bound.error.max() > _NEGLIGIBLE:
        by_grid = _by_grid(starts, stretches)
        if by_grid is not None:
            candidates.append(by_grid)
    if len(starts) > max(GRID_ACTIONS) and by_bound.error.max() > ERROR_GOAL:
        candidates.append(_by_likeness(starts, stretches))
    return min(candidates, key=lambda found: found.error.max())


def absorption_map(points: ArrayLike, stretch: Stretch) -> Floats:
    """Γ, the chance of ending on each action, from each of some starts. For two or three actions.

    Args:
        points: The starts, with shape (actions, points).
        stretch: The rewards and the rate, which go on for ever.

    Returns:
        The chances, with shape (actions, points). They come from one grid, with no error estimate.

    Raises:
        InputError: If there are not two or three actions.
    """
    points = as_columns(points)
    n_actions = len(points)
    if n_actions not in GRID_ACTIONS:
        raise InputError("the map of Γ is known only for two or three actions.")
    grid = Grid(n_actions, _MAP_SIDE[n_actions])
    gamma = grid.shares(points) @ grid.absorption(stretch).T
    return np.asarray(gamma.T.clip(0, 1))


def _by_grid(starts: Floats, stretches: Sequence[Stretch]) -> Absorption | None:
    """Γ of the last stretch, averaged over where the earlier ones leave the population."""
    *earlier, last = stretches
    estimate = refined(
        grid.absorption(last) @ grid.final_weights(starts, earlier)
        for grid in finer_grids(len(starts), earlier)
    )
    if estimate is None:
        return None
    return Absorption(estimate.value.clip(0, 1), estimate.error, "grid")


def _by_likeness(starts: Floats, stretches: Sequence[Stretch]) -> Absorption:
    """Each rival's chance of beating the best action, from the grid with the rest as one.

    Rivals are taken from the strongest down, until one has next to no chance.
    """
    n_actions = len(starts)
    n_rivals = n_actions - 1
    probability = np.zeros(n_actions)
    error = ERROR_GOAL
    for rank in range(1, min(n_rivals, _MOST_RIVALS) + 1):
        likeness = three_action_likeness(starts, stretches, rank)
        best, rival = likeness.order[:2]
        found = absorption(likeness.starts, likeness.stretches)
        chance = found.probability[1]
        probability[rival] = chance
        # Merging the rest is taken to put a rival's chance off by up to half.
        error += chance / 2 + found.error[1]
        if chance < _NEGLIGIBLE or error > _HOPELESS_ERROR:
            break
    probability[best] = max(1 - probability.sum(), 0)
    # Each rival that was not tried may have as much chance as the last one that was.
    error += chance * (n_rivals - rank)
    return Absorption(probability, np.full(n_actions, error), "likeness")


def _by_bound(starts: Floats, stretches: Sequence[Stretch]) -> Absorption:
    """The middle of a sure bound, for any number of actions, which is tight at small rates."""
    n_actions = len(starts)
    best = int(stretches[-1].moments().mean.argmax())
    most_lost = _most_chance_of_losing(best, starts, stretches)
    lost = most_lost / 2
    probability = np.full(n_actions, lost / max(n_actions - 1, 1))
    probability[best] = 1 - lost
    return Absorption(probability, np.full(n_actions, most_lost + _ROUNDING_ERROR), "bound")


def _most_chance_of_losing(best: int, starts: Floats, stretches: Sequence[Stretch]) -> float:
    """A bound on the chance of not ending on the best action.

    If exp(−x p_best) never rises on average, that chance is at most
    (exp(−x p_best) − exp(−x)) / (1 − exp(−x)).
    """
    if len(stretches) >= _TOO_MANY_STRETCHES:
        return 1.0
    x = min(_steepest_exponent(stretch, best) for stretch in stretches)
    if x == 0:
        return 1.0
    bounds = (np.exp(-x * starts[best]) - np.exp(-x)) / -np.expm1(-x)
    return float(np.mean(bounds))


def _steepest_exponent(stretch: Stretch, best: int) -> float:
    """The largest x, of those tried, for which exp(−x p_best) never rises on average. Else 0."""
    rivals = stretch.steps()
    largest_step = max(steps.sizes.max() for steps in rivals)
    own = rivals.pop(best)
    if own.chances @ own.sizes == 0:
        return 0.0
    p = _TEST_POINTS
    for x in _EXPONENTS / largest_step:
        # What choosing the best action takes off, and what each rival adds, over p (1 − p).
        fall = -(np.expm1(-x * own.sizes * (1 - p)) / (1 - p)) @ own.chances
        rises = ((np.expm1(x * rival.sizes * p) / p) @ rival.chances for rival in rivals)
        if all((rise <= fall).all() for rise in rises):
            return float(x)
    return 0.0
