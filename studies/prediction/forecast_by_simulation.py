"""A group's mean and spread from simulated organisms, where theory cannot give them.

Errors are from Maurer and Pontil's empirical Bernstein bounds for numbers between 0 and 1. They
assume nothing of the distribution, so they allow for outcomes too rare to have been seen.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, Floats
from ...theory.finite_rate import Forecast
from .simulated_organisms import SimulatedTile, SimulationDesign

# The chance that any of a group's simulated numbers in one table lies outside its error.
RISK = 0.01

MOST_ORGANISMS = 2**18
# With fewer, the error would be too large for the numbers to be of use.
FEWEST_ORGANISMS = 2**14

# More organisms are simulated while the work stays below this: a few seconds.
USUAL_WORK = 3e9
# Even the fewest are stopped at this work: some tens of seconds.
MOST_WORK = 3e10


@dataclass(frozen=True)
class SimulatedForecast(Forecast):
    """A forecast from a sample of organisms.

    Attributes:
        standard_error: For each trial, the largest standard error of any action's mean.
        organisms: The size of the sample.
    """

    standard_error: Floats
    organisms: int


def simulated_forecast(
    design: SimulationDesign, trials: Array, most_organisms: int
) -> SimulatedForecast:
    """The mean and sd after each of some rising trials. Those too far off are NaN, with error 1."""
    fewest_tiles = math.ceil(FEWEST_ORGANISMS / design.width)
    n_recorded = np.arange(1, len(trials) + 1)
    work_of_tile = design.work(design.width, 1) * trials + design.work_to_add_up() * n_recorded
    reached = fewest_tiles * work_of_tile <= MOST_WORK
    affordable = int(USUAL_WORK / work_of_tile[-1])
    n_tiles = max(fewest_tiles, min(affordable, most_organisms // design.width))
    count = n_tiles * design.width

    sums = np.zeros((design.n_probabilities, len(trials)))
    squares = np.zeros_like(sums)
    for number in range(n_tiles):
        tile = SimulatedTile(design, number)
        for row, trial in enumerate(trials[reached].tolist()):
            tile.run_to(trial)
            sums[:, row] += tile.p.sum(axis=1)
            squares[:, row] += np.einsum("kn,kn->k", tile.p, tile.p)

    mean = np.where(reached, sums / count, np.nan)
    sd = np.sqrt(sample_variance(mean, squares, count))
    error = np.where(reached, _error_of_all(count, n_numbers=2 * mean.size), 1.0)
    standard_error = sd.max(axis=0) / math.sqrt(count)
    return SimulatedForecast(mean, sd, error, "simulation", standard_error, count)


def sample_variance(mean: Floats, squares: Floats, count: int) -> Floats:
    """The unbiased variance of `count` numbers, from their mean and the sum of their squares."""
    return np.asarray(np.maximum(squares - count * mean**2, 0) / (count - 1))


def _error_of_all(count: int, n_numbers: int) -> float:
    """How far any of so many means and sds may be off. It is an sd's bound, twice a mean's."""
    risk_on_each_side = RISK / n_numbers / 2
    return math.sqrt(2 * -math.log(risk_on_each_side) / (count - 1))
