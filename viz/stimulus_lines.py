"""Which lines a chart of stimuli has, and how each looks, in figures and on the live page."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Literal, NamedTuple

import numpy as np

from ..core import Task
from ..core.arrays import Floats
from ..model import Chain
from .style import BLUE, COLOURS, GREEN, ORANGE, PINK, VERMILION

Stroke = Literal["line", "dashed", "dotted"]

MOST_STIMULI = 8  # that a chart can tell apart
_STROKES: tuple[Stroke, ...] = ("line", "dashed", "dotted")  # one for each action
_MOST_LINES = 12

# A red key drawn in blue would be hard to read.
_OWN_COLOURS = {"red": VERMILION, "green": GREEN, "blue": BLUE, "orange": ORANGE, "pink": PINK}

# Each stimulus is drawn thinner than the one before, so that lines which coincide both show.
_THICKEST = 2.8
_THINNEST = 1.2


class Line(NamedTuple):
    """One stimulus's line in a chart. Its `action` is None for the value of the stimulus itself."""

    stimulus: str
    action: str | None
    colour: str
    width: float
    stroke: Stroke = "line"

    @property
    def label(self) -> str:
        """The line's entry in the legend."""
        return self.stimulus if self.action is None else f"{self.stimulus}: {self.action}"


def stimulus_lines(stimuli: Sequence[str]) -> list[Line]:
    """A line for each stimulus."""
    taken = {_OWN_COLOURS.get(name) for name in stimuli}
    spare = cycle(colour for colour in COLOURS if colour not in taken)
    widths = np.linspace(_THINNEST, _THICKEST, len(stimuli))[::-1].tolist()
    return [
        Line(name, None, _OWN_COLOURS.get(name) or next(spare), width)
        for name, width in zip(stimuli, widths, strict=True)
    ]


def action_lines(
    task: Task, stimuli: Sequence[str], measure: str, latest: Callable[[str], Floats]
) -> list[Line]:
    """The lines of a measure that each action has: of all actions, or of one for each stimulus.

    A chain shows each link's right action. Of two probabilities, the first says all. Where all
    actions would be too many, each stimulus shows the one that stands highest.

    Args:
        task: The task.
        stimuli: The stimuli that are drawn.
        measure: "p" or "value".
        latest: Gives a stimulus's last measure of each action.
    """
    actions = task.repertoire().actions
    lines = stimulus_lines(stimuli)
    if isinstance(task, Chain):
        right = dict(zip(task.repertoire().stimuli, task.sequence, strict=False))
        return [line._replace(action=right[line.stimulus]) for line in lines]
    if measure == "p" and len(actions) == 2:
        return [line._replace(action=actions[0]) for line in lines]
    if len(actions) <= len(_STROKES) and len(actions) * len(lines) <= _MOST_LINES:
        return [
            line._replace(action=action, stroke=stroke)
            for line in lines
            for action, stroke in zip(actions, _STROKES, strict=False)
        ]
    highest = [np.nan_to_num(latest(line.stimulus), nan=-np.inf).argmax() for line in lines]
    return [line._replace(action=actions[k]) for line, k in zip(lines, highest, strict=True)]
