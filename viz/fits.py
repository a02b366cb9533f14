"""Figures of fits and of recovery."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core import InputError
from ..core.errors import unknown
from ..studies import Result
from .style import FAINT, INK, axes_or_new, colour, legend_beside, panels, styled


@styled
def plot_fit(result: Result, subject: str | None = None, ax: Axes | None = None) -> Axes:
    """The observed learning curve against each fitted rule's, for all subjects or for one.

    It follows, in each block of each subject, the action that paid best on average.
    """
    ax, table = axes_or_new(ax), result.regressors
    if subject is not None and (table := table[table["subject"] == subject]).empty:
        raise InputError(unknown("subject", subject, result.fits["subject"].unique()))
    block = ["subject", "block"]
    paid = table.groupby([*block, "choice"])["reward"].mean().sort_values().reset_index()
    best = (
        table[block]
        .merge(paid.drop_duplicates(block, keep="last"), how="left")["choice"]
        .to_numpy()
    )
    columns = table.filter(regex="^p_")
    p = columns.to_numpy()[np.arange(len(table)), columns.columns.str[2:].get_indexer(best)]
    width = max(1 if subject is None else 5, table["trial"].max() // 50)
    curves = table.assign(observed=table["choice"] == best, p=p)
    curves = curves.groupby(["rule", (table["trial"].to_numpy() - 1) // width], sort=False)[
        ["trial", "observed", "p"]
    ].mean()
    for n, rule in enumerate(table["rule"].unique()):
        curve = curves.loc[rule].sort_values("trial")
        if not n:
            ax.plot(curve["trial"], curve["observed"], "o", ms=3, color=INK, label="Observed")
        ax.plot(curve["trial"], curve["p"], color=colour(n), label=f" {rule}")
    ax.set(xlabel="Trial", ylabel="Share choosing the best-paying action", ylim=(-0.02, 1.02))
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
    ax.axline((rows["true"].mean(),) * 2, slope=1, color=INK, linestyle=":")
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
