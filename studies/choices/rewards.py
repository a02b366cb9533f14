"""A column of rewards, with its decimal mark worked out from the whole column."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...core import limits
from ...core.arrays import Floats
from .cells import NUMBER, each, fault
from .headers import folded

_WORDS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}(?P<more>(?P=mark)\d{3})*(?P<fraction>[.,]\d+)?"
)
_OTHER_MARK = {".": ",", ",": "."}


def read_rewards(column: pd.Series, separator: str) -> Floats:
    """Each cell as a number. `separator` is that of the file's cells, if it is text."""
    text = each(column, _as_digits)
    values = text.unique()
    marks = _decimal_marks(values)
    doubtful = [value for value in values if "," in value and _reads_two_ways(value)]
    if doubtful and not marks and separator != ";":
        problem = "could have a decimal or a thousands comma. Write it with neither."
        raise fault(column, text.isin(doubtful), problem)
    decimal = "," if marks == {","} or (doubtful and not marks) else "."
    numbers = each(text, lambda value: _number(value, decimal))
    rewards: Floats = numbers.to_numpy(np.float64, copy=True)
    valid = np.abs(rewards) <= limits.NUMBER
    if not valid.all():
        mixed = " The column mixes decimal points and commas." if len(marks) > 1 else ""
        raise fault(column, ~valid, f"is not a number.{mixed}")
    return rewards


def _as_digits(cell: str) -> str:
    text = folded(cell)
    digits = _WORDS.get(text, text.replace("−", "-"))
    return cell if digits == cell else digits  # no second copy of a million different numbers


def _reads_two_ways(value: str) -> bool:
    """1,234 is over a thousand, or one and a bit."""
    grouped = _GROUPED.fullmatch(value)
    return bool(grouped and not grouped["more"] and not grouped["fraction"])


def _decimal_marks(values: Iterable[str]) -> set[str]:
    """The marks that some value shows to be its decimal mark."""
    marks = set()
    for value in values:
        grouped = _GROUPED.fullmatch(value)
        if not grouped:
            marks |= set(value) & set(".,")
        elif grouped["fraction"]:
            marks.add(grouped["fraction"][0])
        elif grouped["more"] and grouped["mark"] in _OTHER_MARK:
            marks.add(_OTHER_MARK[grouped["mark"]])
    return marks


def _number(value: str, decimal: str) -> float:
    """NaN for what is not a number."""
    grouped = _GROUPED.fullmatch(value)
    if grouped and grouped["mark"] != decimal:
        value = value.replace(grouped["mark"], "")
    value = value.replace(decimal, ".")
    return float(value) if NUMBER.fullmatch(value) and "," not in value else np.nan
