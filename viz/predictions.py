"""Predictions, alone or over a run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..core import InputError
from ..studies import Result
from ..studies.prediction.predict import stretches_of
from ..theory import absorption_map
from .curves import leading
from .selection import actions_of, by_action, group_names, rows_of, thinned
from .simplex import corners, lattice, simplex_axes
from .style import FAINT, INK, axes_or_new, colour, legend_beside, panel_each, styled


@styled
def plot_prediction(
    prediction: Result, group: str | None = None, ax: Axes | None = None, run: Result | None = None
) -> Axes:
    """The finite-rate mean and spread beside Eq. 10, with a run's means as dots.

    `run` is by default the one whose population table the prediction holds, if any.
    """
    ax, rows = axes_or_new(ax), thinned(rows_of(prediction, "prediction", group))
    mean, sd, bayes = (by_action(prediction, rows, measure) for measure in ("p", "sd", "bayes"))
    name, simulated = rows["group"].iloc[0], (run or prediction).tables.get("population")
    dots = None if simulated is None else thinned(simulated[simulated["group"] == name], 26)
    measured = None if dots is None else by_action(prediction, dots, "p")
    handles: list[Any] = []
    for n, k in enumerate(leading(next(v for v in (bayes, mean, [[0]]) if v is not None))):
        handles.append(Patch(color=colour(n), label=f" {actions_of(prediction)[k]}"))
        if mean is not None and sd is not None:
            ax.plot(rows["trial"], mean[k], color=colour(n))
            low, high = np.clip([mean[k] - sd[k], mean[k] + sd[k]], 0, 1)
            ax.fill_between(rows["trial"], low, high, color=colour(n), alpha=0.15, linewidth=0)
        if bayes is not None:
            ax.plot(rows["trial"], bayes[k], color=colour(n), linestyle="--", linewidth=1.1)
        if dots is not None and measured is not None:
            ax.plot(dots["trial"], measured[k], "o", color=colour(n), markersize=3.5)
    keys = [
        (mean, Line2D([], [], color=INK, label="Predicted mean")),
        (mean, Patch(color=FAINT, alpha=0.5, label="± 1 predicted sd")),
        (bayes, Line2D([], [], color=INK, linestyle="--", label="Bayes (Eq. 10)")),
        (measured, Line2D([], [], color=INK, marker="o", ms=3.5, ls="", label="Simulated mean")),
    ]
    legend_beside(ax, handles + [key for shown, key in keys if shown is not None])
    ax.set(xlabel="Trial", ylabel="Action probability", ylim=(-0.01, 1.01), title=name)
    ax.margins(x=0)
    return ax


@styled
def plot_absorption_map(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The chance of not ending on the best action, from each start. For two or three actions."""
    scenario, actions, names = result.scenario, actions_of(result), group_names(result)
    last = stretches_of(scenario, names.index(group or names[0]), scenario.trials)
    if isinstance(last, str):
        raise InputError(f"no map of absorption: {last}.")
    best = int(last[-1].law.means.argmax())
    label = f"Chance of not ending on {actions[best]}"
    if len(actions) == 2:
        ax, first = axes_or_new(ax), np.linspace(0, 1, 401)
        ax.plot(first, 1 - absorption_map([first, 1 - first], last[-1])[best], color=colour(0))
        ax.set(xlabel=f"Starting probability of {actions[0]}", ylabel=label, title=group)
        return ax
    ax, points = simplex_axes(ax, actions), lattice(90)
    wrong = 1 - absorption_map(points, last[-1])[best]
    levels = [0, 0.001, 0.01, 0.03, 0.1, 0.3, 1]
    shades = ["#FFFFFF", "#FEF0D9", "#FDCC8A", "#FC8D59", "#E34A33", "#990000"]
    contour: Any = ax.tricontourf
    filled = contour(*corners(points), wrong.clip(1e-9, 1 - 1e-9), levels=levels, colors=shades)
    ax.figure.colorbar(filled, ax=ax, label=label, shrink=0.8, format="%g")
    ax.text(0, 0.95, group or names[0], transform=ax.transAxes)
    return ax


def prediction_figures(result: Result) -> Iterator[tuple[str, Any]]:
    known = result.prediction.drop(columns="trial").groupby("group", sort=False).count()
    names = known.index[known.filter(regex="^(p|bayes)_").any(axis=1)].tolist()[:12]
    if names:
        yield "prediction", panel_each(plot_prediction, result, names, width=6)
    absorbed = result.absorption.dropna()["group"].unique().tolist()[:4]
    if absorbed and len(actions_of(result)) in (2, 3):
        yield "absorption-map", panel_each(plot_absorption_map, result, absorbed, width=4)
