"""One writer to a folder. The operating system holds the lock, and frees it when a process dies."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from ...core import InputError

_LOCK_FILE = ".thorndike-lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out of a folder, which is made if need be, for the length of a block.

    Raises:
        InputError: If a file is in the folder's place, or another writer has the lock.
    """
    place = folder.resolve()
    with made(folder), ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(place / _LOCK_FILE, blocking=False))
        except filelock.Timeout:
            raise InputError(
                f"{folder} is in use: another command is writing it. Wait for that to end, or "
                "choose another folder."
            ) from None
        except OSError as error:  # the user knows the folder, and not the lock's file
            raise OSError(error.errno, error.strerror, str(folder)) from None
        try:
            yield
        finally:
            # While it is still ours, or it might be the next writer's lock that went.
            with suppress(OSError):
                (place / _LOCK_FILE).unlink()


@contextmanager
def made(folder: Path) -> Iterator[None]:
    """Make a folder and its parents, and remove them afterwards if nothing was put in them.

    Raises:
        InputError: If a file is in the place of one of them.
    """
    place = folder.resolve()
    with ExitStack() as stack:
        for path in (*reversed(place.parents), place):
            if not path.exists():
                path.mkdir(exist_ok=True)
                stack.callback(remove_if_empty, path)
            elif not path.is_dir():
                raise InputError(f"{path} is a file, so results cannot go there. Name a folder.")
        yield


def remove_if_empty(folder: Path) -> None:
    """Remove a folder, unless something is in it."""
    with suppress(OSError):
        folder.rmdir()


def require_writable(path: Path) -> None:
    """Refuse a file that could not be replaced, or a folder that takes no files. Nothing changes.

    Raises:
        InputError: If it is read-only, or another program holds it open, as Excel does on Windows.
    """
    try:
        if path.is_dir():
            tempfile.TemporaryFile(dir=path).close()
        else:
            path.open("r+b").close()
            path.replace(path)  # Windows refuses this even if the holder lets others write
    except OSError as error:
        raise InputError(
            f"{path} is open in another program, or is read-only ({error.strerror}). Close it, or "
            "choose another folder."
        ) from None
