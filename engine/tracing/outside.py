"""What a traced method reads beside its arrays: `self`, globals and the variables of a closure.

Each such value becomes part of the compiled code. So it is noted, and the method is traced again
once it has changed.
"""

import inspect
import pickle
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ...core import Batch, Repertoire, Rule
from ...core.capabilities import Capabilities
from ...core.parameters import Parameter
from .arrays import traced
from .expressions import LeftToNumPyError, UntraceableError
from .functions import FROM_SCIPY, OWN_DRAWS, TracedNumPy

Getter = Callable[[Any, Batch], Any]
"""Finds a value, given the rule or the task and its batch."""

Noted = dict[tuple[Any, ...], tuple[Getter, Any]]
"""By its key, each value's getter and its snapshot."""

ABSENT = object()
_UNCHANGING = (int, bool, str, type(None), frozenset, object)
_GLOBAL_GENERATORS = (random.Random, np.random.RandomState)
_LIBRARIES = {*sys.stdlib_module_names, "thorndike", "numpy", "scipy", "numba", "pandas"}


class Reads:
    """The values that a trace has read.

    Attributes:
        layouts: For each array that it has asked its batch for, what `layout_of` gave.
        changeable: Those that may change although the rule or the task and its batch stay the same.
    """

    def __init__(self) -> None:
        self._seen: Noted = {}
        self.layouts: dict[str, Any] = {}
        self.changeable: Noted = {}

    def note(self, key: tuple[Any, ...], getter: Getter, value: Any, can_change: bool) -> None:
        """Note what a getter gave."""
        noted = self._seen.setdefault(key, (getter, _snapshot(value)))
        if can_change:
            self.changeable[key] = noted

    def first_changed(self, owner: Any, batch: Batch) -> tuple[Any, ...] | None:
        """The key of a value that is now different, or None if all are as they were."""
        state = vars(batch)
        for name, layout in self.layouts.items():
            if layout_of(state.get(name)) != layout:
                return (name,)
        return first_different(self._seen, owner, batch)


def first_different(values: Noted, owner: Any, batch: Batch) -> tuple[Any, ...] | None:
    """The key of a noted value that is now different, or None if all are as they were."""
    for key, (getter, snapshot) in values.items():
        now = getter(owner, batch)
        if now is not snapshot and _snapshot(now) != snapshot:
            return key
    return None


def layout_of(array: Any) -> Any:
    """An array's shape for one organism, and its type. None for anything else."""
    return (array.shape[:-1], array.dtype) if isinstance(array, np.ndarray) else None


def _snapshot(value: Any) -> Any:
    """Something that is equal for two values only if they are the same."""
    if type(value) is float:
        return value.hex()
    if type(value) is set:
        return frozenset(value)
    is_whole = type(value) in _UNCHANGING or isinstance(value, ModuleType | type | Repertoire)
    if is_whole or inspect.isroutine(value):
        return value
    try:
        return pickle.dumps(value)
    except Exception:
        problem = f"It reads a {type(value).__name__}, in which a change could not be seen."
        raise UntraceableError(f"{problem} Put what it needs on the batch, in `begin`.") from None


class Outside:
    """Gives one trace the values from outside, in forms that work with symbols."""

    def __init__(self, owner: Capabilities, batch: Batch) -> None:
        self.reads = Reads()
        self._owner = owner
        self._batch = batch
        self.owner = _Owner(self, type(owner))

    def read(self, key: tuple[Any, ...], getter: Getter, can_change: bool = True) -> Any:
        """A value, which is noted under a key that ends in its name."""
        value = getter(self._owner, self._batch)
        if not _is_library(value):
            self.reads.note(key, getter, value, can_change and not self._owner.trusted)
        return self._for_tracing(value, key, getter)

    def declaration_of(self, name: str) -> Parameter | None:
        """What the rule declares of a trait, or None if it has no such trait."""
        owner = self._owner
        return (
            owner.parameters()[name] if isinstance(owner, Rule) and name in owner.traits() else None
        )

    def _for_tracing(self, value: Any, key: tuple[Any, ...], getter: Getter) -> Any:
        if value is random or isinstance(getattr(value, "__self__", None), _GLOBAL_GENERATORS):
            raise UntraceableError(OWN_DRAWS)
        if value is np:
            return TracedNumPy()
        if isinstance(value, np.ndarray) and value.dtype.kind in "bif":
            table = traced(value)
            table.flags.writeable = False
            return table
        if isinstance(value, FunctionType):
            if value.__module__.startswith("scipy.special"):
                return FROM_SCIPY.get(value.__name__, value)
            return self.rebuilt(value)
        is_users_class = isinstance(value, type) and not _is_library(value)
        if is_users_class or isinstance(value, ModuleType | Repertoire):
            return _Namespace(self, key, getter)
        return value

    def rebuilt(self, function: FunctionType) -> Callable[..., Any]:
        """A copy of a user's function, whose globals and closure are read through this object."""
        if _is_library(function):
            return function
        code = function.__code__
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        closure = tuple(self._cell(name, cell, function) for name, cell in cells)
        names = _Globals(self, function.__globals__)
        copy = FunctionType(code, names, code.co_name, function.__defaults__, closure)
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy

    def _cell(self, name: str, cell: CellType, function: FunctionType) -> CellType:
        with suppress(ValueError):  # it is empty
            if name != "__class__" and cell.cell_contents is not function:
                return CellType(self.read((id(cell), name), lambda *_: cell.cell_contents))
        return cell


