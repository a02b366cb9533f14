"""Filling the report's template with the claims and their figures."""

from pathlib import Path

import jinja2

from ...studies.reproduction import Reproduction
from ..style import styled
from .claim_figures import claim_figure
from .glossary import equations_cited_in, equations_of, terms_of
from .images import Image, png_of

_TEMPLATE = Path(__file__).with_name("report.html")
_WIDE_INCHES = 8  # a wider figure goes under its claim, and not beside it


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
        row["image"] = Image.of(png_of(figure)).base64
        row["equations"] = equations_of(claim)
        row["wide"] = figure.get_figwidth() > _WIDE_INCHES
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    counts = result.claims["verdict"].value_counts()
    papers = {}
    for paper in result.claims["paper"].unique():
        terms = terms_of(paper)
        papers[paper] = {"terms": terms, "equations": equations_cited_in(*terms.values())}
    page = template.render(claims=rows, papers=papers, counts=counts, seed=result.info["seed"])
    (folder / "report.html").write_text(page, encoding="utf-8")
