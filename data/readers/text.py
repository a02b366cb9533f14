"""Reading delimited text, whatever its encoding and its separator."""

import csv
import gzip
import io
import logging
import re
from array import array
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.arrays import Array
from .headers import (
    HEADER_WITHIN,
    Request,
    find_columns,
    find_header,
    folded,
    repeated_header,
    require_no_numbered_header,
    wrong_count,
)
from .memory import require_memory
from .other_kinds import binary_file, is_mostly_text, require_no_other_kind
from .stray_quotes import require_no_cells_joined, require_no_rows_swallowed

_SEPARATORS = ",;\t| "  # of two that do equally well, the earlier is taken
_LONGEST_HEAD = 2**17  # bytes that are searched for the header: the limit of the csv module
_SHARED_TEXTS = 2**16  # different cells that are remembered, for an equal cell to share
_CHUNK = 2**18  # bytes of plain rows that are split at a time
_COUNTER = re.compile(r"trial|index|time|^(n|no|nr|t|row|#)$")  # headings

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
    content, lost_letters = _as_utf8(path)
    is_binary = b"\0" in content
    content = content.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = content.rstrip(b"\n")
    head = content[:_LONGEST_HEAD].decode(errors="ignore").split("\n")[: 5 * HEADER_WITHIN]
    form = _format_without_header(head, request) if request.columns else _format(head, request)
    n_found = find_header([form.header], request.wanted).names_found
    has_header = n_found == len(set(map(folded, request.wanted))) and not request.columns
    if (is_binary and not n_found) or not (has_header or is_mostly_text(content)):
        raise binary_file()
    places = list(find_columns(form.header, request.wanted).values())
    rows = _plain_rows(content, form) or _any_rows(content, form, request)
    if not request.columns and _has_row_names(rows, form, content):
        rows = rows._replace(cells=rows.cells[:, 1:], widths=rows.widths - 1)
    width = len(form.header)
    _require_width(rows, form, request, content)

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


def _as_utf8(path: Path) -> tuple[bytes, bool]:
    """A file's text in UTF-8, and whether some byte of it could not be decoded."""
    from bs4 import UnicodeDammit  # slow to import, and only a fit needs it

    content = path.read_bytes()
    if path.suffix.lower() == ".gz":
        content = gzip.decompress(content)
    require_no_other_kind(content)
    require_memory(content.count(b"\n"), stored_bytes=len(content))
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    return (decoded.unicode_markup or "").encode(), decoded.contains_replacement_characters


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


def _plain_rows(content: bytes, form: _Format) -> _Rows | None:
    """The rows, if each line is one whole row with no quotes. That is the quickest to split."""
    width, n_rows = len(form.header), content.count(b"\n") + 1 - form.lines_above
    body = io.BytesIO(content)
    start = sum(map(len, islice(body, form.lines_above)))
    counts = map(bytes.count, body, repeat(form.separator.encode()))
    if form.separator == " " or content.find(b'"', start) >= 0 or set(counts) != {width - 1}:
        return None
    require_memory(n_rows, width)

    body.seek(start)
    chunks = (b"".join(lines).decode() for lines in iter(partial(body.readlines, _CHUNK), []))
    joined = (text.removesuffix("\n").replace("\n", form.separator) for text in chunks)
    cells = _grid((text.split(form.separator) for text in joined), width)
    numbers = form.lines_above + 1 + np.arange(n_rows)
    return _Rows(cells, np.full(n_rows, width), numbers, numbers)


def _any_rows(content: bytes, form: _Format, request: Request) -> _Rows:
    """The rows below the header, with one column more than it has, for R's row names."""
    n_columns = len(form.header) + 1
    require_memory(content.count(b"\n"), n_columns)
    lines = map(bytes.decode, islice(io.BytesIO(content), form.lines_above, None))
    # One more line is an empty row, unless an open quote takes it in.
    reader = csv.reader(chain(lines, [""]), delimiter=form.separator, skipinitialspace=True)
    widths, ends = array("q"), array("q", [0])
    padding = [""] * n_columns

    def padded_rows() -> Iterator[list[str]]:
        for row in reader:
            while form.separator == " " and row and not row[-1]:
                row.pop()
            widths.append(len(row))
            # A spreadsheet may end a row with any number of empty cells.
            if len(row) > n_columns and "".join(row[n_columns:]).strip():
                raise _too_wide(form.lines_above + ends[-1] + 1, len(row), form, request)
            ends.append(reader.line_num)
            yield (row + padding)[:n_columns]

    usual_limit = csv.field_size_limit(limits.DATA_BYTES)
    try:
        cells = _grid(padded_rows(), n_columns)
    finally:
        csv.field_size_limit(usual_limit)
    bounds = form.lines_above + np.array(ends[:-1])
    if widths.pop():
        raise InputError(f'row {bounds[-1] + 1} opens a quote (") that is never closed.')
    return _Rows(cells[:-1], np.array(widths), bounds[:-1] + 1, bounds[1:])


def _grid(batches: Iterator[list[str]], width: int) -> Array:
    """Batches of cells as one array of rows, in which equal cells mostly share one string."""
    shared: dict[str, str] = {}

    def share(cells: list[str]) -> Iterator[str]:
        if len(shared) > _SHARED_TEXTS:
            shared.clear()
        return map(shared.setdefault, cells, cells)

    return np.fromiter(chain.from_iterable(map(share, batches)), object).reshape(-1, width)


def _beyond(rows: _Rows, width: int) -> Array:
    """The places of the rows that hold anything beyond this many columns."""
    wide = np.flatnonzero(rows.widths > width)
    return wide[[bool("".join(row).strip()) for row in rows.cells[wide, width:].tolist()]]


def _has_row_names(rows: _Rows, form: _Format, content: bytes) -> bool:
    """Whether each row begins with a name that has no heading, as R's write.table puts it."""
    width = len(form.header) + 1
    if not len(_beyond(rows, width - 1)):
        return False
    is_filled = (rows.cells != "").any(axis=1)
    names, *columns = ([cell.strip() for cell in column] for column in rows.cells[is_filled].T)
    if len(set(names)) < len(names) or (rows.widths[is_filled] < width).any():
        return False
    first = rows.first_line[is_filled][0]
    if content.split(b"\n", first)[first - 1].startswith(b'"'):
        return True
    # Without quotes, the first column may count trials, and the cell too many may be elsewhere.
    are_whole = [all(cell.lstrip("-").isdecimal() for cell in column) for column in columns]
    has_decimal_comma = form.separator == "," and any(map(all, pairwise(are_whole)))
    counts_up = are_whole[0] and all(int(a) < int(b) for a, b in pairwise(columns[0][:2]))
    lacks_its_count = _COUNTER.search(folded(form.header[0])) and not counts_up
    return all(map(str.isdecimal, names)) and not has_decimal_comma and not lacks_its_count


def _require_width(rows: _Rows, form: _Format, request: Request, content: bytes) -> None:
    """Refuse a row with too many cells, and one with too few if nothing shows which it lacks."""
    width = len(form.header)
    for row in _beyond(rows, width)[:1]:
        raise _too_wide(rows.first_line[row], rows.widths[row], form, request)
    if request.columns and 0 < rows.widths.max(initial=0) < width:
        raise wrong_count(f"no row has more than {rows.widths.max()} cells", width)
    if form.separator != " ":
        return
    named_width = sum(map(bool, form.header))
    short = set(rows.last_line[rows.widths < named_width].tolist())
    for line, text in enumerate(io.BytesIO(content), 1):
        if line in short and "  " in f" {text.decode()}".rstrip():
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
