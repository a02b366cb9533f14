"""A learning criterion, such as 17 right of the last 20, for trials and for episodes alike."""

from ...core import InputError, limits, parameter
from ...core.arrays import Array, compiled
from ...core.declared import Declared


class RightOfLast(Declared):
    """Met once `right` of the last `of` attempts were right, so never before attempt `of`."""

    right: int = parameter(..., "How many must be right.", low=1, high=limits.CRITERION_WINDOW)
    of: int = parameter(..., "Of how many.", low=1, high=limits.CRITERION_WINDOW)


def require_reachable(criterion: RightOfLast) -> None:
    """Raise `InputError` if more must be right than are looked at."""
    if criterion.right > criterion.of:
        raise InputError(f"{criterion.right} of {criterion.of} can never be met.", "criterion")


@compiled
def count_attempt(
    is_right: bool, right: int, window: int, i: int, recent: Array, spent: Array
) -> bool:
    """Count an attempt of organism i, and say whether it now has `right` of its last `window`.

    `recent` has one bit for each attempt of the window, and the newest is the lowest. `spent` is
    the number of attempts in this phase.
    """
    bits_of_window = (1 << window) - 1
    recent[i] = ((recent[i] << 1) | is_right) & bits_of_window
    spent[i] += 1
    return spent[i] >= window and _bits_set(recent[i]) >= right


@compiled
def _bits_set(bits: int) -> int:
    """How many of a number's bits are 1."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
