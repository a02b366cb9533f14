"""What a linear-operator population does at a finite rate, by the best method, with its error."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import InputError
from ..core.arrays import Array, Floats
from .expansion import expand
from .grid import Grid
from .steps import Stretch, three_action_model

GOAL = 1e-3  # grids are refined until two in a row agree this well
_SIDES = {2: (250, 500, 1_000, 2_000, 4_000), 3: (28, 42, 63, 95, 142)}
_WORK = 4e10  # multiplications that one method may take: some tens of seconds


@dataclass(frozen=True)
class Forecast:
    """`mean` and `sd` have shape (actions, trials). `error` is for both, on each trial."""

    mean: Floats
    sd: Floats
    error: Floats
    method: str


def as_columns(starts: ArrayLike) -> Floats:
    """One start, or many with shape (actions, starts)."""
    array = np.asarray(starts, dtype=np.float64)
    return array.reshape(len(array), -1)


def even_starts(n_actions: int, count: int = 2**14) -> Floats:
    """Points that stand for a population spread evenly over the simplex."""
    from scipy.stats import qmc  # slow to import

    cuts = np.sort(qmc.Sobol(max(n_actions - 1, 1), rng=0).random(count)[:, : n_actions - 1])
    return np.diff(cuts, prepend=0, append=1).T


def grids(n_actions: int, stretches: Sequence[Stretch]) -> Iterator[Grid]:
    """Finer and finer grids, as far as time allows. None for other than two or three actions."""
    trials = sum(stretch.trials for stretch in stretches) + 150 * len(stretches)
    for level, side in enumerate(_SIDES.get(n_actions, ())):
        if trials * (side ** (n_actions - 1) * 10 ** (n_actions - 1) + 10_000) < _WORK:
            yield Grid(n_actions, side, points=3 + level)


def refined(estimates: Iterator[Floats]) -> tuple[Floats, Floats] | None:
    """The last of ever better estimates, and its error: how far the two before it are off."""
    last: deque[Floats] = deque(maxlen=3)
    outcome = None
    for estimate in estimates:
        last.append(estimate)
        if len(last) == 3:
            # Two can agree by chance, so the one before them has a say.
            error = np.maximum(2 * abs(last[2] - last[1]), abs(last[2] - last[0]) / 2) + 1e-5
            outcome = estimate, np.nan_to_num(error, nan=1.0)
            if outcome[1].max() < GOAL:
                break
    return outcome


def forecast(starts: ArrayLike, stretches: Sequence[Stretch], trials: ArrayLike) -> Forecast:
    """The mean and spread of p after each of `trials`, which rise.

    Args:
        starts: One start, or many with shape (actions, starts).
        stretches: The rewards and the rate, in order from trial 1.
        trials: When.
    """
    starts, times = as_columns(starts), np.asarray(trials, dtype=np.int64)
    if times[0] < 0 or times[-1] > sum(s.trials for s in stretches) or (np.diff(times) <= 0).any():
        raise InputError("must rise, and lie within the stretches.", "trials")
    found = [f for f in [_by_grid(starts, stretches, times)] if f]
    if not found or found[0].error.max() > GOAL:
        found += _by_expansion(starts, stretches, times)
    if not found:
        blank = np.full((len(starts), len(times)), np.nan)
        return Forecast(blank, blank, np.ones(len(times)), "none")
    return min(found, key=lambda each: each.error.max())


def _by_grid(starts: Floats, stretches: Sequence[Stretch], times: Array) -> Forecast | None:
    wanted = set(times.tolist())

    def moments(grid: Grid) -> Floats:
        powers, carried = np.vstack([grid.p, grid.p**2]), enumerate(grid.carry(starts, stretches))
        mean, square = np.split(np.array([powers @ w for t, w in carried if t in wanted]).T, 2)
        return np.array([mean, np.sqrt(np.maximum(square - mean**2, 0))])

    if (outcome := refined(map(moments, grids(len(starts), stretches)))) is None:
        return None
    (mean, sd), error = outcome
    return Forecast(mean.clip(0, 1), sd, np.maximum.accumulate(error.max(axis=(0, 1))), "grid")


def _by_expansion(starts: Floats, stretches: Sequence[Stretch], times: Array) -> list[Forecast]:
    if 10 * starts.size * len(starts) * times[-1] > _WORK:
        return []
    mean, sd, error = expand(starts, stretches, times)
    if len(starts) > 3 and error.max() > GOAL:
        # Most of the error lies between the best two actions, where the grid can measure it.
        order, few_starts, few = three_action_model(starts, stretches)
        if (exact := _by_grid(few_starts, few, times)) and exact.error.max() < 2 * GOAL:
            rough_mean, rough_sd, _ = expand(few_starts, few, times)
            mean[order[:2]] += (exact.mean - rough_mean)[:2]
            sd[order[:2]] = np.maximum(sd[order[:2]] + (exact.sd - rough_sd)[:2], 0)
            rest = mean[order[2:]].clip(1e-300)
            mean[order[2:]] = rest / rest.sum(axis=0) * (1 - mean[order[:2]].sum(axis=0))
            error[order[:2]] = error[order[:2]] / 3 + exact.error
    return [Forecast(mean.clip(0, 1), sd, error.max(axis=0) + 1e-5, "expansion")]


def distribution(
    starts: ArrayLike, stretches: Sequence[Stretch], side: int | None = None
) -> tuple[Floats, Floats]:
    """The whole distribution after the stretches, for two or three actions.

    Returns points of the simplex, with shape (actions, nodes), and the share of the population
    at each. It is slightly too wide, by an amount that falls with the square of `side`.
    """
    starts = as_columns(starts)
    if len(starts) not in _SIDES:
        raise InputError("the whole distribution is known only for two or three actions.")
    grid = Grid(len(starts), side or (4_000 if len(starts) == 2 else 300), degree=1)
    return grid.p, deque(grid.carry(starts, stretches), maxlen=1)[0]
