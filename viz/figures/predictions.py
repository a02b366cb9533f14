"""Predictions, alone or over a run."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...core import InputError
from ...core.arrays import Floats
from ...core.errors import unknown
from ...studies import Result
from ...studies.prediction.intervals import stretches_of
from ...theory import absorption_map
from ..style import (
    BLUE,
    FAINT,
    INK,
    axes_or_new,
    colour,
    figure_of,
    leading_actions,
    legend_beside,
    legend_label,
    panel_each,
    panels,
    styled,
)
from .curves import PROBABILITY_LIMITS, bayes_key, draw_theory, shade_spread
from .selection import (
    MOST_GROUPS,
    actions_of,
    by_action,
    group_index,
    name_or_first,
    rows_of,
    thinned,
)
from .simplex import corners, lattice, simplex_axes

_SIMULATED_DOTS = 26  # few enough that the predicted line shows between them
_MOST_MAPS = 4  # each is slow to work out
_MAP_STEPS = 90  # along a side of the simplex
_MAP_LEVELS = [0, 0.001, 0.01, 0.03, 0.1, 0.3, 1]
_MAP_SHADES = ["#FFFFFF", "#FEF0D9", "#FDCC8A", "#FC8D59", "#E34A33", "#990000"]
_INSIDE = 1e-9  # a value on the outermost level would be left unfilled
_LIMIT_LINE: dict[str, Any] = {"linestyle": "-.", "linewidth": 1.1}
_EQUATIONS = "Coupled replicator equations\n(our own derivation)"


@styled
def plot_prediction(
    prediction: Result,
    group: str | None = None,
    ax: Axes | None = None,
    run: Result | None = None,
    stimulus: str | None = None,
) -> Axes:
    """The finite-rate mean and spread beside Eq. 10, with a run's means as dots.

    A rule's small-rate limit is drawn where there is one, with its largest gap to a simulation.
    On a task with stimuli it draws one of them. The coupled replicator equations, which are our
    own derivation, then stand in place of Eq. 10.

    Args:
        prediction: The result of `predict`.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.
        run: A run of the same scenario. By default, the one whose population table the
            prediction holds, if any.
        stimulus: A stimulus's name, where the task has them. By default, the first.

    Returns:
        The axes.

    Raises:
        InputError: The group or the stimulus is unknown, or the result holds no prediction.
    """
    ax = axes_or_new(ax)
    name = name_or_first(prediction, group)
    rows = rows_of(prediction, "prediction", name)
    stimulus = _stimulus_or_first(rows, stimulus)
    largest_gap = rows["gap"].max() if "gap" in rows else np.nan
    rows = thinned(_rows_showing(rows, stimulus))
    mean = by_action(prediction, rows, "p")
    sd = by_action(prediction, rows, "sd")
    bayes = by_action(prediction, rows, "bayes")
    limit = by_action(prediction, rows, "limit")
    simulated = None
    means = (run or prediction).tables.get("population" if stimulus is None else "stimuli")
    if means is not None:
        dots = thinned(_rows_showing(means[means["group"] == name], stimulus), _SIMULATED_DOTS)
        simulated = by_action(prediction, dots, "p")

    handles: list[Any] = []
    for n, k in enumerate(_actions_to_draw(limit, bayes, mean)):
        handles.append(Patch(color=colour(n), label=legend_label(actions_of(prediction)[k])))
        if mean is not None and sd is not None:
            ax.plot(rows["trial"], mean[k], color=colour(n))
            shade_spread(ax, rows["trial"], mean[k], sd[k], colour(n))
        if bayes is not None:
            draw_theory(ax, rows["trial"], bayes[k], colour(n))
        if limit is not None:
            ax.plot(rows["trial"], limit[k], color=colour(n), **_LIMIT_LINE)
        if simulated is not None:
            ax.plot(dots["trial"], simulated[k], "o", color=colour(n), markersize=3.5)
    if limit is not None:
        label = f"Small-rate limit\n(up to {largest_gap:.2f} from\na simulated mean)"
        handles.append(Line2D([], [], color=INK, label=label, **_LIMIT_LINE))
    legend_beside(ax, handles + _keys(mean, bayes, simulated, stimulus))
    title = name if stimulus is None else f"{name}, given {stimulus}"
    ax.set(xlabel="Trial", ylabel="Action probability", ylim=PROBABILITY_LIMITS, title=title)
    ax.margins(x=0)
    return ax


def _stimulus_or_first(rows: pd.DataFrame, stimulus: str | None) -> str | None:
    """The stimulus that was asked for, by default the first. None if the task has none."""
    if "stimulus" not in rows:
        if stimulus is not None:
            raise InputError("this task shows no stimuli.", "stimulus")
        return None
    names = list(rows["stimulus"].unique())
    if stimulus is not None and stimulus not in names:
        raise InputError(unknown("stimulus", stimulus, names))
    return stimulus or names[0]


def _rows_showing(rows: pd.DataFrame, stimulus: str | None) -> pd.DataFrame:
    """The rows of one stimulus, or all if the task has none."""
    return rows if stimulus is None else rows[rows["stimulus"] == stimulus]


def _actions_to_draw(*paths: Floats | None) -> list[int]:
    """The actions that lead on the first path that is known, or the first action if none is."""
    return next((leading_actions(path) for path in paths if path is not None), [0])


def _keys(
    mean: Floats | None, bayes: Floats | None, simulated: Floats | None, stimulus: str | None
) -> list[Any]:
    """The legend's entries for the kinds of mark that were drawn."""
    keys: list[Any] = []
    if mean is not None:
        keys.append(Line2D([], [], color=INK, label="Predicted mean"))
        keys.append(Patch(color=FAINT, alpha=0.5, label="± 1 predicted sd"))
    if bayes is not None:
        keys.append(bayes_key())
        if stimulus is not None:
            keys[-1].set_label(_EQUATIONS)
    if simulated is not None:
        keys.append(Line2D([], [], color=INK, marker="o", ms=3.5, ls="", label="Simulated mean"))
    return keys


