"""The linear public goods game."""

import numpy as np

from ...core import Repertoire, parameter
from ...core.arrays import Floats, Ints
from .many_players import ManyPlayerTask, paying

_CONTRIBUTE, _KEEP = range(2)


class PublicGoods(ManyPlayerTask):
    """Each contributes 1 or keeps it: reward = multiplier · share who contribute + what is kept.

    With a multiplier between 1 and the size of the band, keeping pays each, and contributing all.
    """

    name = "public-goods"
    trusted = True
    multiplier: float = parameter(
        1.6, "What a contribution is worth to the band.", low=0, usual=(0, 10), live=True
    )

    def repertoire(self) -> Repertoire:
        """The least and the most are paid in the largest band, to one who differs from the rest."""
        _, most = self._known_neighbours() or (0, np.inf)
        own_part = self.multiplier / (most + 1)
        highest = max(self.multiplier, self.multiplier - own_part + 1)
        return paying(("contribute", "keep"), (min(own_part, 1.0), highest))

    def payoff(self, action: Ints, counts: Floats) -> Floats:
        """The common good, and 1 more for keeping."""
        contributing = counts[_CONTRIBUTE] / counts.sum(axis=0)
        return np.asarray(self.multiplier * contributing + (action == _KEEP))
