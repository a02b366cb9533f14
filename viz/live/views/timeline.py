"""The frame of a chart over trials, with its phases."""

from dataclasses import replace

import numpy as np

from ....model import Bandit, Schedules
from ....model.tasks.phases import AFTER, WINDOW
from ....model.tasks.state_task import StateTask
from ...style import FAINT
from ..scene import Layer, Panel, Range, key
from ..watch import Watch


def over_trials(
    watch: Watch, title: str, layers: list[Layer], ylabel: str, y: Range | None = None
) -> Panel:
    """Some lines, with an upright one where a phase has begun for everyone at once.

    With evolution it is of the living generation, since the life of each starts afresh.
    """
    model = watch.model
    panel = Panel(title, layers, "Trial", ylabel, x=watch.time_range(), y=y)
    if model.evolution:
        panel.title = f"{title}, in this generation"
        panel.x = (model.born_at, model.born_at + model.lifetime)
        if model.born_at:
            panel.layers = [_after(layer, model.born_at) for layer in layers]
    panel.y = panel.range("y")
    starts = [model.born_at + after for after in _phase_starts(watch) if 0 < after <= watch.age]
    panel.layers = [
        *(Layer("line", [at, at], panel.y, FAINT, 1, name=None) for at in starts),
        *panel.layers,
    ]
    if starts:
        panel.keys = [key("line", "New phase", FAINT)]
    return panel


def _after(layer: Layer, trial: int) -> Layer:
    """The part of a line that comes after a trial."""
    is_later = np.asarray(layer.x) > trial
    return replace(layer, x=np.asarray(layer.x)[is_later], y=np.asarray(layer.y)[is_later])


def _phase_starts(watch: Watch) -> list[int]:
    """The ages after which a phase begins that no criterion can start."""
    task = watch.task
    if isinstance(task, StateTask):
        return list(task.plan[AFTER, 1:][task.plan[WINDOW, :-1] == 0].tolist())
    if isinstance(task, Schedules):
        return list(task.plan.after[1:][task.plan.window[:-1] == 0].tolist())
    if isinstance(task, Bandit):
        return [phase.after for phase in task.phases]
    return []
