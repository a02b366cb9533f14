"""What calamine does not say of a workbook's sheets, found before it reads them.

It fills a rectangle up to a sheet's last row and column, copies shared text into every cell, and
ends the process if that does not fit in memory. It reads a formula with no value as a blank.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from html import unescape
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple
from xml.etree import ElementTree

from ...core import InputError
from .headers import folded
from .memory import require_memory

# A sheet is refused if its rectangle takes more than so many cells, and so many times what its
# rows need.
_HARMLESS_CELLS = 5_000_000
_MOST_WASTE = 10
_CELLS_PER_ROW = 15  # an empty row costs as much as these
_COPIES = 3  # of each cell, while a sheet is read

# In an xlsx sheet, where a tag may have a prefix. A formula whose result is "" has t="str".
_ROW = re.compile(rb"<(?:\w+:)?row\b([^<>]*)>")
_CELL = re.compile(rb"<(?:\w+:)?c\b")
_LAST_FILLED_CELL = re.compile(rb".*<(?:\w+:)?c\b([^<>]*)(?<!/)>\s*<(?!/)", re.DOTALL)
_ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)""")
_FORMULA = re.compile(rb"f(?<=[<:]f)[\s/>]")
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"(?![^<>]*t="str")[^<>]*>\s*'
    rb"<(?:\w+:)?f\b(?:[^<>]*/>|[^<]*</(?:\w+:)?f>)"
    rb"(?!\s*<(?:\w+:)?(?:v>[^<]|is>))"
)
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_USE_OF_SHARED_TEXT = re.compile(rb't="s"[^<]*<(?:\w+:)?v>(\d+)')

# In OpenDocument. calamine knows an error only by a mark that LibreOffice may add.
_ODS_SHEET = re.compile(rb'<table:table\s[^<]*?table:name="([^"]*)"')
_ODS_ROW = re.compile(rb"<table:table-row[\s/>]")
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell")
_ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')
_ODS_VALUE = re.compile(rb'<text:p|office:(?:\w+-)?value="')
_ODS_UNMARKED_ERROR = re.compile(
    rb'(?![^<]*(?:string-value="[^"]|value-type="error")).*<text:p>(?:#[^\d<]|Err:)', re.DOTALL
)


class Address(NamedTuple):
    """A cell's row and column, from 1."""

    row: int
    column: int

    def __str__(self) -> str:
        from openpyxl.utils import get_column_letter  # slow to import

        return f"{get_column_letter(self.column)}{self.row}"


class Survey(NamedTuple):
    """One sheet.

    Attributes:
        widths: Each filled row's last column, since the dimensions that it states may be false.
        shared_bytes: The text that its cells hold, but that the file stores once.
        without_value: The formulas that were never worked out.
        errors: The errors that calamine would read as a blank or as 0.
    """

    widths: dict[int, int]
    shared_bytes: int
    without_value: Sequence[Address] = ()
    errors: Sequence[Address] = ()


def survey_sheets(path: Path, sheet: str | None) -> dict[str, Survey]:
    """The sheets that calamine will load. Only in xlsx can it leave out all but the named one.

    Raises:
        InputError: One has a cell far outside its table, or would not fit in memory.
    """
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            is_ods = "content.xml" in archive.namelist()
            surveys = dict(_of_ods(archive) if is_ods else _of_xlsx(archive, sheet))
    else:
        surveys = dict(_of_xls(path))
    for name, survey in surveys.items():
        _require_room(survey, name)
    return surveys


