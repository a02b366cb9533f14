"""Reading one sheet of an Excel workbook."""

import io
import re
import warnings
import zipfile
from collections.abc import Mapping
from datetime import datetime, time
from functools import reduce
from pathlib import Path
from statistics import median
from typing import Any, NoReturn
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from ...core import InputError
from ...core.arrays import Array
from ...core.errors import unknown
from .headers import (
    HEADER_WITHIN,
    EmptyTable,
    Request,
    find_columns,
    find_header,
    folded,
    repeated_header,
    require_no_numbered_header,
    wrong_count,
)
from .memory import require_memory

_ERROR = "#ERROR!"  # pandas does not say which error a cell holds
# pandas fills a rectangle up to the last row and column. A sheet is refused if that takes more
# than so many cells, and so many times what its rows need.
_HARMLESS_CELLS = 5_000_000
_MOST_WASTE = 10
_CELLS_PER_ROW = 15  # an empty row costs as much as these

# In a sheet's XML, where a tag may have a prefix. A formula whose result is "" has t="str".
_ROW = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_CELL = re.compile(rb"<(?:\w+:)?c\b")
_LAST_FILLED_CELL = re.compile(rb".*<(?:\w+:)?c\b([^<>]*)(?<!/)>\s*<(?!/)", re.DOTALL)
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"(?![^<>]*t="str")[^<>]*>\s*'
    rb"<(?:\w+:)?f\b(?:[^<>]*/>|[^<]*</(?:\w+:)?f>)"
    rb"(?!\s*<(?:\w+:)?(?:v>[^<]|is>))"
)


def read_workbook(path: Path, request: Request) -> pd.DataFrame:
    """The cells of the named sheet, or else of the one sheet that has the wanted columns."""
    if not path.stat().st_size:
        raise EmptyTable("it is empty.")
    is_xlsx = zipfile.is_zipfile(path)
    xml = _xml_of_sheets(path, request.sheet) if is_xlsx else {}
    for name, content in xml.items():
        _require_no_stray_cell(_xlsx_widths(content), name)
    engine, options = ("openpyxl", {}) if is_xlsx else ("xlrd", {"logfile": io.StringIO()})
    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions that are dropped
        pd.ExcelFile(path, engine, engine_kwargs=options) as book,
    ):
        name = _choose_sheet(book, request)
        if not is_xlsx:
            _require_no_stray_cell(_xls_widths(book.book[name]), name)
        cells = _cells(book, name)

    margin = _margin(cells) if request.columns else 0
    frame = _with_header(cells[:, margin:], request)
    wanted = find_columns(frame.columns, request.wanted).values()
    for letters, digits in _FORMULA_WITHOUT_VALUE.findall(xml.get(name, b"")):
        row, place = int(digits), _column_number(letters) - 1 - margin
        if place in wanted and row >= frame.index.start:
            raise InputError(
                f"the cell {letters.decode()}{row} is a formula with no stored value. Open the "
                "workbook in a spreadsheet program, and save it."
            )
        if row in frame.index and 0 <= place < frame.shape[1]:
            frame.iloc[frame.index.get_loc(row), place] = _ERROR
    return frame


def refuse_opendocument(path: Path, request: Request) -> NoReturn:
    """Say what to do with an .ods file, which would otherwise be passed over in a folder."""
    raise InputError("an OpenDocument workbook cannot be read. Save it as .xlsx or CSV.")


def _cells(book: pd.ExcelFile, sheet: str, n_rows: int | None = None) -> Array:
    """A sheet's cells from A1 on. A blank is "", and an error cell is `_ERROR`."""
    frame = pd.read_excel(book, sheet, header=None, nrows=n_rows, dtype=object, na_filter=False)
    return np.asarray(np.frompyfunc(_as_shown, 1, 1)(frame.to_numpy(object)))


def _as_shown(value: Any) -> Any:
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date()
    return _ERROR if isinstance(value, float) and np.isnan(value) else value


def _margin(cells: Array) -> int:
    """The number of empty columns before the first that holds anything."""
    return int((cells != "").any(axis=0).argmax()) if cells.size else 0


