"""A task without the actions that nobody starts with, since an action at 0 never comes back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Floats
from .grid import GRID_ACTIONS
from .steps import Stretch


class Support(NamedTuple):
    """A population's starts and stretches, restricted to some of the actions.

    Attributes:
        kept: Whether each of the task's actions is kept.
        starts: The starts, with shape (kept actions, starts).
        stretches: The stretches, with the rewards of the kept actions.
    """

    kept: Array
    starts: Floats
    stretches: Sequence[Stretch]

    def among_all(self, values: Floats) -> Floats:
        """Values of the kept actions on the first axis, with 0 for each of the others."""
        padded = np.zeros((len(self.kept), *values.shape[1:]))
        padded[self.kept] = values
        return padded


def support_of(starts: Floats, stretches: Sequence[Stretch]) -> Support:
    """Leave out the actions that are 0 in every start, if the grid cannot take them all."""
    n_actions = len(starts)
    kept = np.asarray(starts.any(axis=1))
    if n_actions in GRID_ACTIONS or kept.all():
        return Support(np.full(n_actions, True), starts, stretches)
    fewer = []
    for stretch in stretches:
        law = replace(stretch.law, means=stretch.law.means[kept], sds=stretch.law.sds[kept])
        fewer.append(replace(stretch, law=law))
    return Support(kept, starts[kept], fewer)
