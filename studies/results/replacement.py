"""Replacing a folder's result by renames, so that a kill loses neither the old one nor the new.

The folder itself stays put, since it may be the current directory, a link or a mount, and the
user's own files are never touched. The work is done in a hidden folder inside it:

1. The new files are written in `new/`, the staging folder.
2. The old files move to `old/`.
3. The empty file `decided` commits the replacement.
4. The new files move in.

run.json is the first out and the last in, so a folder that has it is whole. After a kill, `repair`
undoes a replacement that was not committed, and completes one that was.
"""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from ...core import InputError
from .locks import remove_if_empty
from .manifest import MANIFEST
from .migrations import upgrade_linked_replacement

_WORK = Path(".thorndike-work")
_OLD = _WORK / "old"
_NEW = _WORK / "new"
_COMMITTED = _WORK / "decided"


def staging_folder(folder: Path) -> Path:
    """The hidden folder in which a folder's next files are written."""
    return folder / _NEW


def is_half_replaced(folder: Path) -> bool:
    """Whether a replacement has taken a folder's run.json out, and not yet put one back."""
    return (folder / _OLD).is_dir() and not (folder / MANIFEST).exists()


def discard_staged(folder: Path) -> None:
    """Remove the files that wait to go into a folder."""
    repair(folder)
    # First, so that what a kill leaves of them is not taken for a result.
    (folder / _NEW / MANIFEST).unlink(missing_ok=True)
    _remove_tree(folder / _WORK)


def names_in(folder: Path) -> list[str]:
    """The path from a folder to each file and folder below it. A folder precedes its contents."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def require_no_overwrite(folder: Path, ours: Collection[str]) -> None:
    """Refuse staged files that would overwrite anything in the folder but `ours`."""
    ours = set(ours)
    for name in names_in(folder / _NEW):
        target = folder / name
        if not os.path.lexists(target):
            continue
        if not _is_folder(target):
            is_clear = name in ours
        elif _is_folder(folder / _NEW / name):
            is_clear = True  # the user's files in it stay
        else:
            is_clear = name in ours and all(f"{name}/{inner}" in ours for inner in names_in(target))
        if not is_clear:
            raise in_the_way(target)


def in_the_way(path: Path) -> InputError:
    """The refusal to write over a user's own file."""
    return InputError(
        f"{path} is in the way, and Thorndike did not write it. Move it, or choose another folder."
    )


def replace_with_staged(folder: Path, old: Collection[str]) -> None:
    """Put the staged files in place of the `old` ones. The caller holds the folder's lock.

    Raises:
        InputError: If a user's own file is in the way. Nothing changes then.
    """
    require_no_overwrite(folder, old)
    # An inner folder that the user has moved elsewhere and linked to goes as a link.
    old = [name for name in old if "/" not in name or not (folder / name).parent.is_symlink()]
    try:
        (folder / _OLD).mkdir()
        _move(sorted(old, key=lambda name: (name != MANIFEST, name)), folder, folder / _OLD)
        (folder / _COMMITTED).touch()
    finally:
        repair(folder)


def repair(folder: Path) -> None:
    """Complete a replacement that was committed, or undo one that was not, keeping its new files.

    A repair can itself be killed, and repeated. The caller holds the folder's lock.
    """
    upgrade_linked_replacement(folder, folder / _WORK, folder / _COMMITTED)
    if (folder / _COMMITTED).exists():
        for name in reversed(names_in(folder / _OLD)):
            if _is_folder(folder / _OLD / name):
                remove_if_empty(folder / name)
        _move_in(folder / _NEW, folder)
        _remove_tree(folder / _OLD)  # before the commit's mark, without which it would be put back
        _remove_tree(folder / _NEW)
        _remove_tree(folder / _WORK)
    else:
        _move_in(folder / _OLD, folder)
        _remove_tree(folder / _OLD)


def _move_in(source: Path, folder: Path) -> None:
    _move(sorted(names_in(source), key=lambda name: name == MANIFEST), source, folder)


def _move(names: list[str], source: Path, target: Path) -> None:
    """Move files one by one. An inner folder is made anew, since a user's files may be in it."""
    for name in names:
        if _is_folder(source / name):
            (target / name).mkdir(exist_ok=True)
        else:
            (source / name).replace(target / name)


def _is_folder(path: Path) -> bool:
    """Whether a path is a folder itself, and not a link to one."""
    return path.is_dir() and not path.is_symlink()


def _remove_tree(path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)
