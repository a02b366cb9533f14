"""Crowding on patches of food."""

from typing import Any

import numpy as np

from ...core import Repertoire, parameter
from ...core.arrays import Floats, Ints
from ...core.values import Name
from .action_names import action_names
from .many_players import ManyPlayerTask, paying


class Patches(ManyPlayerTask):
    """Organisms that choose a patch share its supply: reward = supply_k / counts_k.

    In the ideal free distribution (Fretwell and Lucas 1970), the counts match the supplies.
    """

    name = "patches"
    trusted = True
    supply: list[float] = parameter(
        [2.0, 1.0], "What each patch gives on a trial, to all on it together.", low=0, live=True
    )
    actions: list[Name] | None = parameter(None, "The patches' names. By default A, B, C…")

    def model_post_init(self, _: Any) -> None:
        """Refuse names that do not go with the supplies."""
        self.repertoire()

    def repertoire(self) -> Repertoire:
        """The patches. The poorest with everyone on it pays least."""
        names = action_names(self.actions, len(self.supply))
        _, most = self._known_neighbours() or (0, np.inf)
        return paying(names, (min(self.supply) / (most + 1), max(self.supply)))

    def payoff(self, action: Ints, counts: Floats) -> Floats:
        """An equal share of the chosen patch."""
        on_own_patch = counts[action, np.arange(len(action))]
        return np.asarray(np.take(self.supply, action) / on_own_patch)
