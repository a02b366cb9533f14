"""Result folders, which appear whole or not at all."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from ...core import InputError
from .locks import BusyError, begun_in, locked, reserved
from .manifest import MANIFEST, listed_names, read_manifest, write_manifest
from .series import SERIES, run_files
from .swap import discard_stage, names_in, settle, stage_of, swap

# Where results go when no folder is named.
_RESULTS = Path("results")


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Lock a folder for the length of a block, and first mend what a killed command left.

    Raises:
        InputError: If a file is in the folder's place, or another command is writing it.
    """
    _require_no_file_in_place(folder)
    with locked(folder):
        shutil.rmtree(_forerunner(folder), ignore_errors=True)
        settle(folder)
        yield


@contextmanager
def reserved_folder(folder: Path | None, stem: str) -> Iterator[Path]:
    """A command's folder, locked from before its work, so that the work is sure of its place.

    Args:
        folder: By default, a new one under results/, named for `stem` and the time.
        stem: What the result is made from.

    Raises:
        InputError: If a file is in the folder's place, or another command is writing it.
    """
    with ExitStack() as stack:
        if folder is None:
            folder = _reserve_new_name(stem, stack)
        else:
            _require_no_file_in_place(folder)
            stack.enter_context(reserved(folder))
        with writing(folder):
            yield folder


def replaceable_files(folder: Path, force: bool) -> list[str]:
    """What Thorndike wrote of the result that `folder` holds, if it holds one.

    Raises:
        InputError: If it holds a result and `force` is not set.
    """
    if not (folder / MANIFEST).exists():
        return []
    manifest = read_manifest(folder)
    if not force:
        raise InputError(f"{folder} holds a result already. Choose another folder, or add --force.")
    names = {MANIFEST, *listed_names(manifest)}
    if SERIES in names and (folder / SERIES).is_dir():
        names.update(f"{SERIES}/{name}" for name in run_files(folder / SERIES, manifest))
    return sorted(name for name in names if (folder / name).exists())


@contextmanager
def staged(
    folder: Path, info: Mapping[str, Any], force: bool = False, later: Sequence[str] = ()
) -> Iterator[Path]:
    """A hidden folder to write in, whose files all go to `folder` when the block ends well.

    The caller is `writing` the folder.

    Args:
        folder: Where the result goes.
        info: Goes in run.json.
        force: Replace the result that is there.
        later: Files that a sweep will add, for run.json to list now.

    Raises:
        InputError: If a result may not go there, or a user's own file would be overwritten.
    """
    replaceable_files(folder, force)  # refuse before anything is written
    # A rename cannot leave its file system, so the stage is in the folder or beside it.
    home = folder if folder.exists() else _forerunner(folder)
    try:
        with empty_stage(home) as stage:
            yield stage
            write_manifest(stage, info, [*names_in(stage), *later])
            if not folder.exists():
                stage.rename(folder.resolve())
            elif home == folder:
                swap(folder, replaceable_files(folder, force))
            else:
                _move_into_new_folder(stage, folder, force)
    finally:
        shutil.rmtree(_forerunner(folder), ignore_errors=True)


@contextmanager
def empty_stage(folder: Path) -> Iterator[Path]:
    """A folder's stage, empty at first. What is not swapped in by the block's end is removed."""
    try:
        discard_stage(folder)
        stage_of(folder).mkdir(parents=True)
        yield stage_of(folder)
    finally:
        discard_stage(folder)


def _move_into_new_folder(stage: Path, folder: Path, force: bool) -> None:
    """Put a result in a folder that someone made while the result was being written."""
    with empty_stage(folder) as inner:
        inner.rmdir()
        stage.rename(inner)
        swap(folder, replaceable_files(folder, force))


def _forerunner(folder: Path) -> Path:
    """The hidden folder in which a folder's first result is written."""
    place = folder.resolve()
    return place.parent / f".{place.name}.thorndike-new"


def _require_no_file_in_place(folder: Path) -> None:
    """Refuse a folder that is a file, or lies below one."""
    paths = (folder, *folder.absolute().parents)
    nearest = next(path for path in paths if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so results cannot go there. Name a folder.")


def _reserve_new_name(stem: str, stack: ExitStack) -> Path:
    """A name under results/ that no folder has, and that no other command is about to use."""
    _require_no_file_in_place(_RESULTS)
    # No later command will name these folders, so what their killed commands left is cleared here.
    for begun in begun_in(_RESULTS):
        with suppress(InputError, OSError), writing(begun):
            pass
    name = f"{Path(stem).stem}-{datetime.now():%Y%m%d-%H%M%S}"
    numbers = count(2)
    folder = _RESULTS / name
    while True:
        if not folder.exists():
            with suppress(BusyError):
                stack.enter_context(reserved(folder))
                return folder
        folder = _RESULTS / f"{name}-{next(numbers)}"
