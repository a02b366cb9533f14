"""Replacing many files of a folder in one step, so that a kill leaves all the old or all the new.

The folder itself stays put, since it may be the current directory, a link or a mount, and the
user's own files are never touched. The work is done in a hidden folder inside it:

1. `new/` is written, and `old/` gets a hard link to each old file. The link `shown` leads to `old`.
2. Each file, old or new, becomes a link through `shown`. A reader still finds the old result.
3. One rename turns `shown` to `new`. From here on, a reader finds the new result.
4. Each new file takes the place of its link, and the other links are removed.

A file system without links, such as FAT, has no such step. There the old files move to `old/`
before the new ones move in. run.json is the first out and the last in, so a folder that has it is
whole. Either way, `settle` finishes or undoes a swap that was cut short.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ...core import InputError
from .manifest import MANIFEST

_WORK = ".thorndike-work"
_OLD = "old"
_NEW = "new"
_SHOWN = "shown"
# A file that says that the new result has won.
_DECIDED = "decided"


def stage_of(folder: Path) -> Path:
    """Where a folder's next files wait."""
    return folder / _WORK / _NEW


def is_unsettled(folder: Path) -> bool:
    """Whether a swap is under way, or was cut short."""
    return (folder / _WORK / _OLD).exists()


def discard_stage(folder: Path) -> None:
    """Remove whatever waits to go into a folder."""
    settle(folder)
    # First, so that what a kill leaves of the stage is not taken for a result.
    (stage_of(folder) / MANIFEST).unlink(missing_ok=True)
    _remove_tree(folder / _WORK)


def names_in(folder: Path) -> list[str]:
    """The path from a folder to each file and folder below it. A folder precedes its contents."""
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def require_clear(folder: Path, ours: Collection[str]) -> None:
    """Refuse a stage that would overwrite anything in the folder but `ours`."""
    stage = stage_of(folder)
    ours = set(ours)
    for name in names_in(stage):
        target = folder / name
        if not os.path.lexists(target):
            continue
        if not _is_folder(target):
            is_clear = name in ours
        elif _is_folder(stage / name):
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


def swap(folder: Path, old: Collection[str]) -> None:
    """Put the stage's files in place of the `old` ones. The caller holds the folder's lock.

    Raises:
        InputError: If a user's own file is in the way. Nothing changes then.
    """
    require_clear(folder, old)
    # An inner folder that the user has moved elsewhere and linked to goes as a link.
    old = [name for name in old if "/" not in name or not (folder / name).parent.is_symlink()]
    try:
        try:
            _show_new_through_links(folder, old)
        except OSError:
            settle(folder)
            _move_old_aside(folder, old)
        (folder / _WORK / _DECIDED).touch()
    finally:
        settle(folder)


def settle(folder: Path) -> None:
    """Leave plain files of one result: the new if the swap got that far, and else the old.

    It can be cut short and repeated. A stage that did not go in is kept.
    """
    work = folder / _WORK
    shown = work / _SHOWN
    if shown.is_symlink() and shown.readlink().name == _NEW:
        (work / _DECIDED).touch()
    if (work / _DECIDED).exists():
        _put_in_place(folder, winner=work / _NEW, loser=work / _OLD)
        _remove_tree(work / _OLD)  # before the mark, without which it would be put back
        _remove_tree(work / _NEW)
        _remove_tree(work)
    elif is_unsettled(folder):
        _put_in_place(folder, winner=work / _OLD, loser=work / _NEW)
        shown.unlink(missing_ok=True)
        _remove_tree(work / _OLD)


def _show_new_through_links(folder: Path, old: Collection[str]) -> None:
    """Steps 1 to 3."""
    work = folder / _WORK
    for name in _prepare_old_side(folder, old):
        (work / _OLD / name).hardlink_to((folder / name).resolve())
    _link(work / _SHOWN, Path(_OLD), work)
    for side in (work / _OLD, work / _NEW):
        for name in names_in(side):
            if _is_folder(side / name):
                (folder / name).mkdir(exist_ok=True)
            else:
                _link(folder / name, _through_shown(name), work)
    _link(work / _SHOWN, Path(_NEW), work)


def _move_old_aside(folder: Path, old: Collection[str]) -> None:
    """In place of steps 1 to 3, where there are no links."""
    files = _prepare_old_side(folder, old)
    for name in sorted(files, key=lambda name: name != MANIFEST):
        (folder / name).rename(folder / _WORK / _OLD / name)


def _prepare_old_side(folder: Path, old: Collection[str]) -> list[str]:
    """Make `old/` with the old result's inner folders, and return the names of its files."""
    side = folder / _WORK / _OLD
    side.mkdir()
    files = []
    for name in sorted(old):
        if _is_folder(folder / name):
            (side / name).mkdir()
        else:
            files.append(name)
    return files


def _put_in_place(folder: Path, winner: Path, loser: Path) -> None:
    """Step 4, for either side."""
    for name in reversed(names_in(loser)):
        path = folder / name
        if _is_folder(loser / name):
            if not _is_folder(winner / name):
                with suppress(OSError):  # it stays if it has files of the user's
                    path.rmdir()
        elif _is_our_link(folder, name) and not os.path.lexists(winner / name):
            path.unlink()
    for name in sorted(names_in(winner), key=lambda name: name == MANIFEST):
        if _is_folder(winner / name):
            (folder / name).mkdir(exist_ok=True)
        else:
            (winner / name).replace(folder / name)


def _through_shown(name: str) -> Path:
    """Where a file's link leads. It is relative, so that the folder can be moved."""
    up_to_folder = [".."] * name.count("/")
    return Path(*up_to_folder, _WORK, _SHOWN, name)


def _is_our_link(folder: Path, name: str) -> bool:
    """Whether a name in the folder is one of the links of step 2."""
    path = folder / name
    return path.is_symlink() and path.readlink() == _through_shown(name)


def _link(path: Path, target: Path, work: Path) -> None:
    """Make `path` a link in one step, in place of any file that is there."""
    link = work / "link"
    link.unlink(missing_ok=True)
    link.symlink_to(target)
    link.replace(path)


def _is_folder(path: Path) -> bool:
    """Whether it is a folder itself, and not a link to one."""
    return path.is_dir() and not path.is_symlink()


def _remove_tree(path: Path) -> None:
    """Remove a hidden folder of ours, if it is there."""
    if path.exists():
        shutil.rmtree(path)
