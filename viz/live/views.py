"""Which panels a model gets, and a whole frame for the browser."""

from typing import Any

from ...model import POMDP, EmbodiedTask, Game, SmallLoop
from .embodied_view import mastered, maze, rolling_reward, strip
from .operant_view import operant_panels
from .scene import Panel, pack
from .society_view import generation_panels, grid
from .watch import Watch


def panels_of(watch: Watch) -> list[Panel]:
    """At most four panels, the main one first."""
    task, panels = watch.model.task, _own_panels(watch)
    if isinstance(task, Game) and task.matching == "grid":
        panels.insert(0, grid(watch, task))
    return [*(generation_panels(watch) if watch.model.evolution else ()), *panels][:4]


def _own_panels(watch: Watch) -> list[Panel]:
    task = watch.model.task
    if watch.cohort.rule.has_probabilities() and not isinstance(task, EmbodiedTask | POMDP):
        return [*operant_panels(watch), rolling_reward(watch)]
    panels = [strip(watch), rolling_reward(watch), *[mastered(watch)] * watch.has("mastered")]
    return [maze(watch, task), *panels] if isinstance(task, SmallLoop) else panels


def frame_of(watch: Watch, details: bool = True) -> dict[str, Any]:
    """What canvas.js draws. Without `details`, it keeps the organism's table that it has."""
    total = watch.history()["total_reward"]
    about = f"Organism {watch.number:,} of {watch.cohort.name}: total reward {total:.4g}"
    frame = pack(panels_of(watch)) | {"status": f"Trial {watch.model.trial}", "about": about}
    if details:
        table = watch.details()
        cells = table.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
        frame["table"] = [list(table), *cells.to_numpy().tolist()]
    return frame
