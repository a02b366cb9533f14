"""A maze that is known only by touch."""

from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import Batch, InputError, limits, parameter
from ...core.arrays import Array, Ints, compiled
from .embodied_phases import EmbodiedPhase, PhasedTask

ARROWS = "^>v<"  # the headings, clockwise from up
_DOWN = np.array([-1, 0, 1, 0])  # rows moved by a step, for each heading
_ACROSS = np.array([0, 1, 0, -1])  # and columns

# Actions and outcomes, in the order of `interactions`. The other three actions feel.
_FORWARD, _TURN_LEFT, _TURN_RIGHT = range(3)
_STEP, _BUMP, _TURNED, _WALL, _EMPTY = range(5)

# Where each action is aimed, in quarter turns clockwise from the heading.
_FRONT = 0
_RIGHT = 1
_LEFT = 3
_AIM = np.array([_FRONT, _LEFT, _RIGHT, _FRONT, _LEFT, _RIGHT])


def _as_rows(grid: Any) -> Any:
    """Let a grid be one text of several lines."""
    return grid.strip().splitlines() if isinstance(grid, str) else grid


Grid = Annotated[list[str], pydantic.BeforeValidator(_as_rows)]


class MazePhase(EmbodiedPhase):
    """The maze from cycle `after` + 1 on. An organism that it walls in goes to its start."""

    grid: Grid = parameter(..., "The new rows.")


class SmallLoop(PhasedTask):
    """The Small Loop: an organism steps, turns and feels its way, and senses nothing else.

    A step earns +5, a bump −10, a turn −3 and a feel −1. Beyond the grid's edge is wall.
    """

    name = "small-loop"
    independent = trusted = True
    fixed_at_birth = ("grid",)
    grid: Grid = parameter(
        ["######", "#...v#", "#.##.#", "#..#.#", "##...#", "######"],
        "Rows of text: # is wall, a dot is free, and one of ^ > v < is the start.",
    )
    phases: list[MazePhase] = parameter(
        [], "Later mazes: tables with `after` and `grid`.", optional=True
    )

    def model_post_init(self, context: Any) -> None:
        """Refuse a grid unless it is a rectangle of known signs with one start."""
        super().model_post_init(context)
        if sum(len(row) for row in self.grid) > limits.GRID_CELLS:
            raise InputError(f"has more than {limits.GRID_CELLS:,} cells.", "grid")
        starts = 0
        for number, row in enumerate(self._rows, start=1):
            _check_row(row, number, width=len(self._rows[0]))
            starts += sum(row.count(arrow) for arrow in ARROWS)
            if starts > 1:
                raise InputError(f"row {number} has a second start. Keep one arrow.", "grid")
        if not starts:
            raise InputError("has no start. Put one of ^ > v < in a free cell.", "grid")

    @cached_property
    def _rows(self) -> list[str]:
        """The grid without indentation, and with V read as v."""
        return [row.strip().lower() for row in self.grid]

    @cached_property
    def walls(self) -> Array:
        """True where there is wall, with a border of wall around the grid."""
        is_wall = [[cell == "#" for cell in row] for row in self._rows]
        return np.pad(is_wall, 1, constant_values=True)

    @cached_property
    def start(self) -> tuple[int, int, int]:
        """The row and the column, from 1, and the heading, clockwise from up."""
        return next(
            (row, column, ARROWS.index(cell))
            for row, cells in enumerate(self._rows, start=1)
            for column, cell in enumerate(cells, start=1)
            if cell in ARROWS
        )

    def interactions(self) -> dict[str, dict[str, float]]:
        """One way to step, two to turn and three to feel."""
        return {
            "forward": {"step": 5, "bump": -10},
            "turn-left": {"turned": -3.0},
            "turn-right": {"turned": -3.0},
            "feel-front": {"wall": -1.0, "empty": -1.0},
            "feel-left": {"wall": -1.0, "empty": -1.0},
            "feel-right": {"wall": -1.0, "empty": -1.0},
        }

    def begin(self, world: Batch) -> None:
        """Put everyone at the start. A pose is a row, a column and a heading."""
        world.pose = _starting_poses(self._in_force(1), world.size)

    def enact(self, world: Batch, action: Ints) -> Ints:
        """Step, turn or feel, and return what came of it."""
        return self._enact_on(world.trial, world.pose, action)

    def _enact_on(self, trial: int, pose: Ints, action: Ints) -> Ints:
        maze = self._in_force(trial)
        if maze is not self._in_force(trial - 1):
            # What is beyond the new grid counts as its border of wall.
            row, column = np.minimum(pose[:2].T, np.subtract(maze.walls.shape, 1)).T
            pose[:, maze.walls[row, column]] = _starting_poses(maze, 1)
        return _move(maze.walls, pose, action)

    def _walls_on(self, trial: int) -> Array:
        """The `walls` of the phase that a cycle is in."""
        return self._in_force(trial).walls

    def _cycles_in_place(self, trial: int) -> int:
        """How many cycles up to this one came after a phase last could have moved an organism."""
        return trial - 1 - max(self._timetable.common_starts(trial - 1), default=-1)

    def results(self, world: Batch) -> dict[str, Array]:
        """Where each organism is, and which way it faces."""
        row, column, heading = world.pose
        return {"row": row, "column": column, "heading": heading}

    def retrace(self, actions: Ints) -> Array:
        """The poses, with shape (cycles + 1, 3), of an organism that did these actions."""
        pose = _starting_poses(self._in_force(1), 1)
        poses = [pose.flatten()]
        for trial, action in enumerate(np.array(actions, np.int32).reshape(-1, 1), start=1):
            self._enact_on(trial, pose, action)
            poses.append(pose.flatten())
        return np.array(poses)


def _check_row(row: str, number: int, width: int) -> None:
    """Refuse a row with an unknown sign, or with another width than the first."""
    for column, cell in enumerate(row, start=1):
        if cell not in "#." + ARROWS:
            raise InputError(
                f"row {number} has '{cell}' in column {column}. "
                "Use # for wall, a dot, or one of ^ > v <.",
                "grid",
            )
    if len(row) != width:
        raise InputError(f"row {number} has {len(row)} cells, but row 1 has {width}.", "grid")


def _starting_poses(task: SmallLoop, size: int) -> Ints:
    """The start for each of `size` organisms, with shape (3, size)."""
    start = np.array(task.start, np.int32)
    return np.repeat(start[:, None], size, axis=1)


@compiled
def _move(walls: Array, pose: Ints, action: Ints) -> Ints:
    """Change each organism's pose by its action, and return its outcome."""
    outcome = np.empty(action.size, np.int32)
    row = pose[0]
    column = pose[1]
    heading = pose[2]
    for i in range(action.size):
        toward = (heading[i] + _AIM[action[i]]) % 4
        next_row = row[i] + _DOWN[toward]
        next_column = column[i] + _ACROSS[toward]
        if action[i] in (_TURN_LEFT, _TURN_RIGHT):
            heading[i] = toward
            outcome[i] = _TURNED
        elif action[i] != _FORWARD:
            outcome[i] = _WALL if walls[next_row, next_column] else _EMPTY
        elif walls[next_row, next_column]:
            outcome[i] = _BUMP
        else:
            row[i] = next_row
            column[i] = next_column
            outcome[i] = _STEP
    return outcome
