"""Γ_k(p), the chance of ending in corner k (Zhang 2009, Section 2.5)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import InputError
from ..core.arrays import Floats
from .grid import GRID_ACTIONS, Grid
from .refinement import ERROR_GOAL, TRUSTED, finer_grids, refined
from .starts import as_columns
from .steps import Stretch
from .support import support_of

# A chance or an error below this is not worth more work.
_NEGLIGIBLE = ERROR_GOAL / 10
# For each number of actions, the nodes along a side of the grid that `absorption_map` uses.
_MAP_SIDE = {2: 2_000, 3: 63}

# Where the mean step is below this share of the best action's, organisms are all but at rest.
_AT_REST = 1e-3

# The bound costs a search for each stretch, so it is not tried with this many.
_TOO_MANY_STRETCHES = 100
# The exponents that the bound tries, from the steepest down, in units of 1 / the largest step.
_EXPONENTS = np.geomspace(50, 1e-3, 200)
# The best action's probabilities at which an exponent is tested, as a column.
_TEST_POINTS = np.linspace(1e-6, 1 - 1e-6, 101)[:, None]
# The step sizes that stand for a normal reward in the bound, which feels the far tail.
_BOUND_STEP_SIZES = 8
# Added to the bound's error, to cover rounding.
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Absorption:
    """Where a population ends.

    Attributes:
        probability: Each action's chance of being the one that remains.
        error: How far each chance may be off.
        method: How they were found, such as "bound" or "grid". With "none", they are NaN.
    """

    probability: Floats
    error: Floats
    method: str


def no_absorption(n_actions: int) -> Absorption:
    """The answer where no method applies."""
    return Absorption(np.full(n_actions, np.nan), np.ones(n_actions), "none")


def absorption(starts: ArrayLike, stretches: Sequence[Stretch]) -> Absorption:
    """Where a population of linear operators ends, if the last of the stretches goes on for ever.

    A bound serves at small rates, and a grid for two or three actions, not counting those that
    nobody starts with. The method with the smaller error is used. Nothing is simulated here:
    `studies.predict` does that where both fail.

    Args:
        starts: The first action probabilities: one start, or many with shape (actions, starts).
        stretches: The rewards and the rate, in order from trial 1.

    Returns:
        A record with each action's `probability` of being the one that remains, the `error` of
        each, and the `method`: "bound" or "grid". If neither comes within 0.05, the method is
        "none", the probabilities are NaN and the errors are 1.
    """
    starts = as_columns(starts)
    support = support_of(starts, stretches)
    found = _by_bound(support.starts, support.stretches)
    if found.error.max() > _NEGLIGIBLE:
        by_grid = _by_grid(support.starts, support.stretches)
        if by_grid is not None and by_grid.error.max() < found.error.max():
            found = by_grid
    if found.error.max() > TRUSTED:
        return no_absorption(len(starts))
    error = np.maximum(support.among_all(found.error), _ROUNDING_ERROR)
    return Absorption(support.among_all(found.probability), error, found.method)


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
    grids = finer_grids(len(starts), stretches[:-1])
    estimate = refined(_chances_on(grid, starts, stretches) for grid in grids)
    if estimate is None:
        return None
    chances = estimate.value[:-1]
    share_at_rest = estimate.value[-1]
    return Absorption(chances.clip(0, 1), estimate.error[:-1] + share_at_rest, "grid")


def _chances_on(grid: Grid, starts: Floats, stretches: Sequence[Stretch]) -> Floats:
    """Each action's Γ on one grid, followed by the share of organisms that the grid cannot place.

    Γ jumps at the corner of an action that never pays: an organism in it stays, and one that is
    ever so near leaves in the end. No grid tells the two apart, however fine it is.
    """
    *earlier, last = stretches
    weights = grid.final_weights(starts, earlier)
    steps = last.moments().mean
    at_rest = steps @ grid.p <= _AT_REST * steps.max()
    return np.append(grid.absorption(last) @ weights, abs(weights[at_rest]).sum())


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
    rivals = stretch.steps(_BOUND_STEP_SIZES)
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
