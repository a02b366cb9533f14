"""Pickled state, which carries a version so that a later release can upgrade it."""

from collections.abc import Callable
from typing import Any, ClassVar

from .errors import InputError

State = dict[str, Any]
Upgrade = Callable[[State], State]

# Raise it, and register an `upgrade`, whenever a saved field changes its name or its meaning.
STATE_VERSION = 2

_VERSION_KEY = "__thorndike_state__"
_UNMARKED_VERSION = 1
_UPGRADES: dict[tuple[type, int], Upgrade] = {}


class Saved:
    """An object that pickles the fields named in `_saved`, and nothing else."""

    _saved: ClassVar[tuple[str, ...]]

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
            if (base, old_version) in _UPGRADES:
                state = _UPGRADES[base, old_version](state)
    return state


def upgrade(kind: type, from_version: int) -> Callable[[Upgrade], Upgrade]:
    """Register a function that takes the state of a `kind` from one version to the next."""

    def register(function: Upgrade) -> Upgrade:
        _UPGRADES[kind, from_version] = function
        return function

    return register
