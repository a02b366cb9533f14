"""The producer-scrounger game."""

import numpy as np

from ...core import Repertoire, parameter
from ...core.arrays import Floats, Ints
from .many_players import ManyPlayerTask, paying

_PRODUCE = 0


class ProducerScrounger(ManyPlayerTask):
    """Each producer finds 1, keeps `share`, and splits the rest with all the scroungers.

    With S scroungers a portion is (1 − share) / (S + 1). A producer gets share + one portion, and
    a scrounger one portion for each producer.
    """

    name = "producer-scrounger"
    trusted = True
    share: float = parameter(
        0.2, "The finder's share, eaten before the others come.", low=0, high=1, live=True
    )

    def repertoire(self) -> Repertoire:
        """The most goes to a producer with no scrounger, or to a lone scrounger."""
        known = self._known_neighbours()
        rewards = known and (0.0, max(1.0, known[1] * (1 - self.share) / 2))
        return paying(("produce", "scrounge"), rewards)

    def payoff(self, action: Ints, counts: Floats) -> Floats:
        """A producer's own find, or a scrounger's portions of all."""
        producers, scroungers = counts
        portion = (1 - self.share) / (scroungers + 1)
        reward: Floats = np.where(action == _PRODUCE, self.share + portion, producers * portion)
        return reward
