"""A digest of all that a compiled function's machine code is made from."""

import hashlib
from collections.abc import Iterator
from numbers import Number
from types import CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

# What these give is settled by their versions, which the cache's folder is named for.
_LIBRARIES = ("numpy", "numba", "llvmlite", "math", "builtins", "typing")
_PLAIN = (Number, str, bytes, NoneType, EllipsisType, frozenset, np.generic, np.dtype, np.ufunc)

_FIRST_DIGESTS: WeakKeyDictionary[FunctionType, bytes] = WeakKeyDictionary()


class UnknowableError(Exception):
    """Something that the machine code depends on cannot be seen from here."""


def fingerprint(compiled: Any) -> str | None:
    """A hash of a compiled function's code, and of every function or constant that it reaches.

    None if that cannot be vouched for: the function reaches an object that Numba has been taught
    elsewhere, or a constant that has changed since it was compiled in.
    """
    try:
        return _digest(compiled.py_func, ()).hex()
    except (UnknowableError, AttributeError):  # the second, if Numba's private names have changed
        return None


def _digest(function: FunctionType, callers: tuple[Any, ...]) -> bytes:
    if function in callers:
        return b"itself"
    names = _names_in(function.__code__)
    reached = [function.__globals__[name] for name in names if name in function.__globals__]
    reached += [cell.cell_contents for cell in function.__closure__ or ()]
    everything = (function.__module__, function.__code__, function.__defaults__, *reached)
    digest = hashlib.sha256()
    for part in _parts(everything, names, (*callers, function)):
        digest.update(len(part).to_bytes(8, "little") + part)
    if _FIRST_DIGESTS.setdefault(function, digest.digest()) != digest.digest():
        raise UnknowableError
    return digest.digest()


def _parts(thing: Any, names: tuple[str, ...], callers: tuple[Any, ...]) -> Iterator[bytes]:
    """`names` are those that the enclosing code uses, which may be attributes of a module."""
    if isinstance(thing, _PLAIN):
        yield repr(thing).encode()
    elif isinstance(thing, np.ndarray):
        yield repr((thing.dtype, thing.shape)).encode() + thing.tobytes()
    elif isinstance(thing, tuple):
        yield repr((len(thing), getattr(thing, "_fields", ()))).encode()
        for item in thing:
            yield from _parts(item, names, callers)
    elif isinstance(thing, CodeType):
        yield thing.co_code + thing.co_exceptiontable
        yield repr((thing.co_name, thing.co_names, thing.co_varnames, thing.co_argcount)).encode()
        yield from _parts(thing.co_consts, names, callers)
    elif isinstance(thing, ModuleType):
        yield thing.__name__.encode()
        if not _is_library(thing.__name__) and thing not in callers:
            attributes = tuple(vars(thing)[name] for name in names if name in vars(thing))
            yield from _parts(attributes, names, (*callers, thing))
    else:
        yield _of_callable(thing, callers)


def _of_callable(thing: Any, callers: tuple[Any, ...]) -> bytes:
    if hasattr(thing, "py_func"):  # a compiled function
        options = sorted(map(_option, thing.targetoptions.items()))
        return repr(options).encode() + _digest(thing.py_func, callers)
    if _is_library(type(thing).__module__) and hasattr(thing, "_defn"):  # an intrinsic
        return _digest(thing._defn, callers)
    is_named_tuple = isinstance(thing, type) and hasattr(thing, "_fields")
    is_named = hasattr(thing, "__name__") and isinstance(getattr(thing, "__module__", None), str)
    if is_named_tuple or (is_named and _is_library(thing.__module__)):
        return repr((thing.__module__, thing.__name__, getattr(thing, "_fields", ()))).encode()
    raise UnknowableError


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return sum(map(_names_in, inner), code.co_names)


def _option(item: tuple[str, Any]) -> str:
    name, value = item
    return f"{name}={sorted(value) if isinstance(value, set) else value}"


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
