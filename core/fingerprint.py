"""A digest of all that a compiled function's machine code is made from."""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# What these give is settled by their versions, which the cache's folder is named for.
_LIBRARIES = ("numpy", "numba", "llvmlite", "math", "builtins")


def fingerprint(function: Any) -> str:
    """It changes with the function's code, and with any function or constant that it reaches."""
    digest = hashlib.sha256()
    for part in _parts(function, (), set()):
        digest.update(len(part).to_bytes(8, "little") + part)
    return digest.hexdigest()


def _parts(thing: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    """`names` are those that the enclosing code uses, which may be attributes of a module."""
    if isinstance(thing, ModuleType):
        yield from _of_module(thing, names, seen)
    elif hasattr(thing, "py_func"):  # a compiled function
        yield repr(sorted(map(_option, thing.targetoptions.items()))).encode()
        yield from _parts(thing.py_func, (), seen)
    elif isinstance(getattr(thing, "__wrapped__", thing), FunctionType):  # an intrinsic too
        yield from _of_function(getattr(thing, "__wrapped__", thing), seen)
    elif isinstance(thing, CodeType):
        yield thing.co_code + thing.co_exceptiontable
        yield repr((thing.co_names, thing.co_varnames, thing.co_argcount)).encode()
        yield from _parts(thing.co_consts, names, seen)
    elif isinstance(thing, np.ndarray):
        yield repr((thing.dtype, thing.shape)).encode() + thing.tobytes()
    elif isinstance(thing, tuple):
        yield repr((len(thing), getattr(thing, "_fields", ()))).encode()
        for item in thing:
            yield from _parts(item, names, seen)
    else:
        yield repr(thing).encode()


def _of_module(module: ModuleType, names: tuple[str, ...], seen: set[Any]) -> Iterator[bytes]:
    yield module.__name__.encode()
    if not _is_library(module.__name__) and (module, names) not in seen:
        seen.add((module, names))
        for name in names:
            if name in vars(module):
                yield from _parts(vars(module)[name], names, seen)


def _of_function(function: FunctionType, seen: set[Any]) -> Iterator[bytes]:
    yield f"{function.__module__}.{function.__qualname__}".encode()
    if function in seen or _is_library(function.__module__ or ""):
        return
    seen.add(function)
    names = _names_in(function.__code__)
    reached = [function.__globals__[name] for name in names if name in function.__globals__]
    reached += [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _parts((function.__code__, function.__defaults__, *reached), names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return sum(map(_names_in, inner), code.co_names)


def _option(item: tuple[str, Any]) -> str:
    name, value = item
    return f"{name}={sorted(value) if isinstance(value, set) else value}"


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
