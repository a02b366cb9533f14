"""Minimising every subject's loss at once, over the unit cube.

SciPy's optimisers take one problem at a time. Here each step of the search is one batch for all
subjects, which is what makes it fast. No step is random, so a fit needs no seed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...core.arrays import Array, Floats

Loss = Callable[[Array, Floats], Floats]
"""The loss of each candidate, from its subject and its point."""

_STEP = 1e-4  # of the finite differences
_STARTS, _ROUNDS = 5, 80
_HALF_CHI2 = 1.9207  # the loss rises this much at the ends of a 95% interval


@dataclass
class Optimum:
    """For each subject: the point, and the loss there with its gradient and Hessian."""

    unit: Floats
    loss: Floats
    gradient: Floats
    hessian: Floats

    def __getitem__(self, rows: Array) -> "Optimum":
        return Optimum(*(array[rows] for array in vars(self).values()))

    def __setitem__(self, rows: Array, other: "Optimum") -> None:
        for name, array in vars(self).items():
            array[rows] = getattr(other, name)

    def pinned(self) -> Array:
        """Where a bound stops the descent."""
        return ((self.unit <= 0) & (self.gradient > 0)) | ((self.unit >= 1) & (self.gradient < 0))

    def free_hessian(self) -> Floats:
        """The Hessian with each pinned parameter cut loose from the others."""
        free, eye = ~self.pinned(), np.eye(self.unit.shape[1], dtype=bool)
        return np.where((free[:, :, None] & free[:, None, :]) | eye, self.hessian, 0)

    def variances(self) -> Floats:
        """By Laplace's approximation, and huge along any direction that does not curve upward."""
        curvatures, axes = np.linalg.eigh(self.free_hessian())
        return np.asarray(np.einsum("sij,sj->si", axes**2, 1 / np.maximum(curvatures, 1e-9)))

    def intervals(self) -> tuple[Floats, Floats]:
        """95% intervals from the local quadratic, which on a bound has a slope too."""
        slope = np.abs(self.gradient) * self.pinned()
        reach = 2 * _HALF_CHI2 / (slope + np.sqrt(slope**2 + 2 * _HALF_CHI2 / self.variances()))
        return (self.unit - reach).clip(0, 1), (self.unit + reach).clip(0, 1)


def minimise(loss: Loss, subjects: int, free: int) -> Optimum:
    """Survey the cube, polish the best few separate places for each subject, and keep the best."""
    everyone = np.arange(subjects)
    if not free:
        return _survey(loss, everyone, np.zeros((subjects, 0)))
    points = _design(free)
    values = loss(np.repeat(everyone, len(points)), np.tile(points, (subjects, 1))).reshape(
        subjects, -1
    )
    near = np.abs(points[:, None] - points).max(axis=2) < (0.1 if free == 1 else 0.22)
    starts = []
    for _ in range(_STARTS):
        starts.append(best := values.argmin(axis=1))
        values[near[best]] = np.inf
    found = polish(loss, np.repeat(everyone, _STARTS), points[np.transpose(starts).ravel()])
    return found[everyone * _STARTS + found.loss.reshape(subjects, -1).argmin(axis=1)]


def _design(free: int) -> Floats:
    """Points of Roberts' additive sequence, stretched so that some lie on the cube's faces."""
    ratio = 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (free + 1))
    points = np.outer(np.arange(min(16 * 3**free, 2_000)), ratio ** -np.arange(1.0, free + 1)) + 0.5
    return np.asarray((1.1 * (points % 1) - 0.03).clip(0, 1))


def _survey(loss: Loss, subjects: Array, unit: Floats) -> Optimum:
    """The loss at each point, with its derivatives by finite differences inside the cube."""
    count, free = unit.shape
    eye, pairs = np.eye(free), list(combinations(range(free), 2))
    offsets = np.vstack([np.zeros((1, free)), eye, -eye, *(eye[i] + eye[j] for i, j in pairs)])
    centre = unit.clip(_STEP, 1 - _STEP)
    points = np.concatenate([unit[:, None], centre[:, None] + _STEP * offsets], axis=1)
    values = loss(
        np.repeat(subjects, points.shape[1]), points.reshape(count * points.shape[1], free)
    )
    here, middle, up, down, both = np.split(
        values.reshape(count, -1), [1, 2, 2 + free, 2 + 2 * free], 1
    )
    hessian = (up - 2 * middle + down)[:, :, None] * eye
    for n, (i, j) in enumerate(pairs):
        hessian[:, i, j] = hessian[:, j, i] = both[:, n] - up[:, i] - up[:, j] + middle[:, 0]
    hessian = hessian.clip(-1e100, 1e100) / _STEP**2
    gradient = (up - down).clip(-1e100, 1e100) / (2 * _STEP) + np.einsum(
        "sij,sj->si", hessian, unit - centre
    )
    return Optimum(unit.copy(), here[:, 0], gradient, hessian)


def polish(loss: Loss, subjects: Array, unit: Floats) -> Optimum:
    """Newton's method from each point, within a trust region and the bounds."""
    best, radius = _survey(loss, subjects, unit), np.full(len(unit), 0.15)
    going = np.arange(len(unit))
    for _ in range(_ROUNDS):
        now = best[going]
        slope = now.gradient * ~now.pinned()
        curvatures, axes = np.linalg.eigh(now.free_hessian())
        along = np.einsum("sij,si->sj", axes, slope)
        strides = (along / np.maximum(abs(curvatures), 1e-9)).clip(
            -radius[going, None], radius[going, None]
        )
        worth_it = (along * strides).sum(axis=1) > 1e-8
        if not len(going := going[worth_it]):
            break
        proposed = (now.unit - np.einsum("sij,sj->si", axes, strides))[worth_it].clip(0, 1)
        new = _survey(loss, subjects[going], proposed)
        better, stride = new.loss < best.loss[going], abs(strides[worth_it]).max(axis=1)
        best[going[better]] = new[better]
        radius[going] = np.where(
            better, np.maximum(radius[going], np.minimum(2 * stride, 0.5)), stride / 4
        )
        # A start that is far behind its subject's best, and has slowed, will not catch up.
        leader = np.full(subjects.max() + 1, np.inf)
        np.minimum.at(leader, subjects, best.loss)
        behind = best.loss[going] - leader[subjects[going]]
        going = going[behind <= 200 * (along * strides).sum(axis=1)[worth_it]]
    return best


def pooled(loss: Loss, alone: Optimum) -> Optimum:
    """Each subject's most probable point under a normal prior that is itself fitted to them all.

    This is expectation-maximisation with Laplace's approximation.
    """
    best, everyone = alone, np.arange(len(alone.loss))
    mean, variance = alone.unit.mean(axis=0), alone.unit.var(axis=0) + 1e-2
    for _ in range(30):

        def penalised(
            subjects: Array, unit: Floats, m: Floats = mean, v: Floats = variance
        ) -> Floats:
            return np.asarray(loss(subjects, unit) + ((unit - m) ** 2 / (2 * v)).sum(axis=1))

        best, before = polish(penalised, everyone, best.unit), np.r_[mean, np.sqrt(variance)]
        mean = best.unit.mean(axis=0)
        variance = best.unit.var(axis=0) + np.minimum(best.variances(), variance).mean(axis=0)
        if np.abs(np.r_[mean, np.sqrt(variance)] - before).max() < 5e-4:
            break
    return best
