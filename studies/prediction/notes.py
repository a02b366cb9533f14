"""What the user is told of each method, and of what its error means."""

from ...core.arrays import Array
from ...theory.absorbing_states import Absorption
from ...theory.finite_rate import Forecast
from ...theory.refinement import TRUSTED
from .absorption_by_simulation import SimulatedAbsorption
from .forecast_by_simulation import RISK, SimulatedForecast

_CONFIDENCE = f"With {1 - RISK:.0%} confidence"

EQUATIONS = "coupled replicator equations (our own derivation, not Zhang's)"
ON_EQUATIONS = (
    f"The bayes columns are the {EQUATIONS}. They are the limit of a small rate, so the error is "
    "not theirs."
)
NO_ABSORPTION_WITH_STIMULI = "Absorption is left out on a task with stimuli."


def on_no_equations(reason: str) -> str:
    """Why a group on a task with stimuli has empty `bayes_<action>` columns."""
    return f"No {EQUATIONS}: {reason}."


def on_no_forecast(reason: str) -> str:
    """Why a group has empty `p_<action>` and `sd_<action>` columns."""
    return f"No mean or spread: {reason}. Simulate it with `run`."


def on_forecast(forecast: Forecast, trials: Array) -> list[str]:
    """Which method gave the mean and the spread, and how far it holds."""
    trusted = forecast.error <= TRUSTED
    notes = []
    if trusted.any():
        error = forecast.error[trusted].max()
        if isinstance(forecast, SimulatedForecast):
            notes.append(
                f"Method: simulation of {forecast.organisms:,} organisms. {_CONFIDENCE}, no mean "
                f"or sd on any trial is off by more than {error:.2g}. The largest standard error "
                f"of a mean is {forecast.standard_error[trusted].max():.2g}."
            )
        else:
            notes.append(f"Method: {forecast.method}. Estimated error: {error:.2g}.")
    if not trusted.all():
        notes.append(
            f"From trial {trials[~trusted][0]} on, no method comes within {TRUSTED} in good time, "
            "so no mean or spread is given. Simulate it with `run`."
        )
    return notes


def on_absorption(found: Absorption) -> str:
    """Which method gave the chances of absorption, or why there are none."""
    if found.method == "none":
        return (
            "No absorption: too many organisms never settle on one action, or take longer than "
            "can be simulated."
        )
    if isinstance(found, SimulatedAbsorption):
        return (
            f"Absorption, by simulation of {found.organisms:,} organisms: if the last rewards go "
            f"on. {_CONFIDENCE}, no chance is off by more than its error, of which "
            f"{found.truncation:.2g} is for organisms that had not settled. The largest standard "
            f"error is {found.standard_error.max():.2g}."
        )
    return f"Absorption, by the {found.method}: if the last rewards go on."
