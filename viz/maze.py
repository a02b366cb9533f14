"""The path through a maze."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from ..core import InputError
from ..model import SmallLoop
from ..model.tasks.small_loop import ARROWS
from ..studies import Result
from .cycles import trial_grid
from .selection import group_names
from .style import COLOURS, INK, axes_or_new, legend_beside, styled


@styled
def plot_maze(
    result: Result, group: str | None = None, last: int = 100, ax: Axes | None = None
) -> Axes:
    """Where the first organism went in its last cycles, and where it bumped."""
    ax, task = axes_or_new(ax), result.scenario.task
    if not isinstance(task, SmallLoop):
        raise InputError("this figure needs the small-loop task.")
    actions = trial_grid(result, group, "action").iloc[0].dropna()
    poses = task.retrace(actions.to_numpy())[-last - 1 :]
    bumped = (actions.to_numpy()[-last:] == 0) & (poses[1:] == poses[:-1]).all(axis=1)
    ax.imshow(task.walls, cmap=ListedColormap(["white", "#8A8A8A"]), vmin=0, vmax=1)
    # The path drifts across its cells with time, so that repeats do not hide each other.
    drift = np.linspace(-0.25, 0.25, len(poses))
    y, x = poses[:, 0] + drift, poses[:, 1] + drift
    ax.plot(x, y, color=COLOURS[0], linewidth=1, label=f"Last {len(poses) - 1} cycles")
    ax.plot(x[1:][bumped], y[1:][bumped], "x", color=COLOURS[4], label="Bump")
    ax.plot(x[-1], y[-1], ARROWS[poses[-1, 2]], color=INK, markersize=9, label="Now")
    rows, columns = task.walls.shape
    ax.set(xlim=(0.5, columns - 1.5), ylim=(rows - 1.5, 0.5), xlabel="Column", ylabel="Row")
    ax.set_title(f"{group or group_names(result)[0]}: organism {actions.name}")
    legend_beside(ax)
    return ax
