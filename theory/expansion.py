"""The mean and covariance of a population to second order in the rate, for any number of actions.

With mean m, covariance C, mean steps θ, f = m (θ − m·θ), J = diag(θ − m·θ) − m θᵀ and D the
covariance of one step from m, a trial gives m += f − C θ and C = (I + J) C (I + J)ᵀ + D.
"""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array, Floats, compiled
from .steps import Stretch

_SAFETY = 2.5


def expand(
    starts: Floats, stretches: Sequence[Stretch], trials: Array
) -> tuple[Floats, Floats, Floats]:
    """The mean, the sd and each action's error after each of `trials`, over all the starts.

    The expansion drops third moments, which matter as organisms spread toward the corners. So
    the error is put at the largest sd × variance / (m (1 − m)) so far, times a factor that covers
    the true error in tests against the grid and against simulation.
    """
    first, second = np.array([stretch.moments() for stretch in stretches]).transpose(1, 0, 2).copy()
    ends = np.cumsum([stretch.trials for stretch in stretches])
    mean, square, error = np.zeros((3, len(trials), len(starts)))
    for start in starts.T:
        m, variance, strain = _follow(start.copy(), first, second, ends, trials)
        mean, square, error = mean + m, square + variance + m**2, error + strain
    mean, square, error = (total.T / starts.shape[1] for total in (mean, square, error))
    return mean, np.sqrt(np.maximum(square - mean**2, 0)), _SAFETY * error


@compiled
def _follow(
    m: Floats, first: Floats, second: Floats, ends: Array, trials: Array
) -> tuple[Floats, Floats, Floats]:
    n = len(m)
    means, variances = np.zeros((len(trials), n)), np.zeros((len(trials), n))
    strains, c, c_theta, gain = (
        np.ones((len(trials), n)),
        np.zeros((n, n)),
        np.empty(n),
        np.empty(n),
    )
    row, stretch, strain = 0, 0, np.zeros(n)
    for trial in range(trials[-1] + 1):
        if trial == trials[row]:
            means[row], variances[row], strains[row] = m, np.diag(c), strain
            row += 1
        stretch += stretch + 1 < len(ends) and trial == ends[stretch]
        theta, square = first[stretch], second[stretch]
        average, mean_square, curvature = 0.0, 0.0, 0.0
        for j in range(n):
            c_theta[j] = 0
            for k in range(n):
                c_theta[j] += c[j, k] * theta[k]
            average += m[j] * theta[j]
            mean_square += m[j] * square[j]
            curvature += theta[j] * c_theta[j]
        for j in range(n):
            gain[j] = theta[j] - average
        for j in range(n):
            for k in range(n):
                d = m[j] * ((j == k) * square[j] + m[k] * (mean_square - square[j] - square[k]))
                c[j, k] *= (1 + gain[j]) * (1 + gain[k])
                c[j, k] -= (1 + gain[j]) * c_theta[j] * m[k] + m[j] * c_theta[k] * (1 + gain[k])
                c[j, k] += m[j] * m[k] * (curvature - gain[j] * gain[k]) + d
        for j in range(n):
            m[j] += m[j] * gain[j] - c_theta[j]
            if c[j, j] > 1e-12:
                room = max(m[j] * (1 - m[j]), c[j, j])
                strain[j] = max(strain[j], c[j, j] ** 1.5 / room)
        if not strain.max() < 1:  # it has broken down, and would overflow
            break
    return means, variances, strains