def _is_library(value: Any) -> bool:
    """Whether a value is a library's module, class or function, which is taken not to change."""
    if not (isinstance(value, ModuleType | type | np.ufunc) or inspect.isroutine(value)):
        return False
    default = "numpy" if isinstance(value, np.ufunc) else ""
    name = (
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", default)
    )
    return (name or "").partition(".")[0] in _LIBRARIES


class _Globals(dict[str, Any]):
    """A function's globals, each read when the function first asks for it."""

    def __init__(self, outside: Outside, real: dict[str, Any]) -> None:
        super().__init__(__builtins__=real["__builtins__"], __name__=real.get("__name__"))
        self._outside = outside
        self._real = real

    def __missing__(self, name: str) -> Any:
        real = self._real
        if name == "super":
            return _super
        if name not in real:
            raise KeyError(name)
        return self._outside.read((id(real), name), lambda *_: real.get(name, ABSENT))


def _super(*given: Any) -> Any:
    """Stands for `super`, so that what a parent's method reads is noted too."""
    frame = sys._getframe(1)
    first = frame.f_code.co_varnames[0]
    start, owner = given or (frame.f_locals["__class__"], frame.f_locals[first])
    return _Parents(super(start, owner), owner) if type(owner) is _Owner else super(start, owner)


class _Parents:
    def __init__(self, parents: Any, owner: "_Owner") -> None:
        self.__found = parents, owner

    def __getattr__(self, name: str) -> Any:
        parents, owner = self.__found
        member = getattr(parents, name)
        if isinstance(member, MethodType) and member.__self__ is owner:
            return MethodType(owner._found[0].rebuilt(member.__func__), owner)
        return member


class _Namespace:
    """A module, a class or a repertoire, whose attributes are noted one by one."""

    def __init__(self, outside: Outside, key: tuple[Any, ...], getter: Getter) -> None:
        self.__found = outside, key, getter

    def __getattr__(self, name: str) -> Any:
        outside, key, getter = self.__found
        can_change = key != ("repertoire",)
        return outside.read((*key, name), lambda *at: getattr(getter(*at), name), can_change)

    def __call__(self, *given: Any, **options: Any) -> Any:
        outside, _, getter = self.__found
        return getter(outside._owner, outside._batch)(*given, **options)


class _Owner:
    """Stands for `self`. Its methods are traced too, and its other attributes are noted."""

    def __init__(self, outside: Outside, kind: type[Capabilities]) -> None:
        vars(self)["_found"] = outside, kind

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for `super` and `isinstance`
        return self._found[1]  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        outside, kind = self._found
        member = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
        function = (
            getattr(member, "__func__", member) if isinstance(member, staticmethod) else member
        )
        if isinstance(function, FunctionType):
            if not kind.is_traced(name):  # a subclass's own, which may do anything
                raise LeftToNumPyError
            copy = outside.rebuilt(function)
            return copy if isinstance(member, staticmethod) else MethodType(copy, self)
        value = getattr(outside._owner, name)
        is_fixed = name in kind.model_fields and (value is None or np.isscalar(value))
        is_fixed |= name in ("model_fields_set", "compiled")
        return outside.read(("self", name), lambda owner, _: getattr(owner, name), not is_fixed)

    def __setattr__(self, name: str, value: Any) -> None:
        raise UntraceableError("Keep all state in arrays on the batch.")
