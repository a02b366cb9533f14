"""What a user's model says that a learner saw others choose."""

from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...core import Batch, InputError, Rule
from ...core.arrays import Array, Floats
from ...core.copying import can_copy, with_copying
from ...core.rule import optional_traits, why_it_cannot_copy
from .names import Names

Seen = Hashable | Iterable[Hashable] | Mapping[Any, int]
"""One action, an action for each individual seen, or a count for each action. None is nobody."""

_MOST_SEEN = int(np.iinfo(np.int32).max)


def counts_seen(seen: Any, actions: Names, rule: Rule) -> list[int]:
    """How many were seen to choose each action."""
    counts = [0] * len(actions.given)
    if seen is None:
        return counts
    if "copying" not in optional_traits(type(rule)):
        raise InputError(why_it_cannot_copy(rule), "seen")
    try:
        for name, count in _names_and_counts(seen, actions):
            if name is not None or None in actions:
                counts[actions.index_of(name)] += count
    except InputError as error:
        raise error.under("seen") from None
    return counts


def _names_and_counts(seen: Any, actions: Names) -> list[tuple[Any, int]]:
    if not isinstance(seen, list):  # the usual case is the quickest
        if isinstance(seen, Mapping):
            return [(name, _checked_count(name, count)) for name, count in seen.items()]
        if _is_one_name(seen, actions):
            return [(seen, 1)]
        if hasattr(seen, "keys"):  # pandas: with numbers as actions, either reading would run
            raise InputError(
                f"a {type(seen).__name__} could hold actions or counts. Give `.tolist()` for an "
                "action for each individual, or `.to_dict()` for counts."
            )
    return [(name, 1) for name in seen]


def _is_one_name(seen: Any, actions: Names) -> bool:
    """An action may itself be iterable, as the move (0, 1) is."""
    return isinstance(seen, str) or not np.iterable(seen) or seen in actions


def _checked_count(name: Any, count: Any) -> int:
    is_number = isinstance(count, Real) and not isinstance(count, bool)
    if not (is_number and 0 <= count <= _MOST_SEEN and count == int(count)):
        raise InputError(
            f"the count of {name!r} must be a whole number from 0 to {_MOST_SEEN:,}, not {count!r}."
        )
    return int(count)


def with_seen(batch: Batch, own: Floats, counts: Array | None) -> Floats:
    """A rule's own probabilities, mixed with counts of the same shape if there are any to copy."""
    if counts is None or not can_copy(batch):
        return own
    batch._seen_to_choose[:] = counts
    return with_copying(batch, own)
