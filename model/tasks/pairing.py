"""Random pairs of players."""

import numpy as np

from ...core.arrays import Floats, Ints, compiled


@compiled
def pair_up(draw: Floats, two_sides: bool) -> Ints:
    """Each player's partner, given a uniform number for each.

    The players stand in a row and are shuffled (Fisher–Yates), and then the first half meets the
    second. With two sides only the second half is shuffled, so that nobody meets their own side.
    """
    players = draw.size
    half = players // 2
    order = np.arange(players, dtype=np.int32)
    first_shuffled = half if two_sides else 0
    for i in range(players - 1, first_shuffled, -1):
        j = np.uint32(first_shuffled + int(draw[i] * (i - first_shuffled + 1)))
        order[i], order[j] = order[j], order[i]

    partner = np.empty(players, np.int32)
    for i in range(half):
        one = np.uint32(order[i])
        other = np.uint32(order[half + i])
        partner[one] = other
        partner[other] = one
    return partner
