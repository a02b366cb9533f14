"""Finding the named columns in a table as a laboratory keeps it."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit

from ...core import InputError, limits
from ...core.errors import unknown

_HEADER_WITHIN = 200  # rows from the top


@dataclass
class Sheet:
    """The wanted columns as text, indexed by their row's number in the file."""

    cells: pd.DataFrame
    separator: str = ""
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)


def folded(text: object) -> str:
    """One spelling for text that looks the same, or differs only in letter case and spaces."""
    spaced = " ".join(unicodedata.normalize("NFKC", str(text)).split())
    return "".join(filter(str.isprintable, spaced)).casefold()


def read_sheet(source: str | Path | pd.DataFrame, wanted: Sequence[str]) -> Sheet:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, wanted)
    path = Path(source)
    try:
        if path.stat().st_size > limits.DATA_BYTES:
            raise InputError(f"{path} is over the limit of {limits.DATA_BYTES / 1e6:g} MB.")
        if path.suffix.lower() in (".parquet", ".pq"):
            return _from_frame(pd.read_parquet(path), wanted)
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
            return _from_workbook(path, wanted)
        decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
        return _from_text(decoded.unicode_markup or "", wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's reader has errors of its own
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def _from_frame(frame: pd.DataFrame, wanted: Sequence[str]) -> Sheet:
    places = _places(list(frame.columns), wanted)
    cells = pd.DataFrame({name: _as_text(frame.iloc[:, n]) for name, n in places.items()})
    categories = {
        name: tuple(map(str, frame.iloc[:, place].cat.categories))
        for name, place in places.items()
        if isinstance(frame.iloc[:, place].dtype, pd.CategoricalDtype)
    }
    return Sheet(cells.set_axis(range(1, len(cells) + 1)), categories=categories)


def _from_workbook(path: Path, wanted: Sequence[str]) -> Sheet:
    book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    found = {
        name: _header(s.head(_HEADER_WITHIN).to_numpy().tolist(), wanted)
        for name, s in book.items()
    }
    if (
        len(whole := [name for name, (score, _) in found.items() if score[0] == len(set(wanted))])
        > 1
    ):
        raise InputError(f"the sheets {', '.join(whole)} all have these columns. Save one alone.")
    name = max(found, key=lambda each: found[each][0])
    sheet, row = book[name], found[name][1]
    header = sheet.iloc[row] if len(sheet) else []
    cells = _from_frame(sheet.iloc[row + 1 :].set_axis(header, axis=1), wanted).cells
    return Sheet(cells.set_axis(cells.index + row + 1))


def _from_text(text: str, wanted: Sequence[str]) -> Sheet:
    def rows(separator: str) -> Any:
        return csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )

    found = {mark: _header(islice(rows(mark), _HEADER_WITHIN), wanted) for mark in ",;\t| "}
    # A space parts the words of a title too, so it counts only if it finds more of the columns.
    separator = max(found, key=lambda mark: (found[mark][0][0], mark != " ", found[mark][0][1]))
    reader = rows(separator)
    header: list[str] = next(islice(reader, found[separator][1], None), [])
    places, numbers, table = _places(header, wanted), [], []
    for row in reader:
        if "".join(row[len(header) :]).strip():
            raise InputError(
                f"row {reader.line_num} has {len(row)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds a '{separator}'."
            )
        numbers.append(reader.line_num)
        table.append([row[n].strip() if n < len(row) else "" for n in places.values()])
    return Sheet(pd.DataFrame(table, index=numbers, columns=list(places), dtype=object), separator)


def _header(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """The row with the most wanted names, then the most cells: those two counts, and its index."""
    names = set(map(folded, wanted))
    scores = [
        (len(names & set(map(folded, row))), sum(bool(folded(c)) for c in row)) for row in rows
    ]
    return (max(scores), scores.index(max(scores))) if scores else ((0, 0), 0)


def _places(header: Sequence[Any], wanted: Sequence[str]) -> dict[str, int]:
    places = {}
    for name in wanted:
        alike = [n for n, cell in enumerate(header) if folded(cell) == folded(name)]
        exact = [n for n in alike if str(header[n]).strip() == name] or alike
        if not exact:
            raise InputError(
                unknown("column", name, filter(None, (str(c).strip() for c in header)))
            )
        if len(exact) > 1:
            raise InputError(
                f"columns {exact[0] + 1} and {exact[1] + 1} are both '{name}'. Rename one."
            )
        places[name] = exact[0]
    return places


def _as_text(column: pd.Series) -> Any:
    def text(value: Any) -> str:
        return (
            str(int(value))
            if isinstance(value, float) and value.is_integer()
            else str(value).strip()
        )

    codes, values = pd.factorize(column.astype(object))
    return pd.Series([*map(text, values), ""], dtype=object).to_numpy()[codes]
