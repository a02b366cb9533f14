"""Printing that cannot fail, whatever the console's encoding and whether or not anyone reads it."""

import codecs
import io
import os
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO, cast

_ERROR_HANDLER = "thorndike-spell-out"
_SIGNS = {
    "≥": ">=",
    "≤": "<=",
    "≈": "~",
    "−": "-",
    "–": "-",
    "—": "-",
    "·": "*",
    "×": "x",
    "±": "+/-",
    "→": "->",
    "←": "<-",
    "∞": "inf",
    "²": "^2",
}


def spell_out_unprintable() -> None:
    """Have the console write what it lacks in other characters: "≥" as ">=", and "β" as "beta"."""
    codecs.register_error(_ERROR_HANDLER, _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """ASCII for the characters that could not be encoded, and the place to go on from."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    characters = error.object[error.start : error.end]
    return "".join(map(_in_ascii, characters)), error.end


def _in_ascii(character: str) -> str:
    """A sign's usual spelling, a Greek letter's name, or else the character's escape."""
    if character in _SIGNS:
        return _SIGNS[character]
    name = unicodedata.name(character, "").split()
    if name[:1] == ["GREEK"] and name[-2] == "LETTER":
        return name[-1].title() if character.isupper() else name[-1].lower()
    plain = unicodedata.normalize("NFKC", character)  # "…" is "...", and "₁" is "1"
    return plain.encode("ascii", "backslashreplace").decode()


class Forgiving:
    """A stream that falls silent when its reader has gone, as `head` does, so that work goes on."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    @classmethod
    def of(cls, stream: TextIO | None) -> TextIO:
        """A forgiving form of a standard stream, which is None if it was closed from the start."""
        return cast(TextIO, cls(stream or io.StringIO()))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        """Write the text, if it can be written."""
        with self._silenced_on_failure():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        """Flush the stream, if it can be flushed."""
        with self._silenced_on_failure():
            self._stream.flush()

    @contextmanager
    def _silenced_on_failure(self) -> Iterator[None]:
        """After a failure, send the stream nowhere. Python would else fail again as it exits."""
        try:
            yield
        except OSError:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)
