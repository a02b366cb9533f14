"""Telling whether a file is still as it was read."""

import hashlib
from pathlib import Path

from ..core import InputError


def digest_of(path: Path) -> str:
    """The SHA-256 of a file, or of a Parquet table that is a folder. Empty for anything else."""
    if path.is_dir():
        digests = "".join(digest_of(file) for file in sorted(path.rglob("*")) if file.is_file())
        return hashlib.sha256(digests.encode()).hexdigest()
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unchanged(file: str, digest: str) -> Path:
    """The path of a file that still has this digest.

    Raises:
        InputError: It has gone or changed.
    """
    path = Path(file)
    now = digest_of(path)
    if not now or now != digest:
        fate = "has changed" if now else "has gone"
        raise InputError(
            f"{path} {fate} since the choices were read from it. Put it back as it was, or "
            "read and fit the table again."
        )
    return path
