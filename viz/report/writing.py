"""Filling the report's template with the claims and their figures."""

import base64
import io
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ...studies.claims import Reproduction
from ..style import styled
from .claim_figures import claim_figure

_TEMPLATE = Path(__file__).with_name("report.html")
_WIDE_INCHES = 8  # a wider figure goes under its claim, and not beside it
_DOTS_PER_INCH = 130


@styled
def write_report(result: Reproduction, folder: Path) -> None:
    """Write report.html, with each claim's verdict and figure.

    Args:
        result: The result of `reproduce`.
        folder: An existing folder.

    Raises:
        OSError: The file cannot be written.
    """
    rows = result.claims.to_dict("records")
    for number, (row, claim) in enumerate(zip(rows, result.evidence, strict=True), start=1):
        figure = claim_figure(claim)
        row["number"] = number
        row["image"] = _png_in_base64(figure)
        row["wide"] = figure.get_figwidth() > _WIDE_INCHES
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    counts = result.claims["verdict"].value_counts()
    page = template.render(claims=rows, counts=counts, seed=result.info["seed"])
    (folder / "report.html").write_text(page, encoding="utf-8")


def _png_in_base64(figure: Figure) -> str:
    """A figure as text that the page can hold."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=_DOTS_PER_INCH)
    return base64.b64encode(buffer.getvalue()).decode()
