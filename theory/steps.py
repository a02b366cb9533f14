"""The sizes of a linear operator's steps, rate × reward clipped to [0, 1], and their chances."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from ..core import RewardLaw
from ..core.arrays import Floats

# The standard normal distribution, on so many points that clipping it loses next to nothing.
_NORMAL_SCORES = np.linspace(-7, 7, 1401)
_NORMAL_DENSITY = np.exp(-(_NORMAL_SCORES**2) / 2)
_NORMAL_CHANCES = _NORMAL_DENSITY / _NORMAL_DENSITY.sum()

# A spread below this share of the largest step is rounding error, and needs no further point.
_NO_SPREAD = 1e-9


class Steps(NamedTuple):
    """The steps that may follow one action: how far p moves toward its corner, and how often."""

    sizes: Floats
    chances: Floats


class StepMoments(NamedTuple):
    """Each action's mean step and mean squared step."""

    mean: Floats
    mean_square: Floats


@dataclass(frozen=True)
class Stretch:
    """Some trials with one law of rewards and one rate. A step is rate × (reward − floor).

    Attributes:
        law: Each action's rewards, such as `RewardLaw.normal([0.05, 0.03], sd=0.006)`.
        rate: The linear operator's rate. Steps are clipped to [0, 1].
        trials: How long the stretch lasts.
        floor: The reward that teaches nothing.
    """

    law: RewardLaw
    rate: float
    trials: int = 0
    floor: float = 0.0

    def steps(self, points: int = 4) -> list[Steps]:
        """For each action, its step sizes and their chances.

        Args:
            points: The most sizes that may stand for a normal reward. They have the same first
                2 × points − 1 moments as its steps.
        """
        actions = zip(self.law.means, self.law.sds, strict=True)
        return [self._steps_of_action(mean, sd, points) for mean, sd in actions]

    def moments(self) -> StepMoments:
        """Each action's mean step and mean squared step."""
        actions = self.steps(points=2)
        return StepMoments(
            mean=np.array([steps.chances @ steps.sizes for steps in actions]),
            mean_square=np.array([steps.chances @ steps.sizes**2 for steps in actions]),
        )

    def _steps_of_action(self, mean: float, sd: float, points: int) -> Steps:
        """The steps after an action whose reward has this mean and sd."""
        if self.law.binary:
            return Steps(self._sizes(np.array([0.0, 1.0])), np.array([1 - mean, mean]))
        if sd == 0:
            return Steps(self._sizes(np.array([mean])), np.ones(1))
        normal = Steps(self._sizes(mean + sd * _NORMAL_SCORES), _NORMAL_CHANCES)
        return _gauss_rule(normal, points)

    def _sizes(self, rewards: Floats) -> Floats:
        """The step after each of these rewards."""
        return np.clip(self.rate * (rewards - self.floor), 0, 1)


def mean_steps(law: RewardLaw, rates: Floats, floor: float) -> Floats:
    """Each action's mean step at each of many rates, with shape (actions, rates)."""
    means = law.means[:, None]
    if law.binary:
        unpaid = np.clip(rates * (0 - floor), 0, 1)
        paid = np.clip(rates * (1 - floor), 0, 1)
        return np.asarray(unpaid + means * (paid - unpaid))
    centres = rates * (means - floor)
    spreads = rates * law.sds[:, None]
    return _mean_above_0(centres, spreads) - _mean_above_0(centres - 1, spreads)


def _mean_above_0(centres: Floats, spreads: Floats) -> Floats:
    """The mean of max(x, 0), where x is normal with these means and standard deviations."""
    is_sure = spreads == 0
    scores = centres / np.where(is_sure, 1, spreads)
    density = np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    if_noisy = spreads * density + centres * special.ndtr(scores)
    return np.asarray(np.maximum(np.where(is_sure, centres, if_noisy), 0))


def _gauss_rule(steps: Steps, points: int) -> Steps:
    """A few steps with the moments of many. Unlike Hermite's rule, it knows of the clipping.

    Lanczos' recurrence gives a tridiagonal matrix, whose eigenvalues are the sizes.
    """
    diagonal: list[float] = []
    off_diagonal: list[float] = []
    vector = np.sqrt(steps.chances)
    previous = np.zeros_like(vector)
    norm = 0.0
    for _ in range(points):
        centre = float(vector @ (steps.sizes * vector))
        diagonal.append(centre)
        residual = (steps.sizes - centre) * vector - norm * previous
        norm = float(np.linalg.norm(residual))
        if norm <= _NO_SPREAD * steps.sizes.max():
            break
        off_diagonal.append(norm)
        previous = vector
        vector = residual / norm
    sizes, eigenvectors = linalg.eigh_tridiagonal(diagonal, off_diagonal[: len(diagonal) - 1])
    return Steps(np.clip(sizes, 0, 1), eigenvectors[0] ** 2)
