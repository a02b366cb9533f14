"""The figures of a run whose rules have action probabilities."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..model import POMDP, Continuum, EmbodiedTask
from ..studies import Result
from .bars import plot_probability_bars, plot_reward_bars
from .curves import plot_expected_reward, plot_mean
from .organisms import plot_density, plot_flow, plot_paths, plot_snapshot
from .selection import actions_of, mean_rewards, rows_of, spaced_trials
from .style import COLOURS, INK, new_figure, panel_each, panels


def operant_figures(result: Result, groups: list[str]) -> Iterator[tuple[str, Any]]:
    """The mean of each of `groups`, and the first one's bars, paths and snapshots."""
    task, first = result.scenario.task, groups[0]
    if isinstance(task, Continuum):
        yield "density", density_figure(result, groups)
    else:
        yield "mean", panel_each(plot_mean, result, groups)
    if task.law(1) is not None and len(actions_of(result)) <= len(COLOURS):
        yield "bars", bars_figure(result, first)
    if len(rows_of(result, "paths", first)) and not isinstance(task, EmbodiedTask | POMDP):
        yield "paths", paths_figure(result, first)
        if not isinstance(task, Continuum):
            yield "snapshots", snapshots_figure(result, first)


def bars_figure(result: Result, group: str | None = None) -> Any:
    left, right = panels(2, width=3.6)
    plot_probability_bars(result, group, left)
    return plot_reward_bars(result, group, right).figure


def paths_figure(result: Result, group: str | None = None) -> Any:
    organisms = rows_of(result, "paths", group)["organism"].unique()[:3].tolist()
    has_rewards = result.scenario.task.law(1) is not None
    axes = panels(1 + has_rewards, width=4.2, height=3.4)
    if has_rewards:
        plot_expected_reward(result, organisms, group, axes[1])
    return plot_paths(result, organisms, group, axes[0]).figure


def snapshots_figure(result: Result, group: str | None = None) -> Any:
    has_flow = result.scenario.task.law(1) is not None and len(actions_of(result)) in (2, 3)
    figure = new_figure(12 if has_flow else 8, 4.6)
    grid = figure.add_gridspec(2, 3 + has_flow, width_ratios=[1, 1, 1, 1.8][: 3 + has_flow])
    for n, trial in enumerate(spaced_trials(rows_of(result, "paths", group), 6)):
        plot_snapshot(result, trial, group, figure.add_subplot(grid[divmod(n, 3)]))
    if has_flow:
        plot_flow(result, result.scenario.trials, figure.add_subplot(grid[:, 3]))
    return figure


def density_figure(result: Result, groups: list[str]) -> Any:
    *axes, last = panels(len(groups) + 1)
    trials = spaced_trials(result.population, 5).tolist()
    for ax, group in zip(axes, groups, strict=True):
        plot_density(result, trials, group, ax)
    x = np.array(actions_of(result), dtype=np.float64)
    last.plot(x, mean_rewards(result, np.array(trials[-1:])), color=INK)
    last.set(xlabel="Action x", ylabel="Mean reward θ(x)", title="The task")
    return last.figure
