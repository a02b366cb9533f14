"""Keys, names and numbers as users write them."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

import pydantic

from . import limits
from .errors import InputError

NUMBERS = pydantic.TypeAdapter(list[float])
_NUMBER = pydantic.TypeAdapter(float)


def spelling(key: str) -> str:
    """One spelling for a key: `Reward-Range` is `reward_range`."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    """The table with each key in its one spelling."""
    lowered: dict[str, Any] = {}
    for written, value in table.items():
        key = spelling(written)
        if key in lowered:
            raise InputError("is given twice, in different spellings. Keep one.", key)
        lowered[key] = value
    return lowered


def one_or_many(value: Any) -> Any:
    """A number, or a list of numbers."""
    if isinstance(value, list | tuple):
        return NUMBERS.validate_python(value)
    return _NUMBER.validate_python(value)


def whole_number(value: Any, key: str, low: int, high: int) -> int:
    """The value as an `int`, if it is a whole number from `low` to `high`."""
    if not (hasattr(value, "__index__") and low <= value <= high):
        raise InputError(f"must be a whole number from {low} to {high:,}, not {value!r}.", key)
    return operator.index(value)


def numbers_in(value: Any) -> Iterator[float]:
    """Each number in a value. A table inside it is skipped, since it has its own declarations."""
    if isinstance(value, int | float):
        yield value
    elif isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            if not isinstance(item, dict):
                yield from numbers_in(item)


def _check_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= limits.NAME_LENGTH or not name.isprintable():
        raise InputError(f"a name is 1 to {limits.NAME_LENGTH} printable characters on one line.")
    return name


Name = Annotated[
    str, pydantic.Field(coerce_numbers_to_str=True), pydantic.AfterValidator(_check_name)
]
"""The name of a group, an action or an outcome."""


def require_distinct(names: Sequence[str], key: str) -> None:
    """Refuse a list in which a name comes twice."""
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"'{twice}' is named twice. Give each its own name.", key)
