"""Figures of fits and of recovery."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..core import InputError
from ..core.arrays import Array
from ..core.errors import unknown
from ..studies import Result
from .style import FAINT, INK, axes_or_new, colour, legend_beside, panels, styled


def _best_at_the_time(trials: pd.DataFrame, actions: list[str]) -> Array:
    """For each trial, the action that paid best on the ten trials before and after it.

    The trial itself is left out, and an action that was not tried counts as average.
    """
    row, block = np.arange(len(trials)), (trials["trial"] == 1).cumsum().to_numpy()
    first = np.maximum(row - 10, np.searchsorted(block, block))
    last = np.minimum(row + 11, np.searchsorted(block, block, side="right"))

    def nearby(values: Array) -> Array:
        total = np.vstack([np.zeros(len(actions)), values.cumsum(axis=0)])
        return np.asarray(total[last] - total[first] - values)

    chosen = trials["choice"].to_numpy(object)[:, None] == np.array(actions, object)
    surplus = (trials["reward"] - trials["reward"].mean()).to_numpy()[:, None]
    return np.asarray((nearby(chosen * surplus) / (nearby(1.0 * chosen) + 0.5)).argmax(axis=1))


@styled
def plot_fit(result: Result, subject: str | None = None, ax: Axes | None = None) -> Axes:
    """The observed learning curve against each fitted rule's, for all subjects or for one.

    It follows the action that was paying the subject best at the time, so a reversal is a dip.
    Trials that under a fifth of the blocks reach are left out.
    """
    ax, table = axes_or_new(ax), result.regressors
    if subject is not None and (table := table[table["subject"] == subject]).empty:
        raise InputError(unknown("subject", subject, result.fits["subject"].unique()))
    columns = [column for column in table if column.startswith("p_")]
    actions, width = (
        [c[2:] for c in columns],
        max(1 if subject is None else 5, table["trial"].max() // 50),
    )
    for n, (rule, trials) in enumerate(table.groupby("rule", sort=False)):
        best = _best_at_the_time(trials, actions)
        p = trials[columns].to_numpy()[np.arange(len(trials)), best]
        curve = trials.assign(observed=trials["choice"] == np.array(actions)[best], p=p)
        stretches = curve.groupby((curve["trial"].to_numpy() - 1) // width)
        curve = stretches[["trial", "observed", "p"]].mean()[
            stretches.size() > stretches.size().max() / 5
        ]
        if not n:
            ax.plot(curve["trial"], curve["observed"], "o", ms=3, color=INK, label="Observed")
        ax.plot(curve["trial"], curve["p"], color=colour(n), label=f" {rule}")
    ax.set(xlabel="Trial", ylabel="Share choosing what then paid best", ylim=(-0.02, 1.02))
    ax.set_title("All subjects" if subject is None else f"Subject {subject}")
    legend_beside(ax)
    return ax


@styled
def plot_recovery(result: Result, rule: str, parameter: str, ax: Axes | None = None) -> Axes:
    """Fitted values, with their intervals, against the true ones."""
    ax, table = axes_or_new(ax), result.recovery
    rows = table[(table["rule"] == rule) & (table["parameter"] == parameter)].head(500)
    ax.vlines(rows["true"], rows["low"], rows["high"], color=FAINT, linewidth=0.5)
    ax.plot(rows["true"], rows["fitted"], "o", ms=3, color=colour(0))
    ends = rows["true"].min(), rows["true"].max()
    ax.plot(ends, ends, color=INK, linestyle=":", marker="_")
    seen = np.r_[
        ends, rows["fitted"].quantile([0.05, 0.95])
    ]  # a few wild fits would flatten the rest
    if margin := 0.15 * np.ptp(seen):
        ax.set_ylim(seen.min() - margin, seen.max() + margin)
    ax.set(xlabel=f"True {parameter}", ylabel=f"Fitted {parameter}", title=rule)
    return ax


@styled
def plot_confusion(result: Result, ax: Axes | None = None) -> Axes:
    """The share of each simulated rule's subjects for which each fitted rule has the best BIC."""
    ax, names = axes_or_new(ax), result.confusion["simulated"].unique()
    shares = result.confusion["share"].to_numpy().reshape(len(names), -1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.6)
    for (row, column), share in np.ndenumerate(shares):
        ax.text(column, row, f"{share:.2f}", ha="center", va="center")
    ax.set_xticks(range(len(names)), names, rotation=30, ha="right")
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Best fit", ylabel="Simulated")
    return ax


def fit_figures(result: Result) -> Iterator[tuple[str, Any]]:
    shown = [None, *result.fits["subject"].unique()[:3]]
    for ax, subject in zip(axes := panels(len(shown), 5.5, across=2), shown, strict=True):
        plot_fit(result, subject, ax)
    yield "learning-curve", axes[0].figure


def recovery_figures(result: Result) -> Iterator[tuple[str, Any]]:
    if pairs := result.recovery[["rule", "parameter"]].drop_duplicates().to_numpy().tolist():
        for ax, (rule, name) in zip(axes := panels(len(pairs), 3.4), pairs, strict=True):
            plot_recovery(result, rule, name, ax)
        yield "recovery", axes[0].figure
    yield "confusion", plot_confusion(result, panels(1, 4, 4)[0]).figure
