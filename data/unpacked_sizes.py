"""How large a compressed file is when unpacked, found without holding it in memory."""

import bz2
import gzip
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..core import InputError
from .readers.variables import R_SUFFIXES

_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_MATLAB_HEADER = 128  # bytes, of which the last two give the byte order
_MATLAB_COMPRESSED = 15  # the type of such a variable
_PIECE = 2**14  # bytes, which unpack to 17 MB at most


def unpacked_size(path: Path, most: int) -> int:
    """A file's bytes when unpacked. The count may stop once it has passed `most`."""
    suffix, stored = path.suffix.lower(), path.stat().st_size
    if suffix == ".gz":
        with gzip.open(path) as file:
            return file.seek(most + 1)
    if suffix.startswith((".xls", ".ods")) and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    if suffix in R_SUFFIXES and path.is_file():
        return max(stored, _of_r(path, most))
    if suffix == ".mat" and path.is_file():
        return max(stored, _of_matlab(path, most))
    return stored


def _of_r(path: Path, most: int) -> int:
    with path.open("rb") as file:
        head = file.read(8)
    for beginning, opener in _OPENERS.items():
        if head.startswith(beginning):
            with opener(path) as file:
                if file.read(8).startswith(tuple(_OPENERS)):
                    raise InputError("it is compressed twice. Unpack it once.")
                return int(file.seek(most + 1))
    return 0


def _of_matlab(path: Path, most: int) -> int:
    """Each variable is compressed on its own, after its type and its length."""
    size = 0
    with path.open("rb") as file:
        order = {b"IM": "<", b"MI": ">"}.get(file.read(_MATLAB_HEADER)[-2:])
        while order and size <= most and len(tag := file.read(8)) == 8:
            kind, left = struct.unpack(f"{order}II", tag)
            unpacker = zlib.decompressobj()
            while size <= most and (piece := file.read(min(left, _PIECE))):
                left -= len(piece)
                size += len(unpacker.decompress(piece) if kind == _MATLAB_COMPRESSED else piece)
    return size
