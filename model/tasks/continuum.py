"""A continuum of actions."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...core import InputError, Repertoire, RewardLaw, limits, parameter
from ...core.arrays import Floats
from ...core.declared import Declared
from .payoff_task import PayoffTask, repertoire_of, returned_numbers


class Peak(Declared):
    """A bell-shaped rise in the mean reward."""

    at: float = parameter(..., "Where it is highest.", live=True)
    height: float = parameter(0.05, "How much it adds there.", live=True)
    width: float = parameter(0.1, "Its standard deviation.", low=1e-12, live=True)


class Continuum(PayoffTask):
    """Actions are points x on a line, with mean reward θ(x). Zhang (2009), Eq. 14.

    The line is an even grid, and each action is named by its x. As in Eq. 14, reinforcement
    does not spread to neighbouring points.
    """

    name = "continuum"
    low: float = parameter(0.0, "The least x.")
    high: float = parameter(1.0, "The greatest x.")
    points: int = parameter(41, "The number of grid points.", low=2, high=limits.ACTIONS)
    baseline: float = parameter(0.0, "The mean reward away from the peaks.", live=True)
    peaks: list[Peak] = parameter(
        [Peak(at=0.5)], "Rises in the mean reward: tables with `at`, `height` and `width`."
    )
    sd: float = parameter(0.0, "The rewards' standard deviation.", low=0, live=True)
    reward: Callable[..., Any] | None = parameter(
        None, "From Python, in place of peaks: θ as a function of the array x and the trial."
    )

    def model_post_init(self, _: Any) -> None:
        if not self.low < self.high:
            raise InputError(f"must be above low ({self.low:g}).", "high")
        if len(set(self.repertoire().actions)) < self.points:
            raise InputError("are too close together to have names of their own.", "points")

    @cached_property
    def x(self) -> Floats:
        return np.linspace(self.low, self.high, self.points)

    def repertoire(self) -> Repertoire:
        step = self.x[1] - self.x[0]
        names = [f"{x if abs(x) > 1e-9 * step else 0:.6g}" for x in self.x]
        return repertoire_of(names, [self.law(1)])

    def law(self, trial: int) -> RewardLaw:
        if self.reward is None:
            return self._constant_law
        means = returned_numbers(self.reward(self.x, trial), self.points, "reward", trial)
        return RewardLaw.normal(means, self.sd)

    @cached_property
    def _constant_law(self) -> RewardLaw:
        bells = (p.height * np.exp(-(((self.x - p.at) / p.width) ** 2) / 2) for p in self.peaks)
        return RewardLaw.normal(sum(bells, np.full(self.points, self.baseline)), self.sd)
