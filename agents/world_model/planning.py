"""What to do in a machine: go to what is untried, or round the loop that pays best."""

import numpy as np

from ...core.arrays import Array, Floats, compiled
from .automaton import LEAD, NEXT, OUTCOME, UNKNOWN
from .beam import BORN, SIZE, STATE, Beam

_MOST_SWEEPS = 3_000
_SETTLED = 1e-4  # the change of values at which sweeps end, as a share of the range of valences


@compiled
def toward_doubt(beam: Beam, needed: Array, risk: Array, doubt: float, draw: float) -> int:
    """The first step to the nearest unsure link of the best machine that has one, or `UNKNOWN`.

    Args:
        beam: The machines. Only those that were born with the best one count.
        needed: For each action, the lead at which a link is sure.
        risk: For each action, the steps that are added to the distance of its links.
        doubt: How many nats a machine may be behind the best, and still count.
        draw: In [0, 1), to choose among links that are equally near.
    """
    best = beam.ranking[0]
    for slot in beam.ranking:
        if slot == UNKNOWN or beam.scores[slot] < beam.scores[best] - doubt:
            break
        if beam.about[slot, BORN] == beam.about[best, BORN]:
            machine = beam.machines[slot, : beam.about[slot, SIZE]]
            action = _toward_unsure(machine, beam.about[slot, STATE], needed, risk, draw)
            if action != UNKNOWN:
                return action
    return UNKNOWN


@compiled
def _toward_unsure(machine: Array, start: int, needed: Array, risk: Array, draw: float) -> int:
    """Search breadth first. A link's distance is the steps to it and its action's risk."""
    size, n_actions, _ = machine.shape
    first_step = np.full(size, UNKNOWN)
    steps = np.zeros(size, np.int64)
    queue = np.empty(size, np.int64)
    found = np.empty(size * n_actions, np.int64)
    queue[0] = start
    begun, ended, n_found, least = 0, 1, 0, np.inf
    while begun < ended and steps[queue[begun]] <= least:
        state = queue[begun]
        begun += 1
        for action in range(n_actions):
            step = action if state == start else first_step[state]
            to = machine[state, action, NEXT]
            distance = steps[state] + risk[action]
            if machine[state, action, LEAD] < needed[action] and distance <= least:
                n_found = n_found if distance == least else 0
                least = distance
                found[n_found] = step
                n_found += 1
            if to != UNKNOWN and to != start and first_step[to] == UNKNOWN:
                first_step[to], steps[to] = step, steps[state] + 1
                queue[ended] = to
                ended += 1
    return int(found[int(draw * n_found)]) if n_found else UNKNOWN


@compiled
def best_policy(machine: Array, valence: Floats) -> Array:
    """Each state's action for the greatest mean reward.

    This is value iteration without a discount. Half steps keep it from circling with the loop.
    """
    size, n_actions, _ = machine.shape
    worst = np.nanmin(valence)
    tolerance = _SETTLED * (np.nanmax(valence) - worst)
    value = np.zeros(size)
    gain = np.zeros(size)
    policy = np.zeros(size, np.int64)
    for _ in range(_MOST_SWEEPS):
        change = 0.0
        for state in range(size):
            most = worst + value[state]
            for action in range(n_actions):
                to, outcome = machine[state, action, NEXT], machine[state, action, OUTCOME]
                if to != UNKNOWN and outcome != UNKNOWN:
                    worth = valence[action, outcome] + value[to]
                    if worth >= most:
                        most, policy[state] = worth, action
            change = max(change, abs(most - value[state] - gain[state]))
            gain[state] = most - value[state]
        value += gain / 2
        if change <= tolerance / size:
            break
    return policy


def loop_of(machine: Array, policy: Array, state: int) -> list[int]:
    """The states that a policy goes round in the end. None are, if it meets an untried link."""
    path: list[int] = []
    while state != UNKNOWN and state not in path:
        path.append(state)
        state = int(machine[state, policy[state], NEXT])
    return [] if state == UNKNOWN else path[path.index(state) :]
