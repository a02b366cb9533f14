"""Panels for organisms on a grid, and for generations."""

from typing import Any

import numpy as np
from matplotlib import colormaps

from ...model import Game
from ..style import COLOURS
from .operant_view import group_colour
from .scene import Layer, Panel, key
from .watch import Watch

_MOST_CELLS = 150  # along a side


def grid(watch: Watch, game: Game) -> Panel:
    """Each cell's chance of the first action. Without probabilities, whether it just did it."""
    cohorts, shape = [c for c in watch.model.cohorts if c.size], game.grid_shape(watch.size)
    firsts = [
        c.probabilities()[0] if c.rule.has_probabilities() else c.last_actions() == 0
        for c in cohorts
    ]
    occupants = np.empty(watch.size, np.int64)
    occupants[np.concatenate([c.task_state("node") for c in cohorts])] = np.arange(watch.size)
    shown = occupants.reshape(shape)[:_MOST_CELLS, :_MOST_CELLS]
    pixels = colormaps["viridis"](np.concatenate(firsts).astype(float)[shown])[..., :3]
    row, column = np.nonzero(shown == watch.number - 1)
    ring = Layer("ring", column + 0.5, -row - 0.5, COLOURS[4], 7, f"Organism {watch.number}")
    keys = [
        key("area", f"p({watch.model.actions[0]}) = {p}", c)
        for p, c in ((0, "#440154"), (1, "#FDE725"))
    ]
    title = (
        "The grid" if shown.size == watch.size else f"A corner of the grid: {shown.size:,} cells"
    )
    layers = [Layer("image", pixels, organisms=shown + 1), ring]
    return Panel(title, layers, x=(0, shown.shape[1]), y=(-len(shown), 0), plain=True, keys=keys)


def generations(watch: Watch, measure: str, title: str, label: str) -> Panel:
    cohorts, layers = watch.model.cohorts, []
    rows = watch.model.past_generations + watch.model.census()
    for n, cohort in enumerate(cohorts):
        own = rows[n :: len(cohorts)]
        own = own[: -1 : -(-len(own) // 400)] + own[-1:]
        for suffix, size in (
            (("", 2.0),) if measure == "share" else (("_q50", 2.0), ("_q5", 0.7), ("_q95", 0.7))
        ):
            x, y = zip(
                *((row["generation"], row.get(measure + suffix, np.nan)) for row in own),
                strict=True,
            )
            kind: Any = "line" if len(own) > 1 else "dots"
            layers.append(
                Layer(
                    kind,
                    x,
                    y,
                    group_colour(n),
                    size + 2 * (kind == "dots"),
                    cohort.name * (size > 1),
                )
            )
    return Panel(title, layers, "Generation", label, (0, max(10, rows[-1]["generation"])))


def generation_panels(watch: Watch) -> list[Panel]:
    evolution = watch.model.evolution
    traits = list(evolution.mutation if evolution else ())[:2]
    panels = [
        generations(watch, name, f"Evolution of {name}", "Median and middle 90%") for name in traits
    ]
    if len(watch.model.cohorts) > 1 or not panels:
        panels.append(generations(watch, "share", "The groups' shares", "Share"))
    return panels
