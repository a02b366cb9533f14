"""Reading delimited text, whatever its encoding and its separator."""

import csv
import gzip
import io
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError
from ...core.arrays import Array
from .headers import (
    HEADER_WITHIN,
    Request,
    WrongTable,
    find_columns,
    find_header,
    folded,
    repeated_header,
    require_no_numbered_header,
    wrong_count,
)
from .memory import require_memory
from .stray_quotes import require_no_cells_joined, require_no_rows_swallowed

_SEPARATORS = ",;\t| "  # of two that do equally well, the earlier is taken
_SPARE_COLUMNS = 2  # beyond the header, for R's row names and a separator that ends the line
_LONGEST_HEAD = 2**17  # characters that are searched for the header: the limit of the csv module
_FEW_LINES = 2_000  # of plain cells, which are split in less time than pandas takes to start
_COUNTER = re.compile(r"trial|index|time|^(n|no|nr|t|row|#)$")  # headings
_TOO_WIDE = re.compile(r"in line (\d+), saw (\d+)")  # messages of pandas
_UNCLOSED = re.compile(r"inside string starting at row (\d+)")

# It warns of an empty file, and of a stray byte anywhere. Only the wanted cells matter.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


class _Format(NamedTuple):
    """A file's separator, its headings, and the number of lines above its first trial."""

    separator: str
    header: Sequence[str]
    lines_above: int


class _Rows(NamedTuple):
    """Each row's cells, how many of those the file gives, and the row's first and last line."""

    cells: Array
    widths: Array
    first_line: Array
    last_line: Array


def read_text(path: Path, request: Request) -> pd.DataFrame:
    """The cells of a text file, as text. A row has the number of its last line.

    `attrs` has the `separator`, the `short_rows` and `lost_letters`, as `Part` describes them.
    """
    text, lost_letters = _decode(path)
    is_binary = "\0" in text
    lines = _lines(text)
    del text  # it may be large
    head = "\n".join(lines[: 5 * HEADER_WITHIN])[:_LONGEST_HEAD].split("\n")
    form = _format_without_header(head, request) if request.columns else _format(head, request)
    if is_binary and not find_header([form.header], request.wanted).names_found:
        raise WrongTable("this is not a text table, an Excel workbook or Parquet.")
    places = list(find_columns(form.header, request.wanted).values())
    rows = _parse(lines[form.lines_above :], form, request)
    if not request.columns and _has_row_names(rows, form, lines):
        rows = rows._replace(cells=rows.cells[:, 1:], widths=rows.widths - 1)
    width = len(form.header)
    _require_width(rows, form, request, lines)

    cells = rows.cells[:, :width]
    require_no_cells_joined(rows.cells, rows.widths, rows.last_line, width, form.separator)
    require_no_rows_swallowed(cells, rows.first_line, rows.last_line, places, form.separator)
    frame = pd.DataFrame(cells, rows.last_line, pd.Index(form.header, object), object, copy=False)
    if request.columns:
        require_no_numbered_header(frame, places)
    frame.attrs = {
        "separator": form.separator,
        "short_rows": rows.last_line[rows.widths < width],
        "lost_letters": lost_letters,
    }
    return frame


def _decode(path: Path) -> tuple[str, bool]:
    """A file's text, and whether some byte of it could not be decoded."""
    from bs4 import UnicodeDammit  # slow to import, and only a fit needs it

    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    require_memory(content.count(b"\n"), stored_bytes=len(content))
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.contains_replacement_characters


def _lines(text: str) -> list[str]:
    """The lines, with any kind of ending. pandas would end a cell at a null character."""
    text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\n").split("\n")