def _choose_sheet(book: pd.ExcelFile, request: Request) -> str:
    names: list[str] = book.sheet_names
    if request.sheet is not None:
        alike = [name for name in names if folded(name) == folded(request.sheet)]
        if request.sheet not in names and len(alike) != 1:
            raise InputError(unknown("sheet", request.sheet, names))
        return request.sheet if request.sheet in names else alike[0]
    heads = {name: head for name in names if (head := _cells(book, name, HEADER_WITHIN)).size}
    if not heads:
        raise EmptyTable("it is empty.")
    if request.columns:
        widths = {name: head.shape[1] - _margin(head) for name, head in heads.items()}
        fitting = [name for name in heads if widths[name] >= len(request.columns)] or list(heads)
        problem = f"any of the sheets {', '.join(fitting)} could be the table."
    else:
        headers = {name: find_header(head, request.wanted) for name, head in heads.items()}
        n_wanted = len(set(map(folded, request.wanted)))
        fitting = [name for name in heads if headers[name].names_found == n_wanted]
        fitting = fitting or [max(heads, key=lambda name: headers[name].score())]
        problem = f"the sheets {', '.join(fitting)} all have these columns."
    if len(fitting) > 1:
        raise InputError(f"{problem} Name one with --sheet.")
    return fitting[0]


def _with_header(cells: Array, request: Request) -> pd.DataFrame:
    """The rows below the header, or else all of them under the names that the user gave."""
    if not cells.size:
        raise EmptyTable("it is empty.")
    head = [list(map(str, row)) for row in cells[:HEADER_WITHIN]]
    if request.columns:
        header = list(request.columns)
        above = repeated_header(header, list(enumerate(head, 1)))
        if cells.shape[1] < len(header) or (cells[above:, len(header) :] != "").any():
            raise wrong_count(f"the sheet has {cells.shape[1]} columns", len(header))
    else:
        above = find_header(head, request.wanted).row + 1
        header = head[above - 1]
    rows = range(above + 1, len(cells) + 1)
    frame = pd.DataFrame(cells[above:, : len(header)], rows, pd.Index(header, object), object)
    if request.columns:
        require_no_numbered_header(frame, list(find_columns(header, request.wanted).values()))
    return frame


def _xml_of_sheets(path: Path, sheet: str | None) -> dict[str, bytes]:
    """The XML of the sheet with this name, or else of every sheet."""
    with zipfile.ZipFile(path) as archive:

        def member(ending: str) -> bytes:
            names = [name for name in archive.namelist() if f"/{name}".endswith(ending)]
            return archive.read(names[0] if names else ending)

        links = ElementTree.fromstring(member("/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        return {
            entry.attrib["name"]: member(targets[link])
            for entry in ElementTree.fromstring(member("/workbook.xml")).iterfind(".//{*}sheet")
            if sheet is None or folded(entry.attrib["name"]) == folded(sheet)
            for key, link in entry.items()
            if key.endswith("}id") and link
        }


def _xls_widths(sheet: Any) -> dict[int, int]:
    rows = (bytes(sheet.row_types(row)).rstrip(b"\0") for row in range(sheet.nrows))
    return {number: len(row) for number, row in enumerate(rows, 1) if row}


def _xlsx_widths(xml: bytes) -> dict[int, int]:
    """Each filled row's last column, since the dimensions that a sheet states may be false."""
    widths = {}
    row = 0
    pieces = _ROW.split(xml)
    for attributes, cells in zip(pieces[1::2], pieces[2::2], strict=True):
        # A row or a cell with no address follows the one before.
        address = _ADDRESS.search(attributes)
        row = int(address[2]) if address else row + 1
        if last := _LAST_FILLED_CELL.match(cells):
            if address := _ADDRESS.search(last[1]):
                widths[int(address[2])] = _column_number(address[1])
            else:
                widths[row] = len(_CELL.findall(last[0]))
    return widths


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters.upper(), 0)


def _require_no_stray_cell(widths: Mapping[int, int], sheet: str) -> None:
    """Refuse a sheet that is nearly all empty cells. `widths` has each filled row's last column."""
    from openpyxl.utils import get_column_letter  # slow to import

    if not widths:
        return
    lowest, widest = max(widths), max(widths, key=widths.__getitem__)
    needed = lowest * (_CELLS_PER_ROW + widths[widest])
    useful = _CELLS_PER_ROW * len(widths) + sum(widths.values())
    if needed > max(_HARMLESS_CELLS, _MOST_WASTE * useful):
        is_far_below = lowest / len(widths) > widths[widest] / median(widths.values())
        row = lowest if is_far_below else widest
        raise InputError(
            f"the cell {get_column_letter(widths[row])}{row} of the sheet {sheet} lies far "
            "outside the table. Delete it, or save the table alone as CSV."
        )
    require_memory(lowest, widths[widest])
