"""Traits and shares, generation by generation."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...style import group_colour
from ..scene import Layer, Panel
from ..watch import Watch

_MOST_TRAITS = 2  # which leaves room for the shares and for the organisms
_MOST_POINTS = 400  # along a line
_FIRST_GENERATIONS = 10  # that a chart has room for at first

Rows = list[dict[str, Any]]


class _Line(NamedTuple):
    """A column of the census to draw for each group. The main one has the group's name."""

    column: str
    is_main: bool


def generation_panels(watch: Watch) -> list[Panel]:
    """The traits that mutate, and the groups' shares. There are none without evolution."""
    evolution = watch.model.evolution
    if not evolution:
        return []
    census = watch.census()
    panels = []
    for trait in list(evolution.mutation)[:_MOST_TRAITS]:
        lines = [
            _Line(f"{trait}_q50", is_main=True),
            _Line(f"{trait}_q5", is_main=False),
            _Line(f"{trait}_q95", is_main=False),
        ]
        title = f"Evolution of {trait}"
        panels.append(_panel(watch, census, lines, title, "Median and middle 90%"))
    if len(watch.cohorts) > 1 or not panels:
        lines = [_Line("share", is_main=True)]
        panels.append(_panel(watch, census, lines, "The groups' shares", "Share"))
    return panels


def _panel(watch: Watch, census: Rows, lines: list[_Line], title: str, ylabel: str) -> Panel:
    """Some lines for each group. The census has a row for each generation and group, in turn."""
    layers = []
    for index, cohort in enumerate(watch.cohorts):
        rows = census[index :: len(watch.cohorts)]
        stride = math.ceil(len(rows) / _MOST_POINTS)
        rows = rows[:-1:stride] + rows[-1:]
        layers += [_layer(rows, line, group_colour(index), cohort.name) for line in lines]
    last = max(_FIRST_GENERATIONS, census[-1]["generation"])
    return Panel(title, layers, "Generation", ylabel, x=(0, last))


def _layer(rows: Rows, line: _Line, colour: str, group: str) -> Layer:
    """One group's line, which is a dot while there is only one generation."""
    generations = [row["generation"] for row in rows]
    values = [row.get(line.column, np.nan) for row in rows]
    width = 2.0 if line.is_main else 0.7
    label = group if line.is_main else ""
    if len(rows) == 1:
        return Layer("dots", generations, values, colour, width + 2, label)
    return Layer("line", generations, values, colour, width, label)
