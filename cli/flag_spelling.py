"""The studies' errors name an option by its Python keyword. A command spells it as its flag."""

import re
from collections.abc import Callable
from functools import wraps

_KEYWORD = re.compile(r"`([a-z_]+)=([^`]*)`")
_MAPPING = re.compile(r"\{(.+): (.+)\}")
_FLAG_OF_KEYWORD = {"rules": "rule", "inputs": "input"}


def with_flags(text: str) -> str:
    """The text with `max_draws=` as --max-draws, and `pays={ACTION: COL}` as --pays ACTION=COL."""

    def flag(option: re.Match[str]) -> str:
        name = _FLAG_OF_KEYWORD.get(option[1], option[1]).replace("_", "-")
        value = _MAPPING.sub(r"\1=\2", option[2]).replace("(LOW, HIGH)", "LOW:HIGH")
        return f"--{name} {value}".rstrip()

    return _KEYWORD.sub(flag, text)


def naming_flags(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with flags in place of keywords in any `InputError` that it raises."""

    @wraps(command)
    def run(**options: object) -> None:
        from ..core import InputError

        try:
            command(**options)
        except InputError as error:
            error.message, error.key = with_flags(error.message), with_flags(error.key)
            raise

    return run
