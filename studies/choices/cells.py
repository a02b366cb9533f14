"""What a table's cells say, however they are spelt."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError
from ...core.arrays import Array, Ints
from .headers import folded

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "."}
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")


def each(column: pd.Series, change: Callable[[Any], Any]) -> pd.Series:
    """`column.map(change)`, with one call for each different cell."""
    codes, cells = pd.factorize(column)
    changed = np.fromiter(map(change, cells), object, len(cells))
    return pd.Series(changed[codes], column.index, object, column.name, copy=False)


def indices_in(names: Sequence[str], column: pd.Series) -> Ints:
    """Each cell's index among the names, or −1. Names that look alike go by exact spelling."""
    exact = {name: index for index, name in enumerate(names)}
    alike: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        alike.setdefault(key_of(name), []).append(index)
    alike.pop("", None)  # an empty cell is not the name "."

    def index_of(cell: str) -> int:
        if cell in exact:
            return exact[cell]
        candidates = alike.get(key_of(cell), [-1])
        if len(candidates) > 1:
            meanings = " or ".join(f"'{names[index]}'" for index in candidates)
            raise fault(column, column == cell, f"could be {meanings}. Spell it as one of them.")
        return candidates[0]

    return np.array(each(column, index_of), np.int32)


def spelt_out(names: Sequence[str], indices: Ints) -> Array:
    """The name of each index. All that have one name share its text."""
    return np.array(names, object)[indices]


def fault(column: pd.Series, wrong: Any, problem: str) -> InputError:
    """The error for the first of the cells that are marked `wrong`."""
    row = column.index[np.asarray(wrong)].min()
    return InputError(f"row {row}, column '{column.name}': '{column[row]}' {problem}")


def filled(column: pd.Series) -> pd.Series:
    """The column, if none of its cells is empty."""
    if (column == "").any():
        raise fault(column, column == "", "is empty. Fill it in on every row with a choice.")
    return column


def key_of(cell: object) -> str:
    """One spelling for a name, so that Left is left and 1.0 is 1."""
    text = folded(cell)
    if NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.15g}"
    return text.rstrip(".,;")


def name_of(cell: str) -> str:
    """A name as tables show it: as it was written, but for spaces and the form of a number."""
    key = key_of(cell)
    return key if NUMBER.fullmatch(key) else " ".join(cell.split())


def rank_of(key: str) -> tuple[int, float, str]:
    """Sorts numbers by their value, and then words."""
    return (0, float(key), "") if NUMBER.fullmatch(key) else (1, 0, key)
