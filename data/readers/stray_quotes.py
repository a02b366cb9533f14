"""Refusing a stray quote in a text file, which would swallow the cells or the rows after it."""

import re
from collections.abc import Sequence

import numpy as np

from ...core import InputError
from ...core.arrays import Array

_NUMBER = re.compile(r"[-+]?[\d.,]*\d")


def require_no_cells_joined(
    cells: Array, widths: Array, lines: Array, width: int, separator: str
) -> None:
    """Refuse a row that has fewer than `width` cells because a quote ran on to a later cell's."""
    for row in np.flatnonzero(widths < width):
        joined = sum(cell.count(separator) for cell in cells[row] if cell.rstrip().endswith('"'))
        if widths[row] + joined == width:
            raise InputError(
                f'row {lines[row]} opens a quote (") that runs on into later cells. Remove it, or '
                "close it."
            )


def require_no_rows_swallowed(
    cells: Array, first_line: Array, last_line: Array, places: Sequence[int], separator: str
) -> None:
    """Refuse a cell of several lines, if one of them is like a row in the columns at `places`."""
    of_several_lines = np.flatnonzero(last_line > first_line)
    if not len(of_several_lines):
        return
    pattern = _RowPattern(cells, places)
    for number in of_several_lines:
        row = cells[number].tolist()
        for place, cell in enumerate(row):
            if "\n" in cell and pattern.is_hidden_in(row, place, separator):
                raise InputError(
                    f'row {first_line[number]} opens a quote (") that runs on to row '
                    f"{last_line[number]}, over what look like trials. Remove the quote, or close "
                    "it on its own row."
                )


class _RowPattern:
    """What the rows of a table have in its wanted columns."""

    def __init__(self, cells: Array, places: Sequence[int]) -> None:
        self.width = cells.shape[1]
        self.last_place = max(places)
        self.values = {at: {cell.strip() for cell in cells[:, at]} - {""} for at in places}
        self.kinds = {at: set(map(_is_number, values)) for at, values in self.values.items()}

    def is_hidden_in(self, row: list[str], place: int, separator: str) -> bool:
        """Whether there would be another row, without the quotes around the cell at this place."""
        mark = None if separator == " " else separator  # several spaces are one
        first, *middle, last = (line.split(mark) for line in row[place].split("\n"))
        if any(map(self._matches, middle)):
            return True
        closing = last + row[place + 1 :]
        if place > self.last_place:
            return len(last) > self.last_place and self._matches(closing)
        # The last line has some of the row's own wanted cells, so alone it shows nothing.
        return self._matches(closing) and self._matches(row[:place] + first)

    def _matches(self, texts: Sequence[str]) -> bool:
        cells = [text.strip().strip('"') for text in texts]
        if len(cells) <= self.last_place or any(cells[self.width :]):
            return False
        if len(cells) < self.width:
            # Prose and lists have separators too, so a short line must match in every column.
            return all(cells[at] in values for at, values in self.values.items())
        filled = {at: cells[at] for at in self.values if cells[at]}
        if any(_is_number(cell) not in self.kinds[at] for at, cell in filled.items()):
            return False
        familiar = sum(_is_number(cell) or cell in self.values[at] for at, cell in filled.items())
        return 2 * familiar > len(filled)


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))
