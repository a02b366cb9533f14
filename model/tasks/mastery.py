"""When an organism mastered a task whose best course succeeds every k-th cycle.

Let s be the first success in the final unbroken chain of successes exactly k apart. Then
`mastered_at` is max(0, s − k), if the chain reaches the present and at least 20 cycles have
followed `mastered_at`. Two numbers for each organism are enough to know it.
"""

import numpy as np

from ...core import Batch
from ...core.arrays import Array, Floats, compiled

LASTING = 20  # cycles for which the chain must have held
_NEVER = -(2**40)  # a trial so long ago that no success continues from it


def begin_chain(world: Batch) -> None:
    """Put `chain` on the world: the trials of its first success and of its last."""
    world.chain = np.full((2, world.size), _NEVER)


@compiled
def extend_chain(chain: Array, success: Array, trial: int, period: int) -> None:
    """Note this trial's successes. One that is not `period` after the last starts a new chain."""
    first = chain[0]
    last = chain[1]
    for i in range(success.size):
        starts_anew = success[i] and trial - last[i] != period
        first[i] = trial if starts_anew else first[i]
        last[i] = trial if success[i] else last[i]


def mastered_at(world: Batch, period: int) -> Floats:
    """The number of cycles before each organism's mastery, or NaN if it has none."""
    first, last = world.chain
    since = np.maximum(0, first - period)
    reaches_present = world.trial - last < period
    has_lasted = world.trial - since >= LASTING
    return np.where(reaches_present & has_lasted, since, np.nan)
