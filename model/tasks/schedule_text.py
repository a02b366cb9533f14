"""Schedules of reinforcement as text, such as "RI 20"."""

import math
import re
from typing import Annotated

import pydantic

from ...core import InputError

# Fixed and random ratio, fixed and random interval, and extinction. Pickles hold these numbers.
KINDS = ("FR", "RR", "FI", "RI", "EXT")
FR, RR, FI, RI, EXT = range(len(KINDS))

_FIXED = re.compile(r"(?P<kind>FR|FI)[ -]*0*(?P<size>[1-9]\d*)")
_RANDOM = re.compile(r"(?P<kind>RR|RI)[ -]*0*(?P<size>[1-9]\d*(\.\d+)?)")


def _tidy(text: str) -> str:
    """A schedule in its usual spelling: "fi-03" is "FI 3"."""
    capitals = text.strip().upper()
    if capitals == "EXT":
        return capitals
    found = _FIXED.fullmatch(capitals) or _RANDOM.fullmatch(capitals)
    if not found:
        raise InputError(
            f"'{text}' is not a schedule. Write FR, RR, FI or RI and a number of 1 or more (whole "
            'for FR and FI), as in "RI 20", or EXT. For VR and VI, use RR and RI.'
        )
    return f"{found['kind']} {found['size']}"


Schedule = Annotated[str, pydantic.AfterValidator(_tidy)]


def kind_of(schedule: Schedule) -> int:
    """The index of a schedule's kind in `KINDS`."""
    kind, _, _ = schedule.partition(" ")
    return KINDS.index(kind)


def size_of(schedule: Schedule) -> float:
    """The responses or trials that a reward takes, which is infinite in extinction."""
    _, _, size = schedule.partition(" ")
    return float(size) if size else math.inf
