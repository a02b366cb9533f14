"""Working on finer and finer grids, to learn how far the answer can be trusted."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats
from .grid import Grid
from .steps import Stretch

# An answer whose estimated error is below this needs no finer grid and no other method.
ERROR_GOAL = 1e-3
# A number whose error is larger than this is left out.
TRUSTED = 0.05
# Added to every estimate of an error, since two answers that agree may both be slightly off.
LEAST_ERROR = 1e-5
# The multiplications that one method may take: some tens of seconds.
MOST_WORK = 4e10

# For each number of actions, the nodes along a side of each grid, from coarse to fine.
_SIDES = {
    2: (250, 500, 1_000, 2_000, 4_000),
    3: (28, 42, 63, 95, 142),
}
# The step sizes that stand for a normal reward on the coarsest grid. Each finer one has one more.
_FEWEST_STEP_SIZES = 3

# What the work costs: building a stretch's matrix in trials, and the others in multiplications.
_TRIALS_PER_MATRIX = 150
_WORK_PER_NODE = {2: 10, 3: 100}
_WORK_PER_TRIAL = 10_000


class Estimate(NamedTuple):
    """Some numbers, and the estimated error of each."""

    value: Floats
    error: Floats


def finer_grids(n_actions: int, stretches: Sequence[Stretch]) -> Iterator[Grid]:
    """Finer and finer grids, as far as time allows. None for other than two or three actions."""
    trials = sum(stretch.trials for stretch in stretches) + _TRIALS_PER_MATRIX * len(stretches)
    for level, side in enumerate(_SIDES.get(n_actions, ())):
        nodes = side ** (n_actions - 1)
        work = trials * (nodes * _WORK_PER_NODE[n_actions] + _WORK_PER_TRIAL)
        if work < MOST_WORK:
            yield Grid(n_actions, side, step_sizes=_FEWEST_STEP_SIZES + level)


def refined(answers: Iterator[Floats]) -> Estimate | None:
    """The first of ever better answers that meets the goal, or else the last.

    It takes three answers to estimate an error, so with fewer there is no estimate.
    """
    latest: deque[Floats] = deque(maxlen=3)
    estimate = None
    for answer in answers:
        latest.append(answer)
        if len(latest) == 3:
            estimate = Estimate(answer, _error_of_finest(*latest))
            if estimate.error.max() < ERROR_GOAL:
                break
    return estimate


def _error_of_finest(coarse: Floats, middle: Floats, finest: Floats) -> Floats:
    """The finest answer's error. Two can agree by chance, so the coarsest counts too."""
    error = np.maximum(2 * abs(finest - middle), abs(finest - coarse) / 2) + LEAST_ERROR
    return np.asarray(np.nan_to_num(error, nan=1.0))
