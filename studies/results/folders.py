"""Result folders, which appear whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ...core import InputError
from .manifest import MANIFEST, manifest_text, read_manifest

# Where results go when no folder is named.
_RESULTS = Path("results")


class _Move(NamedTuple):
    """One file's renaming."""

    source: Path
    target: Path


def new_folder_name(stem: str) -> Path:
    """A folder under results/ that does not exist yet, named for `stem` and the time."""
    name = f"{Path(stem).stem}-{datetime.now():%Y%m%d-%H%M%S}"
    folder = _RESULTS / name
    number = 1
    while folder.exists():
        number += 1
        folder = _RESULTS / f"{name}-{number}"
    return folder


def replaceable_files(folder: Path, force: bool) -> list[str]:
    """The files of the result that `folder` holds, if it holds one.

    Raises:
        InputError: If a result may not go there: a file is in the folder's place, or it holds a
            result and `force` is not set.
    """
    paths = (folder, *folder.absolute().parents)
    nearest = next(path for path in paths if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so results cannot go there. Name a folder.")
    if not (folder / MANIFEST).exists():
        return []
    listed = read_manifest(folder)["files"]
    if not force:
        raise InputError(f"{folder} holds a result already. Choose another folder, or add --force.")
    present = [name for name in listed if (folder / name).exists()]
    return [MANIFEST, *present]


@contextmanager
def staged(
    folder: Path, info: Mapping[str, Any], force: bool = False, later: Sequence[str] = ()
) -> Iterator[Path]:
    """A hidden folder to write in, whose files move to `folder` when the block ends well.

    Args:
        folder: Where the result goes.
        info: Goes in run.json, which moves last: a folder that has it is complete.
        force: Replace the result that is there.
        later: Files that a sweep will add, for run.json to list now.

    Raises:
        InputError: If a result may not go there, or a user's own file would be overwritten.
    """
    replaceable_files(folder, force)  # refuse before anything is written
    # A rename cannot leave its file system, so the stage is in the folder or beside it.
    home = folder if folder.exists() else folder.parent
    stage = _hidden_path(home, "unfinished")
    stage.mkdir(parents=True)
    try:
        yield stage
        files = sorted(path.name for path in stage.iterdir())
        (stage / MANIFEST).write_text(manifest_text(info, [*files, *later]), encoding="utf-8")
        if folder.exists():
            _swap(stage, folder, new=[*files, MANIFEST], old=replaceable_files(folder, force))
        else:
            stage.rename(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _hidden_path(home: Path, purpose: str) -> Path:
    """A name in `home` that no other process will choose."""
    return home / f".{purpose}-{secrets.token_hex(4)}"


def _swap(stage: Path, folder: Path, new: list[str], old: list[str]) -> None:
    """Put the stage's `new` files in place of the folder's `old` ones, or change nothing."""
    for name in new:
        if name not in old and (folder / name).exists():
            raise InputError(
                f"{folder / name} is in the way, and Thorndike did not write it. Move it, or "
                "choose another folder."
            )
    aside = _hidden_path(folder, "replaced")
    moves_out = [_Move(folder / name, aside / name) for name in old]
    moves_in = [_Move(stage / name, folder / name) for name in new]
    aside.mkdir()
    try:
        _move_all_or_none(moves_out + moves_in)
    except BaseException:
        aside.rmdir()
        raise
    shutil.rmtree(aside)


def _move_all_or_none(moves: list[_Move]) -> None:
    """Make the moves in order. After an error or Ctrl-C, undo those that were made."""
    begun = []
    try:
        for move in moves:
            # Noted first, since Ctrl-C can come between a rename and the next line.
            begun.append(move)
            move.source.rename(move.target)
    except BaseException:
        for move in reversed(begun):
            if not move.source.exists():
                move.target.rename(move.source)
        raise
