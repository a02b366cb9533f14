"""From what a user's model calls its actions and outcomes to a rule's indices."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ...core import InputError, limits
from ...core.arrays import Floats
from ...core.errors import unknown, within
from ...core.saving import stored_by_name


@stored_by_name
class Names:
    """Some different things in an order, such as actions. Each may be anything hashable.

    Args:
        what: What one of them is called in messages.
        given: The things.
    """

    __slots__ = ("given", "index", "what")

    def __init__(self, what: str, given: Iterable[Hashable]) -> None:
        self.what = what
        key = f"{what}s"
        # A set's order changes from one run of Python to the next, and the draws would with it.
        if isinstance(given, (str, set, frozenset)) or not isinstance(given, Iterable):
            raise InputError(f"must be a list of names, not {given!r}.", key)
        self.given = tuple(given)
        if not 1 <= len(self.given) <= limits.ACTIONS:
            raise InputError(f"must have from 1 to {limits.ACTIONS:,} names.", key)
        try:
            self.index = {name: index for index, name in enumerate(self.given)}
        except TypeError:
            raise InputError("must be names, numbers or tuples.", key) from None
        if len(set(map(str, self.index))) < len(self.given):
            raise InputError(f"must all differ, and {list(self.given)} do not.", key)

    def words(self) -> tuple[str, ...]:
        """The names as text."""
        return tuple(map(str, self.given))

    def marked(self, some: Any, key: str) -> Floats:
        """1 for each name that is among `some`, and 0 for the others."""
        if isinstance(some, str) or not isinstance(some, Iterable):
            raise InputError(f"must be a list of {self.what}s, not {some!r}.", key)
        marks = np.zeros(len(self.given))
        with within(key):
            marks[[self.index_of(name) for name in some]] = 1
        if not marks.any():
            raise InputError(f"needs at least one {self.what}.", key)
        return marks

    def __contains__(self, name: Any) -> bool:
        try:
            return name in self.index
        except TypeError:  # it is not hashable
            return False

    def index_of(self, name: Any) -> int:
        """The place of a name, or an error that lists the names."""
        try:
            return self.index[name]
        except (KeyError, TypeError):
            raise InputError(unknown(self.what, name, self.words())) from None
