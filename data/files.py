"""Which files hold the trials, what they are called, and how large they are."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import IOBase
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, NamedTuple

from ..core import InputError, limits
from .readers import READERS, holds_variables, is_parquet
from .unpacked_sizes import unpacked_size

_HIDDEN_PREFIXES = (".", "~$")  # the second is Excel's lock on an open workbook
_HIDDEN_NAMES = ("thumbs.db", "desktop.ini")
_PAIR = re.compile(r"([A-Za-z]+)-([A-Za-z\d]+)")
_DIGITS = re.compile(r"(\d+)")


class DataFile(NamedTuple):
    """A file, its name in messages, and whether it was in a folder."""

    path: Path
    name: str
    in_folder: bool


def find_files(given: Any, *, keep_order: bool = False) -> tuple[list[DataFile], list[str]]:
    """The files to read, in order, and the names of whatever else their folders hold.

    Unless `keep_order` is given, a subject's run-2 comes before its run-10.

    Raises:
        InputError: If there is no file, one is given twice, or together they are too large.
    """
    found: list[tuple[Path, bool]] = []
    others = []
    sources = _paths(given)
    for source in sources:
        if source.is_dir() and not is_parquet(source):
            tables, rest = _contents(source)
            found += [(path, True) for path in tables]
            others += rest
        elif len(sources) > 1 and source.name.startswith(("~$", "._")):  # *.xlsx matches these
            others.append(source.name)
        else:
            found.append((source, False))
    if not found:
        raise InputError("no file of trials was given.")
    if not keep_order:
        found = [found[place] for place in _runs_in_order([path for path, _ in found])]
    paths = [path for path, _ in found]
    _require_each_once(paths)
    _require_within_limit(paths)
    uses = Counter(path.name for path in paths)
    is_plain = len(paths) > 1 and len(uses) == len(paths)
    files = [
        DataFile(path, path.name if is_plain else str(path), in_folder) for path, in_folder in found
    ]
    return files, others


def stem_of(path: Path) -> str:
    """A file's name without .csv, .csv.gz or the like. The 1 of rat.1 is part of its name."""
    unpacked = _unpacked(path)
    return unpacked.name if unpacked.suffix[1:].isdecimal() else unpacked.stem


def pairs_in(path: Path) -> dict[str, str]:
    """The pairs in a file's name, as BIDS writes them: sub-01_run-2.tsv has `sub` and `run`."""
    pairs = map(_PAIR.fullmatch, stem_of(path).split("_"))
    return {pair[1]: pair[2] for pair in pairs if pair}


@contextmanager
def naming_errors(path: Path, name: str = "") -> Iterator[None]:
    """Put a file's name in any error of reading it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name or path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # each format's reader has errors of its own
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"cannot read {path}: {reason}") from None


def _paths(given: Any) -> list[Path]:
    is_several = isinstance(given, Iterable) and not isinstance(given, str | Mapping | IOBase)
    sources = list(given) if is_several else [given]
    for each in sources:
        if not isinstance(each, str | PathLike):
            raise InputError(
                f"the table should be one DataFrame, or files, and not a {type(each).__name__}"
                f"{' in a list' if is_several else ''}. Use pd.DataFrame, pd.read_csv or pd.concat."
            )
    # Path.expanduser would fail on Excel's lock files, such as ~$rats.xlsx.
    return [Path(expanduser(each)) for each in sources]  # noqa: PTH111


def _contents(folder: Path) -> tuple[list[Path], list[str]]:
    """The tables in a folder, and the names of the rest. Folders within it are not entered."""
    with naming_errors(folder):
        entries = sorted(filter(_is_visible, folder.iterdir()), key=_natural_order)
    tables = []
    rest = []
    for path in entries:
        if path.is_dir() and not is_parquet(path):
            rest.append(f"{path.name}/")
        elif _unpacked(path).suffix.lower() in READERS and not path.name.lower().startswith(
            "readme"
        ):
            tables.append(path)
        else:
            rest.append(path.name)
    # Beside other tables, such files are mostly settings, or the same trials again.
    if plain := [path for path in tables if not holds_variables(_unpacked(path))]:
        rest += [path.name for path in tables if holds_variables(_unpacked(path))]
        tables = plain
    if not tables:
        raise InputError(
            f"the folder {folder} has no file that ends in {', '.join(READERS)}. Name the "
            f"files themselves, as in {folder / '*.out'} or {folder / '*' / '*.csv'}."
        )
    return tables, rest


def _is_visible(path: Path) -> bool:
    return not path.name.startswith(_HIDDEN_PREFIXES) and path.name.lower() not in _HIDDEN_NAMES


def _unpacked(path: Path) -> Path:
    """The path without any .gz."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """Sorts s2 before s10."""
    pieces = _DIGITS.split(str(path.parent / stem_of(path)).casefold())
    return [int(piece) if piece.isdecimal() else piece for piece in pieces], path.name


def _runs_in_order(paths: Sequence[Path]) -> list[int]:
    """The paths' places, in which those that differ only in numbers after a first pair are sorted.

    A shell puts run-10 before run-2. Words such as ses-pre and ses-post stay as they were given.
    """
    alike: dict[tuple[str, str], list[int]] = {}
    for place, path in enumerate(paths):
        if len(values := list(pairs_in(path).values())) > 1:
            alike.setdefault((values[0], _DIGITS.sub("0", str(path))), []).append(place)
    order = list(range(len(paths)))
    for places in alike.values():
        in_order = sorted(places, key=lambda place: _natural_order(paths[place]))
        for place, source in zip(places, in_order, strict=True):
            order[place] = source
    return order


def _require_each_once(paths: Iterable[Path]) -> None:
    met: dict[Path, Path] = {}
    for path in paths:
        real = path.resolve()
        if real in met:
            alias = "" if met[real] == path else f", once as {met[real]}"
            raise InputError(f"{path} is given twice{alias}. Its trials would count twice.")
        met[real] = path


def _require_within_limit(paths: Sequence[Path]) -> None:
    left = limits.DATA_BYTES
    for path in paths:
        with naming_errors(path):
            size = unpacked_size(path, left)
        left -= size
        if left < 0:
            what = f"{path} is" if path == paths[0] else f"the files as far as {path} are"
            when = ", when unpacked" if size != path.stat().st_size else ""
            raise InputError(f"{what} over the limit of {limits.DATA_BYTES / 1e6:g} MB{when}.")
