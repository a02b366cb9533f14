"""Finding the named columns in a table as a laboratory keeps it."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from bs4 import UnicodeDammit

from ...core import InputError, limits
from ...core.errors import unknown

# Titles and notes may come before the header, which is looked for in this many rows.
_HEADER_WITHIN = 200
# What may part the cells of a text file. Of two that do equally well, the earlier is taken.
_SEPARATORS = ",;\t| "
_PARQUET_SUFFIXES = (".parquet", ".pq")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


@dataclass
class Sheet:
    """The wanted columns of a table.

    Attributes:
        cells: Their cells as text, indexed by their row's number in the file.
        separator: What parted the cells, if the table was a text file.
        categories: For each categorical column, all its values in their declared order.
    """

    cells: pd.DataFrame
    separator: str = ""
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)


class _Header(NamedTuple):
    """A row that may be the header: its index, its wanted names and its cells that hold text."""

    row: int
    names_found: int
    filled_cells: int

    def score(self) -> tuple[int, int]:
        """The likeliest header has the most wanted names, and then the most cells."""
        return self.names_found, self.filled_cells


def folded(text: object) -> str:
    """One spelling for text that looks the same, or differs only in letter case and spaces."""
    normalised = unicodedata.normalize("NFKC", str(text))
    singly_spaced = " ".join(normalised.split())
    visible = "".join(filter(str.isprintable, singly_spaced))
    return visible.casefold()


def read_sheet(source: str | Path | pd.DataFrame, wanted: Sequence[str]) -> Sheet:
    """The wanted columns of a DataFrame, a Parquet file, a workbook or a text file.

    Raises:
        InputError: If the file cannot be read or is too large, or a column is missing or twofold.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, wanted)
    path = Path(source)
    try:
        return _from_file(path, wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's reader has errors of its own
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"cannot read {path}: {reason}") from None


def _from_file(path: Path, wanted: Sequence[str]) -> Sheet:
    """Read a file as its suffix says, and as text if that says nothing."""
    if path.stat().st_size > limits.DATA_BYTES:
        raise InputError(f"{path} is over the limit of {limits.DATA_BYTES / 1e6:g} MB.")
    suffix = path.suffix.lower()
    if suffix in _PARQUET_SUFFIXES:
        return _from_frame(pd.read_parquet(path), wanted)
    if suffix in _WORKBOOK_SUFFIXES:
        return _from_workbook(path, wanted)
    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    return _from_text(decoded.unicode_markup or "", wanted)


def _from_frame(frame: pd.DataFrame, wanted: Sequence[str], first_row: int = 1) -> Sheet:
    """The wanted columns of a DataFrame, with its rows numbered from `first_row`."""
    places = _places(list(frame.columns), wanted)
    columns = {name: frame.iloc[:, place] for name, place in places.items()}
    cells = pd.DataFrame({name: _as_text(column) for name, column in columns.items()})
    categories = {
        name: tuple(map(str, column.cat.categories))
        for name, column in columns.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
    }
    row_numbers = range(first_row, first_row + len(cells))
    return Sheet(cells.set_axis(row_numbers), categories=categories)


def _from_workbook(path: Path, wanted: Sequence[str]) -> Sheet:
    """The wanted columns of the one sheet of a workbook that has them."""
    book = pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    headers = {
        name: _find_header(sheet.head(_HEADER_WITHIN).to_numpy().tolist(), wanted)
        for name, sheet in book.items()
    }
    complete = [name for name in headers if headers[name].names_found == len(set(wanted))]
    if len(complete) > 1:
        raise InputError(
            f"the sheets {', '.join(complete)} all have these columns. Save one alone."
        )
    best = max(headers, key=lambda name: headers[name].score())
    sheet = book[best]
    header_row = headers[best].row
    names = sheet.iloc[header_row] if len(sheet) else []
    body = sheet.iloc[header_row + 1 :].set_axis(names, axis=1)
    # A spreadsheet counts from 1, and the body begins below the header.
    return _from_frame(body, wanted, first_row=header_row + 2)


def _from_text(text: str, wanted: Sequence[str]) -> Sheet:
    """The wanted columns of a text file, whatever parts its cells."""
    separator, header_row = _find_separator(text, wanted)
    reader = _reader(text, separator)
    header: list[str] = next(islice(reader, header_row, None), [])
    places = _places(header, wanted)
    line_numbers = []
    rows = []
    for row in reader:
        surplus = "".join(row[len(header) :])
        if surplus.strip():
            raise InputError(
                f"row {reader.line_num} has {len(row)} cells, but the header has {len(header)}. "
                f"Put quotes around any cell that holds a '{separator}'."
            )
        line_numbers.append(reader.line_num)
        rows.append([row[place].strip() if place < len(row) else "" for place in places.values()])
    cells = pd.DataFrame(rows, index=line_numbers, columns=list(places), dtype=object)
    return Sheet(cells, separator)


def _reader(text: str, separator: str) -> Any:
    """The rows of a text, with any kind of line ending."""
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_separator(text: str, wanted: Sequence[str]) -> tuple[str, int]:
    """The separator that gives the likeliest header, and that header's row."""
    headers = {
        separator: _find_header(islice(_reader(text, separator), _HEADER_WITHIN), wanted)
        for separator in _SEPARATORS
    }

    def merit(separator: str) -> tuple[int, bool, int]:
        # A space parts the words of a title too, so it counts only if it finds more columns.
        header = headers[separator]
        return header.names_found, separator != " ", header.filled_cells

    best = max(headers, key=merit)
    return best, headers[best].row


def _find_header(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> _Header:
    """The first of the rows that are likeliest to be the header."""
    names = {folded(name) for name in wanted}
    candidates = []
    for index, row in enumerate(rows):
        cells = [folded(cell) for cell in row]
        filled = [cell for cell in cells if cell]
        candidates.append(_Header(index, len(names.intersection(cells)), len(filled)))
    return max(candidates, key=_Header.score, default=_Header(0, 0, 0))


def _places(header: Sequence[Any], wanted: Sequence[str]) -> dict[str, int]:
    """Where each wanted column is. The exact spelling wins over one that only looks alike."""
    spellings = [str(cell).strip() for cell in header]
    places = {}
    for name in wanted:
        alike = [place for place, cell in enumerate(header) if folded(cell) == folded(name)]
        exact = [place for place in alike if spellings[place] == name]
        matches = exact or alike
        if not matches:
            raise InputError(unknown("column", name, filter(None, spellings)))
        if len(matches) > 1:
            raise InputError(
                f"columns {matches[0] + 1} and {matches[1] + 1} are both '{name}'. Rename one."
            )
        places[name] = matches[0]
    return places


def _as_text(column: pd.Series) -> Any:
    """A column's cells as an array of text. Each distinct value is converted only once."""
    codes, values = pd.factorize(column.astype(object))
    # A missing value has the code −1, and so gets the last of these.
    texts = [*map(_cell_text, values), ""]
    return pd.Series(texts, dtype=object).to_numpy()[codes]


def _cell_text(value: Any) -> str:
    """A value as its owner would have typed it: 3.0 is "3"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()
