"""The Iowa gambling task."""

from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Floats, Ints
from ...core.values import Name
from .action_names import action_names


class Iowa(Task):
    """Each card pays its deck's gain, and some also take a loss. Bechara and others (1994).

    A and B gain more and lose in the long run. B and D lose seldom. Amounts are in hundreds of
    dollars, as models are fitted. The original has a fixed order of cards, whose losses in A and C
    vary in size. Here each loss is drawn afresh, at its deck's mean size.
    """

    name = "iowa"
    compiled = trusted = True
    gains: list[float] = parameter(
        [1.0, 1.0, 0.5, 0.5], "What every card of each deck pays.", live=True
    )
    losses: list[float] = parameter([2.5, 12.5, 0.5, 2.5], "What a loss takes.", low=0, live=True)
    chances: list[float] = parameter(
        [0.5, 0.1, 0.5, 0.1], "The chance of a loss.", low=0, high=1, live=True
    )
    actions: list[Name] | None = parameter(None, "The decks' names. By default A, B, C…")

    def model_post_init(self, _: Any) -> None:
        """Refuse lists of different lengths."""
        if not self.gains:
            raise InputError("needs at least one deck.", "gains")
        for key in ("losses", "chances"):
            if len(getattr(self, key)) != len(self.gains):
                raise InputError(f"needs one value for each of {len(self.gains)} decks.", key)
        self.repertoire()

    def repertoire(self) -> Repertoire:
        """The decks, and the range of what a card brings in all."""
        rewards = float(np.subtract(self.gains, self.losses).min()), max(self.gains)
        return Repertoire(action_names(self.actions, len(self.gains)), ("no loss", "loss"), rewards)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Whether each card has a loss, and its gain less that."""
        gain, loss, chance = np.array([self.gains, self.losses, self.chances]) @ world.one_hot(
            action
        )
        has_loss = world.uniform() < chance
        return has_loss.astype(np.int32), gain - has_loss * loss

    @property
    def means(self) -> Floats:
        """What a card of each deck brings on average."""
        return np.asarray(np.subtract(self.gains, np.multiply(self.chances, self.losses)))
