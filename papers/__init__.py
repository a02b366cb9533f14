"""Published claims, each with the function that checks it. `reproduce` runs them all."""

from ..studies.reproduction import Check
from . import (
    georgeon_q_learning,
    georgeon_race,
    georgeon_tasks,
    zhang_absorption,
    zhang_equations,
    zhang_figures,
    zhang_likeness,
    zhang_limits,
)

__all__ = ["CHECKS"]

# The order of the report. A run's seed follows from its place, so a new claim goes at the end.
_ZHANG = (
    *zhang_figures.CLAIMS,
    *zhang_equations.CLAIMS,
    *zhang_limits.CLAIMS,
    *zhang_absorption.CLAIMS,
    zhang_limits.one_slow_learner,
    *zhang_likeness.CLAIMS,
)
_GEORGEON = (*georgeon_tasks.CLAIMS, *georgeon_q_learning.CLAIMS, *georgeon_race.CLAIMS)
CHECKS = [
    *(Check("Zhang 2009", measure) for measure in _ZHANG),
    *(Check("Georgeon, Casado and Matignon 2015", measure) for measure in _GEORGEON),
]
