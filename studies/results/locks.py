"""One writer to a folder. The operating system holds the lock, and frees it when a process dies.

The lock's file is in the folder. For a folder that does not exist yet it is beside it, so that the
folder can appear whole.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

import filelock

from ...core import InputError

_LOCK = ".thorndike-lock"

# The folders that the present command has locked for its whole length.
_RESERVED: set[Path] = set()


class BusyError(InputError):
    """Another command is writing the folder."""


def locked(folder: Path) -> AbstractContextManager[None]:
    """Keep all other writers out of a folder, for the length of a block.

    Raises:
        BusyError: If another writer has it.
    """
    return nullcontext() if folder.resolve() in _RESERVED else _taking_locks(folder)


@contextmanager
def _taking_locks(folder: Path) -> Iterator[None]:
    """Hold the lock beside a folder, the one in it, or both."""
    place = folder.resolve()  # the same, by whatever link it is reached
    beside = place.parent / f".{place.name}{_LOCK}"
    with ExitStack() as stack:
        try:
            if not place.exists() or beside.exists():
                stack.enter_context(_parents_made(place))
                stack.enter_context(_holding(beside))
            if place.exists():
                stack.enter_context(_holding(place / _LOCK))
        except filelock.Timeout:
            raise BusyError(
                f"{folder} is in use: another command is writing it. Wait for that to end, or "
                "choose another folder."
            ) from None
        yield


@contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Lock a folder ahead of the work, on behalf of whatever in this process then writes it."""
    place = folder.resolve()
    with _taking_locks(folder):
        try:
            _RESERVED.add(place)
            yield
        finally:
            _RESERVED.discard(place)


def begun_in(parent: Path) -> list[Path]:
    """The new folders in `parent` whose commands are still at work, or were killed."""
    locks = parent.glob(f".?*{_LOCK}")
    return [parent / lock.name.removeprefix(".").removesuffix(_LOCK) for lock in locks]


@contextmanager
def _holding(path: Path) -> Iterator[None]:
    """Hold the lock on a file, and leave no file behind."""
    with filelock.FileLock(path, blocking=False):
        try:
            yield
        finally:
            # While it is still ours, or it might be the next writer's lock that went.
            with suppress(OSError):
                path.unlink()


@contextmanager
def _parents_made(folder: Path) -> Iterator[None]:
    """Make the folders above one, and remove them afterwards if nothing was put in them."""
    missing = [parent for parent in folder.parents if not parent.exists()]
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for parent in missing:
            with suppress(OSError):
                parent.rmdir()
