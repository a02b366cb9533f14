"""What the organisms of a society choose: with and without copying, and among patches."""

from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core import InputError
from ...core.arrays import Floats
from ...core.errors import unknown
from ...model import Patches, Scenario
from ...studies import Result
from ...studies.results.by_stimulus import groups_shown_stimuli
from ...studies.results.copiers import copiers
from ..style import (
    INK,
    axes_or_new,
    colour,
    figure_of,
    leading_actions,
    legend_beside,
    legend_label,
    panels,
    styled,
)
from .curves import PROBABILITY_LIMITS, draw_theory
from .selection import actions_of, group_names, has_reward_law, mean_rewards, rows_of, thinned

_MOST_PANELS = 4  # one for each action


@styled
def plot_copying(result: Result, action: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of each group that chose an action, beside the copiers' own probability of it.

    Args:
        result: The result of a run.
        action: An action's name. By default the one that pays best at the end, or else the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The action is unknown.
    """
    if action is None:
        action = _best_or_first(result)
    if action not in actions_of(result):
        raise InputError(unknown("action", action, actions_of(result)))
    ax = axes_or_new(ax)
    copying = copiers(result)
    with_own = set(copying) - set(groups_shown_stimuli(result))
    for n, name in enumerate(group_names(result)):
        rows = thinned(rows_of(result, "population", name))
        label = legend_label(f"{name} ({'with' if name in copying else 'no'} copying)")
        ax.plot(rows["trial"], rows[f"chose_{action}"], color=colour(n), label=label)
        if name in with_own:
            ax.plot(rows["trial"], rows[f"p_{action}"], color=colour(n), linestyle=":")
    if with_own:
        ax.plot([], [], color=INK, linestyle=":", label="Own probability,\nbefore copying")
    ax.set(xlabel="Trial", ylabel=f"Share choosing {action}", ylim=PROBABILITY_LIMITS)
    ax.margins(x=0)
    legend_beside(ax)
    return ax


def _best_or_first(result: Result) -> str:
    if not has_reward_law(result):
        return actions_of(result)[0]
    return actions_of(result)[mean_rewards(result, np.array([result.scenario.trials])).argmax()]


def copying_figure(result: Result) -> Figure:
    """One panel for two actions. Of more, a panel for each of those that end most chosen."""
    actions = actions_of(result)
    shown = [_best_or_first(result)]
    if len(actions) > 2:
        last_shares = _shares_of_everyone(result).iloc[-1].to_numpy()
        most_chosen = np.argsort(-last_shares, kind="stable")[:_MOST_PANELS]
        shown = [actions[k] for k in sorted(most_chosen)]
    axes = panels(len(shown), width=6, across=2)
    for ax, action in zip(axes, shown, strict=True):
        plot_copying(result, action, ax)
    return figure_of(axes[0])


def _shares_of_everyone(result: Result) -> pd.DataFrame:
    """The share of all organisms that chose each action (columns), by recorded trial."""
    table = result.population
    shares = table[[f"chose_{action}" for action in actions_of(result)]]
    counts = shares.mul(table["size"], axis=0).groupby(table["trial"]).sum(min_count=1)
    return counts.div(table.groupby("trial")["size"].sum(), axis=0)


@styled
def plot_patches(result: Result, ax: Axes | None = None) -> Axes:
    """The organisms of a band on each patch, against the ideal free distribution.

    On a grid or a graph it is the share of all organisms. The ideal, in which the numbers match
    the supplies, is left out unless all have the same number of neighbours, and have some.

    Args:
        result: The result of a run of the task `patches`.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The task is another.
    """
    scenario = result.scenario
    if not isinstance(scenario.task, Patches):
        raise InputError('this figure needs the task "patches".')
    ax = axes_or_new(ax)
    band = _band_size(scenario)
    scale = band or 1
    shares = thinned(_shares_of_everyone(result))
    trials = shares.index.to_numpy()
    on_patch = scale * shares.to_numpy().T
    ideal = _ideal_shares(scenario, trials.tolist()) if has_ideal(scenario.task) else None
    for n, k in enumerate(leading_actions(np.nan_to_num(on_patch))):
        label = legend_label(actions_of(result)[k])
        ax.plot(trials, on_patch[k], color=colour(n), linewidth=1, label=label)
        if ideal is not None:
            draw_theory(ax, trials, scale * ideal[k], colour(n))
    if ideal is not None:
        ax.plot([], [], color=INK, linestyle="--", label="Ideal free\ndistribution")
    ylabel = f"Mean number on the patch, of {band:,}" if band else "Share on the patch"
    ax.set(xlabel="Trial", ylabel=ylabel, ylim=scale * np.array(PROBABILITY_LIMITS))
    ax.margins(x=0)
    legend_beside(ax)
    return ax


def _band_size(scenario: Scenario) -> int | None:
    """The number of organisms in a band, or None on a grid or a graph."""
    society = scenario.society
    if society and society._has_cells:
        return None
    return (society and society.size) or sum(group.size for group in scenario.groups)


def has_ideal(task: Patches) -> bool:
    """Whether the ideal free distribution applies: equal neighbourhoods, and the usual payoff."""
    fewest, most = task._known_neighbours() or (0, 0)
    return fewest == most > 0 and type(task).payoff is Patches.payoff


def _ideal_shares(scenario: Scenario, trials: list[int]) -> Floats:
    """Each patch's share of the supply, with shape (patches, trials). NaN where there is none."""
    tasks = [cast(Patches, scenario.stage_on(trial).task) for trial in trials]
    supply = np.array([task.supply for task in tasks]).T
    total = supply.sum(axis=0)
    return np.asarray(supply / np.where(total > 0, total, np.nan))
