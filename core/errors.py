"""The one error that stands for a user's mistake."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A mistake in a user's input. `key` is the dotted path to it, where there is one."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message, key)
        self.message = message
        self.key = key

    def __str__(self) -> str:
        return f"{self.key}: {self.message}" if self.key else self.message

    def under(self, *parents: object) -> "InputError":
        """The same mistake, as seen from an enclosing table."""
        return InputError(self.message, ".".join(filter(None, map(str, (*parents, self.key)))))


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
    listed = ", ".join(names[:40]) + (", …" if len(names) > 40 else "")
    return f"unknown {what} '{word}'.{hint} Choose from: {listed or 'none'}."
