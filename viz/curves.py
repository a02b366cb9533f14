"""A population's measures over trials."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..studies import Result
from ..theory import expected_reward
from .selection import (
    actions_of,
    by_action,
    group_names,
    mean_rewards,
    probabilities,
    rows_of,
    thinned,
)
from .style import COLOURS, FAINT, INK, axes_or_new, colour, legend_beside, styled


def leading(values: Any, most: int = len(COLOURS)) -> list[int]:
    """The actions that a line chart has room for: those that get highest, in their own order."""
    return sorted(np.argsort(-np.nanmax(values, axis=1), kind="stable")[:most].tolist())


@styled
def plot_mean(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """Mean action probabilities with their spread, against the Bayesian path (Eq. 10)."""
    ax, rows = axes_or_new(ax), thinned(rows_of(result, "population", group))
    trial, mean = rows["trial"], probabilities(result, rows)
    sd, bayes = by_action(result, rows, "sd"), by_action(result, rows, "bayes")
    handles: list[Any] = []
    for n, k in enumerate(leading(mean)):
        handles += ax.plot(trial, mean[k], color=colour(n), label=f" {actions_of(result)[k]}")
        if sd is not None:
            band = np.clip([mean[k] - sd[k], mean[k] + sd[k]], 0, 1)
            ax.fill_between(trial, band[0], band[1], color=colour(n), alpha=0.15, linewidth=0)
        if bayes is not None:
            ax.plot(trial, bayes[k], color=colour(n), linestyle="--", linewidth=1.1)
    handles.append(Patch(color=FAINT, alpha=0.5, label="± 1 sd"))
    if bayes is not None:
        handles.append(Line2D([], [], color=INK, linestyle="--", label="Bayes (Eq. 10)"))
    ax.set(xlabel="Trial", ylabel="Mean action probability", ylim=(-0.01, 1.01))
    ax.set_title(rows["group"].iloc[0])
    ax.margins(x=0)
    legend_beside(ax, handles)
    return ax


@styled
def plot_choices(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of a group that chose each action."""
    ax, rows = axes_or_new(ax), thinned(rows_of(result, "population", group))
    if (chose := by_action(result, rows, "chose")) is not None:
        for n, k in enumerate(leading(chose)):
            label = f" {actions_of(result)[k]}"
            ax.plot(rows["trial"], chose[k], color=colour(n), linewidth=1, label=label)
        legend_beside(ax)
    ax.set(xlabel="Trial", ylabel="Share choosing", ylim=(-0.01, 1.01), title=rows["group"].iloc[0])
    return ax


@styled
def plot_reward(result: Result, ax: Axes | None = None) -> Axes:
    """Each group's mean reward for a trial, averaged over up to 100 stretches of the run."""
    ax = axes_or_new(ax)
    for n, name in enumerate(group_names(result)):
        rows = thinned(rows_of(result, "population", name), 101)
        reward = rows["total_reward"].diff() / rows["trial"].diff()
        ax.plot(rows["trial"], reward, color=colour(n), marker=".", markersize=3, label=f" {name}")
    ax.set(xlabel="Trial", ylabel="Mean reward for a trial")
    legend_beside(ax)
    return ax


@styled
def plot_expected_reward(
    result: Result, organisms: list[int], group: str | None = None, ax: Axes | None = None
) -> Axes:
    """Θ of some organisms, by number, as on the right of Zhang's Fig. 2."""
    ax, rows = axes_or_new(ax), rows_of(result, "paths", group)
    for n, organism in enumerate(organisms):
        path = thinned(rows[rows["organism"] == organism])
        theta = mean_rewards(result, path["trial"].to_numpy())
        reward = expected_reward(probabilities(result, path), theta)
        ax.plot(path["trial"], reward, color=colour(n), label=f"Organism {organism}")
    ax.plot(path["trial"], theta.max(axis=0), color=INK, linestyle=":", label="Best action's θ")
    ax.set(xlabel="Trial", ylabel="Expected reward Θ")
    legend_beside(ax)
    return ax
