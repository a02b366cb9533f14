"""Copying a block of organisms out of an array with several rows, and back.

A loop vectorises only over contiguous memory, which some columns of several rows are not.
"""

import numpy as np

from ...core.arrays import Array, compiled


@compiled
def room_for(whole: Array, width: int) -> Array:
    """An array for `width` of the columns."""
    return np.empty((*whole.shape[:-1], width), whole.dtype)


@compiled
def copy_out(whole: Array, block: Array, first: int) -> None:
    """Fill the block with the columns from `first` on."""
    for row in np.ndindex(whole.shape[:-1]):
        _copy(whole[row][first:], block[row], block.shape[-1])


@compiled
def copy_back(whole: Array, block: Array, first: int) -> None:
    """Write back what `copy_out` gave."""
    for row in np.ndindex(whole.shape[:-1]):
        _copy(block[row], whole[row][first:], block.shape[-1])


@compiled
def _copy(source: Array, target: Array, count: int) -> None:
    """Numba's own assignment of a slice is several times slower."""
    for i in range(count):
        target[i] = source[i]
