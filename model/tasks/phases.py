"""Phases: what holds after a given trial."""

from collections.abc import Sequence
from itertools import pairwise

from ...core import InputError


def require_rising(afters: Sequence[int], key: str = "phases") -> None:
    """Raise `InputError` unless each phase starts later than the one before it."""
    for index, (previous, after) in enumerate(pairwise(afters), start=1):
        if after <= previous:
            raise InputError(
                f"must be later than the one before it ({previous}).", f"{key}.{index}.after"
            )
