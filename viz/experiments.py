"""Figures for schedules, games and evolution."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..agents import LinearOperator
from ..core import InputError
from ..model import Game, Schedules
from ..studies import Result, matching_law
from ..studies.matching import log_ratios
from ..theory import game_paths
from .curves import leading
from .selection import actions_of, group_names, probabilities, rows_of, thinned
from .style import INK, axes_or_new, colour, legend_beside, panel_each, panels, styled


@styled
def plot_cumulative_record(
    result: Result, group: str | None = None, ax: Axes | None = None
) -> Axes:
    """The first organism's cumulative responses on each action, with a tick for each reward."""
    ax, rows = axes_or_new(ax), rows_of(result, "trials", group)
    if rows.empty:
        raise InputError("this figure needs record.organisms above 0.")
    rows = rows[rows["organism"] == rows["organism"].iloc[0]].head(500)
    for k, action in enumerate(actions_of(result)[:10]):
        chosen = rows["action"] == action
        paid, count = chosen & (rows["reward"] > 0), chosen.cumsum()
        ax.step(rows["trial"], count, where="post", color=colour(k), label=f" {action}")
        ax.plot(rows["trial"][paid], count[paid], ls="", marker=3, ms=5, mew=0.6, color=INK)
    title = f"{rows['group'].iloc[0]}: organism {rows['organism'].iloc[0]} (ticks are rewards)"
    ax.set(xlabel="Trial", ylabel="Cumulative responses", title=title)
    legend_beside(ax)
    return ax


