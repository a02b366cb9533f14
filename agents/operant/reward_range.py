"""Rules that need rewards in a range, and the map that brings a task's rewards into it."""

from typing import Annotated

import pydantic

from ...core import InputError, Repertoire, Rule, parameter
from ...core.arrays import Floats


def _rising(ends: list[float]) -> list[float]:
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError(f"must be [low, high] with low below high, not {ends}.")
    return ends


class RangedRule(Rule):
    """A rule that cannot take negative rewards unless `reward_range` maps them to [0, 1]."""

    independent = True
    reward_range: Annotated[list[float], pydantic.AfterValidator(_rising)] | None = parameter(
        None, "[low, high]: these two rewards count as 0 and 1."
    )

    def scaled(self, reward: Floats) -> Floats:
        """The rewards after the map."""
        if self.reward_range is None:
            return reward
        low, high = self.reward_range
        return (reward - low) / (high - low)

    def require_steps_within_1(self, repertoire: Repertoire, rates: Floats) -> None:
        """Refuse rates at which the task's highest reward would make a step larger than 1."""
        highest = self.highest_reward(repertoire)
        rate = rates.max()
        if rate * highest > 1:
            raise InputError(
                f"rate × reward must not pass 1, but {rate:g} × {highest:g} does. Lower the rate "
                f"to {1 / highest:.3g} or less, or set reward_range.",
                "rate",
            )

    def highest_reward(self, repertoire: Repertoire) -> float:
        """The task's highest reward after the map. Refuses rewards that the map leaves outside."""
        if repertoire.rewards is None:
            return 0.0
        lowest, highest = repertoire.rewards
        if self.reward_range is None:
            if lowest < 0:
                raise self._outside("of 0 or more", lowest, highest)
            return highest
        low, high = self.reward_range
        if lowest < low or highest > high:
            raise self._outside(f"from {low:g} to {high:g}", lowest, highest)
        return (highest - low) / (high - low)

    def _outside(self, wanted: str, lowest: float, highest: float) -> InputError:
        return InputError(
            f"{self.label} needs rewards {wanted}, but the task pays from {lowest:g} to "
            f"{highest:g}. Set reward_range = [{lowest:g}, {max(highest, lowest + 1):g}] to "
            "map them to [0, 1].",
            "reward_range",
        )
