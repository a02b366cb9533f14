"""The planner's two searches of its memory, which `sequence_tree` describes.

Both go depth first through the sequences that have followed the last real interaction. A plan is
the interactions on the way, and then one action whose outcome is left open.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, Ints, compiled
from .sequence_tree import FIRST_CHILD, INTERACTION, NEXT_SIBLING, NONE, ROOT, WEIGHT

TIE = 1e-9  # scores that are this close are equal
_MOST_VISITS = 20_000  # keeps a decision quick where there are many interactions
_ALWAYS_TRIED = 1_000  # longer than any context
_LEAST_REACH = 0.1  # a plan is not extended past an outcome that it would seldom get to

# What it costs to get to an untried action.
_FIRST_STEP_COST = 2.5  # dearer than a later step, so that what is untried here is tried first
_STEP_COST = 1.0
_CONTEXT_COST = 2  # for each interaction of the context in which the action is untried
_LIKELY = 0.5  # the way there goes only by outcomes with at least this chance

# The entries of a `leader`, which describes the best plan so far.
_SCORE = 0
_LENGTH = 1
_TIES = 2  # how many plans have been this good
_DRAW = 3  # a uniform number that breaks ties


class _Search(NamedTuple):
    """Where a depth-first search stands. Step 0 is the present, and step n is n cycles ahead."""

    path: Ints  # [step]: the interaction that is planned
    contexts: Ints  # [step, length]: the context that the path leads to
    branch: Ints  # [step]: the node to follow next, or NONE
    p: Floats  # [step, action, outcome]: the outcome's chance
    untried_at: Ints  # [action]: the shortest context in which it is untried, at the latest step
    tries: Floats  # [action]: working space


@compiled
def best_replay(
    tree: Ints, context: Ints, valence: Floats, horizon: int, doubt: float, draw: float
) -> tuple[float, Ints]:
    """The remembered sequence with the highest expected valence for each expected cycle.

    Returns its score and its interactions. The outcome of the last is left open.
    """
    n_actions, n_outcomes = valence.shape
    best_valence = np.nanmax(valence)
    search = _new_search(context, horizon, n_actions, n_outcomes)
    leader = _no_leader(draw)
    plan = np.empty(0, np.int32)
    mean = np.empty((horizon, n_actions))  # each action's expected valence at each step
    reach = np.ones(horizon)  # the chance of getting to each step with no surprise
    gain = np.zeros(horizon)  # the expected valence before each step
    cycles = np.zeros(horizon)  # the expected number of cycles before each step

    step = 0
    for _ in range(_MOST_VISITS):
        _arrive(tree, search, step, doubt)
        for action in range(n_actions):
            mean[step, action] = _expected_valence(search.p[step, action], valence[action])
            score = (gain[step] + reach[step] * mean[step, action]) / (cycles[step] + reach[step])
            remembered = search.branch[step] != NONE and search.untried_at[action] > step + 1
            if remembered and _takes_lead(leader, score, step):
                plan = _plan(search.path, step, action * n_outcomes)

        while True:
            step = _take_next_branch(tree, search.path, search.branch, step)
            if step == NONE:
                return leader[_SCORE], plan
            action, outcome = divmod(search.path[step], n_outcomes)
            ahead = step + 1
            gain[ahead] = gain[step] + reach[step] * mean[step, action]
            cycles[ahead] = cycles[step] + reach[step]
            reach[ahead] = reach[step] * search.p[step, action, outcome]
            # No plan this way can do better than to earn the best valence up to the horizon.
            cycles_left = reach[ahead] * (horizon - ahead)
            at_most = (gain[ahead] + cycles_left * best_valence) / (cycles[ahead] + cycles_left)
            if reach[ahead] >= _LEAST_REACH and at_most > leader[_SCORE] - TIE:
                break
        _extend_context(tree, search.contexts, step, search.path[step])
        step += 1
    return leader[_SCORE], plan


@compiled
def nearest_novelty(
    tree: Ints, context: Ints, loss: Floats, horizon: int, doubt: float, draw: float
) -> Ints:
    """The cheapest plan that goes by likely outcomes to an action that is untried there.

    A plan's cost grows with the length of the context in which the action is untried, with each
    step on the way and its `loss`, and with the least loss of that action.
    """
    n_actions, n_outcomes = loss.shape
    search = _new_search(context, horizon, n_actions, n_outcomes)
    leader = _no_leader(draw)
    plan = np.empty(0, np.int32)
    travel = np.zeros(horizon)  # the cost of getting to each step

    step = 0
    for _ in range(_MOST_VISITS):
        _arrive(tree, search, step, doubt)
        for action in range(n_actions):
            length = search.untried_at[action]
            if length == _ALWAYS_TRIED:
                continue
            cost = _CONTEXT_COST * length + travel[step] + np.nanmin(loss[action])
            if _takes_lead(leader, -cost, step):
                plan = _plan(search.path, step, action * n_outcomes)

        while True:
            step = _take_next_branch(tree, search.path, search.branch, step)
            if step == NONE:
                return plan
            action, outcome = divmod(search.path[step], n_outcomes)
            step_cost = _STEP_COST if step else _FIRST_STEP_COST
            travel[step + 1] = travel[step] + step_cost + loss[action, outcome]
            # Every action has been tried somewhere, so a context is at least one long.
            least_cost = _CONTEXT_COST + travel[step + 1]
            if search.p[step, action, outcome] >= _LIKELY and -least_cost > leader[_SCORE] - TIE:
                break
        _extend_context(tree, search.contexts, step, search.path[step])
        step += 1
    return plan


@compiled
def _new_search(context: Ints, horizon: int, n_actions: int, n_outcomes: int) -> _Search:
    """A search that stands at the present."""
    contexts = np.empty((horizon, len(context)), np.int32)
    contexts[0] = context
    return _Search(
        path=np.zeros(horizon, np.int32),
        contexts=contexts,
        branch=np.zeros(horizon, np.int32),
        p=np.empty((horizon, n_actions, n_outcomes)),
        untried_at=np.empty(n_actions, np.int32),
        tries=np.empty(n_actions),
    )


@compiled
def _arrive(tree: Ints, search: _Search, step: int, doubt: float) -> None:
    """Find the first branch from a step, and predict each action's outcome there."""
    context = search.contexts[step]
    length = step + 1  # the last real interaction, and the planned ones
    node = context[length] if length < len(context) else NONE
    search.branch[step] = tree[node, FIRST_CHILD] if node >= 0 else NONE
    _predict(tree, context, doubt, search.p[step], search.untried_at, search.tries)


