"""Parameters are declared once. Validation, help, sliders and fitting read the declaration."""

import math
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Self

import numpy as np
import pydantic

from . import limits
from .errors import InputError, unknown


@dataclass(frozen=True)
class Parameter:
    """What is declared about one parameter. See `parameter`."""

    default: Any
    meaning: str
    low: float
    high: float
    usual: tuple[float, float] | None
    live: bool
    fitted: bool

    def check(self, value: Any) -> None:
        """Refuse any number in `value` that is outside the range."""
        for number in _numbers(value):
            if not abs(number) <= limits.NUMBER:
                raise InputError(f"must be a finite number below {limits.NUMBER:g}, not {number}.")
            if isinstance(number, int) and abs(number) > limits.TRIALS and math.isinf(self.high):
                raise InputError(f"must be a whole number up to {limits.TRIALS:,}, not {number}.")
            if not self.low <= number <= self.high:
                raise InputError(f"must be {self.range}, not {number}.")

    @property
    def range(self) -> str:
        low, high = (f"{end:,}".removesuffix(".0") for end in (self.low, self.high))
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
    """
    if usual is None and math.isfinite(high - low):
        usual = (low, high)
    field = pydantic.Field(default, description=meaning)
    field.metadata.append(Parameter(default, meaning, low, high, usual, live, fitted))
    return field


class Declared(pydantic.BaseModel):
    """An immutable set of declared parameters, whose mistakes raise `InputError`."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**lower_keys(values))
        except pydantic.ValidationError as error:
            raise _explain(error, type(self)) from None

    @classmethod
    @cache
    def parameters(cls) -> dict[str, Parameter]:
        declared = {}
        for name, field in cls.model_fields.items():
            default = ... if field.is_required() else field.default
            bare = Parameter(
                default, field.description or "", -math.inf, math.inf, None, False, False
            )
            declared[name] = next((m for m in field.metadata if isinstance(m, Parameter)), bare)
        return declared

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some parameters changed."""
        given = {name: value for name, value in self._values().items() if value is not None}
        return type(self)(**given | changes)

    def to_data(self) -> dict[str, Any]:
        """The parameters as plain data, for a TOML file."""
        return {
            name: _plain(value, name)
            for name, value in self._values().items()
            if value is not None
            and not (callable(value) and value is type(self).model_fields[name].default)
        }

    def _values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def __eq__(self, other: object) -> bool:
        # pydantic would compare cached arrays too.
        return type(other) is type(self) and self._values() == other._values()

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _check_declared_range(
        cls, value: Any, convert: pydantic.ValidatorFunctionWrapHandler, info: Any
    ) -> Any:
        field = cls.model_fields[info.field_name]
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        takes_flags = field.annotation is bool or isinstance(value, dict)
        if not takes_flags and any(isinstance(n, bool) for n in _numbers(value)):
            raise InputError("cannot be true or false.")
        value = convert(value)
        cls.parameters()[info.field_name].check(value)
        return value


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys as they are declared: `Reward-Range` is `reward_range`."""
    lowered = {spelling(key): value for key, value in table.items()}
    if len(lowered) < len(table):
        twice = next(key for key in lowered if sum(spelling(k) == key for k in table) > 1)
        raise InputError("is given twice, in different spellings. Keep one.", twice)
    return lowered


def spelling(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


NUMBERS, _NUMBER = pydantic.TypeAdapter(list[float]), pydantic.TypeAdapter(float)


def one_or_many(value: Any) -> Any:
    """A number, or a list of numbers."""
    if isinstance(value, list | tuple):
        return NUMBERS.validate_python(value)
    return _NUMBER.validate_python(value)


def _check_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= limits.NAME_LENGTH or not name.isprintable():
        raise InputError(f"a name is 1 to {limits.NAME_LENGTH} printable characters on one line.")
    return name


Name = Annotated[
    str, pydantic.Field(coerce_numbers_to_str=True), pydantic.AfterValidator(_check_name)
]


def require_distinct(names: list[str] | tuple[str, ...], key: str) -> None:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"'{twice}' is named twice. Give each its own name.", key)


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, int | float):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            if not isinstance(item, dict):
                yield from _numbers(item)


def _plain(value: Any, key: str) -> Any:
    if isinstance(value, Declared):
        return value.to_data()
    if isinstance(value, list | tuple):
        return [_plain(item, key) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item, key) for name, item in value.items()}
    if isinstance(value, str | int | float):
        return value
    raise InputError("is a Python object, which a scenario file cannot hold.", key)


def _explain(error: pydantic.ValidationError, owner: type[Declared]) -> InputError:
    # A misspelt key also makes the right one go missing, and is the better thing to report.
    first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    path = first["loc"]
    if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
        return cause.under(*path)
    if first["type"] == "extra_forbidden":
        message = unknown("key", path[-1], owner.model_fields)
    elif first["type"] == "missing" and len(path) == 1:
        message = f"is required. {owner.parameters()[str(path[0])].meaning}"
    elif first["type"] in ("model_type", "dict_type"):
        message = f"should be a table of keys and values, not {reprlib.repr(first['input'])}."
    else:
        wanted = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
        message = f"{wanted} (got {reprlib.repr(first['input'])})."
    return InputError(message).under(*path)