@styled
def plot_criterion(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The share of a group that had met each phase's criterion, by trials spent in the phase."""
    ax, rows = axes_or_new(ax), rows_of(result, "organisms", group)
    for n, (column, took) in enumerate(rows.filter(like="trials_to_criterion_").items()):
        counts, label = took.value_counts().sort_index(), f"Phase {column.rpartition('_')[2]}"
        share = np.r_[0, counts.cumsum() / len(rows)]
        ax.step(np.r_[0, counts.index], share, where="post", color=colour(n), label=label)
    ax.set(xlabel="Trials in the phase", ylabel="Share that met the criterion", ylim=(0, 1.02))
    ax.set_title(group or group_names(result)[0])
    legend_beside(ax)
    return ax


@styled
def plot_matching(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Response ratios against reward ratios, with each group's generalised matching law."""
    ax, ratios = axes_or_new(ax), log_ratios(table)
    ends = np.array([ratios["rewards"].min(), ratios["rewards"].max()])
    ax.plot(ends, ends, color=INK, linestyle=":", label="Strict matching")
    for n, law in enumerate(matching_law(table).itertuples()):
        own = ratios[ratios["group"] == law.group]
        ax.plot(own["rewards"], own["responses"], "o", ms=3, color=colour(n))
        label = f" {law.group}: slope {law.slope:.2f} ({law.slope_low:.2f} to {law.slope_high:.2f})"
        span = np.array([own["rewards"].min(), own["rewards"].max()])
        label = label if law.slope == law.slope else f" {law.group}: too few ratios"
        ax.plot(span, law.slope * span + np.log10(law.bias), color=colour(n), label=label)
    ax.set(xlabel="log₁₀ ratio of rewards", ylabel="log₁₀ ratio of responses")
    legend_beside(ax)
    return ax


def _speed(result: Result, index: int, game: Game) -> float:
    """A linear operator's time is trials × rate. Other rules' is only roughly so."""
    group = result.scenario.groups[index]
    if "rate" not in group.rule.traits():
        return 0.0 if group.rule.name == "fixed" else 1 / np.sqrt(result.scenario.trials)
    usual = (0, 1) if isinstance(group.rule, LinearOperator) else game.repertoire().rewards
    low, high = getattr(group.rule, "reward_range", None) or usual or (0, 1)
    return float(rows_of(result, "organisms", group.name)["rate"].mean() / ((high - low) or 1))


@styled
def plot_replicator(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """A group's mean probabilities beside the replicator dynamics of its game, well mixed."""
    ax, game, names = axes_or_new(ax), result.scenario.task, group_names(result)
    if not isinstance(game, Game):
        raise InputError("this figure needs a game.")
    tables = [thinned(rows_of(result, "population", name), 500) for name in names]
    means, index = [probabilities(result, rows) for rows in tables], names.index(group or names[0])
    sizes, trials = np.array([g.size for g in result.scenario.groups]), tables[0]["trial"]
    meets = 1 - np.eye(2) if game.second_payoffs else np.tile(sizes / sizes.sum(), (len(names), 1))
    payoffs = [game.table[min(n, len(game.table) - 1)] for n in range(len(names))]
    speeds = [_speed(result, n, game) for n in range(len(names))]
    path = game_paths([mean[:, 0] for mean in means], payoffs, meets, trials, speeds)[index]
    for n, k in enumerate(leading(means[index])):
        ax.plot(trials, means[index][k], color=colour(n), label=f" {actions_of(result)[k]}")
        ax.plot(trials, path[k], color=colour(n), linestyle="--", linewidth=1.1)
    ax.plot([], [], color=INK, linestyle="--", label="Replicator dynamics")
    ax.set(xlabel="Trial", ylabel="Mean action probability", ylim=(-0.01, 1.01), title=names[index])
    legend_beside(ax)
    return ax


@styled
def plot_grid(result: Result, ax: Axes | None = None) -> Axes:
    """Each cell's probability of the first action at the end, or else its total reward."""
    ax, game, organisms = axes_or_new(ax), result.scenario.task, result.organisms
    if not isinstance(game, Game) or game.matching != "grid":
        raise InputError("this figure needs a game on a grid.")
    first = f"p_{actions_of(result)[0]}"
    column, span = (first, (0, 1)) if first in organisms else ("total_reward", (None, None))
    cells = (
        organisms.sort_values("node")[column].to_numpy().reshape(game.grid_shape(len(organisms)))
    )
    ax.figure.colorbar(ax.imshow(cells, vmin=span[0], vmax=span[1]), ax=ax, label=column)
    ax.set(xlabel="Column", ylabel="Row")
    return ax


@styled
def plot_generations(result: Result, trait: str | None = None, ax: Axes | None = None) -> Axes:
    """The groups' shares by generation, or a trait's median with its middle 50% and 90%."""
    ax = axes_or_new(ax)
    for n, name in enumerate(group_names(result)):
        rows = thinned(rows_of(result, "generations", name))
        if trait and rows[f"{trait}_q50"].isna().all():
            continue
        ax.plot(
            rows["generation"],
            rows[f"{trait}_q50" if trait else "share"],
            color=colour(n),
            label=f" {name}",
        )
        for low, high in ((5, 95), (25, 75)) if trait else ():
            band = rows[f"{trait}_q{low}"], rows[f"{trait}_q{high}"]
            ax.fill_between(rows["generation"], *band, color=colour(n), alpha=0.15, linewidth=0)
    ax.set_xlim(0, result.generations["generation"].max())
    ax.set(xlabel="Generation", ylabel=f"{trait}: median, middle 50% and 90%" if trait else "Share")
    legend_beside(ax)
    return ax


def evolution_figure(result: Result) -> Any:
    spreads = result.generations.filter(regex="_sd$").max()
    traits = [column.removesuffix("_sd") for column in spreads.index[spreads > 1e-9]]
    shown = [None] * (len(group_names(result)) > 1 or not traits) + traits
    for ax, trait in zip(axes := panels(len(shown), across=2), shown, strict=True):
        plot_generations(result, trait, ax)
    return axes[0].figure


def experiment_figures(result: Result, names: list[str]) -> Iterator[tuple[str, Any]]:
    task = result.scenario.task
    if isinstance(task, Schedules) and len(result.trials):
        yield "cumulative-record", panel_each(plot_cumulative_record, result, names)
    if isinstance(task, Schedules) and task.plan.window.any():
        yield "criterion", panel_each(plot_criterion, result, names)
    if isinstance(task, Game) and all(g.rule.has_probabilities() for g in result.scenario.groups):
        yield "replicator", panel_each(plot_replicator, result, names, width=6)
    if isinstance(task, Game) and task.matching == "grid":
        yield "grid", plot_grid(result, panels(1, 4, 4)[0]).figure
