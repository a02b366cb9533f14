"""A group's row of population.csv, from sums over its tiles."""

from typing import NamedTuple

import numpy as np

from ...core import Rule, Task
from ...core.arrays import Floats, Ints, compiled_sums
from ..engine.guards import guarded_probabilities
from ..engine.tile import Tile

ABSORBED = 0.99  # an organism counts as absorbed once one action is this likely
_NO_PROBABILITIES = np.empty((0, 0))


class Sums(NamedTuple):
    """One tile's sums. The rows of `by_action` are choices, p, squared deviations, absorbed."""

    size: int
    by_action: Floats
    others: dict[str, float]


def tile_sums(tile: Tile, rule: Rule, task: Task) -> Sums:
    ledger = tile.ledger
    p = (
        guarded_probabilities(rule, tile.organisms)
        if rule.has_probabilities()
        else _NO_PROBABILITIES
    )
    by_action, reward, total = _add_up(
        ledger.n_actions, ledger.action, ledger.reward, ledger.total, p
    )
    others = {"reward": reward, "total_reward": total}
    for name, values in task.averages(tile.world_now()).items():
        others[name] = float(values.sum())
    return Sums(ledger.size, by_action, others)


def pool(parts: list[Sums]) -> tuple[Floats, dict[str, float]]:
    """The means over all tiles. The third row becomes the standard deviation of p."""
    size = sum(part.size for part in parts)
    means: Floats = sum((part.by_action for part in parts[1:]), parts[0].by_action) / size
    if len(parts) > 1:
        between = sum(t.size * (t.by_action[1] / t.size - means[1]) ** 2 for t in parts)
        means[2] += between / size
    means[2] = np.sqrt(means[2])
    return means, {key: sum(part.others[key] for part in parts) / size for key in parts[0].others}


@compiled_sums
def _add_up(
    n_actions: int, action: Ints, reward: Floats, total: Floats, p: Floats
) -> tuple[Floats, float, float]:
    sums = np.zeros((4, n_actions))
    for k in range(n_actions):
        chosen = 0
        for i in range(action.size):
            chosen += action[i] == k
        sums[0, k] = chosen
    for k in range(len(p)):
        row, first, second, absorbed = p[k], 0.0, 0.0, 0
        for i in range(row.size):
            first += row[i] - row[0]  # from the first organism, so that equals have no spread
            absorbed += row[i] >= ABSORBED
        mean = row[0] + first / row.size
        for i in range(row.size):
            second += (row[i] - mean) ** 2
        sums[1, k], sums[2, k], sums[3, k] = mean * row.size, second, absorbed
    rewards, totals = 0.0, 0.0
    for i in range(action.size):
        rewards += reward[i]
        totals += total[i]
    return sums, rewards, totals
