"""Choice and learned values for each stimulus, over trials."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...core import InputError
from ...core.arrays import Floats
from ...core.errors import unknown
from ...core.stimuli import stimulus_name
from ...studies import Result
from ...studies.results.by_stimulus import StimulusSubset, groups_shown_stimuli, stimulus_subset
from ..stimulus_lines import MOST_STIMULI, Line, action_lines, stimulus_lines
from ..style import axes_or_new, legend_beside, legend_label, styled
from .curves import PROBABILITY_LIMITS
from .phases import draw_phases
from .selection import (
    actions_of,
    name_or_first,
    probability_label,
    rows_of,
    thinned,
    tracked_trials,
)

STIMULUS_VALUE = "stimulus_value"

_STRETCHES = 40  # of a run, over each of which tracked organisms' choices are counted
_LINESTYLES = {"line": "-", "dashed": "--", "dotted": ":"}


def stimulus_rows(result: Result, group: str | None) -> pd.DataFrame:
    """A group's rows of stimuli.csv, which must have some."""
    name = name_or_first(result, group)
    if name not in groups_shown_stimuli(result):
        raise InputError(f"this figure needs a group that is shown stimuli, and {name} is not.")
    return rows_of(result, "stimuli", name)


def has_column(result: Result, group: str | None, column: str) -> bool:
    """Whether a group's rule fills a column of stimuli.csv."""
    rows = stimulus_rows(result, group)
    return column in rows and bool(rows[column].notna().any())


def has_measure(result: Result, group: str | None, measure: str) -> bool:
    """Whether a group's rule fills the columns `<measure>_<action>`."""
    return has_column(result, group, f"{measure}_{actions_of(result)[0]}")


@styled
def plot_stimulus_choices(
    result: Result,
    group: str | None = None,
    ax: Axes | None = None,
    *,
    stimuli: Sequence[str] | None = None,
    action: str | None = None,
) -> Axes:
    """A group's mean probability of an action under each stimulus, across the phases.

    For a rule with no probabilities, it is the share of the tracked organisms' choices, in each
    of up to 40 stretches of the run.

    Args:
        result: The result of a run with stimuli.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.
        stimuli: The stimuli to draw. By default all, or the eight that were shown most.
        action: The action to draw. By default, a chain's right action, or the first of two.
            Of more, all are drawn if there is room, and else each stimulus's last favourite.

    Returns:
        The axes.

    Raises:
        InputError: The group, a stimulus or the action is unknown, the group is shown no stimuli,
            or it has neither probabilities nor tracked organisms.
    """
    if has_measure(result, group, "p"):
        rows = stimulus_rows(result, group)
        ylabel = probability_label(result, group, "Mean probability of the action")
    else:
        rows = _shares_chosen(result, group)
        ylabel = "Share of tracked organisms' choices"
    subset = _chosen_stimuli(result, stimuli)
    ax = axes_or_new(ax)
    for line in _lines(result, rows, subset, "p", action):
        _draw(ax, rows, line, f"p_{line.action}")
    ax.set(ylabel=ylabel, ylim=PROBABILITY_LIMITS)
    return _finish(ax, result, group, subset)


@styled
def plot_action_values(
    result: Result,
    group: str | None = None,
    ax: Axes | None = None,
    *,
    stimuli: Sequence[str] | None = None,
    action: str | None = None,
) -> Axes:
    """A group's mean learned value of each action under each stimulus, across the phases.

    Args:
        result: The result of a run with stimuli.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.
        stimuli: The stimuli to draw. By default all, or the eight that were shown most.
        action: The action to draw. By default, a chain's right action. On other tasks all are
            drawn if there is room, and else the one that ends highest under each stimulus.

    Returns:
        The axes.

    Raises:
        InputError: The group, a stimulus or the action is unknown, the group is shown no stimuli,
            or its rule learns no values of actions.
    """
    if not has_measure(result, group, "value"):
        raise InputError("this figure needs a rule that learns values of actions, such as delta.")
    rows = stimulus_rows(result, group)
    subset = _chosen_stimuli(result, stimuli)
    ax = axes_or_new(ax)
    for line in _lines(result, rows, subset, "value", action):
        _draw(ax, rows, line, f"value_{line.action}")
    ax.set(ylabel="Mean value of the action")
    return _finish(ax, result, group, subset)


