"""Finding a world's laws and echoes: those that make its history likelier than they cost."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ...core.arrays import Array
from .automaton import ANY, LONGEST_BINDING, LONGEST_LAW, UNKNOWN
from .beliefs import Echo, Law, Laws, Step, turns_of

_MOST_CANDIDATES = 150  # of one length
_MOST_LAWS = 24


def best_laws(laws: Laws, met: Array, score: Callable[[Laws], float]) -> Laws:
    """Drop, narrow and add one law at a time, the shortest first.

    Args:
        laws: Those to begin with.
        met: Whether each action has had each outcome.
        score: The log probability of the history under some laws.
    """
    cost_of_step = math.log(met.sum() + 1)
    score = cache(score)

    def worth(some: Laws) -> float:
        return score(some) - cost_of_step * sum(_period(len(law)) for law in some)

    def pruned(some: Laws) -> Laws:
        for law in reversed(some):
            others = tuple(other for other in some if other != law)
            narrowed = [_with(others, each) for each in _narrower(law, met)]
            some = max(some, others, *narrowed, key=worth)
        return some

    # A long law may pay only beside another, so one that is not worth its cost is taken on trial.
    laws = on_trial = pruned(laws)
    length = 1
    while length <= LONGEST_LAW and len(on_trial) < _MOST_LAWS:
        tried = [_with(on_trial, law) for law in _candidates(on_trial, met, length)]
        best = max(tried, key=worth, default=on_trial)
        if worth(best) > worth(laws):
            laws = on_trial = pruned(best)
            length = 1
            continue
        if length > 1 and score(best) > score(on_trial):
            on_trial = best
        length += 1
    return laws


def idle_actions(laws: Laws) -> list[int]:
    """The actions that change nothing, whatever their outcome."""
    return [law[0][0] for law in laws if len(law) == 1 and law[0][1] == ANY]


def _period(length: int) -> int:
    """The steps that it takes to state a law. A long one must be a pair that is repeated."""
    return length if length <= LONGEST_BINDING else 2


def _narrower(law: Law, met: Array) -> list[Law]:
    """For an idle action, the law that only one of its outcomes changes nothing."""
    return [
        ((action, int(outcome)),)
        for action in idle_actions((law,))
        for outcome in np.flatnonzero(met[action])
        if met[action].sum() > 1
    ]


def _with(laws: Laws, law: Law) -> Laws:
    """A law that an action is idle takes the place of all others about it."""
    for action in idle_actions((law,)):
        laws = tuple(other for other in laws if all(step[0] != action for step in other))
    return tuple(sorted([*laws, law], key=lambda each: (len(each), each)))


def _candidates(laws: Laws, met: Array, length: int) -> Iterator[Law]:
    """New laws of one length. There are none if they would be too many to try."""
    idle = {law[0] for law in laws if len(law) == 1}
    steps: list[Step] = []
    for action, outcomes in enumerate(met):
        own = [(action, int(outcome)) for outcome in np.flatnonzero(outcomes)]
        if (action, ANY) in idle or not own:
            continue
        is_telling = not idle.isdisjoint(own)
        if length == 1 or not is_telling:
            steps.append((action, ANY))
        if is_telling or (length == 1 and len(own) > 1):
            steps += [step for step in own if step not in idle]
    period = _period(length)
    if length % period or len(steps) ** period > _MOST_CANDIDATES * period:
        return
    known = {turn for law in laws for turn in turns_of(law)}
    for repeated in itertools.product(steps, repeat=period):
        law = repeated * (length // period)
        turns = turns_of(law)
        parts = (turn[:end] for turn in turns for end in range(1, length + 1))
        if law == min(turns) and known.isdisjoint(parts):
            yield law


def best_echoes(
    laws: Laws, met: Array, score: Callable[[tuple[Echo, ...]], float]
) -> tuple[Echo, ...]:
    """The echoes of the idle action that explains the most, as judged by `score`."""
    may_stay = {law[0][0] for law in laws if len(law) == 1}
    senses = [action for action in sorted(may_stay) if met[action].sum() == 2]
    sources = [action for action in idle_actions(laws) if action in senses]
    moves = {action for law in laws if len(law) > 1 for action, outcome in law if outcome == ANY}
    steps = [UNKNOWN, *sorted(moves)]
    if len(senses) * len(sources) * len(steps) > _MOST_CANDIDATES:
        return ()
    needed = score(()) + math.log(2 * len(steps) * len(sources) + 1) + 1

    def gains_with(source: int) -> dict[Echo, float]:
        gains = {}
        for action in senses:
            ways = itertools.product(steps, (False, True)) if action != source else ()
            tried = [Echo(action, step, source, swapped) for step, swapped in ways]
            gain, echo = max(((score((each,)) - needed, each) for each in tried), default=(0, None))
            if echo and gain > 0:
                gains[echo] = gain
        return gains

    by_source = [{}, *map(gains_with, sources)]
    return tuple(max(by_source, key=lambda gains: sum(gains.values())))
