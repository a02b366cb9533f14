"""Embodied learners, cycle by cycle."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..agents import HistoryQ
from ..core import InputError
from ..core.arrays import Array, Floats
from ..studies import Result
from .selection import actions_of, group_names, rows_of
from .style import COLOURS, INK, axes_or_new, colour, legend_beside, styled


def trial_grid(result: Result, group: str | None, column: str) -> Any:
    """A column of the trials table, as tracked organisms (rows) by trials (columns)."""
    rows = rows_of(result, "trials", group)
    if rows.empty:
        raise InputError("this figure needs record.organisms above 0.")
    values = rows[column].cat.codes if column in ("action", "outcome") else rows[column]
    return rows.assign(value=values).pivot(index="organism", columns="trial", values="value")


@styled
def plot_rolling_reward(
    result: Result, group: str | None = None, window: int = 20, ax: Axes | None = None
) -> Axes:
    """Total reward of the last 20 cycles: the mean, best run and worst run. The paper's Fig. 5."""
    ax, grid = axes_or_new(ax), trial_grid(result, group, "reward")
    rolling, totals = grid.T.rolling(window).sum(), grid.sum(axis=1)
    rolling = rolling.iloc[:: max(1, len(rolling) // 2_000)]
    ax.plot(rolling[totals.idxmin()], color=INK, linewidth=0.6, label="Worst run")
    ax.plot(rolling[totals.idxmax()], color=COLOURS[1], linewidth=0.8, label="Best run")
    ax.plot(rolling.mean(axis=1), color=COLOURS[0], linewidth=1.8, label=f"Mean of {len(grid)}")
    name = group or group_names(result)[0]
    rule = result.scenario.groups[group_names(result).index(name)].rule
    if isinstance(rule, HistoryQ):
        edges = [0, *rule.phase_ends]
        for phase, (label, shade) in enumerate([("Random", "#D0D0D0"), ("Exploring", "#EEEEEE")]):
            for n in range(phase, len(edges) - 1, 3):
                shown = label if n == phase else None
                ax.axvspan(edges[n], edges[n + 1], color=shade, linewidth=0, zorder=0, label=shown)
    ax.set(xlabel="Cycle", ylabel=f"Reward over the last {window} cycles", title=name)
    ax.set_xlim(0, grid.columns[-1])
    legend_beside(ax)
    return ax


def strip_colours(action: Array, reward: Floats) -> Floats:
    """Red, green and blue for each cycle: the action's colour, pale unless it was rewarded."""
    palette = np.array([to_rgb(each) for each in COLOURS])
    strength = np.where(reward > 0, 1.0, 0.3)[..., None]
    return np.asarray(1 - strength * (1 - palette[action % len(palette)]))


@styled
def plot_strip(
    result: Result,
    group: str | None = None,
    trials: tuple[int, int] = (1, 80),
    ax: Axes | None = None,
) -> Axes:
    """What each of the first 20 organisms did on some cycles. Strong colours were rewarded."""
    ax = axes_or_new(ax)
    action, reward = (
        trial_grid(result, group, column).iloc[:20].loc[:, trials[0] : trials[1]].fillna(0)
        for column in ("action", "reward")
    )
    (left, right), (top, bottom) = action.columns[[0, -1]], action.index[[0, -1]]
    ax.imshow(
        strip_colours(action.to_numpy(int), reward.to_numpy()),
        extent=(left - 0.5, right + 0.5, bottom + 0.5, top - 0.5),
        aspect="auto",
        interpolation="nearest",
    )
    ax.set(xlabel="Cycle", ylabel="Organism", title=group or group_names(result)[0])
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, nbins=4))
    names = actions_of(result)[: len(COLOURS)]
    handles = [Patch(color=colour(k), label=f" {name}") for k, name in enumerate(names)]
    legend_beside(ax, [*handles, Patch(color=INK, alpha=0.2, label="Pale: no reward")])
    return ax


@styled
def plot_mastery(result: Result, ax: Axes | None = None) -> Axes:
    """Mastery times: the share of each group that had mastered the task by each cycle."""
    ax, end = axes_or_new(ax), result.population["trial"].max()
    if "mastered_at" not in result.organisms:
        raise InputError("this figure needs a task that defines mastery, such as aabb.")
    for n, name in enumerate(group_names(result)):
        times = rows_of(result, "organisms", name)["mastered_at"]
        counts = times.value_counts().sort_index()
        share = np.r_[0, counts.cumsum(), counts.sum()] / max(len(times), 1)
        ax.step(np.r_[0, counts.index, end], share, where="post", color=colour(n), label=f" {name}")
    ax.set_xscale("symlog", linthresh=10, linscale=0.5)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda cycle, _: f"{cycle:,.0f}"))
    ax.set(
        xlabel="Cycle (logarithmic above 10)",
        ylabel="Share that has mastered the task",
        xlim=(0, max(end, 1)),
    )
    ax.set_ylim(-0.02, 1.02)
    legend_beside(ax)
    return ax
