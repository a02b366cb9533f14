"""Which figures a result gets, and saving them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..model import POMDP, EmbodiedTask
from ..studies import Result
from .curves import plot_choices, plot_reward
from .experiments import evolution_figure, experiment_figures
from .fits import fit_figures, recovery_figures
from .operant_figures import operant_figures
from .predictions import prediction_figures
from .sequence_figures import sequence_figures
from .style import panel_each, panels, styled
from .sweeps import sweep_figures

_MOST_PANELS = 12


@styled
def figures_of(result: Result) -> dict[str, Figure]:
    """The figures that suit a result, by name."""
    makers = {
        "run": _run_figures,
        "predict": prediction_figures,
        "sweep": sweep_figures,
        "fit": fit_figures,
        "recover": recovery_figures,
    }
    return dict(makers[result.info["command"]](result))


@styled
def save_figures(result: Result, folder: str | Path) -> None:
    """Save each of a result's figures as PNG and SVG."""
    for name, figure in figures_of(result).items():
        figure.savefig(Path(folder) / f"{name}.png", dpi=150)
        figure.set_layout_engine("none")  # the layout is settled, and takes most of the time
        figure.savefig(Path(folder) / f"{name}.svg", metadata={"Date": None})


def _run_figures(result: Result) -> Iterator[tuple[str, Any]]:
    groups = result.scenario.groups[:_MOST_PANELS]
    task = result.scenario.task
    if result.scenario.evolution:
        yield "generations", evolution_figure(result)
        return
    yield from experiment_figures(result, [group.name for group in groups])
    if isinstance(task, EmbodiedTask | POMDP) or any(group.rule.has_memory() for group in groups):
        yield from sequence_figures(result, groups)
    if operant := [group.name for group in groups if group.rule.has_probabilities()]:
        yield from operant_figures(result, operant)
    others = [group.name for group in groups if group.name not in operant]
    if others and not isinstance(task, EmbodiedTask | POMDP):
        yield "choices", panel_each(plot_choices, result, others)
    if others or len(groups) > 1 or task.law(1) is None:
        yield "reward", plot_reward(result, panels(1, width=6)[0]).figure
