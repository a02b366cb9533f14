"""Whether a task pays in a table's units, as it must for a fit's values to suit it."""

import numpy as np

from ...core import Task
from ...core.arrays import Floats
from ...inference.rewards import Rewards

_SDS_OF_NOISE = 2.5  # how far a table's rewards reach beyond a task's means
_MARGIN = 0.4  # of the task's range, by which they may pass it
_LEAST_SHARE_OF_RANGE = 1 / 6  # Iowa's rewards without its rare loss span a fifth


def pays_in_other_units(
    task: Task, trials: int, of_table: Floats, sample: Floats | None = None
) -> bool:
    """Whether a table's rewards are not a task's two, go beyond its range, or span little of it.

    Args:
        task: The task.
        trials: How many of its trials matter.
        of_table: The table's rewards.
        sample: Rewards that the task has paid, which tell more than the range that it declares.
    """
    of_task = np.r_[_declared_rewards(task, trials), () if sample is None else sample]
    if not (len(of_task) and np.ptp(of_table)) or np.isin(of_table, of_task).all():
        return False
    table, paid = Rewards.of(of_table), Rewards.of(of_task)
    has_only_ends = sample is None and task.law(1) is None
    if table.are_two and paid.are_two and not has_only_ends:
        return not np.allclose([table.low, table.high], [paid.low, paid.high])
    width = paid.high - paid.low
    if table.low < paid.low - _MARGIN * width or table.high > paid.high + _MARGIN * width:
        return True
    return bool(np.ptp(of_table) < _LEAST_SHARE_OF_RANGE * width)


def _declared_rewards(task: Task, trials: int) -> Floats:
    """Rewards that span what a task pays. There are none if it does not say."""
    first = task.law(1)
    if first is None or first.binary:
        return np.array(task.repertoire().rewards or (), float)
    laws = [law for _, law in task.spans(0, trials)]
    ends = [law.means + side * _SDS_OF_NOISE * law.sds for law in laws for side in (-1, 1)]
    return np.unique(ends)
