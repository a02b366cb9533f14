"""The one error that stands for a user's mistake."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_MOST_LISTED = 40  # choices in a message


class InputError(ValueError):
    """A mistake in a user's input.

    Args:
        message: What is wrong, and what would be right.
        key: The dotted path to the mistake, such as "groups.0.rate", where there is one.
    """

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message, key)
        self.message = message
        self.key = key

    def __str__(self) -> str:
        return f"{self.key}: {self.message}" if self.key else self.message

    def under(self, *parents: object) -> "InputError":
        """The same mistake, as seen from an enclosing table."""
        parts = [str(part) for part in (*parents, self.key)]
        return InputError(self.message, ".".join(filter(None, parts)))


@contextmanager
def within(*parents: object) -> Iterator[None]:
    """Prefix the key of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise error.under(*parents) from None


def unknown(what: str, word: object, known: Iterable[str]) -> str:
    """Say that a name is not known, with the nearest name and the choices."""
    names = list(known)
    nearest = difflib.get_close_matches(str(word).lower(), names, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listed = ", ".join(names[:_MOST_LISTED])
    if len(names) > _MOST_LISTED:
        listed += ", …"
    return f"unknown {what} '{word}'.{hint} Choose from: {listed or 'none'}."


def name_taken(name: str) -> InputError:
    """The error for a parameter or a state that has a name of the engine's."""
    return InputError(f"'{name}' is a name of the engine's. Give your parameter or state another.")
