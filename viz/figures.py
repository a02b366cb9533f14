"""Which figures a result gets, and saving them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..studies import Result
from .curves import plot_choices, plot_reward
from .operant_figures import operant_figures
from .style import panels, styled

_MOST_PANELS = 12


@styled
def figures_of(result: Result) -> dict[str, Figure]:
    """The figures that suit a result, by name."""
    return dict(_run_figures(result))


@styled
def save_figures(result: Result, folder: str | Path) -> None:
    """Save each of a result's figures as PNG and SVG."""
    for name, figure in figures_of(result).items():
        figure.savefig(Path(folder) / f"{name}.png", dpi=150)
        figure.set_layout_engine("none")  # the layout is settled, and takes most of the time
        figure.savefig(Path(folder) / f"{name}.svg", metadata={"Date": None})


def _run_figures(result: Result) -> Iterator[tuple[str, Any]]:
    groups = result.scenario.groups[:_MOST_PANELS]
    if operant := [group.name for group in groups if group.rule.has_probabilities()]:
        yield from operant_figures(result, operant)
    if others := [group.name for group in groups if group.name not in operant]:
        axes = panels(len(others))
        for ax, group in zip(axes, others, strict=True):
            plot_choices(result, group, ax)
        yield "choices", axes[0].figure
    if others or len(groups) > 1 or result.scenario.task.law(1) is None:
        yield "reward", plot_reward(result, panels(1, width=6)[0]).figure
