"""What the user is told of each method, and of what its error means."""

import math

from ...core.arrays import Array
from ...theory.absorbing_states import Absorption
from ...theory.finite_rate import Forecast
from ...theory.refinement import TRUSTED
from .absorption_by_simulation import SimulatedAbsorption
from .forecast_by_simulation import RISK, SimulatedForecast
from .small_rate_limit import NEARLY_SURE, SIMULATED, Limit

# A population has split if chance makes this share of it nearly sure of a second action.
_SPLIT = 0.05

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


def on_limit(limit: Limit | str, trials: Array, actions: tuple[str, ...]) -> list[str]:
    """What the `limit_<action>` columns are and where they fail, or why there are none."""
    if isinstance(limit, str):
        return [f"No small-rate limit: {limit}."]
    notes = [
        "The small-rate limit is the path of the rule's mean step, and not the mean at this rate. "
        f"Its largest gap to the mean of {SIMULATED:,} simulated organisms is "
        f"{limit.gap.max():.3f}, on trial {trials[limit.gap.argmax()]:,}. That mean's standard "
        f"error is at most {0.5 / math.sqrt(SIMULATED):.3f}."
    ]
    if limit.split.max() >= _SPLIT:
        row = limit.split.argmax()
        sure = limit.sure[:, row]
        first, second = (-sure).argsort()[:2]
        notes.append(
            f"Warning: the population splits, and the limit does not show it. On trial "
            f"{trials[row]:,}, {sure[first]:.0%} of organisms give {actions[first]} a probability "
            f"of {NEARLY_SURE} or more, and {sure[second]:.0%} give that to {actions[second]}."
        )
    elif limit.gap.max() > TRUSTED:
        notes.append("Warning: at this rate the limit is a poor guide to the mean.")
    if limit.obstacle:
        last = trials[len(limit.gap) - 1]
        notes.append(f"No small-rate limit after trial {last:,}: {limit.obstacle}.")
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
