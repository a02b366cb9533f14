"""The sizes of a linear operator's steps, rate × reward clipped to [0, 1], and their chances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ..core import RewardLaw
from ..core.arrays import Array, Floats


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


def three_action_model(
    starts: Floats, stretches: Sequence[Stretch], rival: int = 1
) -> tuple[Array, Floats, list[Stretch]]:
    """A likeness that the grid can solve: the best action, one rival, and the rest as one.

    `rival` is a rank from 0. Returns the actions in that order, and the starts and stretches.
    """
    order = np.argsort(
        -np.sum([max(s.trials, 1) * s.law.means for s in stretches], axis=0), kind="stable"
    )
    order[[1, rival]] = order[[rival, 1]]
    merge = np.eye(3)[:, np.minimum(np.argsort(order), 2)]
    weights = merge * (starts.mean(axis=1) + 1e-12)
    weights /= weights.sum(axis=1, keepdims=True)
    laws = [replace(s.law, means=weights @ s.law.means, sds=weights @ s.law.sds) for s in stretches]
    return (
        order,
        merge @ starts,
        [replace(s, law=law) for s, law in zip(stretches, laws, strict=True)],
    )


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
