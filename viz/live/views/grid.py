"""The players of a game on a grid."""

from typing import cast

import numpy as np
from matplotlib import colormaps

from ....core.arrays import Array
from ....model import Game
from ....model.engine.cohort import Cohort
from ..scene import Layer, Panel, key
from ..watch import Watch
from .marks import picked_ring

_MOST_CELLS = 150  # along a side, so that a cell is still a few pixels wide

# The ends of viridis.
_NEVER = "#440154"
_ALWAYS = "#FDE725"


def grid(watch: Watch) -> Panel | None:
    """Each cell's chance of the first action. None if the game is not on a grid."""
    game = cast(Game, watch.task)
    if game.matching != "grid":
        return None
    cohorts = [cohort for cohort in watch.cohorts if cohort.size]
    p_first = np.concatenate([_chance_of_first_action(cohort) for cohort in cohorts]).astype(float)
    nodes = np.concatenate([cohort.task_state("node") for cohort in cohorts])
    occupants = np.empty(watch.size, np.int64)
    occupants[nodes] = np.arange(1, watch.size + 1)
    shown = occupants.reshape(game.grid_shape(watch.size))[:_MOST_CELLS, :_MOST_CELLS]

    pixels = colormaps["viridis"](p_first[shown - 1])[..., :3]
    row, column = np.nonzero(shown == watch.number)
    layers = [Layer("image", pixels, organisms=shown), picked_ring(watch, column + 0.5, -row - 0.5)]
    first = watch.actions[0]
    keys = [key("area", f"p({first}) = 0", _NEVER), key("area", f"p({first}) = 1", _ALWAYS)]
    is_whole = shown.size == watch.size
    title = "The grid" if is_whole else f"A corner of the grid: {shown.size:,} cells"
    rows, columns = shown.shape
    return Panel(title, layers, x=(0, columns), y=(-rows, 0), plain=True, keys=keys)


def _chance_of_first_action(cohort: Cohort) -> Array:
    """For a rule without probabilities, whether each organism has just taken that action."""
    if cohort.rule.has_probabilities():
        return np.asarray(cohort.probabilities()[0])
    return np.asarray(cohort.last_actions() == 0)
