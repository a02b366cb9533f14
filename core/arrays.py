"""Array types, and the decorator for compiled arithmetic."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Keys = NDArray[np.uint64]
Array = NDArray[Any]

BLOCK = 512  # organisms whose working values stay in the first-level cache
TINY = 1e-300  # below this lie subnormal numbers, on which some processors are far slower

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba, cached on disk and free of the GIL.

    The cache does not notice a change in another file, so a compiled function calls only
    compiled functions of its own file.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def compiled_sums(function: Function) -> Function:
    """As `compiled`, but sums may be regrouped, which lets them use vector instructions."""
    options = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc"}}
    return cast(Function, numba.njit(**options)(function))
