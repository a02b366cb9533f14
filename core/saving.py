"""What a pickle holds: each class by its name alone, and state that carries a version."""

import copyreg
import pkgutil
from contextlib import suppress
from importlib import import_module
from typing import Any, ClassVar, TypeVar

from .errors import InputError
from .migrations import RENAMED, UPGRADES

State = dict[str, Any]
Kind = TypeVar("Kind", bound=type)

# Raise it, and add an upgrade to migrations.py, when a saved field changes its name or meaning.
STATE_VERSION = 4

_VERSION_KEY = "__thorndike_state__"
_UNMARKED_VERSION = 1

# The packages whose classes are stored by name, in the order in which `restore` searches them.
_PACKAGES = tuple(f"thorndike.{name}" for name in ("model", "agents", "engine", "core", "data"))
_CLASSES: dict[str, Any] = {}
_MAKE_BLANK = (vars(copyreg)["__newobj__"], object.__new__)


def stored_by_name(kind: Kind) -> Kind:
    """Let pickles know a class of Thorndike's by its name, so that it can move to another module.

    Raises:
        TypeError: Another such class has that name.
    """
    if ".".join((kind.__module__ or "").split(".")[:2]) in _PACKAGES:
        namesake = _CLASSES.get(kind.__name__, kind)
        if namesake.__module__ != kind.__module__:
            raise TypeError(f"{namesake} and {kind} are stored by name, and need different names.")
        _CLASSES[kind.__name__] = kind
        kind.__reduce_ex__ = _reduce_by_name  # type: ignore[assignment, method-assign]
    return kind


def _reduce_by_name(self: object, protocol: int) -> Any:
    usual: Any = object.__reduce_ex__(self, max(protocol, 2))
    name = type(self).__name__
    if _CLASSES.get(name) is not type(self) or usual[0] not in _MAKE_BLANK:  # a user's subclass
        return usual
    _, (_, *arguments), *contents = usual
    return restore, (name, *arguments), *contents


def restore(name: str, *arguments: Any) -> Any:
    """A blank object of the class with this name. Pickles call it, so it must never move.

    Raises:
        InputError: There is no such class.
    """
    name = RENAMED.get(name, name)
    modules = (
        module.name
        for package in _PACKAGES
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    )
    while name not in _CLASSES:
        module = next(modules, None)
        if module is None:
            raise InputError(
                f"this pickle holds a {name}, which this version of Thorndike does not know. "
                "Install a newer version."
            )
        with suppress(ModuleNotFoundError):  # it needs an extra, such as Gymnasium
            import_module(module)
    return _CLASSES[name].__new__(_CLASSES[name], *arguments)


class Saved:
    """An object that pickles the fields named in `_saved`, and nothing else."""

    _saved: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        stored_by_name(cls)

    def __getstate__(self) -> State:
        return with_version({name: getattr(self, name) for name in self._saved})

    def __setstate__(self, state: State) -> None:
        vars(self).update(up_to_date(type(self), state))


def with_version(state: State) -> State:
    """The state, marked with the present version."""
    return {_VERSION_KEY: STATE_VERSION, **state}


def up_to_date(kind: type, stored: State) -> State:
    """The stored state of an object of class `kind`, as the present version has it.

    Raises:
        InputError: A later release stored it.
    """
    state = dict(stored)
    version = state.pop(_VERSION_KEY, _UNMARKED_VERSION)
    if version > STATE_VERSION:
        raise InputError(
            f"this was pickled with state version {version}, and this version of Thorndike knows "
            f"versions up to {STATE_VERSION}. Install a newer version."
        )
    for old_version in range(version, STATE_VERSION):
        for base in kind.__mro__:
            is_ours = base.__module__.startswith("thorndike.")
            if is_ours and (base.__name__, old_version) in UPGRADES:
                state = UPGRADES[base.__name__, old_version](state)
    return state