@styled
def plot_absorption_map(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The chance of not ending on the best action, from each start. For two or three actions.

    Args:
        result: A prediction or a run. Only its scenario is read.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes. With three actions they are ternary axes, which take the place of `ax`.

    Raises:
        InputError: The group is unknown, or the finite-rate theory does not cover it.
    """
    scenario = result.scenario
    if scenario.task.repertoire().stimuli:
        raise InputError("no map of absorption: it is left out on a task with stimuli.")
    actions = actions_of(result)
    stretches = stretches_of(scenario, group_index(result, group), scenario.trials)
    if isinstance(stretches, str):
        raise InputError(f"no map of absorption: {stretches}.")
    final = stretches[-1]
    best = int(final.law.means.argmax())
    label = f"Chance of not ending on {actions[best]}"
    if len(actions) == 2:
        ax = axes_or_new(ax)
        p_first = np.linspace(0, 1, 401)
        ax.plot(p_first, 1 - absorption_map([p_first, 1 - p_first], final)[best], color=BLUE)
        ax.set(xlabel=f"Starting probability of {actions[0]}", ylabel=label, title=group)
        return ax
    ax = simplex_axes(ax, actions)
    starts = lattice(_MAP_STEPS)
    _fill_simplex(ax, starts, 1 - absorption_map(starts, final)[best], label)
    ax.text(0, 0.95, name_or_first(result, group), transform=ax.transAxes)
    return ax


def _fill_simplex(ax: Any, points: Floats, chance: Floats, label: str) -> None:
    """Shade ternary axes by a chance at each point, and add its colour bar."""
    inside = chance.clip(_INSIDE, 1 - _INSIDE)
    filled = ax.tricontourf(*corners(points), inside, levels=_MAP_LEVELS, colors=_MAP_SHADES)
    ax.figure.colorbar(filled, ax=ax, label=label, shrink=0.8, format="%g")


def prediction_figures(result: Result) -> dict[str, Figure]:
    """The figures of `predict`, for the groups that theory says something of."""
    figures = {}
    counts = result.prediction.drop(columns="trial").groupby("group", sort=False).count()
    has_path = counts.filter(regex="^(p|bayes|limit)_").any(axis=1)
    predicted = counts.index[has_path].tolist()[:MOST_GROUPS]
    if predicted and "stimulus" in result.prediction:
        figures["prediction"] = _panel_each_stimulus(result, predicted)
    elif predicted:
        figures["prediction"] = panel_each(plot_prediction, result, predicted, width=6)
    absorbed = _groups_with_maps(result)[:_MOST_MAPS]
    if absorbed and len(actions_of(result)) in (2, 3):
        figures["absorption-map"] = panel_each(plot_absorption_map, result, absorbed, width=4)
    return figures


def _panel_each_stimulus(result: Result, groups: list[str]) -> Figure:
    """A panel for each group and stimulus, or for as many as can be read."""
    stimuli = result.prediction["stimulus"].unique()
    pairs = [(group, stimulus) for group in groups for stimulus in stimuli]
    axes = panels(min(len(pairs), MOST_GROUPS), width=5.6, across=2 if len(stimuli) % 3 else 3)
    for ax, (group, stimulus) in zip(axes, pairs, strict=False):
        plot_prediction(result, group, ax, stimulus=stimulus)
    figure = figure_of(axes[0])
    if len(axes) < len(pairs):
        figure.suptitle(f"The first {len(axes)} of {len(pairs):,} pairs of group and stimulus")
    return figure


def _groups_with_maps(result: Result) -> list[str]:
    """The groups whose absorption theory gave. A map needs the grid, which failed the others."""
    known = result.absorption.dropna(subset="probability")
    return list(known.loc[known["method"] != "simulation", "group"].unique())
