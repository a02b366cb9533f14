"""The mean and covariance of a population to second order in the rate, for any number of actions.

With mean m, covariance C, mean steps θ, f = m (θ − m·θ), J = diag(θ − m·θ) − m θᵀ and D the
covariance of one step from m, a trial gives m += f − C θ and C = (I + J) C (I + J)ᵀ + D.

The expansion drops third moments, which matter as organisms spread toward the corners. An action's
*strain* says how much: it is the largest sd × variance / (m (1 − m)) so far.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Floats, compiled
from .steps import Stretch

# Up to this error, so many times the strain covers the true one. benchmarks/prediction_coverage.py
# measures that. Beyond it, the expansion is not to be used.
MOST_ERROR = 0.01
_ERROR_PER_STRAIN = 2.5
# At this strain the expansion has broken down, and going on would overflow.
_BREAKING_STRAIN = 1.0
# A smaller variance is rounding error, and puts no strain on the expansion.
_LEAST_VARIANCE = 1e-12


class Expansion(NamedTuple):
    """The mean and sd of p, and the estimated error of both. Each has shape (actions, trials)."""

    mean: Floats
    sd: Floats
    error: Floats


def expand(starts: Floats, stretches: Sequence[Stretch], trials: Array) -> Expansion:
    """The mean, the sd and each action's error after each of `trials`, over all the starts."""
    moments = [stretch.moments() for stretch in stretches]
    mean_steps = np.array([each.mean for each in moments])
    square_steps = np.array([each.mean_square for each in moments])
    ends = np.cumsum([stretch.trials for stretch in stretches])

    n_actions, n_starts = starts.shape
    sum_of_means = np.zeros((len(trials), n_actions))
    sum_of_squares = np.zeros_like(sum_of_means)
    sum_of_squared_strains = np.zeros_like(sum_of_means)
    for start in starts.T:
        means, variances, strains = _follow(start.copy(), mean_steps, square_steps, ends, trials)
        sum_of_means += means
        sum_of_squares += variances
        sum_of_squares += means**2
        sum_of_squared_strains += strains**2

    mean = sum_of_means.T / n_starts
    variance = sum_of_squares.T / n_starts - mean**2
    # The root mean square, since a few starts that go wrong move the sd more than the mean.
    strain = np.sqrt(sum_of_squared_strains.T / n_starts)
    return Expansion(mean, np.sqrt(np.maximum(variance, 0)), _ERROR_PER_STRAIN * strain)


@compiled
def _follow(
    mean: Floats, mean_steps: Floats, square_steps: Floats, ends: Array, trials: Array
) -> tuple[Floats, Floats, Floats]:
    """The means, variances and strains from one start, each with shape (trials, actions).

    `mean` is the start, and is overwritten. `ends` holds the last trial of each stretch. The
    arithmetic of a trial is written in place, since a call for each trial would slow it.
    """
    n_actions = len(mean)
    means = np.zeros((len(trials), n_actions))
    variances = np.zeros((len(trials), n_actions))
    strains = np.full((len(trials), n_actions), _BREAKING_STRAIN)

    covariance = np.zeros((n_actions, n_actions))
    strain = np.zeros(n_actions)
    drag = np.empty(n_actions)  # C θ
    gain = np.empty(n_actions)  # θ − m·θ
    row = 0
    stretch = 0
    for trial in range(trials[-1] + 1):
        if trial == trials[row]:
            means[row] = mean
            variances[row] = np.diag(covariance)
            strains[row] = strain
            row += 1
        if stretch + 1 < len(ends) and trial == ends[stretch]:
            stretch += 1
        theta = mean_steps[stretch]
        square = square_steps[stretch]

        # The sums over actions that a trial needs.
        average_step = 0.0  # m·θ
        average_square = 0.0
        step_variance = 0.0  # θᵀ C θ
        for j in range(n_actions):
            drag[j] = 0
            for k in range(n_actions):
                drag[j] += covariance[j, k] * theta[k]
            average_step += mean[j] * theta[j]
            average_square += mean[j] * square[j]
            step_variance += theta[j] * drag[j]
        for j in range(n_actions):
            gain[j] = theta[j] - average_step

        # C = (I + J) C (I + J)ᵀ + D, where D is a step's second moment less f fᵀ.
        for j in range(n_actions):
            growth_j = 1 + gain[j]
            for k in range(n_actions):
                growth_k = 1 + gain[k]
                own_square = square[j] if j == k else 0.0
                cross_square = mean[k] * (average_square - square[j] - square[k])
                second_moment = mean[j] * (own_square + cross_square)
                shared = mean[j] * mean[k] * (step_variance - gain[j] * gain[k])
                covariance[j, k] *= growth_j * growth_k
                covariance[j, k] -= growth_j * drag[j] * mean[k] + mean[j] * drag[k] * growth_k
                covariance[j, k] += shared + second_moment

        # m += f − C θ, and then the strain.
        for j in range(n_actions):
            mean[j] += mean[j] * gain[j] - drag[j]
            variance = covariance[j, j]
            if variance > _LEAST_VARIANCE:
                largest_variance = max(mean[j] * (1 - mean[j]), variance)
                strain[j] = max(strain[j], variance**1.5 / largest_variance)
        if not strain.max() < _BREAKING_STRAIN:  # written so that NaN stops it too
            break
    return means, variances, strains
