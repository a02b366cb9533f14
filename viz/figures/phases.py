"""Where the phases of a task with stimuli begin."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from ...model.tasks.phases import AFTER, timetable_of
from ...studies import Result
from ..style import FAINT
from .selection import rows_of

_MOST_NAMED = 6  # phases. The names of more would run together.


class Boundary(NamedTuple):
    """The last trial before a phase. It is a median if each organism has its own."""

    phase: int
    trial: float
    is_median: bool


def boundaries(result: Result, group: str | None) -> list[Boundary]:
    """The phase boundaries within a run. A criterion's is known only from tracked organisms."""
    if result.scenario.evolution:
        return []
    timetable = timetable_of(result.scenario.task)
    found = []
    for before, after in enumerate(timetable.plan[AFTER, 1:]):
        phase = before + 2  # the tables count from 1
        if before in timetable.with_criteria:
            found.append(Boundary(phase, _median_trials_before(result, group, phase), True))
        else:
            found.append(Boundary(phase, float(after), False))
    return [boundary for boundary in found if boundary.trial < result.scenario.trials]


def _median_trials_before(result: Result, group: str | None, phase: int) -> float:
    """The tracked organisms' median trials before a phase. Infinite unless most got to it."""
    trials = rows_of(result, "trials", group)
    if trials.empty:
        return np.inf
    before = (trials["trial"] - 1).where(trials["phase"] >= phase, np.inf)
    return float(np.median(before.groupby(trials["organism"]).min()))


def draw_phases(ax: Axes, result: Result, group: str | None) -> None:
    """Draw an upright line where each later phase begins, and name it above the axes."""
    found = boundaries(result, group)
    for boundary in found:
        stroke = ":" if boundary.is_median else "-"
        ax.axvline(boundary.trial, color=FAINT, linestyle=stroke, linewidth=1.2, zorder=0)
    if not found:
        return
    top = ax.secondary_xaxis("top")
    top.spines["top"].set_visible(False)
    top.tick_params(length=0, labelsize=8)
    if len(found) == 1:
        names = [f"Phase {found[0].phase} begins"]
    else:
        names = [str(each.phase) if len(found) <= _MOST_NAMED else "" for each in found]
    top.set_xticks([each.trial for each in found], names)
    if any(each.is_median for each in found):
        top.set_xlabel("Start of each phase (dotted: the median organism's)", fontsize=8)
    elif len(found) > 1:
        top.set_xlabel("Start of each phase", fontsize=8)
