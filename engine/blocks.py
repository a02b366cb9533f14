"""The arrays of one block of organisms, in compiled code.

A loop vectorises only over contiguous memory, which some columns of several rows are not. So
those are copied out and back.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core.imputils import impl_ret_borrowed

from ..core.arrays import Array, aligned_zeros, compiled, intrinsic


@intrinsic(lambda value: value)
def borrowed(typing: Any, value: Any) -> Any:
    """The same array, whose owners are not counted. Its true owner must outlive it.

    Numba counts them, with a locked instruction, at every slice and call. In a loop of steps
    that is a twentieth of the time, and threads wait for each other over the tables they share.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not isinstance(value, types.Array):
            return impl_ret_borrowed(context, builder, value, arguments[0])
        array = context.make_array(value)(context, builder, arguments[0])
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()

    return value(value), generate


@compiled
def keep_until_here(owner: Array) -> None:
    """Numba frees an array after its last use, so this is one."""


@compiled
def room_for(whole: Array, width: int) -> Array:
    """An array for `width` of the columns."""
    return aligned_zeros((*whole.shape[:-1], width), whole.dtype)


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
