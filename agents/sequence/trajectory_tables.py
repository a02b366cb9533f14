"""The compiled arithmetic of the Q-learners, on the arrays that `TrajectoryQ.begin` makes.

Indices are cast to unsigned numbers, which spares Numba a test for negative ones.
"""

import numpy as np

from ...core.arrays import Array, Floats, Ints, compiled

NO_CHILDREN = 0  # in place of a first child. State 0 is a root, so it is nobody's child.
BEFORE_BIRTH = -1  # in place of a step of the history


@compiled
def epsilon_greedy(q: Floats, state: Ints, explore: Floats, draw: Floats) -> Ints:
    """A random action with chance `explore`, and otherwise one of those with the highest Q."""
    action = np.empty(state.size, np.int32)
    n_actions = q.shape[1]
    for i in range(state.size):
        s = np.uint32(state[i])
        # One draw serves twice: whichever side of `explore` it falls, it is uniform there.
        if draw[i] < explore[i]:
            lot = draw[i] / explore[i]
            action[i] = min(int(lot * n_actions), n_actions - 1)
            continue

        # Find the first of the best actions, and count them.
        action[i] = 0
        best = q[s, 0, i]
        ties = 1
        for a in range(1, n_actions):
            better = q[s, a, i] > best
            ties = 1 if better else ties + (q[s, a, i] == best)
            action[i] = a if better else action[i]
            best = max(best, q[s, a, i])

        if ties > 1:
            lot = (draw[i] - explore[i]) / (1 - explore[i])
            ties_to_skip = min(int(lot * ties), ties - 1)
            while ties_to_skip:
                action[i] += 1
                ties_to_skip -= q[s, action[i], i] == best
    return action


@compiled
def remember_step(history: Ints, action: Ints, outcome: Ints, percepts: int, oats: bool) -> None:
    """Put the newest step, numbered action × percepts + percept, at the front of the history."""
    for age in range(len(history) - 1, 1, -1):
        for i in range(action.size):
            history[age, i] = history[age - 1, i]
    observation = history[0]
    if len(history) > 1:
        percept = observation if oats else outcome
        for i in range(action.size):
            history[1, i] = action[i] * percepts + percept[i]
    if oats and percepts > 1:
        for i in range(action.size):
            observation[i] = outcome[i]


@compiled
def locate(children: Array, history: Ints) -> Ints:
    """Each organism's state: the longest trajectory in its tree that matches its history."""
    state: Ints = history[0].copy()
    for age in range(1, len(history)):
        for i in range(state.size):
            first_child = children[np.uint32(state[i]), i]
            step = history[age, i]
            goes_on = (first_child > NO_CHILDREN) & (step > BEFORE_BIRTH)
            state[i] = first_child + step if goes_on else state[i]
    return state


@compiled
def update_q(
    q: Floats,
    uses: Ints,
    change: Floats,
    before: Ints,
    action: Ints,
    reward: Floats,
    after: Ints,
    rate: Floats,
    discount: Floats,
) -> None:
    """Q(s, a) += rate · (r + discount · max Q(s′, ·) − Q(s, a)). Count the use and the change."""
    for i in range(action.size):
        s = np.uint32(before[i])
        a = np.uint32(action[i])
        best_next = -np.inf
        for next_action in range(q.shape[1]):
            best_next = max(best_next, q[np.uint32(after[i]), next_action, i])
        increment = rate[i] * (reward[i] + discount[i] * best_next - q[s, a, i])
        q[s, a, i] += increment
        uses[s, i] += 1
        change[s, i] += abs(increment)
