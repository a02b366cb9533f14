"""Individual organisms: Zhang's Figs. 2 and 3, and their like for any number of actions."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ...core import InputError
from ...core.arrays import Floats
from ...studies import Result
from ...studies.results.copiers import copiers
from ...theory import replicator_flow
from ..style import (
    BEFORE_COPYING,
    BLUE,
    FAINT,
    INK,
    axes_or_new,
    colour,
    leading_actions,
    legend_beside,
    styled,
)
from .selection import (
    actions_of,
    by_action,
    copies,
    mean_rewards,
    name_or_first,
    probabilities,
    probability_label,
    rows_of,
    thinned,
)
from .simplex import corners, draw_flow, simplex_axes

_MOST_DOTS = 2_000  # more would only hide each other, and swell the SVG


@styled
def plot_paths(
    result: Result, organisms: list[int], group: str | None = None, ax: Axes | None = None
) -> Axes:
    """The paths of some organisms, by number, as on the left of Fig. 2.

    With other than three actions, it follows the action that the group ends up favouring.

    Args:
        result: The result of a run.
        organisms: The numbers of tracked organisms of the group.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes. With three actions they are ternary axes, which take the place of `ax`.

    Raises:
        InputError: The group is unknown, or an organism has no recorded probabilities.
    """
    actions = actions_of(result)
    rows = rows_of(result, "paths", group)
    final_mean = probabilities(result, rows_of(result, "population", group))[:, -1]
    favoured = final_mean.argmax()
    on_simplex = len(actions) == 3
    ax = simplex_axes(ax, actions) if on_simplex else axes_or_new(ax)
    if on_simplex:
        _note_copying(ax, result, group)
    else:
        ylabel = probability_label(result, group, f"Probability of {actions[favoured]}")
        ax.set(xlabel="Trial", ylabel=ylabel, ylim=(0, 1.01))
    for n, organism in enumerate(organisms):
        path = thinned(rows[rows["organism"] == organism])
        p = probabilities(result, path)
        if on_simplex:
            ax.plot(*corners(p), color=colour(n), linewidth=0.9)
            ax.plot(*corners(p[:, :1]), "o", color=INK, markersize=4, clip_on=False)
            ax.plot(*corners(p[:, -1:]), "s", color=colour(n), markersize=4, clip_on=False)
        else:
            ax.plot(path["trial"], p[favoured], color=colour(n))
    return ax


def _note_copying(simplex: Axes, result: Result, group: str | None) -> None:
    """Say under a simplex that its probabilities are before copying, if the group copies."""
    if copies(result, group):
        note = f"Probabilities ({BEFORE_COPYING})"
        simplex.text(0.5, -0.2, note, transform=simplex.transAxes, ha="center", va="top")


@styled
def plot_snapshot(
    result: Result, trial: int, group: str | None = None, ax: Axes | None = None
) -> Axes:
    """Where the tracked organisms stand after a recorded trial, as in Fig. 3a.

    Two actions give a histogram, three the simplex, and more a strip of dots for each action.

    Args:
        result: The result of a run.
        trial: A trial that was recorded.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes. With three actions they are ternary axes, which take the place of `ax`.

    Raises:
        InputError: The group is unknown, or has no recorded probabilities on that trial.
    """
    actions = actions_of(result)
    rows = rows_of(result, "paths", group)
    p = probabilities(result, rows[rows["trial"] == trial])
    if len(actions) == 3:
        ax = simplex_axes(ax, actions)
        dots = corners(p[:, :_MOST_DOTS])
        ax.plot(*dots, "o", color=BLUE, alpha=0.7, ms=3, mew=0, clip_on=False)
        _note_copying(ax, result, group)
        ax.text(0, 0.9, f"Trial {trial}", transform=ax.transAxes)
        return ax
    ax = axes_or_new(ax)
    if len(actions) == 2:
        ax.hist(p[0], bins=20, range=(0, 1), color=BLUE)
        xlabel = probability_label(result, group, f"Probability of {actions[0]}")
        ax.set(xlabel=xlabel, ylabel="Organisms")
    else:
        shown = leading_actions(probabilities(result, rows_of(result, "population", group)))
        _draw_strips(ax, p[shown, :_MOST_DOTS], [actions[k] for k in shown])
        ax.set_ylabel(probability_label(result, group, "Probability"))
    ax.set_title(f"Trial {trial}")
    return ax


def _draw_strips(ax: Axes, p: Floats, actions: list[str]) -> None:
    """Draw an upright strip of dots for each action, with a dot for each organism."""
    for n, values in enumerate(p):
        across = n + np.linspace(-0.3, 0.3, len(values))
        ax.scatter(across, values, s=5, color=colour(n), alpha=0.6, linewidths=0)
    ax.set_xticks(range(len(actions)), actions)
    ax.set(xlabel="Action", ylim=(-0.02, 1.02))


@styled
def plot_flow(result: Result, trial: int = 1, ax: Axes | None = None) -> Axes:
    """The mean flow (Eq. 9) under one trial's rewards, as in Fig. 3b. For two or three actions.

    It is the linear operator's. A rule such as `delta` may move another way.

    Args:
        result: The result of a run.
        trial: The trial whose mean rewards drive the flow.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes. With three actions they are ternary axes, which take the place of `ax`.

    Raises:
        InputError: The task's rewards depend on more than the action, or every group copies.
    """
    if len(copiers(result)) == len(result.scenario.groups):
        raise InputError("the flow does not hold for organisms that copy. Use plot_copying.")
    actions = actions_of(result)
    theta = mean_rewards(result, np.array([trial]))[:, 0]
    if len(actions) == 3:
        ax = simplex_axes(ax, actions)
        draw_flow(ax, lambda p: replicator_flow(p, theta))
        ax.text(0, 0.9, f"Flow on\ntrial {trial}", transform=ax.transAxes)
        return ax
    ax = axes_or_new(ax)
    p_first = np.linspace(0, 1, 101)
    velocity = replicator_flow([p_first, 1 - p_first], theta)[0]
    ax.axhline(0, color=FAINT, linewidth=0.8)
    ax.plot(p_first, velocity, color=INK)
    ax.set(xlabel=f"Probability of {actions[0]}", ylabel="dp/dt", title=f"Flow on trial {trial}")
    return ax


@styled
def plot_density(
    result: Result, trials: list[int], group: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mean density over a continuum after some recorded trials, against Eq. 14's solution.

    Args:
        result: The result of a run on the continuum task.
        trials: Trials that were recorded. Later ones in the list are drawn darker.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The group is unknown, or has no recorded probabilities on one of the trials.
    """
    ax = axes_or_new(ax)
    rows = rows_of(result, "population", group)
    x = np.array(actions_of(result), dtype=np.float64)
    bin_width = x[1] - x[0]
    shades = colormaps["viridis"](np.linspace(0.85, 0, len(trials)))
    for trial, shade in zip(trials, shades, strict=True):
        row = rows[rows["trial"] == trial]
        ax.plot(x, probabilities(result, row) / bin_width, color=shade, label=f"Trial {trial}")
        bayes = by_action(result, row, "bayes")
        if bayes is not None:
            ax.plot(x, bayes / bin_width, color=shade, linestyle="--", linewidth=1)
    if bayes is not None:
        ax.plot([], [], color=INK, linestyle="--", linewidth=1, label="Eq. 14")
    ylabel = probability_label(result, group, "Mean density p(x)")
    ax.set(xlabel="Action x", ylabel=ylabel, title=name_or_first(result, group))
    legend_beside(ax)
    return ax
