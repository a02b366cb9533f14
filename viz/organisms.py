"""Individual organisms: Zhang's Figs. 2 and 3, and their like for any number of actions."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ..studies import Result
from ..theory import replicator_flow
from .curves import leading
from .selection import actions_of, by_action, mean_rewards, probabilities, rows_of, thinned
from .simplex import corners, draw_flow, simplex_axes
from .style import COLOURS, FAINT, INK, axes_or_new, colour, legend_beside, styled

_MOST_DOTS = 2_000


@styled
def plot_paths(
    result: Result, organisms: list[int], group: str | None = None, ax: Axes | None = None
) -> Axes:
    """The paths of some organisms, by number, as on the left of Fig. 2.

    With other than three actions, it follows the action that the group ends up favouring.
    """
    actions, rows = actions_of(result), rows_of(result, "paths", group)
    favoured = probabilities(result, rows_of(result, "population", group))[:, -1].argmax()
    axes = simplex_axes(ax, actions) if len(actions) == 3 else axes_or_new(ax)
    for n, organism in enumerate(organisms):
        path = thinned(rows[rows["organism"] == organism])
        p = probabilities(result, path)
        if len(actions) == 3:
            axes.plot(*corners(p), color=colour(n), linewidth=0.9)
            axes.plot(*corners(p[:, :1]), "o", color=INK, markersize=4, clip_on=False)
            axes.plot(*corners(p[:, -1:]), "s", color=colour(n), markersize=4, clip_on=False)
        else:
            axes.plot(path["trial"], p[favoured], color=colour(n))
            axes.set(xlabel="Trial", ylabel=f"Probability of {actions[favoured]}", ylim=(0, 1.01))
    return axes


@styled
def plot_snapshot(
    result: Result, trial: int, group: str | None = None, ax: Axes | None = None
) -> Axes:
    """Where the tracked organisms stand after a recorded trial, as in Fig. 3a.

    Two actions give a histogram, three the simplex, and more a strip of dots for each action.
    """
    actions, rows = actions_of(result), rows_of(result, "paths", group)
    p = probabilities(result, rows[rows["trial"] == trial])
    if len(actions) == 3:
        ax = simplex_axes(ax, actions)
        ax.plot(
            *corners(p[:, :_MOST_DOTS]),
            "o",
            color=COLOURS[0],
            alpha=0.7,
            ms=3,
            mew=0,
            clip_on=False,
        )
        ax.text(0, 0.9, f"Trial {trial}", transform=ax.transAxes)
        return ax
    ax = axes_or_new(ax)
    if len(actions) == 2:
        ax.hist(p[0], bins=20, range=(0, 1), color=COLOURS[0])
        ax.set(xlabel=f"Probability of {actions[0]}", ylabel="Organisms")
    else:
        shown = leading(probabilities(result, rows_of(result, "population", group)))
        for n, values in enumerate(p[shown, :_MOST_DOTS]):
            across = n + np.linspace(-0.3, 0.3, len(values))
            ax.scatter(across, values, s=5, color=colour(n), alpha=0.6, linewidths=0)
        ax.set_xticks(range(len(shown)), [actions[k] for k in shown])
        ax.set(xlabel="Action", ylabel="Probability", ylim=(-0.02, 1.02))
    ax.set_title(f"Trial {trial}")
    return ax


@styled
def plot_flow(result: Result, trial: int = 1, ax: Axes | None = None) -> Axes:
    """The mean flow (Eq. 9) under one trial's rewards, as in Fig. 3b. For two or three actions."""
    actions, theta = actions_of(result), mean_rewards(result, np.array([trial]))[:, 0]
    if len(actions) == 3:
        ax = simplex_axes(ax, actions)
        draw_flow(ax, lambda p: replicator_flow(p, theta))
        ax.text(0, 0.9, f"Flow on\ntrial {trial}", transform=ax.transAxes)
        return ax
    ax, first = axes_or_new(ax), np.linspace(0, 1, 101)
    ax.axhline(0, color=FAINT, linewidth=0.8)
    ax.plot(first, replicator_flow([first, 1 - first], theta)[0], color=INK)
    ax.set(xlabel=f"Probability of {actions[0]}", ylabel="dp/dt", title=f"Flow on trial {trial}")
    return ax


@styled
def plot_density(
    result: Result, trials: list[int], group: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mean density over a continuum after some recorded trials, against Eq. 14's solution."""
    ax, rows = axes_or_new(ax), rows_of(result, "population", group)
    x = np.array(actions_of(result), dtype=np.float64)
    shades = colormaps["viridis"](np.linspace(0.85, 0, len(trials)))
    for trial, shade in zip(trials, shades, strict=True):
        row = rows[rows["trial"] == trial]
        ax.plot(x, probabilities(result, row) / (x[1] - x[0]), color=shade, label=f"Trial {trial}")
        if (bayes := by_action(result, row, "bayes")) is not None:
            ax.plot(x, bayes / (x[1] - x[0]), color=shade, linestyle="--", linewidth=1)
    if bayes is not None:
        ax.plot([], [], color=INK, linestyle="--", linewidth=1, label="Eq. 14")
    ax.set(xlabel="Action x", ylabel="Mean density p(x)", title=rows["group"].iloc[0])
    legend_beside(ax)
    return ax
