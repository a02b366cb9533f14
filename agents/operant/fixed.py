"""The control that does not learn."""

from ...core import Batch
from ...core.arrays import Floats, Ints
from .probability_rule import ProbabilityRule


class Fixed(ProbabilityRule):
    """Chooses with its starting probabilities for ever."""

    name = "fixed"
    compiled = trusted = True

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Nothing changes."""
