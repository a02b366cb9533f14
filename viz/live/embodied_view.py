"""Panels for embodied tasks, and for any rule without action probabilities."""

import numpy as np

from ...core.arrays import Array, Floats
from ...model import SmallLoop
from ...model.engine.cohort import Cohort
from ..cycles import strip_colours
from ..style import COLOURS, INK, colour
from .operant_view import by_group, group_colour
from .scene import Layer, Panel, key
from .watch import Watch

STRIP = 60  # cycles
_WINDOW = 20


def rolling_reward(watch: Watch) -> Panel:
    trial = watch.series("trial")
    before = np.maximum(trial - max(_WINDOW, trial[-1] // 100), 0)
    if watch.model.evolution:  # totals start again with each generation
        return Panel(
            "Reward", by_group(watch, "reward"), "Trial", "Mean reward", watch.time_range()
        )

    def rolling(total: Floats) -> Floats:
        return np.asarray(
            (total - np.interp(before, trial, total)) / np.where(trial, trial - before, np.nan)
        )

    layers = by_group(watch, "total_reward", rolling)
    return Panel("Rolling reward", layers, "Trial", "Mean reward for a trial", watch.time_range())


def mastered(watch: Watch) -> Panel:
    layers = by_group(watch, "mastered")
    return Panel(
        "Has mastered the task", layers, "Trial", "Share", watch.time_range(), (-0.02, 1.02)
    )


def _recent(cohort: Cohort, now: int, count: int) -> tuple[Array, Floats]:
    """The last cycles of a group's first organisms. An action of -1 is before birth."""
    action, reward = np.full((count, STRIP), -1), np.zeros((count, STRIP))
    for block in reversed(cohort.log):
        if block.first_trial + len(block.reward) <= now - STRIP:
            break
        columns = block.first_trial + np.arange(len(block.reward)) - (now - STRIP + 1)
        rows = block.organisms - cohort.first
        when, who = (columns >= 0) & (columns < STRIP), (rows >= 0) & (rows < count)
        action[np.ix_(rows[who], columns[when])] = block.action[np.ix_(when, who)].T
        reward[np.ix_(rows[who], columns[when])] = block.reward[np.ix_(when, who)].T
    return action, reward


def strip(watch: Watch) -> Panel:
    now, cohorts = watch.model.trial, watch.model.cohorts[:12]
    pixels: list[Floats] = []
    numbers, layers = [], []
    for cohort in cohorts:
        count = min(cohort.tracked, max(2, 24 // len(cohorts)))
        action, reward = _recent(cohort, now, count)
        layers.append(Layer("text", [now - STRIP / 2], [-len(pixels) - 0.9], label=cohort.name))
        pixels += [
            *np.ones((2, STRIP, 3)),
            *np.where(action[..., None] < 0, 0.96, strip_colours(action, reward)),
        ]
        numbers += [0, 0, *(cohort.first + np.arange(count))]
    image = Layer("image", np.array(pixels), organisms=np.repeat(numbers, STRIP))
    keys = [key("area", action, colour(k)) for k, action in enumerate(watch.model.actions[:10])]
    title, across = "Interactions (pale: no reward)", (now - STRIP + 0.5, now + 0.5)
    return Panel(title, [image, *layers], "Trial", "", across, (-len(pixels), 0), keys=keys)


def maze(watch: Watch, task: SmallLoop) -> Panel:
    rows, columns = task.walls.shape
    layers = [Layer("image", np.repeat(1 - 0.45 * task.walls[1:-1, 1:-1, None], 3, axis=2))]
    for index, cohort in enumerate(watch.model.cohorts):
        if not cohort.size:
            continue
        row, column, _ = cohort.task_state("pose", min(cohort.size, 200))
        numbers = cohort.first + np.arange(len(row))
        x, y = column + 0.7 * (numbers * 0.7549 % 1 - 0.5), row + 0.7 * (numbers * 0.5698 % 1 - 0.5)
        layers.append(Layer("dots", x, -y, group_colour(index), 4, cohort.name, numbers))
    pose = watch.history()
    place = pose["column"] - 1j * pose["row"]
    if not watch.steps or watch.steps[-1] != place:
        watch.steps.append(place)
    trail = np.array(watch.steps)
    arrow = place + 0.3 * (-1j) ** pose["heading"] * np.array([1j, 0.6 - 0.7j, -0.6 - 0.7j])
    layers.append(Layer("line", trail.real, trail.imag, INK, 1))
    layers.append(
        Layer("area", arrow.real, arrow.imag, COLOURS[4], label=f"Organism {watch.number}")
    )
    return Panel("The maze", layers, x=(0.5, columns - 1.5), y=(1.5 - rows, -0.5), plain=True)
