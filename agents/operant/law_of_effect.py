"""Zhang's (2009) Eq. 3, which several rules share: p += rate · r · (e_i − p)."""

from typing import Any

import numpy as np

from ...core import Batch
from ...core.arrays import TINY, Floats, Ints

CLIPPED = "steps clipped to [0, 1]"


def reinforce(batch: Batch, action: Ints, size: Floats) -> None:
    """Apply Eq. 3 to `batch.p` with steps of size rate · r, and count those that are clipped."""
    batch.events[CLIPPED] += np.count_nonzero(clipped(size) != size)  # type: ignore[assignment]
    batch.p = without_tiny(moved(batch.p, clipped(size), batch.one_hot(action)))


def clipped(size: Any) -> Any:
    """The size of a step, kept within the simplex."""
    return np.minimum(np.maximum(size, 0.0), 1.0)


def moved(p: Any, size: Any, chosen: Any) -> Any:
    """Probabilities after a step. `chosen` is 1 for the action that is reinforced, and else 0."""
    return p + size * (chosen - p)


def without_tiny(p: Floats) -> Floats:
    """With 0 for what is about to become a subnormal number, which is slow to work with."""
    return np.where(p > TINY, p, 0.0)
