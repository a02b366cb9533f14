"""Whether an organism's life depends on what others do, found by a trial run."""

import inspect
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any

import numpy as np

from ..core import Batch, Rule, Task, streams
from ..core.arrays import Floats
from ..core.registry import is_built_in
from ..engine.cycle import RuleRunner, TrialCycle
from ..engine.episodes import begin_world

_TRIALS = 100
_MOST_WATCHED = 3  # the organisms whose lives are compared
ROUNDING = 1e-9  # NumPy may round a sum over one column differently from a sum over many


def depends_on_others(task: Task, rule: Rule, size: int, traits: Mapping[str, Any]) -> bool:
    """Whether a few of `size` newborns live otherwise when the rest are made to take one action.

    False proves nothing: sharing may begin late, or be hidden by an unseeded generator.
    """

    def lives(others: int | None) -> Floats:
        with _outside_state_restored(task, rule):
            return _lives(task, rule, size, traits, others)

    usual = lives(None)

    def differ(others: int | None) -> bool:
        return not np.allclose(lives(others), usual, rtol=ROUNDING)

    return not differ(None) and (differ(0) or differ(len(task.repertoire().actions) - 1))


def _lives(
    task: Task, rule: Rule, size: int, traits: Mapping[str, Any], others: int | None
) -> Floats:
    """The actions, outcomes and rewards of the first few."""
    watched = min(_MOST_WATCHED, size // 2)
    world = Batch(streams.keys(1, 0, size), task.repertoire())
    begin_world(task, world)
    runner = RuleRunner(rule, rule.newborn(streams.keys(2, 0, size), task.repertoire(), traits))
    cycle = TrialCycle(task, world, [runner], 0, in_python=True)
    lives = []
    for _ in range(_TRIALS):
        action = cycle.choose()
        if others is not None:
            action[watched:] = others
        response = cycle.respond(action)
        lives.append(np.array(response.truth)[:, :watched])
        cycle.learn(response)
    return np.array(lives)


@contextmanager
def _outside_state_restored(*owners: Task | Rule) -> Iterator[None]:
    """Undo what the block does to the global generators, and to the lists that methods reach."""
    generators = random.getstate(), np.random.get_state()  # noqa: NPY002
    reached = [each for owner in owners for each in _reached_by(owner)]
    saved = [(each, copy(each)) for each in reached if type(each) in (list, dict)]
    try:
        yield
    finally:
        random.setstate(generators[0])
        np.random.set_state(generators[1])  # noqa: NPY002
        for container, contents in saved:
            container.clear()
            (container.extend if isinstance(container, list) else container.update)(contents)


def _reached_by(owner: Task | Rule) -> Iterator[Any]:
    """The attributes of a user's classes, and the variables that their methods name."""
    yield from vars(owner).values()
    for kind in type(owner).__mro__:
        if is_built_in(kind):
            return
        for name, member in vars(kind).items():
            if inspect.isfunction(member):
                variables = inspect.getclosurevars(member)
                yield from (*variables.nonlocals.values(), *variables.globals.values())
            elif not name.startswith("__"):
                yield member
