"""The outcomes of a table. A rule gets them by number, so their order matters as well as names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..core import TASKS, InputError, limits
from ..core.arrays import Floats, Ints
from .cells import cell_error, filled, indices_in, key_of, name_of, rank_of

PAYMENT = ("unpaid", "paid")

Basis = Literal["known", "sorted", "assumed"]
"""Whether the outcomes and their order are known, only their names, or neither."""


class Outcomes(NamedTuple):
    """The names, each trial's index into them, and how far they can be trusted."""

    names: tuple[str, ...]
    met: Ints
    basis: Basis


def assumed_outcomes(rewards: Floats, of_task: Sequence[str] = ()) -> Outcomes:
    """With no column of outcomes, a reward above 0 counts as `paid`."""
    if len(of_task) == 1:
        return Outcomes(tuple(of_task), np.zeros(len(rewards), np.int32), "known")
    return Outcomes(PAYMENT, (rewards > 0).astype(np.int32), "assumed")


def read_outcomes(column: pd.Series, given: Sequence[str], actions: Sequence[str]) -> Outcomes:
    """Number a column's outcomes as `given`, else as the task that has them does, else sorted."""
    found: dict[str, str] = {}
    for cell in filled(column).sort_index().unique():
        found.setdefault(key_of(cell), name_of(cell))
    if len(found) > limits.OUTCOMES:
        raise InputError(
            f"column '{column.name}' holds more than {limits.OUTCOMES:,} different outcomes."
        )
    known = tuple(given) or _known_order(set(found), actions)
    names = known or tuple(found[key] for key in sorted(found, key=rank_of))
    met = indices_in(names, column)
    if (met < 0).any():
        raise cell_error(column, met < 0, f"is not one of the task's outcomes: {', '.join(names)}.")
    return Outcomes(names, met, "known" if known else "sorted")


def _known_order(keys: set[str], actions: Sequence[str]) -> tuple[str, ...]:
    """The one list of outcomes that fits these best. Empty if there is none, or more than one."""
    fitting = {names for names in _usual_lists(actions) if keys <= set(map(key_of, names))}
    exact = {names for names in fitting if len(names) == len(keys)}
    from_0 = tuple(map(str, range(len(keys))))
    if not exact and keys == set(from_0):
        return from_0
    best = exact or fitting
    return best.pop() if len(best) == 1 else ()


def _usual_lists(actions: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The outcomes of bandits and schedules, of games, and of each task that needs no keys."""
    yield PAYMENT
    yield tuple(actions)
    for name in TASKS:
        with suppress(InputError):
            yield tuple(TASKS[name]().repertoire().outcomes)
