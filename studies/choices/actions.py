"""The actions of a table: which there are, which was chosen, and which were on offer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.arrays import Array, Ints
from .cells import MISSING, each, fault, indices_in, key_of, name_of, rank_of


class Actions(NamedTuple):
    """The names, each trial's index into them, and what was on offer as `Choices` has it."""

    names: tuple[str, ...]
    chosen: Ints
    offered: Array


def missed_choices(chosen: pd.Series, given: Sequence[str], missing: Sequence[Any]) -> Array:
    """Whether each choice stands for a missed trial. The name of an action does not, as a rule."""
    keys = each(chosen, key_of)
    is_named = indices_in(given, chosen) >= 0
    is_usual_code = keys.isin(MISSING).to_numpy()
    is_users_code = keys.isin(set(map(key_of, missing))).to_numpy()
    return np.asarray(is_users_code | (is_usual_code & ~is_named))


def read_actions(chosen: pd.Series, offers: list[pd.Series], given: Sequence[str]) -> Actions:
    """Number the actions in the order of `given`, or else sorted."""
    names = _names(chosen, offers, given)
    action = indices_in(names, chosen)
    n_rows = len(chosen) if offers else 0
    limits.require_memory(n_rows * len(names), "Fit fewer subjects at a time.")
    offered = np.zeros((n_rows, len(names)), bool)
    for column in offers:
        offer = indices_in(names, column)
        offered[offer >= 0, offer[offer >= 0]] = True
    if offers:
        available = offered[np.arange(len(action)), action]
        if not available.all():
            raise fault(chosen, ~available, "was not among the actions on offer.")
    return Actions(names, action, offered)


def _names(chosen: pd.Series, offers: list[pd.Series], given: Sequence[str]) -> tuple[str, ...]:
    """The given actions if the table has no others, and else the table's."""
    found: dict[str, str] = {}
    for column in [chosen.sort_index(), *offers]:
        for cell in column.unique():
            if key_of(cell) not in MISSING:
                found.setdefault(key_of(cell), name_of(cell))
    if len(set(given)) < len(given):
        raise InputError(f"the actions {', '.join(given)} name one twice.")
    if given and not set(found) <= set(map(key_of, given)):
        raise InputError(
            f"the actions are {', '.join(given)}, but the table has {', '.join(found.values())}."
        )
    names = tuple(given) or tuple(found[key] for key in sorted(found, key=rank_of))
    if not 2 <= len(names) <= limits.ACTIONS:
        raise InputError(
            f"column '{chosen.name}' holds {len(names):,} different choices. Fitting needs from "
            f"2 to {limits.ACTIONS:,}."
        )
    return names
