"""Shares and traits, generation by generation."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...studies import Result
from ..style import (
    axes_or_new,
    colour,
    figure_of,
    legend_beside,
    legend_label,
    panels,
    shade_between,
    styled,
)
from .selection import group_names, rows_of, thinned

_BANDS = [(5, 95), (25, 75)]  # percentiles: the middle 90% and the middle 50%
_NO_SPREAD = 1e-9  # a smaller standard deviation is rounding error


@styled
def plot_generations(result: Result, trait: str | None = None, ax: Axes | None = None) -> Axes:
    """The groups' shares by generation, or a trait's median with its middle 50% and 90%.

    Args:
        result: The result of a run with evolution.
        trait: The name of a trait. By default, the shares are drawn.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The run had no evolution.
    """
    ax = axes_or_new(ax)
    for n, name in enumerate(group_names(result)):
        rows = thinned(rows_of(result, "generations", name))
        generation = rows["generation"]
        if not trait:
            ax.plot(generation, rows["share"], color=colour(n), label=legend_label(name))
        elif rows[f"{trait}_q50"].notna().any():
            ax.plot(generation, rows[f"{trait}_q50"], color=colour(n), label=legend_label(name))
            for low, high in _BANDS:
                lower = rows[f"{trait}_q{low}"]
                upper = rows[f"{trait}_q{high}"]
                shade_between(ax, generation, lower, upper, colour(n))
    ax.set_xlim(0, result.generations["generation"].max())
    ax.set(xlabel="Generation", ylabel=f"{trait}: median, middle 50% and 90%" if trait else "Share")
    legend_beside(ax)
    return ax


def evolution_figure(result: Result) -> Figure:
    """A panel for the shares, if there are groups to compare, and one for each varied trait."""
    spreads = result.generations.filter(regex="_sd$").max()
    varied = spreads.index[spreads > _NO_SPREAD]
    shown: list[str | None] = [column.removesuffix("_sd") for column in varied]
    if len(group_names(result)) > 1 or not shown:
        shown.insert(0, None)
    axes = panels(len(shown), across=2)
    for ax, trait in zip(axes, shown, strict=True):
        plot_generations(result, trait, ax)
    return figure_of(axes[0])
