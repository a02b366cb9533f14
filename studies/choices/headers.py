"""Finding the header of a table, and the wanted columns in it."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...core import InputError
from ...core.errors import unknown

# Titles and notes may come before the header, which is looked for in this many rows.
HEADER_WITHIN = 200
_LONGEST_NAME = 1_000  # characters of a cell that are read in the search for the header


class Header(NamedTuple):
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


def find_header(rows: Iterable[Sequence[Any]], wanted: Sequence[str]) -> Header:
    """The first of the rows that are likeliest to be the header."""
    names = {folded(name) for name in wanted}
    candidates = []
    for index, row in enumerate(rows):
        cells = [folded(str(cell)[:_LONGEST_NAME]) for cell in row]
        filled = [cell for cell in cells if cell]
        candidates.append(Header(index, len(names.intersection(cells)), len(filled)))
    return max(candidates, key=Header.score, default=Header(0, 0, 0))


def find_columns(header: Sequence[Any], wanted: Sequence[str]) -> dict[str, int]:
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
