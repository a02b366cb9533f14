"""The loss near a point of the unit cube as a quadratic."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...core.arrays import Array, Floats

Loss = Callable[[Array, Floats], Floats]
"""The loss of each candidate, from its subject and its point."""

# A direction that curves less than this counts as curving this much, so that nothing divides by 0.
LEAST_CURVATURE = 1e-9

# The step of the finite differences.
_STEP = 1e-4
# Differences are clipped to this, so that dividing by the step cannot overflow.
_LARGEST_LOSS = 1e100


@dataclass
class Optimum:
    """For each subject: the point, and the loss there with its gradient and Hessian.

    Indexing it by rows reads or writes all its arrays.

    Attributes:
        scaled: The points in the unit cube, with shape (subjects, free parameters).
        loss: The loss at each.
        gradient: With the shape of `scaled`.
        hessian: With shape (subjects, free parameters, free parameters).
        unfinished: Whether the search ran out of steps while it was still getting somewhere.
    """

    scaled: Floats
    loss: Floats
    gradient: Floats
    hessian: Floats
    unfinished: Array

    def __getitem__(self, rows: Array) -> "Optimum":
        return Optimum(
            self.scaled[rows],
            self.loss[rows],
            self.gradient[rows],
            self.hessian[rows],
            self.unfinished[rows],
        )

    def __setitem__(self, rows: Array, other: "Optimum") -> None:
        self.scaled[rows] = other.scaled
        self.loss[rows] = other.loss
        self.gradient[rows] = other.gradient
        self.hessian[rows] = other.hessian
        self.unfinished[rows] = other.unfinished

    def pinned(self) -> Array:
        """Where a bound stops the descent."""
        at_lower_bound = (self.scaled <= 0) & (self.gradient > 0)
        at_upper_bound = (self.scaled >= 1) & (self.gradient < 0)
        return at_lower_bound | at_upper_bound

    def free_hessian(self) -> Floats:
        """The Hessian with each pinned parameter cut loose from the others."""
        free = ~self.pinned()
        both_free = free[:, :, None] & free[:, None, :]
        diagonal = np.eye(self.scaled.shape[1], dtype=bool)
        return np.where(both_free | diagonal, self.hessian, 0)

    def variances(self) -> Floats:
        """By Laplace's approximation, and huge along any direction that does not curve upward."""
        curvatures, axes = np.linalg.eigh(self.free_hessian())
        along_axes = 1 / np.maximum(curvatures, LEAST_CURVATURE)
        return np.asarray(np.einsum("sij,sj->si", axes**2, along_axes))


def quadratic_at(loss: Loss, subjects: Array, scaled: Floats) -> Optimum:
    """The loss at each point, with its derivatives by finite differences inside the cube."""
    count, free = scaled.shape
    identity = np.eye(free)
    pairs = list(combinations(range(free), 2))

    # One call of the loss takes each point, a centre just inside the cube, a step up and a step
    # down from it along each axis, and a step up along each pair of axes.
    centre = scaled.clip(_STEP, 1 - _STEP)
    along_pairs = [identity[i] + identity[j] for i, j in pairs]
    offsets = np.vstack([np.zeros((1, free)), identity, -identity, *along_pairs])
    points = np.concatenate([scaled[:, None], centre[:, None] + _STEP * offsets], axis=1)
    points_each = points.shape[1]
    losses = loss(np.repeat(subjects, points_each), points.reshape(count * points_each, free))
    boundaries = np.cumsum([1, 1, free, free])
    here = losses.reshape(count, -1)[:, 0]
    finite = losses.clip(max=_LARGEST_LOSS).reshape(count, -1)  # some may be infinite
    _, middle, up, down, both_up = np.split(finite, boundaries, axis=1)

    second_differences = (up - 2 * middle + down)[:, :, None] * identity
    for pair, (i, j) in enumerate(pairs):
        mixed = both_up[:, pair] - up[:, i] - up[:, j] + middle[:, 0]
        second_differences[:, i, j] = mixed
        second_differences[:, j, i] = mixed
    hessian = second_differences / _STEP**2
    gradient_at_centre = (up - down) / (2 * _STEP)
    gradient = gradient_at_centre + np.einsum("sij,sj->si", hessian, scaled - centre)
    return Optimum(scaled.copy(), here, gradient, hessian, np.zeros(count, bool))
