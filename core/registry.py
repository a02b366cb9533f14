"""Rules and tasks by name, and the plug-ins that add to them."""

import hashlib
import sys
import traceback
import types
from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Generic, TypeVar

from .errors import InputError, unknown
from .parameters import spelling

Kind = TypeVar("Kind")

PLUGINS: dict[str, tuple[str, bytes]] = {}
"""The file name and the source of each plug-in that has run, by its module's name."""


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("thorndike.")


class Registry(Generic[Kind]):
    """Classes by name. A class joins when it is defined with a `name`."""

    def __init__(self, what: str) -> None:
        self.what = what
        self._classes: dict[str, tuple[str, type[Kind]]] = {}

    def add(self, name: str, kind: type[Kind]) -> None:
        _, holder = self._classes.get(spelling(name), (name, kind))
        if is_built_in(holder) and not is_built_in(kind):
            raise InputError(f"'{name}' is a built-in {self.what}. Give yours another name.")
        self._classes[spelling(name)] = name, kind

    def __getitem__(self, name: object) -> type[Kind]:
        if spelling(str(name)) not in self._classes:
            _load_entry_points()
        if spelling(str(name)) not in self._classes:
            hint = f" For a {self.what} of your own, add --plugin FILE.py or call load_plugin."
            raise InputError(unknown(self.what, name, self) + hint)
        return self._classes[spelling(str(name))][1]

    def __iter__(self) -> Iterator[str]:
        _load_entry_points()
        return iter(sorted(name for name, _ in self._classes.values()))


@cache
def _load_entry_points() -> None:
    for entry in entry_points(group="thorndike.plugins"):
        entry.load()


def load_plugin(path: str | Path) -> None:
    """Run a Python file that defines rules or tasks, so that scenarios can name them."""
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read the plug-in {path}: {error.strerror}.") from None
    run_plugin(str(path), source)


def run_plugin(filename: str, source: bytes) -> None:
    """Run a plug-in's source, once in each process."""
    module = types.ModuleType(f"thorndike_plugin_{hashlib.sha256(source).hexdigest()[:12]}")
    if module.__name__ in sys.modules:
        return
    module.__file__ = filename
    sys.modules[module.__name__] = module
    try:
        exec(compile(source, filename, "exec"), vars(module))
    except Exception as error:
        del sys.modules[module.__name__]
        unplaced = f"the plug-in {filename} failed: {type(error).__name__}: {error}"
        raise InputError(plugin_fault(error, filename) or unplaced) from error
    PLUGINS[module.__name__] = filename, source


def plugin_fault(error: Exception, *filenames: str) -> str | None:
    """Where an error arose in a plug-in, and what it was. None if it did not pass through one."""
    files = {*filenames, *(filename for filename, _ in PLUGINS.values())}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in files:
            place = f"the plug-in {frame.filename} failed at line {frame.lineno}"
            return f"{place}: {type(error).__name__}: {error}"
    return None
