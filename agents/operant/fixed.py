"""The control that does not learn."""

from ...core import step
from .probability_rule import ProbabilityRule


class Fixed(ProbabilityRule):
    """Chooses with its starting probabilities for ever."""

    name = "fixed"
    independent = trusted = True

    @step
    @staticmethod
    def learn() -> None:
        """Nothing changes."""
