"""Machine code on disk, so that only a first run compiles.

Numba's own cache misses an edit to a function in another file, cannot hold generated code, needs
a place that it can write, and shares an index between processes. Here each piece of code is one
file, named for everything that it was made from and put in place by one rename. So it is never
stale, any number of workers may start at once, and the folder can be deleted at any time.
"""

import hashlib
import logging
import os
import pickle
import secrets
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs

from .fingerprint import fingerprint


@cache
def cache_folder() -> Path:
    """Under `NUMBA_CACHE_DIR` if that is set, and else in the user's cache folder."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    versions = f"{sys.implementation.cache_tag}-numba-{numba.__version__}-numpy-{np.__version__}"
    return Path(root) / "thorndike" / versions


class CodeCache:
    """The machine code of one compiled function, in the form that Numba asks of a cache.

    Saving and loading use private names of Numba's. Whatever goes wrong with those, or with the
    files, the function is compiled as if there were no cache.
    """

    cache_path = None

    def __init__(self, function: Any) -> None:
        self.function = function

    def load_overload(self, signature: Any, target: Any) -> Any:
        """The code for these types of argument, or None if it has to be compiled."""
        with suppress(Exception):
            target.refresh()
            if path := self._path(signature, target.codegen()):
                stored = pickle.loads(path.read_bytes())
                return numba.core.compiler.CompileResult._rebuild(target, *stored)
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Keep newly compiled code for later runs."""
        with suppress(Exception):
            path = self._path(signature, compiled.codegen)
            # Dynamic globals are addresses, which another process cannot use.
            if path and not compiled.library.has_dynamic_globals:
                unfinished = path.with_name(f".{secrets.token_hex(8)}")
                path.parent.mkdir(parents=True, exist_ok=True)
                unfinished.write_bytes(numba.core.serialize.dumps(compiled._reduce()))
                unfinished.replace(path)

    def flush(self) -> None:
        """Numba calls this to recompile. No file is ever stale, so all may stay."""

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        """None for code that must not be kept."""
        code = fingerprint(self.function)
        if code is None:
            return None
        processor = codegen.magic_tuple()
        settings = numba.config.BOUNDSCHECK, numba.config.OPT
        key = repr((code, str(signature), processor, settings))
        name = self.function.py_func.__name__[:40]
        return cache_folder() / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


@cache
def _announce_compiling() -> None:
    """Once in a process."""
    logging.getLogger("thorndike").warning("Compiling for this processor. Later runs are quicker.")
