"""The planner's memory, and its searches.

Memory is a prefix tree of the sequences that have occurred. A node is a row of `tree`, node 0 is
the empty sequence, and an interaction is numbered action × outcomes + outcome. A `context` lists
the nodes of the last 0, 1, 2, … interactions, with -1 for a sequence that is not in memory.
"""

import numpy as np

from ...core.arrays import Floats, Ints, compiled

INTERACTION, WEIGHT, PARENT, FIRST_CHILD, NEXT_SIBLING = range(5)
_ALWAYS_TRIED = 1_000
_TIE = 1e-9
_FIRST_STEP = 2.5  # the toll of setting out, so that what is untried here is tried first
_LEAST_REACH = 0.1  # a plan is not extended past an outcome that it would seldom get to
_MOST_VISITS = 20_000  # keeps a decision quick where there are many interactions


def seedling() -> Ints:
    """A tree that holds only the empty sequence."""
    return np.array([[-1, 0, -1, -1, -1]], np.int32)


@compiled
def _child(tree: Ints, node: int, interaction: int) -> int:
    child: int = tree[node, FIRST_CHILD] if node >= 0 else -1
    while child >= 0 and tree[child, INTERACTION] != interaction:
        child = tree[child, NEXT_SIBLING]
    return child


@compiled
def _attach(tree: Ints, node: int, parent: int, interaction: int, weight: int) -> None:
    tree[node, INTERACTION], tree[node, WEIGHT], tree[node, PARENT] = interaction, weight, parent
    tree[node, FIRST_CHILD], tree[node, NEXT_SIBLING] = -1, tree[parent, FIRST_CHILD]
    tree[parent, FIRST_CHILD] = node


@compiled
def count(tree: Ints, size: int, context: Ints, interaction: int) -> int:
    """Add 1 to every sequence that ends with this interaction. Returns the tree's new size."""
    for length in range(len(context) - 2, -1, -1):
        node = _child(tree, context[length], interaction)
        if node >= 0:
            tree[node, WEIGHT] += 1
        elif context[length] >= 0:
            node, size = size, size + 1
            _attach(tree, node, context[length], interaction, 1)
        context[length + 1] = node
    return size


@compiled
def forget(tree: Ints, size: int, context: Ints, keep: int) -> int:
    """Keep the heaviest sequences, and of equals the shortest. Returns the tree's new size."""
    length = np.zeros(size, np.int64)
    for node in range(1, size):
        length[node] = length[tree[node, PARENT]] + 1
    worth = tree[:size, WEIGHT].astype(np.int64) * len(context) - length
    kept = np.zeros(size, np.bool_)
    kept[np.argsort(-worth, kind="mergesort")[:keep]] = True
    renumbered = np.full(size + 1, -1, np.int32)  # its last entry keeps -1 as -1
    renumbered[0], tree[0, FIRST_CHILD], new_size = 0, -1, 1
    for node in range(1, size):
        parent = renumbered[tree[node, PARENT]]
        if kept[node] and parent >= 0:
            _attach(tree, new_size, parent, tree[node, INTERACTION], tree[node, WEIGHT])
            renumbered[node], new_size = new_size, new_size + 1
    for n in range(len(context)):
        context[n] = renumbered[context[n]]
    return new_size


