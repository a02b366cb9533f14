"""Whether a task pays in a table's units, as it must for a fit's values to suit it."""

import numpy as np

from ...core import Task
from ...core.arrays import Floats
from ...inference.rewards import Rewards

_SDS_OF_NOISE = 2.5  # how far a table's rewards reach beyond a task's means
_MARGIN = 0.4  # of the task's range, by which they may pass it
_LEAST_SHARE_OF_RANGE = 1 / 6  # Iowa's rewards without its rare loss span a fifth


def declared_rewards(task: Task, trials: int) -> Floats | None:
    """Rewards that span what a task pays in so many trials, if it says."""
    first = task.law(1)
    if first is None or first.binary:
        ends = task.repertoire().rewards
        return None if ends is None else np.array(ends, float)
    laws = [law for _, law in task.spans(0, trials)]
    return np.unique(
        [law.means + side * _SDS_OF_NOISE * law.sds for law in laws for side in (-1, 1)]
    )


def are_in_other_units(of_table: Floats, of_task: Floats) -> bool:
    """Whether a table's rewards are not a task's two, go beyond its range, or span little of it."""
    if np.isin(of_table, of_task).all() or not np.ptp(of_table):
        return False
    table, task = Rewards.of(of_table), Rewards.of(of_task)
    if table.are_two and task.are_two:
        return not np.allclose([table.low, table.high], [task.low, task.high])
    width = task.high - task.low
    if table.low < task.low - _MARGIN * width or table.high > task.high + _MARGIN * width:
        return True
    return bool(np.ptp(of_table) < _LEAST_SHARE_OF_RANGE * width)