def _of_xlsx(archive: zipfile.ZipFile, sheet: str | None) -> Iterator[tuple[str, Survey]]:
    def member(ending: str) -> bytes:
        names = [name for name in archive.namelist() if f"/{name}".lower().endswith(ending.lower())]
        return archive.read(names[0]) if names else b""

    lengths = list(map(len, _SHARED_TEXT.split(member("/sharedStrings.xml"))[1:]))
    links = ElementTree.fromstring(member("/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    for entry in ElementTree.fromstring(member("/workbook.xml")).iterfind(".//{*}sheet"):
        name = entry.attrib["name"]
        link = next((link for key, link in entry.items() if key.endswith("}id")), "")
        if link and (sheet is None or folded(name) == folded(sheet)):
            xml = member(targets[link])
            shared = sum(lengths[int(n)] for n in _USE_OF_SHARED_TEXT.findall(xml))
            formulas = _FORMULA_WITHOUT_VALUE.findall(xml) if _FORMULA.search(xml) else ()
            without_value = [Address(int(row), _column_number(at)) for at, row in formulas]
            yield name, Survey(_xlsx_widths(xml), shared, without_value)


def _xlsx_widths(xml: bytes) -> dict[int, int]:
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


def _of_xls(path: Path) -> Iterator[tuple[str, Survey]]:
    import xlrd

    with xlrd.open_workbook(path, logfile=io.StringIO(), ragged_rows=True) as book:
        for sheet in book.sheets():
            rows = list(map(sheet.row_values, range(sheet.nrows)))
            widths = {number: len(row) for number, row in enumerate(rows, 1) if row}
            shared = sum(len(cell) for row in rows for cell in row if isinstance(cell, str))
            yield sheet.name, Survey(widths, shared)


def _of_ods(archive: zipfile.ZipFile) -> Iterator[tuple[str, Survey]]:
    pieces = _ODS_SHEET.split(archive.read("content.xml"))
    for name, xml in zip(pieces[1::2], pieces[2::2], strict=True):
        yield unescape(name.decode()), _of_ods_sheet(xml)


def _of_ods_sheet(xml: bytes) -> Survey:
    widths: dict[int, int] = {}
    without_value: list[Address] = []
    errors: list[Address] = []
    shared = 0
    rows = range(1)
    for row in _ODS_ROW.split(xml)[1:]:
        attributes, *cells = _ODS_CELL.split(row)
        rows, columns, width = _after(rows, attributes), range(1), 0
        for cell in cells:
            columns = _after(columns, cell)
            is_formula = b"table:formula=" in cell
            if not (is_formula or b"office:value-type=" in cell):
                continue
            width = columns[-1]
            if n_more := len(rows) * len(columns) - 1:
                require_memory(len(rows), len(columns))
                shared += n_more * len(cell)
            if is_formula and not _ODS_VALUE.search(cell):
                without_value += map(Address._make, product(rows, columns))
            elif is_formula and _ODS_UNMARKED_ERROR.match(cell):
                errors += map(Address._make, product(rows, columns))
        if width:
            widths |= dict.fromkeys(rows, width)
    return Survey(widths, shared, without_value, errors)


def _after(previous: range, element: bytes) -> range:
    """The numbers of the rows or columns that an element stands for, since it may repeat."""
    repeats = _ODS_REPEATS.search(element, 0, element.find(b">"))
    return range(previous.stop, previous.stop + (int(repeats[1]) if repeats else 1))


def _require_room(survey: Survey, sheet: str) -> None:
    """Refuse a sheet that is nearly all empty cells, or that would not fit in memory."""
    if not (widths := survey.widths):
        return
    lowest, widest = max(widths), max(widths, key=widths.__getitem__)
    needed = lowest * (_CELLS_PER_ROW + widths[widest])
    useful = _CELLS_PER_ROW * len(widths) + sum(widths.values())
    if needed > max(_HARMLESS_CELLS, _MOST_WASTE * useful):
        is_far_below = lowest / len(widths) > widths[widest] / median(widths.values())
        row = lowest if is_far_below else widest
        raise InputError(
            f"the cell {Address(row, widths[row])} of the sheet {sheet} lies far outside the "
            "table. Delete it, or save the table alone as CSV."
        )
    require_memory(lowest, _COPIES * widths[widest], survey.shared_bytes)
