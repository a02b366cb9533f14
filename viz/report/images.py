"""Figures as a page holds them."""

import base64
import io
from typing import NamedTuple

from matplotlib.figure import Figure

_DOTS_PER_INCH = 130
_DOTS_PER_PIXEL = 1.35  # of the page, which makes a figure's text about as large as a table's
_PNG_WIDTH = slice(16, 20)  # the bytes of a PNG that hold it


class Image(NamedTuple):
    """A PNG as text, and its width on the page in pixels."""

    base64: str
    width: int

    @classmethod
    def of(cls, png: bytes) -> "Image":
        """The image with the content of a PNG file."""
        width = int.from_bytes(png[_PNG_WIDTH]) / _DOTS_PER_PIXEL
        return cls(base64.b64encode(png).decode(), round(width))


def png_of(figure: Figure) -> bytes:
    """The content of a figure's PNG file."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH)
    return buffer.getvalue()
