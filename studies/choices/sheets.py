"""Reading the named columns of a table as a laboratory keeps it."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.dataset

from ...core import InputError, limits
from .headers import HEADER_WITHIN, find_columns, find_header
from .room import require_room
from .text_files import read_text

# Estimated bytes of memory for each byte of a workbook, unpacked.
_WORKBOOK_GROWTH = 4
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
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"cannot read {path}: {reason}") from None


def _from_file(path: Path, wanted: Sequence[str]) -> Sheet:
    """Read a file as its suffix says, and as text if that says nothing."""
    if path.stat().st_size > limits.DATA_BYTES:
        raise InputError(f"{path} is over the limit of {limits.DATA_BYTES / 1e6:g} MB.")
    suffix = path.suffix.lower()
    if suffix in _PARQUET_SUFFIXES:
        return _from_parquet(path, wanted)
    if suffix in _WORKBOOK_SUFFIXES:
        return _from_workbook(path, wanted)
    return Sheet(*read_text(path, wanted))


def _from_parquet(path: Path, wanted: Sequence[str]) -> Sheet:
    """The wanted columns of a Parquet file. The others are never read."""
    stored = pyarrow.dataset.dataset(path, partitioning="hive")
    header = stored.schema.names
    names = {header[place] for place in find_columns(header, wanted).values()}
    require_room(stored.count_rows(), len(names))
    frame = pd.read_parquet(path, columns=list(names))
    named_levels = [name for name in frame.index.names if name in names]
    return _from_frame(frame.reset_index(named_levels), wanted)


def _from_frame(frame: pd.DataFrame, wanted: Sequence[str], first_row: int = 1) -> Sheet:
    """The wanted columns of a DataFrame, with its rows numbered from `first_row`."""
    places = find_columns(list(frame.columns), wanted)
    columns = {name: frame.iloc[:, place] for name, place in places.items()}
    require_room(len(frame), len(columns))
    different = sum(column.nunique() for column in columns.values())
    require_room(len(frame), len(columns), different)
    cells = pd.DataFrame({name: _as_text(column) for name, column in columns.items()}, dtype=object)
    categories = {
        name: tuple(map(str, column.cat.categories))
        for name, column in columns.items()
        if isinstance(column.dtype, pd.CategoricalDtype)
    }
    row_numbers = range(first_row, first_row + len(cells))
    return Sheet(cells.set_axis(row_numbers), categories=categories)


def _from_workbook(path: Path, wanted: Sequence[str]) -> Sheet:
    """The wanted columns of the one sheet of a workbook that has them."""
    require_room(buffers=_WORKBOOK_GROWTH * _unpacked_size(path))
    book = pd.read_excel(
        path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
    )
    headers = {
        name: find_header(sheet.head(HEADER_WITHIN).to_numpy().tolist(), wanted)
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


def _unpacked_size(path: Path) -> int:
    """The bytes of a workbook. All but the oldest kind are zip archives."""
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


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
