"""The usual figures of a drifting bandit, the Iowa gambling task and blocks of set sizes."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...core import InputError
from ...model import DriftingBandit, Iowa
from ...studies import Result
from ..style import INK, axes_or_new, colour, legend_beside, legend_label, styled
from .selection import actions_of, name_or_first, tracked_trials

_CARDS_IN_A_BLOCK = 20


@styled
def plot_drifting_means(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """Each arm's mean as a line, with a dot for what a group's first organism chose and got.

    Args:
        result: The result of a run on `drifting-bandit`.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The task is another, the group is unknown, or none of it was tracked.
    """
    task = result.scenario.task
    if not isinstance(task, DriftingBandit):
        raise InputError("this figure needs the task `drifting-bandit`.")
    trials = tracked_trials(result, group)
    own = trials[trials["organism"] == trials["organism"].iloc[0]]
    means = task.means_until(int(own["trial"].max()))
    ax = axes_or_new(ax)
    for k, action in enumerate(actions_of(result)):
        ax.plot(
            np.arange(len(means)) + 1,
            means[:, k],
            color=colour(k),
            lw=1,
            label=legend_label(action),
        )
        chose = own[own["action"] == action]
        ax.plot(chose["trial"], chose["reward"], "o", color=colour(k), markersize=2)
    title = f"{name_or_first(result, group)}: one organism's rewards"
    ax.set(xlabel="Trial", ylabel="Reward, and each arm's mean", title=title)
    legend_beside(ax)
    return ax


@styled
def plot_decks(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of cards from each deck, and from the good decks together, in blocks of 20.

    Args:
        result: The result of a run on `iowa`.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The task is another, the group is unknown, or none of it was tracked.
    """
    task = result.scenario.task
    if not isinstance(task, Iowa):
        raise InputError("this figure needs the task `iowa`.")
    trials = tracked_trials(result, group)
    block = (trials["trial"] - 1) // _CARDS_IN_A_BLOCK + 1
    shares = pd.crosstab(block, trials["action"].astype(str), normalize="index")
    shares = shares.reindex(columns=list(actions_of(result)), fill_value=0)
    ax = axes_or_new(ax)
    for k, deck in enumerate(shares):
        ax.plot(shares[deck], "o-", color=colour(k), markersize=3, label=legend_label(deck))
    ax.plot(shares.loc[:, task.means > 0].sum(axis=1), "--", color=INK, label="Decks that gain")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel=f"Block of {_CARDS_IN_A_BLOCK} cards", ylabel="Share of choices", ylim=(0, 1))
    ax.set_title(name_or_first(result, group))
    legend_beside(ax)
    return ax


@styled
def plot_set_sizes(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of choices that were paid, by how often the stimulus was shown, for each set size.

    Args:
        result: The result of a run on a task with the input `set_size`.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: There are no set sizes, the group is unknown, or none of it was tracked.
    """
    trials = tracked_trials(result, group)
    if "set_size" not in trials:
        raise InputError("this figure needs a task with the input `set_size`, such as `set-sizes`.")
    showing = trials.groupby(["organism", "stimulus"], observed=True).cumcount() + 1
    accuracy = (trials["reward"] > 0).groupby([showing, trials["set_size"]]).mean().unstack()
    ax = axes_or_new(ax)
    for size, shade in zip(accuracy, np.linspace(0, 0.85, accuracy.shape[1]), strict=True):
        line = {"color": colormaps["viridis"](shade), "label": f"{size:g} stimuli"}
        ax.plot(accuracy[size], "o-", markersize=3, **line)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Showing of the stimulus", ylabel="Share of right choices", ylim=(0, 1.02))
    ax.set_title(name_or_first(result, group))
    legend_beside(ax)
    return ax
