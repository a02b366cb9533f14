"""A continuum of actions."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...core import InputError, Repertoire, RewardLaw, limits, parameter
from ...core.arrays import Floats
from ...core.declared import Declared
from ...core.steps import FOR_EVER
from .payoff_task import PayoffTask, repertoire_of, returned_numbers

_ROUNDING_ERROR = 1e-9  # of the grid's spacing. A point this near to 0 is named "0".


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
    independent = trusted = True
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
        """Refuse a line that has no room for its points."""
        if not self.low < self.high:
            raise InputError(f"must be above low ({self.low:g}).", "high")
        if len(set(self.repertoire().actions)) < self.points:
            raise InputError("are too close together to have names of their own.", "points")

    @cached_property
    def x(self) -> Floats:
        """The grid's points, one for each action."""
        return np.linspace(self.low, self.high, self.points)

    def repertoire(self) -> Repertoire:
        """The points as actions, and the range of rewards on the first trial."""
        spacing = self.x[1] - self.x[0]
        points = np.where(np.abs(self.x) > _ROUNDING_ERROR * spacing, self.x, 0)
        names = [f"{x:.6g}" for x in points]
        return repertoire_of(names, [self.law(1)])

    def law(self, trial: int) -> RewardLaw:
        """Normal rewards with mean θ(x), from the peaks or from the function `reward`."""
        if self.reward is None:
            return self._constant_law
        means = returned_numbers(self.reward(self.x, trial), self.points, "reward", trial)
        return RewardLaw.normal(means, self.sd)

    def _trials_of_law(self, trial: int) -> int:
        return FOR_EVER if self.reward is None else 1

    @cached_property
    def _constant_law(self) -> RewardLaw:
        """θ(x) = baseline + Σ height · exp(−z² / 2), where z = (x − at) / width."""
        means = np.full(self.points, self.baseline)
        for peak in self.peaks:
            z = (self.x - peak.at) / peak.width
            means = means + peak.height * np.exp(-(z**2) / 2)
        return RewardLaw.normal(means, self.sd)
