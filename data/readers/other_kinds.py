"""Refusing a file that no reader is for, by its kind and without quoting it."""

import re

from .headers import WrongTable

SEE_RECIPES = "docs/recipes.md shows how to make a table of such a file."

_BEGINNINGS = {
    "an SPSS file": rb"\$FL[23]",
    "a Stata file": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an HDF5 or NWB file": rb"\x89HDF",
    "a MATLAB 7.3 file": rb"MATLAB 7\.3 MAT",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy file": rb"\x93NUMPY",
    "a Feather file": rb"ARROW1|FEA1",
    "an SQLite database": rb"SQLite format 3\0",
    "a zip archive": rb"PK\x03\x04",
    "a PDF document": rb"%PDF-",
    "an E-Prime log": rb"(\xff\xfe|\xef\xbb\xbf)?(\*\0?){3} \0?H\0?e\0?a\0?d\0?e\0?r",
}
# Text has next to none of these, and other bytes have one in ten.
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_MOST_CONTROLS = 0.02
_FEW_CONTROLS = 3
_SAMPLE = 4096  # bytes


def require_no_other_kind(content: bytes) -> None:
    """Refuse a file that begins as one of a known kind does."""
    for kind, beginning in _BEGINNINGS.items():
        if re.match(beginning, content):
            raise WrongTable(f"this is {kind}, which is not read. {SEE_RECIPES}")


def is_mostly_text(utf8: bytes) -> bool:
    """Whether decoded content begins with few control characters."""
    sample = utf8[:_SAMPLE]
    return len(_CONTROL.findall(sample)) <= max(_MOST_CONTROLS * len(sample), _FEW_CONTROLS)


def binary_file() -> WrongTable:
    """The error for a binary file of no known kind."""
    return WrongTable(f"this is a binary file, and not a text table. {SEE_RECIPES}")
