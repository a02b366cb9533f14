"""When an organism mastered a task whose best course succeeds every k-th cycle.

Let s be the first success in the final unbroken chain of successes exactly k apart. Then
`mastered_at` is max(0, s − k), if the chain reaches the present and at least 20 cycles have
followed `mastered_at`. Two numbers for each organism are enough to know it.
"""

import numpy as np

from ...core import Batch
from ...core.arrays import Array, Floats, compiled

LASTING = 20
_NEVER = -(2**40)


def begin_chain(world: Batch) -> None:
    world.chain = np.full((2, world.size), _NEVER)  # its first success and its last


@compiled
def extend_chain(chain: Array, success: Array, trial: int, period: int) -> None:
    first, last = chain[0], chain[1]
    for i in range(success.size):
        first[i] = trial if success[i] and trial - last[i] != period else first[i]
        last[i] = trial if success[i] else last[i]


def mastered_at(world: Batch, period: int) -> Floats:
    """NaN for an organism that has not mastered the task."""
    first, last = world.chain
    since = np.maximum(0, first - period)
    holds = (world.trial - last < period) & (world.trial - since >= LASTING)
    return np.where(holds, since, np.nan)
