"""Where simulated linear operators end, if the last rewards go on for ever.

No simulation runs for ever. An organism's p, when it is stopped, stands for its chances Γ of ending
on each action. The truncation bound limits how far the two differ, and is added to the error.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...agents import LinearOperator
from ...core.arrays import Floats
from ...theory.absorbing_states import Absorption
from ...theory.refinement import TRUSTED
from ...theory.steps import mean_steps
from .forecast_by_simulation import (
    FEWEST_ORGANISMS,
    MOST_ORGANISMS,
    MOST_WORK,
    RISK,
    USUAL_WORK,
    sample_variance,
)
from .simulated_organisms import SimulatedTile, SimulationDesign, StationaryTask

# An organism is settled when its truncation bound is below this, and a tile when its mean is.
_SETTLED = 2e-4
# An organism whose mean step is smaller than this would not move in any time that we have.
_STALLED = 1e-8

# Bounds are checked after this many trials, or after this share of those so far if that is more.
_FEWEST_TRIALS_BETWEEN_CHECKS = 32
_SHARE_BETWEEN_CHECKS = 0.25


@dataclass(frozen=True)
class SimulatedAbsorption(Absorption):
    """Where a sample of organisms ends.

    Attributes:
        standard_error: The standard error of each chance.
        organisms: The size of the sample.
        truncation: The part of each error that is for organisms which had not settled.
    """

    standard_error: Floats
    organisms: int
    truncation: float


class _SettledTile(NamedTuple):
    """A stopped tile: each action's sums of p and p², the mean truncation bound, the cost."""

    sums: Floats
    squares: Floats
    truncation: float
    work: float


def simulated_absorption(design: SimulationDesign) -> SimulatedAbsorption | None:
    """Each action's chance of remaining. None if too many organisms do not settle in time."""
    fewest_tiles = math.ceil(FEWEST_ORGANISMS / design.width)
    budget = MOST_WORK / fewest_tiles
    if design.work(design.width, design.periods[-1].after) > budget:
        return None
    first = _run_until_settled(design, 0, budget)
    if first.truncation > TRUSTED:
        return None
    affordable = int(USUAL_WORK / first.work)
    n_tiles = max(fewest_tiles, min(affordable, MOST_ORGANISMS // design.width))
    tiles = [first, *(_run_until_settled(design, number, budget) for number in range(1, n_tiles))]

    count = n_tiles * design.width
    chances = np.sum([tile.sums for tile in tiles], axis=0) / count
    squares = np.sum([tile.squares for tile in tiles], axis=0)
    truncation = float(np.mean([tile.truncation for tile in tiles]))
    standard_error = np.sqrt(sample_variance(chances, squares, count) / count)
    # An organism adds at most its truncation bound to the variance of Γ.
    widest_standard_error = np.sqrt(standard_error**2 + truncation / count)
    error = _bernstein_error(widest_standard_error, count) + truncation
    return SimulatedAbsorption(chances, error, "simulation", standard_error, count, truncation)


def truncation_bounds(p: Floats, steps: Floats) -> Floats:
    """For each organism, a limit on |Γ − p| for any action. It is the smaller of two.

    - The best of its actions with p > 0 never fall on average, so only the others' probability is
      uncertain. This settles exact ties without waiting for them.
    - While it keeps to its likeliest action, the rest shrink by that action's mean step. So the
      chance that it ever takes another is at most their probability over that step.

    Args:
        p: Action probabilities, with shape (actions, organisms).
        steps: Each action's mean step for each organism, with the same shape.
    """
    best_step = np.where(p > 0, steps, 0).max(axis=0)
    held_by_worse = np.where(steps < best_step, p, 0).sum(axis=0)
    by_best = np.where(best_step > 0, held_by_worse, 1)  # with no steps, it never ends anywhere

    is_leader = np.arange(len(p))[:, None] == p.argmax(axis=0)
    held_by_rest = np.where(is_leader, 0, p).sum(axis=0)
    leaders_step = np.where(is_leader, steps, 0).sum(axis=0)
    by_leader = np.ones_like(held_by_rest)
    np.divide(held_by_rest, leaders_step, out=by_leader, where=held_by_rest < leaders_step)
    by_leader[held_by_rest == 0] = 0
    return np.asarray(np.minimum(by_best, by_leader))


def _run_until_settled(design: SimulationDesign, number: int, budget: float) -> _SettledTile:
    """Run one tile until it has settled, or has used its budget of work."""
    last = design.periods[-1]
    tile = SimulatedTile(design, number)
    tile.run_to(last.after)
    work = design.work(design.width, last.after + 1)
    assert isinstance(last.rule, LinearOperator)
    assert isinstance(last.task, StationaryTask)
    floor, ceiling = last.rule.reward_range or (0.0, 1.0)
    steps = mean_steps(last.task.rewards, tile.organisms.rate / (ceiling - floor), floor)

    p = np.empty_like(tile.p)
    truncation = np.empty(design.width)
    running = np.arange(design.width)
    while True:
        own_steps = steps[:, running]
        p[:, running] = tile.p
        truncation[running] = truncation_bounds(tile.p, own_steps)
        moves = (tile.p * own_steps).sum(axis=0) > _STALLED
        goes_on = np.flatnonzero(moves & (truncation[running] > _SETTLED))
        running = running[goes_on]

        share_so_far = int(_SHARE_BETWEEN_CHECKS * (tile.trial - last.after))
        affordable = int((budget - work) / design.work(len(running), 1))
        trials = min(max(_FEWEST_TRIALS_BETWEEN_CHECKS, share_so_far), affordable)
        if trials <= 0 or truncation[running].sum() < _SETTLED * design.width:
            return _SettledTile(p.sum(axis=1), (p**2).sum(axis=1), float(truncation.mean()), work)
        tile.keep(goes_on)
        tile.run_to(tile.trial + trials)
        work += design.work(len(running), trials)


def _bernstein_error(standard_error: Floats, count: int) -> Floats:
    """How far each of some means may be off, all at once: about four standard errors, never 0."""
    risk_on_each_side = RISK / len(standard_error) / 2
    surprise = math.log(2 / risk_on_each_side)
    return math.sqrt(2 * surprise) * standard_error + 7 * surprise / (3 * (count - 1))
