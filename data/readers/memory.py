"""The estimate of the memory that reading a table takes."""

from ...core import limits

# Measured bytes, from the file to the finished `Choices`.
_PER_ROW = 200
_PER_CELL = 35
_PER_STORED_BYTE = 5


def require_memory(rows: int = 0, columns: int = 0, stored_bytes: int = 0) -> None:
    """Refuse a table of this shape, and of this size on disk, if it would not fit in memory."""
    needed = rows * (_PER_ROW + _PER_CELL * columns) + _PER_STORED_BYTE * stored_bytes
    limits.require_memory(needed, "Split the table, and fit fewer subjects at a time.")
