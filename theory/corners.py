"""Γ_k(p), the chance of ending in corner k (Zhang 2009, Section 2.5)."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..core import InputError
from ..core.arrays import Floats
from .finite_rate import GOAL, as_columns, grids, refined
from .grid import Grid
from .steps import Stretch, three_action_model

_MOST_RIVALS = 5


@dataclass(frozen=True)
class Absorption:
    """Each action's chance of being the one that remains, and the error of each."""

    probability: Floats
    error: Floats
    method: str


def absorption(starts: ArrayLike, stretches: Sequence[Stretch]) -> Absorption:
    """Where a population ends, if the last of the stretches goes on for ever."""
    starts, (*earlier, last) = as_columns(starts), stretches

    def on_grid(grid: Grid) -> Floats:
        return np.asarray(grid.absorption(last) @ deque(grid.carry(starts, earlier), maxlen=1)[0])

    found = [_by_bound(starts, stretches)]
    if found[0].error.max() > GOAL / 10 and (
        outcome := refined(map(on_grid, grids(len(starts), earlier)))
    ):
        found.append(Absorption(outcome[0].clip(0, 1), outcome[1], "grid"))
    if len(starts) > 3 and found[0].error.max() > GOAL:
        found.append(_by_likeness(starts, stretches))
    return min(found, key=lambda each: each.error.max())


def absorption_map(points: ArrayLike, stretch: Stretch) -> Floats:
    """Γ from each of some points, with shape (actions, points). For two or three actions."""
    points = as_columns(points)
    if len(points) not in (2, 3):
        raise InputError("the map of Γ is known only for two or three actions.")
    grid = Grid(len(points), 2_000 if len(points) == 2 else 63)
    return np.asarray((grid.shares(points) @ grid.absorption(stretch).T).T.clip(0, 1))


def _by_likeness(starts: Floats, stretches: Sequence[Stretch]) -> Absorption:
    """Each rival's chance of beating the best action, from the grid with the rest as one.

    Rivals are taken from the strongest down, until one has next to no chance.
    """
    probability, error = np.zeros(len(starts)), GOAL
    for rival in range(1, min(len(starts), _MOST_RIVALS + 1)):
        order, few_starts, few = three_action_model(starts, stretches, rival)
        found = absorption(few_starts, few)
        probability[order[1]] = chance = found.probability[1]
        error += chance / 2 + found.error[1]
        if chance < GOAL / 10 or error > 0.1:
            break
    probability[order[0]] = max(1 - probability.sum(), 0)
    return Absorption(
        probability, np.full(len(starts), error + chance * (len(starts) - 1 - rival)), "likeness"
    )


def _by_bound(starts: Floats, stretches: Sequence[Stretch]) -> Absorption:
    """A sure bound, for any number of actions, which is tight at small rates.

    If exp(−x p_best) never rises on average, the chance of losing the best action is at most
    (exp(−x p_best) − exp(−x)) / (1 − exp(−x)).
    """
    best = int(stretches[-1].moments()[0].argmax())
    x = min(_steepest(stretch, best) for stretch in stretches) if len(stretches) < 100 else 0.0
    lost = np.mean((np.exp(-x * starts[best]) - np.exp(-x)) / -np.expm1(-x)) if x else 1.0
    probability = np.full(len(starts), lost / 2 / max(len(starts) - 1, 1))
    error = np.full(len(starts), lost + 1e-9)
    probability[best] = 1 - lost / 2
    return Absorption(probability, error, "bound")


def _steepest(stretch: Stretch, best: int) -> float:
    """The largest x, of those tried, for which exp(−x p_best) never rises on average."""
    steps, p = stretch.steps(), np.linspace(1e-6, 1 - 1e-6, 101)[:, None]
    (wins, chances), others = steps[best], steps[:best] + steps[best + 1 :]
    if not chances @ wins:
        return 0.0
    for x in np.geomspace(50, 1e-3, 200) / max(sizes.max() for sizes, _ in steps):
        fall = -(np.expm1(-x * wins * (1 - p)) / (1 - p)) @ chances
        if all(((np.expm1(x * sizes * p) / p) @ c <= fall).all() for sizes, c in others):
            return float(x)
    return 0.0
