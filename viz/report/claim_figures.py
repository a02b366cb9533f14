"""The figure that goes with a claim."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...studies import Result
from ...studies.reproduction.claim import Chart, Claim
from ..figures.cycles import plot_mastery, plot_rolling_reward
from ..figures.layouts import bars_figure, paths_figure, snapshots_figure
from ..style import colour, figure_of, legend_beside, one_panel

# A claim may name one of a run's figures: a whole one, or a plot that is given one panel.
_WHOLE_FIGURES: dict[str, Callable[[Result], Figure]] = {
    "bars": bars_figure,
    "paths": paths_figure,
    "snapshots": snapshots_figure,
}
_PLOTS: dict[str, Callable[..., Axes]] = {
    "mastery": plot_mastery,
    "rolling-reward": plot_rolling_reward,
}

_LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "dashed": {"linestyle": "--", "linewidth": 1},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4.5},
}


def claim_figure(claim: Claim) -> Figure:
    """The claim's own chart, or the figure that it names of its run."""
    if isinstance(claim.figure, Chart):
        return _chart_figure(claim.figure)
    result, name = claim.figure
    if name in _WHOLE_FIGURES:
        return _WHOLE_FIGURES[name](result)
    return figure_of(_PLOTS[name](result, ax=one_panel(width=5, height=3)))


def _chart_figure(chart: Chart) -> Figure:
    """A chart's series, each in a colour of its own."""
    ax = one_panel(width=4.6, height=3)
    for n, series in enumerate(chart.series):
        lines = ax.plot(series.x, np.transpose(series.y), color=colour(n), **_LOOKS[series.style])
        lines[0].set_label(series.label)
    ax.set_xlabel(chart.xlabel)
    ax.set_ylabel(chart.ylabel, wrap=True)
    legend_beside(ax)
    return figure_of(ax)
