"""The report on both papers: one HTML file that needs nothing else."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ..studies.claims import Reproduction
from ..studies.claims.claim import Chart, Claim
from .cycles import plot_mastery, plot_rolling_reward
from .operant_figures import bars_figure, paths_figure, snapshots_figure
from .style import colour, legend_beside, panels, styled

_LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "dashed": {"linestyle": "--", "linewidth": 1},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4.5},
}


@styled
def write_report(result: Reproduction, folder: Path) -> None:
    """Write report.html in a folder."""
    rows = result.claims.to_dict("records")
    for number, (row, claim) in enumerate(zip(rows, result.evidence, strict=True), start=1):
        figure = _figure(claim)
        row |= {"number": number, "image": _png(figure), "wide": figure.get_figwidth() > 8}
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True).render(
        claims=rows, counts=result.claims["verdict"].value_counts(), seed=result.info["seed"]
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _figure(claim: Claim) -> Any:
    if isinstance(claim.figure, Chart):
        return _chart(claim.figure)
    result, name = claim.figure
    whole = {"bars": bars_figure, "paths": paths_figure, "snapshots": snapshots_figure}
    if name in whole:
        return whole[name](result)
    plot: Any = {"mastery": plot_mastery, "rolling-reward": plot_rolling_reward}[name]
    return plot(result, ax=panels(1, 5, 3)[0]).figure


def _chart(chart: Chart) -> Any:
    (ax,) = panels(1, 4.6, 3)
    for n, series in enumerate(chart.series):
        lines = ax.plot(series.x, np.transpose(series.y), color=colour(n), **_LOOKS[series.style])
        lines[0].set_label(series.label)
    ax.set_xlabel(chart.xlabel)
    ax.set_ylabel(chart.ylabel, wrap=True)
    if len(chart.series) > 1:
        legend_beside(ax)
    return ax.figure


def _png(figure: Any) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=130)
    return base64.b64encode(buffer.getvalue()).decode()
