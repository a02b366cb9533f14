"""What lets later releases grow without breaking what users wrote or stored."""

import pickle

import pytest

from thorndike.agents import Delta
from thorndike.core import RULES, TASKS, InputError, saving
from thorndike.core.registry import Registry
from thorndike.model import Bandit, Group, Population


class Mine:
    pass


@pytest.mark.parametrize("order", [(Mine, Delta), (Delta, Mine)])
def test_a_users_name_wins_over_a_later_built_in(order):
    registry = Registry("rule", reserved=["delta"])
    for kind in order:
        registry.add("Harley", kind)
    assert registry["harley"] is Mine


@pytest.mark.parametrize(("registry", "name"), [(RULES, "Roth_Erev"), (TASKS, "bandit")])
def test_a_name_of_the_first_release_cannot_be_taken(registry, name):
    with pytest.raises(InputError, match="is a built-in"):
        registry.add(name, Mine)


def test_a_pickle_from_a_later_release_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(saving, "STATE_VERSION", saving.STATE_VERSION + 1)
        stored = pickle.dumps(Population(Bandit(means=[1, 0]), [Group(Delta(), 2)]))
    with pytest.raises(InputError, match="Install a newer version"):
        pickle.loads(stored)


def test_a_parameter_that_a_pickle_lacks_takes_its_default():
    state = Delta(rate=0.3).__getstate__()
    del state["__dict__"]["beta"]
    rule = Delta.__new__(Delta)
    rule.__setstate__(state)
    assert rule == Delta(rate=0.3)


def test_a_task_pickles_its_parameters_and_none_of_its_caches():
    task = Bandit(means=[1, 0])
    task.law(1)
    assert set(task.__getstate__()["__dict__"]) == set(Bandit.parameters())
