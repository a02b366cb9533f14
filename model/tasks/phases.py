"""Phases: what holds after a given trial."""

from collections.abc import Sequence

from ...core import InputError


def require_rising(afters: Sequence[int], key: str = "phases") -> None:
    for index in range(1, len(afters)):
        if afters[index] <= afters[index - 1]:
            raise InputError(
                f"must be later than the one before it ({afters[index - 1]}).",
                f"{key}.{index}.after",
            )
