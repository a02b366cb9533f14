"""What lets later releases grow without breaking what users wrote or stored."""

import pickle

import pytest

from thorndike.agents import Delta
from thorndike.core import InputError, Trait, parameter, saving
from thorndike.core.registry import Registry
from thorndike.model import Bandit, Group, Population


class Mine:
    pass


@pytest.mark.parametrize("order", [(Mine, Delta), (Delta, Mine)])
def test_a_users_class_replaces_a_built_in_of_the_same_name(order):
    registry = Registry("rule")
    for kind in order:
        registry.add("Harley", kind)
    assert registry["harley"] is Mine


@pytest.mark.parametrize("name", ["size", "key", "take", "sample", "stimulus_index"])
def test_a_state_with_a_name_of_the_engines_is_refused(name):
    class Clashing(Delta):
        def begin(self, batch):
            super().begin(batch)
            setattr(batch, name, batch.value[0])

    with pytest.raises(InputError, match=f"'{name}' is a name of the engine's"):
        Population(Bandit(means=[1, 0]), [Group(Clashing(), 2)])


def test_so_is_such_a_state_of_a_task():
    class Clashing(Bandit):
        def begin(self, world):
            world.put = world.uniform()

    with pytest.raises(InputError, match="'put' is a name of the engine's"):
        Population(Clashing(means=[1, 0]), [Group(Delta(), 2)])


def test_a_trait_or_a_method_with_a_name_that_is_taken_is_refused():
    with pytest.raises(InputError, match="'sample' is a name of the engine's"):

        class Sampling(Delta):
            sample: Trait = parameter(0.5, "A share.")

    with pytest.raises(InputError, match="'forget' is a parameter of Delta"):

        class Forgetting(Delta):
            def forget(self, batch):
                batch.value *= 0.9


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