def _split(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The first rows of some lines, each after the number of its last line."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, row) for row in islice(reader, HEADER_WITHIN))


def _format(head: Sequence[str], request: Request) -> _Format:
    """The separator and the line that give the most of the wanted columns."""
    # Splitting every line at every separator would take most of the time of a small file.
    words = {folded(name).replace('"', " ").rpartition(" ")[2] for name in request.wanted}
    text = "\n".join(head)
    text = text.lower() if text.isascii() else "\n".join(map(folded, head))
    n_lines = text.count("\n", 0, max(map(text.rfind, words))) + 1
    candidates: dict[tuple[int, bool, int], _Format] = {}
    for separator in _SEPARATORS:
        if candidates and not any(separator in line for line in head[:n_lines]):
            continue
        rows = list(islice(_split(head, separator), n_lines))
        header = find_header((row for _, row in rows), request.wanted)
        line, row = rows[header.row]
        # A space parts the words of a title too, so it counts only if it finds more columns.
        score = header.names_found, separator != " ", header.filled_cells
        candidates.setdefault(score, _Format(separator, row, line))
    return candidates[max(candidates)]


def _format_without_header(head: Sequence[str], request: Request) -> _Format:
    """The separator that best gives as many columns as the user has named."""
    width = len(request.columns)

    def score(separator: str) -> tuple[int, int]:
        rows = [row for _, row in _split(head, separator) if any(row)]
        parts_most = 2 * sum(len(row) > 1 for row in rows) > len(rows)
        fitting = sum(len(row) >= width and not any(row[width:]) for row in rows)
        # Cells hold commas and spaces too, which could give the right number by chance.
        rarity = {" ": 1, ",": 2}.get(separator, 3)
        return rarity * parts_most, fitting

    separator = max(_SEPARATORS, key=score)
    above = repeated_header(request.columns, list(_split(head, separator)))
    return _Format(separator, request.columns, above)


def _parse(lines: list[str], form: _Format, request: Request) -> _Rows:
    """The rows of the lines below the header."""
    width = len(form.header)
    separators = np.fromiter(map(str.count, lines, repeat(form.separator)), int, len(lines))
    # A spreadsheet may pad a row with any number of empty cells.
    for n in np.flatnonzero(separators >= width + _SPARE_COLUMNS).tolist():
        n_empty = len(lines[n]) - len(lines[n].rstrip(form.separator))
        n_cut = min(n_empty, separators[n] - width + 1)
        lines[n] = lines[n][: len(lines[n]) - n_cut]
        separators[n] -= n_cut
    has_quotes = '"' in "".join(lines)
    may_be_wider = has_quotes or form.separator == " " or (separators >= width).any()
    if not may_be_wider and 0 < len(lines) <= _FEW_LINES and (separators == width - 1).all():
        cells = np.array(form.separator.join(lines).split(form.separator), object)
        numbers = form.lines_above + 1 + np.arange(len(lines))
        return _Rows(cells.reshape(-1, width), separators + 1, numbers, numbers)
    n_columns = width + (_SPARE_COLUMNS if may_be_wider else 0)
    require_memory(len(lines), n_columns)
    # pandas takes the width from the first line, and its buffer overflows on much shorter ones.
    ruler = form.separator.join("x" * n_columns)
    content = "\n".join([ruler, *map(str.ljust, lines, repeat(2 * n_columns)), ""]).encode()

    def parse(n_rows: int | None = None) -> Array:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=form.separator,
            header=None,
            nrows=n_rows,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        return np.asarray(frame.to_numpy()[1:])

    def count(character: str, cells: Array) -> Array:
        """How often each row's cells hold a character that only quotes can put there."""
        if not has_quotes:
            return np.zeros(len(cells), int)
        return np.array(["".join(row).count(character) for row in cells.tolist()], int)

    def line_after(n_rows: int) -> int:
        return form.lines_above + n_rows + int(count("\n", parse(n_rows)).sum())

    try:
        cells = parse()
    except pd.errors.ParserError as error:
        if found := _TOO_WIDE.search(str(error)):
            raise _too_wide(line_after(int(found[1]) - 1), int(found[2]), form, request) from None
        if found := _UNCLOSED.search(str(error)):
            line = line_after(int(found[1]))
            raise InputError(f'row {line} opens a quote (") that is never closed.') from None
        raise
    n_lines = 1 + count("\n", cells)
    starts = n_lines.cumsum() - n_lines
    if form.separator == " ":
        widths = ((cells != "") * np.arange(1, n_columns + 1)).max(axis=1)
    else:
        widths = 1 + np.add.reduceat(separators, starts) - count(form.separator, cells)
    first_line = form.lines_above + 1 + starts
    return _Rows(cells, widths, first_line, first_line + n_lines - 1)


def _beyond(rows: _Rows, width: int) -> Array:
    """The places of the rows that hold anything beyond this many columns."""
    wide = np.flatnonzero(rows.widths > width)
    return wide[[bool("".join(row).strip()) for row in rows.cells[wide, width:].tolist()]]


def _has_row_names(rows: _Rows, form: _Format, lines: Sequence[str]) -> bool:
    """Whether each row begins with a name that has no heading, as R's write.table puts it."""
    width = len(form.header) + 1
    if not len(_beyond(rows, width - 1)) or len(_beyond(rows, width)):
        return False
    is_filled = (rows.cells != "").any(axis=1)
    names, *columns = ([cell.strip() for cell in column] for column in rows.cells[is_filled].T)
    if len(set(names)) < len(names) or (rows.widths[is_filled] < width).any():
        return False
    if lines[rows.first_line[is_filled][0] - 1].startswith('"'):
        return True
    # Without quotes, the first column may count trials, and the cell too many may be elsewhere.
    are_whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in columns]
    has_decimal_comma = form.separator == "," and any(map(all, pairwise(are_whole)))
    counts_up = are_whole[0] and all(int(a) < int(b) for a, b in pairwise(columns[0][:2]))
    lacks_its_count = _COUNTER.search(folded(form.header[0])) and not counts_up
    return all(map(str.isdecimal, names)) and not has_decimal_comma and not lacks_its_count


def _require_width(rows: _Rows, form: _Format, request: Request, lines: Sequence[str]) -> None:
    """Refuse a row with too many cells, and one with too few if nothing shows which it lacks."""
    width = len(form.header)
    for row in _beyond(rows, width)[:1]:
        raise _too_wide(rows.first_line[row], rows.widths[row], form, request)
    if request.columns and 0 < rows.widths.max(initial=0) < width and any(lines):
        raise wrong_count(f"no row has more than {rows.widths.max()} cells", width)
    if form.separator != " ":
        return
    named_width = sum(map(bool, form.header))
    for line in rows.last_line[rows.widths < named_width]:
        if "  " in f" {lines[line - 1]}".rstrip():
            raise InputError(
                f"row {line} lacks a cell, and its spaces do not show which. Write NA in each "
                "empty cell, or save the table with commas or tabs."
            )


def _too_wide(line: int, n_cells: int, form: _Format, request: Request) -> InputError:
    found = f"row {line} has {n_cells} cells"
    if request.columns:
        return wrong_count(found, len(form.header))
    return InputError(
        f"{found}, but the header has {len(form.header)}. Put quotes around any cell that holds a "
        f"'{form.separator}'. If the row opens a quote (\"), close it."
    )
