"""Parameters are declared once. Validation, help, sliders and fitting read the declaration."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

import pydantic

from . import limits
from .errors import InputError, unknown
from .values import numbers_in

Scale = Literal["linear", "log"]
Unit = Literal["reward", "1/reward", "spread", "1/spread", "1/sqrt(spread)", "spread^2"]


@dataclass(frozen=True)
class Parameter:
    """What is declared about one parameter. See `parameter`."""

    default: Any
    meaning: str
    low: float = -math.inf
    high: float = math.inf
    usual: tuple[float, float] | None = None
    live: bool = False
    fitted: bool = False
    scale: Scale = "linear"
    unit: Unit | None = None
    optional: bool = False

    def check(self, value: Any) -> None:
        """Refuse any number in `value` that is outside the range."""
        for number in numbers_in(value):
            if not abs(number) <= limits.NUMBER:
                raise InputError(f"must be a finite number below {limits.NUMBER:g}, not {number}.")
            if isinstance(number, int) and abs(number) > limits.TRIALS and math.isinf(self.high):
                raise InputError(f"must be a whole number up to {limits.TRIALS:,}, not {number}.")
            if not self.low <= number <= self.high:
                raise InputError(f"must be {self.range}, not {number}.")

    @property
    def range(self) -> str:
        """The valid range in words, or nothing if any number is valid."""
        low = f"{self.low:,}".removesuffix(".0")
        high = f"{self.high:,}".removesuffix(".0")
        if math.isinf(self.high):
            return "" if math.isinf(self.low) else f"at least {low}"
        return f"at most {high}" if math.isinf(self.low) else f"from {low} to {high}"


def parameter(
    default: Any,
    meaning: str,
    *,
    low: float = -math.inf,
    high: float = math.inf,
    usual: tuple[float, float] | None = None,
    live: bool = False,
    fitted: bool = True,
    scale: Scale = "linear",
    unit: Unit | None = None,
    optional: bool = False,
) -> Any:
    """Declare a parameter of a rule or a task.

    Args:
        default: Its value when none is given, or `...` if it is required.
        meaning: One sentence, for help and labels.
        low: The least valid value, of each number in it.
        high: The greatest valid value.
        usual: The range for sliders and fitting, if it is narrower than the valid one.
        live: It may change in the middle of a run.
        fitted: `fit` estimates this trait unless told otherwise.
        scale: "log" for a trait that matters by its ratio, such as a rate or a temperature. `fit`
            then searches, pools and sets intervals on a near-logarithmic scale, which reaches 0.
        unit: Lets `fit` carry the trait over from rewards of 0 and 1 to a table's own. One in units
            of "reward" is a starting value, or an aspiration if it is live, and lies between the
            least and the greatest reward. For the others, the default and the usual range are
            divided by the largest reward ("1/reward"), or scaled by a usual difference between
            rewards ("spread", "1/spread", "1/sqrt(spread)" or "spread^2"). An inverse temperature
            is in "1/spread", and a variance in "spread^2".
        optional: Unless it is given, it stays out of saved scenarios, the tables and the batch.

    Returns:
        What to assign to the parameter's name in the class.

    Raises:
        InputError: The scale or the unit is unknown.
    """
    if scale not in get_args(Scale):
        raise InputError(unknown("scale", scale, get_args(Scale)))
    if unit is not None and unit not in get_args(Unit):
        raise InputError(unknown("unit", unit, get_args(Unit)))
    if usual is None and math.isfinite(high - low):
        usual = (low, high)
    field = pydantic.Field(default, description=meaning)
    options = live, fitted, scale, unit, optional
    field.metadata.append(Parameter(default, meaning, low, high, usual, *options))
    return field
