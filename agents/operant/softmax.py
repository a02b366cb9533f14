"""The parameter of a softmax."""

from typing import Any

from ...core import parameter
from ...core.parameters import Unit


def inverse_temperature(unit: Unit = "1/spread") -> Any:
    """The declaration of `beta`, which says how strongly the softmax favours the best action."""
    meaning = "The inverse temperature."
    return parameter(5.0, meaning, low=0, usual=(0, 20), live=True, scale="log", unit=unit)
