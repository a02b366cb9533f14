"""A sweep's summary against the keys that it varied."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import special

from ..core import InputError
from ..core.errors import unknown
from ..model import Scenario
from ..studies import Result, predict
from ..studies.sweeps.design import Design
from .experiments import plot_matching
from .style import INK, axes_or_new, colour, legend_beside, panels, styled


def _require(summary: pd.DataFrame, *columns: str) -> None:
    for column in columns:
        if column not in summary:
            raise InputError(unknown("column", column, summary.columns))


@styled
def plot_sweep(summary: pd.DataFrame, key: str, measure: str, ax: Axes | None = None) -> Axes:
    """Each group's mean of a measure against a varied key, with 95% intervals over its runs."""
    _require(summary, key, measure)
    ax, numeric = axes_or_new(ax), pd.api.types.is_numeric_dtype(summary[key])
    for n, (group, rows) in enumerate(summary.groupby("group", sort=False)):
        runs = rows.groupby(key, sort=numeric)[measure]
        mean, half = runs.mean(), runs.sem() * special.stdtrit(runs.count() - 1, 0.975)
        line = "-" if numeric and len(mean) <= 25 else ""
        ax.errorbar(
            mean.index,
            mean,
            half.fillna(0),
            color=colour(n),
            ls=line,
            marker="o",
            ms=4,
            capsize=2,
            label=f" {group}",
        )
    ax.set(xlabel=key, ylabel=measure)
    if not numeric:
        for label in ax.get_xticklabels():
            label.set(rotation=30, ha="right")
    if summary["group"].nunique() > 1:
        legend_beside(ax)
    return ax


@styled
def plot_sweep_map(
    summary: pd.DataFrame,
    keys: tuple[str, str],
    measure: str,
    group: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of one group's mean measure over two keys. A sample is shown as coloured dots."""
    _require(summary, *keys, measure)
    ax, group = axes_or_new(ax), group or summary["group"].dropna().iloc[0]
    means = summary[summary["group"] == group].groupby(list(keys))[measure].mean()
    grid = means.unstack(0)
    if grid.size > 2 * len(means):
        x, y = map(means.index.get_level_values, keys)
        marks: Any = ax.scatter(x, y, c=means)
    else:
        marks = ax.imshow(grid, origin="lower", aspect="auto")
        for axis, values in ((ax.xaxis, grid.columns), (ax.yaxis, grid.index)):
            shown = range(0, len(values), -(-len(values) // 8))
            axis.set_ticks(
                shown, [f"{v:g}" if isinstance(v, float) else str(v) for v in values[shown]]
            )
    ax.figure.colorbar(marks, ax=ax, label=measure)
    ax.set(xlabel=keys[0], ylabel=keys[1], title=group)
    return ax


def sweep_figures(result: Result) -> Iterator[tuple[str, Any]]:
    design, summary = Design(result.scenario), result.summary
    keys = list(design.axes) or ["replicate"]
    if "group" not in summary:
        return
    usual = [*summary.filter(regex="^p_").columns[:1], "total_reward", "mastered"]
    measures = design.sweep.measures or [name for name in usual if name in summary]
    if len(keys) == 2:
        groups = summary["group"].dropna().unique()[:4]
        cells = [(measure, group) for group in groups for measure in measures]
        for ax, cell in zip(axes := panels(len(cells), across=len(measures)), cells, strict=True):
            plot_sweep_map(summary, (keys[0], keys[1]), *cell, ax=ax)
    else:
        cells = [(key, measure) for key in keys[:6] for measure in measures]
        for ax, cell in zip(axes := panels(len(cells), across=len(measures)), cells, strict=True):
            plot_sweep(summary, *cell, ax=ax)
    yield "sweep", axes[0].figure
    if "matching" in result.tables:
        yield "matching", plot_matching(summary, panels(1, 6.5, 4)[0]).figure
    if design.sweep.theory and len(design.axes) == 1 and "bayes_" in "".join(summary):
        yield "theory", _theory_figure(result, design, keys[0])


def _theory_figure(result: Result, design: Design, key: str) -> Any:
    """The first group's wrong absorption and largest gap to Eq. 10, under what theory predicts."""
    first, task = design.base.groups[0].name, design.base.task
    best = task.repertoire().actions[
        next(task.spans(design.base.trials - 1, design.base.trials))[1].means.argmax()
    ]
    wrong, gap = f"Share not ending on {best}", f"Largest gap to Bayes in p({best})"

    def gaps(table: pd.DataFrame) -> Any:
        return (table[f"p_{best}"] - table[f"bayes_{best}"]).abs()

    series = result.series[result.series["group"] == first]
    runs = result.summary[result.summary["group"] == first].set_index("run")
    runs[wrong], runs[gap] = 1 - runs[f"p_{best}"], gaps(series).groupby(series["run"]).max()
    theory = []
    for point in range(design.points):
        run = design.run(point * design.sweep.replicates)
        known = predict(Scenario.load(design.base.replace(groups=design.base.groups[:1]), run.keys))
        lost = 1 - known.absorption.set_index("action")["probability"][best]
        theory.append((run.labels[key], lost, gaps(known.prediction).max()))
    x, *predicted = zip(*sorted(theory), strict=True)
    for ax, measure, y in zip(axes := panels(2), (wrong, gap), predicted, strict=True):
        plot_sweep(runs, key, measure, ax).lines[0].set_linestyle("")
        (line,) = ax.plot(x, np.array(y), color=INK, linewidth=1)
        ax.legend([ax.containers[0], line], ["Simulated, with 95% interval", "Finite-rate theory"])
    return axes[0].figure
