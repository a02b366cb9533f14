"""The contract tests that every rule and task must pass, built in or not."""

import pickle
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..agents import Fixed
from ..core import Batch, InputError, Rule, Task
from .group import Group
from .population import Population
from .records.recorder import Record
from .tasks.bandit import Bandit

_SIZE, _TRIALS = 16, 30


def check_rule(rule: Rule | type, task: Task | None = None) -> None:
    """Raise `AssertionError`, with the cause, if a rule breaks its contract.

    Args:
        rule: A rule, or a plain Mesa agent's class. Its traits must not be lists.
        task: What it is tried on. By default, a three-armed Bernoulli bandit.
    """
    _check(task or Bandit(probabilities=[0.7, 0.4, 0.2]), Group(rule, _SIZE))


def check_task(task: Task) -> None:
    """Raise `AssertionError`, with the cause, if a task breaks its contract."""
    repertoire = task.repertoire()
    for names in (repertoire.actions, repertoire.outcomes):
        distinct = 0 < len(set(names)) == len(names) and all(isinstance(n, str) for n in names)
        _require(distinct, f"actions and outcomes must be distinct strings, not {names}")
    model = _check(task, Group(Fixed(), _SIZE))
    rewards, law = model.trials_table()["reward"], task.law(1)
    if repertoire.rewards and (law is None or law.sure or law.binary):
        low, high = repertoire.rewards
        within = low <= rewards.min() and rewards.max() <= high
        _require(within, f"rewards must stay in the repertoire's range, {low:g} to {high:g}")
    if repertoire.full_feedback:
        shape = task.every_reward(model.cohorts[0].tiles[0].world).shape
        _require(
            shape == (len(repertoire.actions), _SIZE), "every_reward must be (actions, organisms)"
        )


def _check(task: Task, group: Group) -> Population:
    def build(seed: int = 1) -> Population:
        return Population(task, [group], seed, record=Record(organisms=_SIZE))

    model = build()
    tile = model.cohorts[0].tiles[0]
    for _ in range(_TRIALS):
        _check_state(tile.organisms)
        _check_state(tile.world)
        try:
            model.step()
        except InputError as error:
            raise AssertionError(str(error)) from None
        if group.rule.has_probabilities():
            p = model.cohorts[0].probabilities()
            on_simplex = (p >= 0).all() and np.allclose(p.sum(axis=0), 1, rtol=0, atol=1e-9)
            _require(on_simplex, "each organism's probabilities must be 0 or more and sum to 1")

    def agrees(advance: Callable[[Population], Population], problem: str) -> None:
        _require(_same(model, advance(build())), problem)

    agrees(_at_full_speed, "one seed must give one result: draw random numbers from the batch")
    if not task.together:
        agrees(
            _one_by_one, "an organism must learn alone as in a batch: keep all state on the batch"
        )
    agrees(_through_pickle, "a pickled model must resume where it stopped")
    return model


def _check_state(batch: Batch) -> None:
    for name, array in batch.arrays().items():
        _require(array.shape[-1:] == (batch.size,), f"'{name}' needs the organism as its last axis")


def _at_full_speed(model: Population) -> Population:
    model.run(_TRIALS, threads=2)
    return model


def _one_by_one(model: Population) -> Population:
    for _ in range(_TRIALS):
        model.agents.shuffle_do("step")
    return model


def _through_pickle(model: Population) -> Population:
    model.run(_TRIALS // 2)
    try:
        model = pickle.loads(pickle.dumps(model))
    except (pickle.PicklingError, AttributeError) as error:
        # A class defined in a function or a notebook cannot be found again, through no fault.
        _require("local" in str(error) or "lookup" in str(error), f"it must pickle: {error}")
    model.run(_TRIALS - _TRIALS // 2)
    return model


def _same(first: Population, second: Population) -> bool:
    try:
        for table in (Population.trials_table, Population.organisms_table):
            # NumPy may round a sum over one column differently from a sum over many.
            pd.testing.assert_frame_equal(table(first), table(second), rtol=1e-9, atol=1e-12)
    except AssertionError:
        return False
    return True


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise AssertionError(problem)
