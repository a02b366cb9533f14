"""The figures of a run with an embodied task or with sequence learners."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..model import Group, SmallLoop
from ..studies import Result
from .cycles import plot_mastery, plot_rolling_reward, plot_strip
from .maze import plot_maze
from .memory import memory_of, plot_hierarchy, plot_q_table
from .style import panel_each, panels


def sequence_figures(result: Result, groups: Sequence[Group]) -> Iterator[tuple[str, Any]]:
    names = [group.name for group in groups]
    if "mastered_at" in result.organisms:
        yield "mastery", plot_mastery(result, panels(1, width=6)[0]).figure
    if len(result.trials):
        yield "rolling-reward", panel_each(plot_rolling_reward, result, names, width=6.2)
        yield "strip", panel_each(plot_strip, result, names, width=6.2)
        if isinstance(result.scenario.task, SmallLoop):
            yield "maze", panel_each(plot_maze, result, names)
    if with_schemas := [name for name in names if len(memory_of(result, name, "schema"))]:
        yield "hierarchy", panel_each(plot_hierarchy, result, with_schemas, width=5.5)
    if with_values := [name for name in names if len(memory_of(result, name, "trajectory"))]:
        yield "q-table", panel_each(plot_q_table, result, with_values)