@styled
def plot_stimulus_values(
    result: Result,
    group: str | None = None,
    ax: Axes | None = None,
    *,
    stimuli: Sequence[str] | None = None,
) -> Axes:
    """A group's mean value of each stimulus itself, which makes it a conditioned reinforcer.

    Args:
        result: The result of a run with stimuli.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.
        stimuli: The stimuli to draw. By default all, or the eight that were shown most.

    Returns:
        The axes.

    Raises:
        InputError: The group or a stimulus is unknown, the group is shown no stimuli, or its rule
            learns no values of stimuli.
    """
    if not has_column(result, group, STIMULUS_VALUE):
        raise InputError("this figure needs a rule that values stimuli, such as a-learning.")
    rows = stimulus_rows(result, group)
    subset = _chosen_stimuli(result, stimuli)
    ax = axes_or_new(ax)
    for line in stimulus_lines(subset.names):
        _draw(ax, rows, line, STIMULUS_VALUE)
    ax.set(ylabel="Mean value of the stimulus")
    return _finish(ax, result, group, subset)


def _chosen_stimuli(result: Result, asked: Sequence[str] | None) -> StimulusSubset:
    """The stimuli that were asked for, whatever the order of their elements, or else a few."""
    if asked is None:
        return stimulus_subset(result, MOST_STIMULI)
    known = {stimulus_name(name): name for name in result.scenario.task.repertoire().stimuli}
    names = [stimulus_name(name) for name in ([asked] if isinstance(asked, str) else asked)]
    for name in names:
        if name not in known:
            raise InputError(unknown("stimulus", name, known.values()))
    return StimulusSubset([known[name] for name in names])


def _lines(
    result: Result, rows: pd.DataFrame, subset: StimulusSubset, measure: str, action: str | None
) -> list[Line]:
    """The lines of the action that was asked for, or else the usual ones."""
    actions = actions_of(result)
    if action is not None:
        if action not in actions:
            raise InputError(unknown("action", action, actions))
        return [line._replace(action=action) for line in stimulus_lines(subset.names)]
    last_rows = rows.groupby("stimulus", observed=True).last().reindex(subset.names)
    columns = [f"{measure}_{each}" for each in actions]

    def latest(stimulus: str) -> Floats:
        return cast(Floats, last_rows.loc[stimulus, columns].to_numpy(np.float64))

    return action_lines(result.scenario.task, subset.names, measure, latest)


def _shares_chosen(result: Result, group: str | None) -> pd.DataFrame:
    """Rows like those of stimuli.csv, from the choices in each stretch, at its middle trial."""
    trials = tracked_trials(result, group)
    length = math.ceil(trials["trial"].max() / _STRETCHES)
    stretch = (trials["trial"] - 1) // length
    middle = trials["trial"].groupby(stretch).transform("mean")
    chosen = pd.get_dummies(trials["action"], prefix="p")
    return chosen.groupby([middle, trials["stimulus"]], observed=True).mean().reset_index()


def _draw(ax: Axes, rows: pd.DataFrame, line: Line, column: str) -> None:
    """Draw a column of one stimulus's rows, if it has any."""
    own = thinned(rows[rows["stimulus"] == line.stimulus])
    if own.empty:
        return
    ax.plot(
        own["trial"],
        own[column],
        color=line.colour,
        linewidth=line.width,
        linestyle=_LINESTYLES[line.stroke],
        marker="." if len(own) == 1 else "",
        label=legend_label(line.label),
    )


def _finish(ax: Axes, result: Result, group: str | None, subset: StimulusSubset) -> Axes:
    """Add the phases, the legend and the title, which says if stimuli are left out."""
    name = name_or_first(result, group)
    ax.set(xlabel="Trial", title=f"{name}: {subset.note}" if subset.note else name)
    ax.margins(x=0)
    if ax.lines:
        legend_beside(ax)
    draw_phases(ax, result, group)
    return ax