@compiled
def _odds(tree: Ints, context: Ints, doubt: float, p: Floats, untried: Ints, total: Floats) -> None:
    """Fill `p[action, outcome]`, and for each action the shortest context where it is `untried`.

    The longest context in which an action was tried decides. What shorter ones say counts as
    `doubt` observations beside it. `total` is working space, one number for each action.
    """
    n_actions, n_outcomes = p.shape
    p[:], untried[:] = 0, _ALWAYS_TRIED
    for length in range(len(context) - 1):
        if context[length] < 0:
            break
        prior = doubt if length else 0.0
        total[:] = 0
        child = tree[context[length], FIRST_CHILD]
        while child >= 0:
            total[tree[child, INTERACTION] // n_outcomes] += tree[child, WEIGHT]
            child = tree[child, NEXT_SIBLING]
        for action in range(n_actions):
            if not total[action]:
                untried[action] = min(untried[action], length)
                continue
            for outcome in range(n_outcomes):
                p[action, outcome] *= prior / (total[action] + prior)
        child = tree[context[length], FIRST_CHILD]
        while child >= 0:
            action, outcome = divmod(tree[child, INTERACTION], n_outcomes)
            p[action, outcome] += tree[child, WEIGHT] / (total[action] + prior)
            child = tree[child, NEXT_SIBLING]


@compiled
def _follow(tree: Ints, context: Ints, interaction: int, later: Ints) -> None:
    later[0] = 0
    for length in range(len(context) - 1):
        later[length + 1] = _child(tree, context[length], interaction)


@compiled
def _first_sequel(tree: Ints, context: Ints, step: int) -> int:
    """The first of what has followed the last real interaction and then `step` planned ones."""
    node = context[step + 1] if step + 1 < len(context) else -1
    return int(tree[node, FIRST_CHILD]) if node >= 0 else -1


@compiled
def _wins(contest: Floats, score: float, length: int) -> bool:
    """Whether a plan takes the lead: by its score, then by being shorter, then by lot.

    `contest` holds the leader's score and length, the number of ties, and a uniform draw. Each
    tie uses up a share of the draw and leaves it uniform.
    """
    best, shortest, ties, draw = contest[0], contest[1], contest[2] + 1, contest[3]
    if score > best + _TIE or (score > best - _TIE and length < shortest):
        contest[0], contest[1], contest[2] = score, length, 1
        return True
    if score < best - _TIE or length > shortest:
        return False
    lot = draw * ties
    contest[2], contest[3] = ties, lot if lot < 1 else (lot - 1) / (ties - 1)
    return bool(lot < 1)


@compiled
def best_replay(
    tree: Ints, context: Ints, valence: Floats, horizon: int, doubt: float, draw: float
) -> tuple[float, Ints]:
    """The remembered sequence with the highest expected valence for each expected cycle.

    Returns its score and its interactions. The outcome of the last is left open.
    """
    (n_actions, n_outcomes), top = valence.shape, np.nanmax(valence)
    contexts, untried = np.empty((horizon, len(context)), np.int32), np.empty(n_actions, np.int32)
    p, mean = np.empty((horizon, n_actions, n_outcomes)), np.empty((horizon, n_actions))
    path, cursor = np.zeros(horizon, np.int32), np.zeros(horizon, np.int32)
    reach, gain, cost = np.ones(horizon), np.zeros(horizon), np.zeros(horizon)
    contest, plan = np.array([-np.inf, 0, 0, draw]), path[:0].copy()
    contexts[0], step, visits, arrived = context, 0, 0, True
    while step >= 0 and visits < _MOST_VISITS:
        if arrived:
            visits, cursor[step] = visits + 1, _first_sequel(tree, contexts[step], step)
            _odds(tree, contexts[step], doubt, p[step], untried, mean[step])
            for action in range(n_actions):
                mean[step, action] = _expected(p[step, action], valence[action])
                score = (gain[step] + reach[step] * mean[step, action]) / (cost[step] + reach[step])
                if cursor[step] >= 0 and untried[action] > step + 1 and _wins(contest, score, step):
                    path[step] = action * n_outcomes
                    plan = path[: step + 1].copy()
        arrived, ahead = False, step + 1
        if ahead == horizon or cursor[step] < 0:
            step -= 1
            continue
        path[step], cursor[step] = tree[cursor[step], INTERACTION], tree[cursor[step], NEXT_SIBLING]
        action, outcome = divmod(path[step], n_outcomes)
        gain[ahead] = gain[step] + reach[step] * mean[step, action]
        cost[ahead], reach[ahead] = cost[step] + reach[step], reach[step] * p[step, action, outcome]
        rest = reach[ahead] * (horizon - ahead)
        at_most = (gain[ahead] + rest * top) / (cost[ahead] + rest)
        if reach[ahead] >= _LEAST_REACH and at_most > contest[0] - _TIE:
            _follow(tree, contexts[step], path[step], contexts[ahead])
            arrived, step = True, ahead
    return contest[0], plan


@compiled
def nearest_novelty(
    tree: Ints, context: Ints, loss: Floats, horizon: int, doubt: float, draw: float
) -> Ints:
    """A plan that goes by likely outcomes to an action that is untried there.

    It has the least 2 × (length of the context in which the action is untried) + (toll to get
    there) + (the `loss` of each interaction on the way, and the least loss of that action).
    """
    n_actions, n_outcomes = loss.shape
    contexts, untried = np.empty((horizon, len(context)), np.int32), np.empty(n_actions, np.int32)
    p, total = np.empty((horizon, n_actions, n_outcomes)), np.empty(n_actions)
    path, cursor, toll = np.zeros(horizon, np.int32), np.zeros(horizon, np.int32), np.zeros(horizon)
    contest, plan = np.array([-np.inf, 0, 0, draw]), path[:0].copy()
    contexts[0], step, visits, arrived = context, 0, 0, True
    while step >= 0 and visits < _MOST_VISITS:
        if arrived:
            visits, cursor[step] = visits + 1, _first_sequel(tree, contexts[step], step)
            _odds(tree, contexts[step], doubt, p[step], untried, total)
            for action in range(n_actions):
                key = 2 * untried[action] + toll[step] + np.nanmin(loss[action])
                if untried[action] < _ALWAYS_TRIED and _wins(contest, -key, step):
                    path[step] = action * n_outcomes
                    plan = path[: step + 1].copy()
        arrived, ahead = False, step + 1
        if ahead == horizon or cursor[step] < 0:
            step -= 1
            continue
        path[step], cursor[step] = tree[cursor[step], INTERACTION], tree[cursor[step], NEXT_SIBLING]
        action, outcome = divmod(path[step], n_outcomes)
        toll[ahead] = toll[step] + (1 if step else _FIRST_STEP) + loss[action, outcome]
        if p[step, action, outcome] >= 0.5 and -2 - toll[ahead] > contest[0] - _TIE:
            _follow(tree, contexts[step], path[step], contexts[ahead])
            arrived, step = True, ahead
    return plan


@compiled
def _expected(p: Floats, valence: Floats) -> float:
    total = 0.0
    for outcome in range(len(p)):
        if p[outcome] > 0:  # an outcome that was never met has no valence
            total += p[outcome] * valence[outcome]
    return total