@compiled
def _take_next_branch(tree: Ints, path: Ints, branch: Ints, step: int) -> int:
    """Go back to the latest step that has a branch left, and put that branch on the path.

    Returns that step, or `NONE` if the search is over.
    """
    step = min(step, len(path) - 2)  # a plan must end at the horizon
    while step >= 0 and branch[step] == NONE:
        step -= 1
    if step >= 0:
        path[step] = tree[branch[step], INTERACTION]
        branch[step] = tree[branch[step], NEXT_SIBLING]
    return step


@compiled
def _extend_context(tree: Ints, contexts: Ints, step: int, interaction: int) -> None:
    """Work out the next step's context, should this interaction occur."""
    contexts[step + 1, 0] = ROOT
    for length in range(contexts.shape[1] - 1):
        node = contexts[step, length]
        child = tree[node, FIRST_CHILD] if node >= 0 else NONE
        while child >= 0 and tree[child, INTERACTION] != interaction:
            child = tree[child, NEXT_SIBLING]
        contexts[step + 1, length + 1] = child


@compiled
def _plan(path: Ints, step: int, last: int) -> Ints:
    """The path up to a step, and then one last interaction."""
    plan = path[: step + 1].copy()
    plan[step] = last
    return plan


@compiled
def _predict(
    tree: Ints, context: Ints, doubt: float, p: Floats, untried_at: Ints, tries: Floats
) -> None:
    """Fill `p[action, outcome]`, and for each action the shortest context where it is untried.

    The longest context in which an action was tried decides. What shorter ones say counts as
    `doubt` observations beside it: p = (count + doubt · shorter p) / (tries + doubt).
    """
    n_actions, n_outcomes = p.shape
    p[:] = 0
    untried_at[:] = _ALWAYS_TRIED
    for length in range(len(context) - 1):
        if context[length] < 0:
            break
        prior = doubt if length else 0.0

        tries[:] = 0
        child = tree[context[length], FIRST_CHILD]
        while child >= 0:
            tries[tree[child, INTERACTION] // n_outcomes] += tree[child, WEIGHT]
            child = tree[child, NEXT_SIBLING]

        for action in range(n_actions):
            if not tries[action]:
                untried_at[action] = min(untried_at[action], length)
                continue
            for outcome in range(n_outcomes):
                p[action, outcome] *= prior / (tries[action] + prior)

        child = tree[context[length], FIRST_CHILD]
        while child >= 0:
            action, outcome = divmod(tree[child, INTERACTION], n_outcomes)
            p[action, outcome] += tree[child, WEIGHT] / (tries[action] + prior)
            child = tree[child, NEXT_SIBLING]


@compiled
def _expected_valence(p: Floats, valence: Floats) -> float:
    """The mean valence of an action whose outcomes have these chances."""
    total = 0.0
    for outcome in range(len(p)):
        if p[outcome] > 0:  # an outcome that was never met has no valence
            total += p[outcome] * valence[outcome]
    return total


@compiled
def _no_leader(draw: float) -> Floats:
    """A leader that any plan beats."""
    leader = np.zeros(_DRAW + 1)
    leader[_SCORE] = -np.inf
    leader[_DRAW] = draw
    return leader


@compiled
def _takes_lead(leader: Floats, score: float, length: int) -> bool:
    """Whether a plan becomes the leader: by its score, then by being shorter, then by lot."""
    best = leader[_SCORE]
    shortest = leader[_LENGTH]
    if score > best + TIE or (score > best - TIE and length < shortest):
        leader[_SCORE] = score
        leader[_LENGTH] = length
        leader[_TIES] = 1
        return True
    if score < best - TIE or length > shortest:
        return False
    # The n-th of equal plans wins with chance 1/n. What is left of the draw is uniform again.
    ties = leader[_TIES] + 1
    lot = leader[_DRAW] * ties
    leader[_TIES] = ties
    leader[_DRAW] = lot if lot < 1 else (lot - 1) / (ties - 1)
    return bool(lot < 1)
