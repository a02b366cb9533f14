"""What a linear-operator population does at a finite rate, by the best method, with its error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import InputError
from ..core.arrays import Array, Floats
from .expansion import MOST_ERROR, expand
from .grid import GRID_ACTIONS, Grid
from .refinement import ERROR_GOAL, LEAST_ERROR, MOST_WORK, TRUSTED, finer_grids, refined
from .starts import as_columns
from .steps import Stretch
from .support import support_of

# The expansion's multiplications for one entry of the covariance on one trial.
_WORK_PER_COVARIANCE = 10
# For each number of actions, the nodes along a side of the grid that `distribution` uses.
_DISTRIBUTION_SIDE = {2: 4_000, 3: 300}


@dataclass(frozen=True)
class Forecast:
    """A population's action probabilities after each of some trials.

    Attributes:
        mean: The mean over organisms, with shape (actions, trials).
        sd: The standard deviation over organisms, with the same shape.
        error: For each trial, how far any mean or sd may be off. Where it is 1, they are NaN.
        method: How they were found, such as "grid" or "expansion", or else "none".
    """

    mean: Floats
    sd: Floats
    error: Floats
    method: str


class Distribution(NamedTuple):
    """Points of the simplex, with shape (actions, nodes), and the population's share at each."""

    points: Floats
    shares: Floats


def no_forecast(n_actions: int, n_trials: int) -> Forecast:
    """The forecast where no method applies."""
    unknown = np.full((n_actions, n_trials), np.nan)
    return Forecast(mean=unknown, sd=unknown, error=np.ones(n_trials), method="none")


def forecast(starts: ArrayLike, stretches: Sequence[Stretch], trials: ArrayLike) -> Forecast:
    """The mean and spread of p in a population of linear operators, after each of some trials.

    Two or three actions are solved on a grid, not counting those that nobody starts with. With
    more, or where the grid's error is large, an expansion in the rate serves while organisms stay
    close together. Nothing is simulated here: `studies.predict` does that where both fail.

    Args:
        starts: The first action probabilities: one start, or many with shape (actions, starts).
        stretches: The rewards and the rate, in order from trial 1.
        trials: Rising numbers of trials. Trial 0 is the start.

    Returns:
        A record with `mean` and `sd`, each with shape (actions, trials), the `error` of both on
        each trial, and the `method`: "grid", "expansion" or "none". On trials that the method
        cannot reach, the mean and the sd are NaN and the error is 1.

    Raises:
        InputError: If `trials` do not rise, or lie outside the stretches.
    """
    starts = as_columns(starts)
    trials = np.asarray(trials, dtype=np.int64)
    last_trial = sum(stretch.trials for stretch in stretches)
    if trials[0] < 0 or trials[-1] > last_trial or (np.diff(trials) <= 0).any():
        raise InputError("must rise, and lie within the stretches.", "trials")

    support = support_of(starts, stretches)
    found = _by_best_method(support.starts, support.stretches, trials)
    if found is None:
        return no_forecast(len(starts), len(trials))
    mean = support.among_all(found.mean)
    sd = support.among_all(found.sd)
    unknown = found.error > TRUSTED
    mean[:, unknown] = np.nan
    sd[:, unknown] = np.nan
    return Forecast(mean, sd, np.where(unknown, 1.0, found.error), found.method)


def distribution(
    starts: ArrayLike, stretches: Sequence[Stretch], side: int | None = None
) -> Distribution:
    """The whole distribution of p after the stretches, for two or three actions.

    It is slightly too wide, by an amount that falls with the square of `side`.

    Args:
        starts: The first action probabilities: one start, or many with shape (actions, starts).
        stretches: The rewards and the rate, in order from trial 1.
        side: The grid's nodes along each side. By default, 4,000 for two actions and 300 for three.

    Returns:
        The pair `(points, shares)`: points of the simplex, with shape (actions, nodes), and the
        share of the population at each.

    Raises:
        InputError: If there are not two or three actions.
    """
    starts = as_columns(starts)
    n_actions = len(starts)
    if n_actions not in GRID_ACTIONS:
        raise InputError("the whole distribution is known only for two or three actions.")
    # Linear weights, since cubic ones can give a node a negative share.
    grid = Grid(n_actions, side or _DISTRIBUTION_SIDE[n_actions], degree=1)
    return Distribution(grid.p, grid.final_weights(starts, stretches))


def _by_best_method(starts: Floats, stretches: Sequence[Stretch], trials: Array) -> Forecast | None:
    """The forecast that reaches furthest, and then has the least error. None if there is none."""
    by_grid = _by_grid(starts, stretches, trials)
    if by_grid is not None and by_grid.error.max() <= ERROR_GOAL:
        return by_grid
    by_expansion = _by_expansion(starts, stretches, trials)
    candidates = [found for found in (by_grid, by_expansion) if found is not None]
    return min(candidates, key=forecast_rank, default=None)


def forecast_rank(found: Forecast) -> tuple[int, float]:
    """A forecast's sort key: the trials that have no number, and then the largest error."""
    return int((found.error > TRUSTED).sum()), float(found.error.max())


def _by_grid(starts: Floats, stretches: Sequence[Stretch], trials: Array) -> Forecast | None:
    """The forecast from ever finer grids, or None if there are too few within reach."""
    grids = finer_grids(len(starts), stretches)
    estimate = refined(_mean_and_sd(grid, starts, stretches, trials) for grid in grids)
    if estimate is None:
        return None
    mean, sd = estimate.value
    worst_on_trial = estimate.error.max(axis=(0, 1))
    worst_so_far = np.maximum.accumulate(worst_on_trial)
    return Forecast(mean.clip(0, 1), sd, worst_so_far, "grid")


def _mean_and_sd(grid: Grid, starts: Floats, stretches: Sequence[Stretch], trials: Array) -> Floats:
    """The mean and the sd on one grid, with shape (2, actions, trials)."""
    wanted = set(trials.tolist())
    powers = np.vstack([grid.p, grid.p**2])
    moments = [
        powers @ weights
        for trial, weights in enumerate(grid.weights_by_trial(starts, stretches))
        if trial in wanted
    ]
    mean, mean_square = np.split(np.array(moments).T, 2)
    variance = np.maximum(mean_square - mean**2, 0)
    return np.array([mean, np.sqrt(variance)])


def _by_expansion(starts: Floats, stretches: Sequence[Stretch], trials: Array) -> Forecast | None:
    """The forecast from the expansion, or None if that would take too long."""
    n_actions, n_starts = starts.shape
    work = _WORK_PER_COVARIANCE * n_actions**2 * n_starts * trials[-1]
    if work > MOST_WORK:
        return None
    expansion = expand(starts, stretches, trials)
    error = expansion.error.max(axis=0) + LEAST_ERROR
    holds = error <= MOST_ERROR
    return Forecast(expansion.mean.clip(0, 1), expansion.sd, np.where(holds, error, 1), "expansion")
