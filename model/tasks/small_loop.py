"""A maze that is known only by touch."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import Batch, InputError, limits, parameter
from ...core.arrays import Array, Ints, compiled
from .embodied import EmbodiedTask

ARROWS = "^>v<"
_STEP, _BUMP, _TURNED, _WALL, _EMPTY = range(5)
_FORWARD, _TURN_LEFT, _TURN_RIGHT = range(3)
_QUARTER_TURNS = np.array([0, 3, 1, 0, 3, 1])  # clockwise from the heading, for each action
_DOWN, _ACROSS = np.array([-1, 0, 1, 0]), np.array([0, 1, 0, -1])


def _as_rows(grid: Any) -> Any:
    return grid.strip().splitlines() if isinstance(grid, str) else grid


class SmallLoop(EmbodiedTask):
    """The Small Loop: an organism steps, turns and feels its way, and senses nothing else.

    A step earns +5, a bump −10, a turn −3 and a feel −1. Beyond the grid's edge is wall.
    """

    name = "small-loop"
    grid: Annotated[list[str], pydantic.BeforeValidator(_as_rows)] = parameter(
        ["######", "#...v#", "#.##.#", "#..#.#", "##...#", "######"],
        "Rows of text: # is wall, a dot is free, and one of ^ > v < is the start.",
    )

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if sum(map(len, self.grid)) > limits.GRID_CELLS:
            raise InputError(f"has more than {limits.GRID_CELLS:,} cells.", "grid")
        starts = 0
        for number, row in enumerate(self._rows, start=1):
            starts += sum(map(row.count, ARROWS))
            if problem := self._problem(row, starts):
                raise InputError(f"row {number} {problem}", "grid")
        if not starts:
            raise InputError("has no start. Put one of ^ > v < in a free cell.", "grid")

    def _problem(self, row: str, starts: int) -> str | None:
        for column, cell in enumerate(row, start=1):
            if cell not in "#." + ARROWS:
                return f"has '{cell}' in column {column}. Use # for wall, a dot, or one of ^ > v <."
        if len(row) != len(self._rows[0]):
            return f"has {len(row)} cells, but row 1 has {len(self._rows[0])}."
        return "has a second start. Keep one arrow." if starts > 1 else None

    @cached_property
    def _rows(self) -> list[str]:
        return [row.strip().lower() for row in self.grid]

    @cached_property
    def walls(self) -> Array:
        """True where there is wall, with a border of wall around the grid."""
        return np.pad(
            [[cell == "#" for cell in row] for row in self._rows], 1, constant_values=True
        )

    @cached_property
    def start(self) -> tuple[int, int, int]:
        """The row and the column, from 1, and the heading, clockwise from up."""
        cells = ((y, x, c) for y, row in enumerate(self._rows, 1) for x, c in enumerate(row, 1))
        return next((y, x, ARROWS.index(cell)) for y, x, cell in cells if cell in ARROWS)

    def interactions(self) -> dict[str, dict[str, float]]:
        turns = {f"turn-{side}": {"turned": -3.0} for side in ("left", "right")}
        feels = {
            f"feel-{side}": {"wall": -1.0, "empty": -1.0} for side in ("front", "left", "right")
        }
        return {"forward": {"step": 5, "bump": -10}, **turns, **feels}

    def begin(self, world: Batch) -> None:
        world.pose = np.repeat(np.array(self.start, np.int32)[:, None], world.size, axis=1)

    def enact(self, world: Batch, action: Ints) -> Ints:
        return _move(self.walls, world.pose, action)

    def results(self, world: Batch) -> dict[str, Array]:
        return dict(zip(("row", "column", "heading"), world.pose, strict=True))

    def retrace(self, actions: Ints) -> Array:
        """The poses, with shape (cycles + 1, 3), of an organism that did these actions."""
        pose = np.array(self.start, np.int32)[:, None].copy()
        poses = [pose[:, 0].copy()]
        for action in np.array(actions, np.int32)[:, None]:
            _move(self.walls, pose, action)
            poses.append(pose[:, 0].copy())
        return np.array(poses)


@compiled
def _move(walls: Array, pose: Ints, action: Ints) -> Ints:
    outcome = np.empty(action.size, np.int32)
    row, column, heading = pose[0], pose[1], pose[2]
    for i in range(action.size):
        toward = (heading[i] + _QUARTER_TURNS[action[i]]) % 4
        y, x = row[i] + _DOWN[toward], column[i] + _ACROSS[toward]
        if action[i] in (_TURN_LEFT, _TURN_RIGHT):
            heading[i], outcome[i] = toward, _TURNED
        elif action[i] != _FORWARD:
            outcome[i] = _WALL if walls[y, x] else _EMPTY
        elif walls[y, x]:
            outcome[i] = _BUMP
        else:
            row[i], column[i], outcome[i] = y, x, _STEP
    return outcome
