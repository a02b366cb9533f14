"""The actions of a table: which there are, which was chosen, and which were on offer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.arrays import Array, Ints
from .cells import MISSING, each, fault, key_of, name_of, rank_of


class Actions(NamedTuple):
    """The names, each trial's index into them, and what was on offer as `Choices` has it."""

    names: tuple[str, ...]
    chosen: Ints
    offered: Array


def read_actions(chosen: pd.Series, offers: list[pd.Series], given: Sequence[str]) -> Actions:
    """Number the actions in the order of `given`, or else sorted."""
    names = _names_by_key(chosen, offers, given)
    index = {key: n for n, key in enumerate(names)}

    def indices(column: pd.Series) -> Ints:
        found = each(column, lambda cell: index.get(key_of(cell), -1))
        return np.array(found, np.int32)

    action = indices(chosen)
    offered = np.zeros((len(chosen) if offers else 0, len(names)), bool)
    for column in offers:
        offered |= indices(column)[:, None] == np.arange(len(names))
    if offers:
        available = offered[np.arange(len(action)), action]
        if not available.all():
            raise fault(chosen, ~available, "was not among the actions on offer.")
    return Actions(tuple(names.values()), action, offered)


def _names_by_key(
    chosen: pd.Series, offers: list[pd.Series], given: Sequence[str]
) -> dict[str, str]:
    names = {key_of(name): name for name in given}
    for cell in pd.concat([chosen.sort_index(), *offers]).unique():
        if key_of(cell) not in MISSING:
            names.setdefault(key_of(cell), name_of(cell))
    if given and len(names) != len(given):
        raise InputError(
            f"the actions are {', '.join(given)}, but the table has {', '.join(names)}."
        )
    if not 2 <= len(names) <= limits.ACTIONS:
        raise InputError(
            f"column '{chosen.name}' holds {len(names):,} different choices. Fitting needs from "
            f"2 to {limits.ACTIONS:,}."
        )
    return names if given else {key: names[key] for key in sorted(names, key=rank_of)}
