"""The sizes of a linear operator's steps, rate × reward clipped to [0, 1], and their chances."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from ..core import RewardLaw
from ..core.arrays import Floats


@dataclass(frozen=True)
class Stretch:
    """Some trials with one law of rewards and one rate. A step is rate × (reward − floor)."""

    law: RewardLaw
    rate: float
    trials: int = 0
    floor: float = 0.0

    def steps(self, points: int = 4) -> list[tuple[Floats, Floats]]:
        """For each action, its step sizes and their chances. A normal reward gets `points`."""
        steps = []
        for mean, sd in zip(self.law.means, self.law.sds, strict=True):
            rewards, chances = np.array([mean]), np.ones(1)
            if self.law.binary:
                rewards, chances = np.array([0.0, 1.0]), np.array([1 - mean, mean])
            elif sd:
                rewards, chances = mean + sd * _Z, _NORMAL
            sizes = np.clip(self.rate * (rewards - self.floor), 0, 1)
            steps.append(_gauss(sizes, chances, points) if len(sizes) > 2 else (sizes, chances))
        return steps

    def moments(self) -> tuple[Floats, Floats]:
        """Each action's mean step and mean squared step."""
        first, second = np.array([(c @ s, c @ s**2) for s, c in self.steps(2)]).T
        return first.copy(), second.copy()


_Z = np.linspace(-7, 7, 1401)
_NORMAL = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


def _gauss(values: Floats, chances: Floats, points: int) -> tuple[Floats, Floats]:
    """The Gauss rule of a distribution, by Lanczos. Unlike Hermite's, it knows of the clipping."""
    vector, previous, norm = np.sqrt(chances), 0 * chances, 0.0
    diagonal, beside = [], []
    for _ in range(points):
        diagonal.append(vector @ (values * vector))
        rest = (values - diagonal[-1]) * vector - norm * previous
        if (norm := float(np.linalg.norm(rest))) <= 1e-9 * values.max():
            break
        beside.append(norm)
        vector, previous = rest / norm, vector
    nodes, vectors = linalg.eigh_tridiagonal(diagonal, beside[: len(diagonal) - 1])
    return np.clip(nodes, 0, 1), vectors[0] ** 2
