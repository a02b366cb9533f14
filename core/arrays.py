"""Array types, and the decorator for compiled arithmetic."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from numpy.typing import NDArray

from .code_cache import CodeCache

Floats = NDArray[np.float64]
Ints = NDArray[np.int32]
Keys = NDArray[np.uint64]
Array = NDArray[Any]

BLOCK = 1024  # organisms whose working values stay in the nearest caches
_CACHE_LINE = 64  # bytes
TINY = 1e-300  # below this lie subnormal numbers, on which some processors are far slower

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with Numba on first use, cached on disk and free of the GIL."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Compile a function into its callers, so that handing it arrays costs nothing."""
    return _compile(function, forceinline=True)


def compiled_sums(function: Function) -> Function:
    """Compile a function whose sums may be regrouped, so that they use vector instructions."""
    return _compile(function, fastmath={"reassoc"})


def intrinsic(in_python: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `intrinsic`, with the function that stands for it under `NUMBA_DISABLE_JIT=1`."""
    return lambda typer: in_python if numba.config.DISABLE_JIT else numba.extending.intrinsic(typer)


def _compile(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = CodeCache(dispatcher)
    return cast(Function, dispatcher)


def _interpreted(function: Function) -> Function:
    """The function in Python, as silent as compiled code where its arithmetic overflows."""

    @wraps(function)
    def silent(*arguments: Any, **keywords: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*arguments, **keywords)

    silent.py_func = function  # type: ignore[attr-defined]
    return cast(Function, silent)


@compiled
def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that begin on a cache line, since a vector that straddles two takes twice as long."""
    count = 1
    for length in shape:
        count *= length
    spare = np.zeros(count + _CACHE_LINE, dtype)
    skipped = (-np.int64(spare.ctypes.data) % _CACHE_LINE) // spare.itemsize
    return spare[skipped : skipped + count].reshape(shape)


def filled(shape: int | tuple[int, ...], value: Any, dtype: Any = np.float64) -> Array:
    """`np.full`, in a third of its time for one organism."""
    array = np.empty(shape, dtype)
    array.fill(value)
    return array


def index_of(columns: Array) -> Array | slice:
    """The quickest index of these columns. For a lone one, that is a slice."""
    return slice(first := columns.item(), first + 1) if len(columns) == 1 else columns


def aligned_copy(array: Array) -> Array:
    """A copy that begins on a cache line, if it is long enough for that to matter."""
    if array.size < BLOCK or array.dtype.hasobject:
        return np.array(array)
    copy: Array = aligned_zeros.py_func(array.shape, array.dtype)  # type: ignore[attr-defined]
    copy[:] = array
    return copy
