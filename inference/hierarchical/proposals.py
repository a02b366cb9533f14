"""Normal approximations from which the sampler proposes. They change its speed, not its answer.

A *white* point is one in the coordinates in which its proposal is a standard normal.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, compiled

_DEGREES = 6.0  # of the proposal's t distribution, whose tails are heavier than the posterior's
_RIDGE = 1e-10  # keeps a covariance of stuck chains invertible
_LARGEST_RIDGE = 1e-4  # of a variance, which is tiny for the effect of one unit of a large number


def propose(white: Floats, step_size: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """New white points along the last axis, and the logarithm of Hastings' correction for each.

    This is the Crank–Nicolson step for a t distribution. With a small step it is a random walk,
    and with a step of 1 it is nearly a fresh draw from the proposal.
    """
    degrees = _DEGREES + white.shape[-1]
    before = _DEGREES + (white * white).sum(axis=-1)
    spread = step_size * np.sqrt(before / rng.chisquare(degrees, before.shape))
    kept = np.sqrt(1 - step_size * step_size)
    proposed = kept[..., None] * white + spread[..., None] * rng.standard_normal(white.shape)
    after = _DEGREES + (proposed * proposed).sum(axis=-1)
    return proposed, degrees / 2 * np.log(after / before)


class GroupProposal(NamedTuple):
    """A normal for the group's numbers, with the Cholesky factor of its covariance."""

    mean: Floats
    factor: Floats
    inverse: Floats

    @classmethod
    def fitted_to(cls, points: Floats) -> "GroupProposal":
        """The normal with the mean and covariance of these rows."""
        factor = np.asarray(np.linalg.cholesky(_covariance(points)), np.float64)
        inverse = np.asarray(np.linalg.inv(factor), np.float64)
        return cls(points.mean(axis=0), factor, inverse)

    def whiten(self, points: Floats) -> Floats:
        """The points in coordinates in which the proposal is a standard normal."""
        return np.asarray((points - self.mean) @ self.inverse.T)

    def unwhiten(self, white: Floats) -> Floats:
        """The points that these white points stand for."""
        return np.asarray(self.mean + white @ self.factor.T)


class NormalLikelihoods(NamedTuple):
    """Each subject's likelihood as exp(natural_mean·c − c·precision·c / 2), for coefficients c."""

    precision: Floats
    natural_mean: Floats

    @classmethod
    def none(cls, n_subjects: int, n_coefficients: int) -> "NormalLikelihoods":
        """Flat likelihoods, as of choices that say nothing."""
        shape = n_subjects, n_coefficients
        return cls(np.zeros((*shape, n_coefficients)), np.zeros(shape))

    @classmethod
    def fitted_to(cls, own: Floats, expected: Floats, sigma: Floats) -> "NormalLikelihoods":
        """The likelihoods that take the group's prior to the moments of each subject's draws.

        Args:
            own: The coefficients, of shape (draws, subjects, coefficients).
            expected: Their means under the group, of the same shape.
            sigma: Their spreads under the group, of shape (draws, coefficients).
        """
        by_group = _covariance(expected) + np.diag((sigma**2).mean(axis=0))
        factor = np.linalg.cholesky(by_group)
        inverse = np.linalg.inv(factor)
        shrinkage, axes = np.linalg.eigh(inverse @ _covariance(own) @ inverse.mT)
        gain = np.maximum(1 / shrinkage - 1, 0)  # choices cannot take information away
        axes = inverse.mT @ axes
        precision = (axes * gain[:, None]) @ axes.mT
        mean = own.mean(axis=0)[..., None]
        shift = mean - expected.mean(axis=0)[..., None]
        return cls(precision, (precision @ mean + inverse.mT @ inverse @ shift)[..., 0])

    def given(self, expected: Floats, sigma: Floats) -> "SubjectProposals":
        """Each chain's proposal for each subject, given that chain's group."""
        return SubjectProposals(*_combine(self.precision, self.natural_mean, expected, sigma))


class SubjectProposals(NamedTuple):
    """Normals with the precision L·Lᵀ, for each chain and subject.

    Attributes:
        factor: L.
        centre: Lᵀ times the mean.
        log_volume: For each chain, the log volume of a white unit cube over all subjects.
    """

    factor: Floats
    centre: Floats
    log_volume: Floats

    def whiten(self, own: Floats) -> Floats:
        """The coefficients as white points."""
        return _whiten(self.factor, self.centre, own)

    def unwhiten(self, white: Floats) -> Floats:
        """The coefficients that these white points stand for."""
        return _unwhiten(self.factor, self.centre, white)


def _covariance(draws: Floats) -> Floats:
    """The covariance between the entries of the last axis, over the first."""
    deviations = np.moveaxis(draws - draws.mean(axis=0), 0, -1)
    covariance = deviations @ deviations.mT / len(draws)
    ridge = np.clip(_LARGEST_RIDGE * covariance, _RIDGE**3, _RIDGE)
    return np.asarray(covariance + ridge * np.eye(draws.shape[-1]))


# These matrices are so small that NumPy's linear algebra would spend its time on the calls.
@compiled
def _combine(
    precision: Floats, natural_mean: Floats, expected: Floats, sigma: Floats
) -> tuple[Floats, Floats, Floats]:
    """The product of two normals, by Cholesky's method."""
    n_chains, n_subjects, size = expected.shape
    factor = np.zeros((n_chains, n_subjects, size, size))
    centre = np.empty_like(expected)
    log_volume = np.zeros(n_chains)
    for chain, subject in np.ndindex(n_chains, n_subjects):
        low = factor[chain, subject]
        for i in range(size):
            of_group = 1 / sigma[chain, i] ** 2
            rest = natural_mean[subject, i] + of_group * expected[chain, subject, i]
            for j in range(i + 1):
                entry = precision[subject, i, j] + (of_group if i == j else 0.0)
                for k in range(j):
                    entry -= low[i, k] * low[j, k]
                low[i, j] = math.sqrt(entry) if i == j else entry / low[j, j]
            for j in range(i):
                rest -= low[i, j] * centre[chain, subject, j]
            centre[chain, subject, i] = rest / low[i, i]
            log_volume[chain] -= math.log(low[i, i])
    return factor, centre, log_volume


@compiled
def _whiten(factor: Floats, centre: Floats, own: Floats) -> Floats:
    white = -centre
    for chain, subject, i in np.ndindex(own.shape):
        for j in range(i, own.shape[-1]):
            white[chain, subject, i] += factor[chain, subject, j, i] * own[chain, subject, j]
    return white


@compiled
def _unwhiten(factor: Floats, centre: Floats, white: Floats) -> Floats:
    own = white + centre
    size = own.shape[-1]
    for chain, subject in np.ndindex(own.shape[:2]):
        for i in range(size - 1, -1, -1):
            for j in range(i + 1, size):
                own[chain, subject, i] -= factor[chain, subject, j, i] * own[chain, subject, j]
            own[chain, subject, i] /= factor[chain, subject, i, i]
    return own
