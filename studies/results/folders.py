"""Result folders, which appear whole or not at all."""

import json
import platform
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from ...core import InputError
from ...model.scenario.scenario import FORMAT, require_known_format

MANIFEST = "run.json"
_SOFTWARE = ("thorndike", "mesa", "numpy", "numba", "scipy", "pandas", "pyarrow")


def new_folder_name(stem: str) -> Path:
    """A folder under results/ that does not exist yet."""
    base = f"{Path(stem).stem}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (Path("results") / (base if n == 1 else f"{base}-{n}") for n in count(1))
    return next(name for name in names if not name.exists())


def manifest_text(info: Mapping[str, Any], files: list[str]) -> str:
    versions = {"python": platform.python_version()} | {name: version(name) for name in _SOFTWARE}
    manifest = {"format": FORMAT, **info, "versions": versions, "files": files}
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def read_manifest(folder: Path) -> dict[str, Any]:
    """A folder's run.json."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8-sig"))
        valid = isinstance(manifest["format"], int) and "thorndike" in manifest["versions"]
        valid &= all(Path(name).name == name not in ("", "..") for name in manifest["files"])
    except FileNotFoundError:
        raise InputError(f"{folder} is not a finished result: it has no {MANIFEST}.") from None
    except (ValueError, KeyError, TypeError, NotADirectoryError):
        valid = False
    if not valid:
        raise InputError(f"{folder / MANIFEST} is damaged, or Thorndike did not write it.")
    require_known_format(manifest["format"])
    return dict(manifest)


def replaceable_files(folder: Path, force: bool) -> list[str]:
    """The files of the result that `folder` holds. Refuses a folder that may not be written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so results cannot go there. Name a folder.")
    if not (folder / MANIFEST).exists():
        return []
    files = read_manifest(folder)["files"]
    if not force:
        raise InputError(f"{folder} holds a result already. Choose another folder, or add --force.")
    return [MANIFEST, *(name for name in files if (folder / name).exists())]


@contextmanager
def staged(
    folder: Path, info: Mapping[str, Any], force: bool = False, later: Sequence[str] = ()
) -> Iterator[Path]:
    """A hidden folder to write in, whose files move to `folder` when the block ends well.

    `info` goes in run.json, which moves last: a folder that has it is complete. `later` names
    files that a sweep will add.
    """
    replaceable_files(folder, force)
    fresh = not folder.exists()
    stage = (folder.parent if fresh else folder) / f".unfinished-{secrets.token_hex(4)}"
    stage.mkdir(parents=True)
    try:
        yield stage
        files = sorted(path.name for path in stage.iterdir())
        (stage / MANIFEST).write_text(manifest_text(info, [*files, *later]), encoding="utf-8")
        if folder.exists():
            _swap(stage, folder, [*files, MANIFEST], replaceable_files(folder, force))
        else:
            stage.rename(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _swap(stage: Path, folder: Path, new: list[str], old: list[str]) -> None:
    for name in new:
        if name not in old and (folder / name).exists():
            raise InputError(
                f"{folder / name} is in the way, and Thorndike did not write it. Move it, or "
                "choose another folder."
            )
    aside = folder / f".replaced-{secrets.token_hex(4)}"
    moves = [(folder / n, aside / n) for n in old] + [(stage / n, folder / n) for n in new]
    aside.mkdir()
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        aside.rmdir()
        raise
    shutil.rmtree(aside)
