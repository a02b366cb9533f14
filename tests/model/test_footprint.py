"""The estimate of a population's memory, against what it is seen to take."""

import tracemalloc

import numpy as np
import pytest

from thorndike.agents import Fixed
from thorndike.core import Repertoire, Task
from thorndike.model import POMDP, Group, Gymnasium, Population, Record, Schedules
from thorndike.model.footprint import state_bytes


class Maps(Task):
    """Each organism has a map, and all share an atlas."""

    def repertoire(self):
        return Repertoire(("A", "B"), ("none",), (0, 1))

    def bytes_per_organism(self):
        return 2_000 * 8

    def begin(self, world):
        world.map = np.zeros((2_000, world.size))
        world.atlas = (np.zeros(100_000),)
        world.luck = world.uniform()

    def respond(self, world, action):
        return 0, world.luck


def many_phases():
    phase = {"schedules": ["FR 1", "EXT"], "criterion": {"right": 2, "of": 3}}
    return Schedules(**phase, phases=[phase] * 200)


def many_states():
    return POMDP(transitions=[np.eye(300).tolist()] * 2, rewards=[[0] * 300, [1] * 300])


def taxi():
    gymnasium = pytest.importorskip("gymnasium")
    return Gymnasium(id=next(name for name in gymnasium.registry if name.startswith("Taxi")))


def live(task, size):
    model = Population(task, [Group(Fixed(), size)], 1, record=Record(organisms=0))
    model.run(2, threads=1)
    return model.organisms_table()


@pytest.mark.parametrize(
    ("make", "size"), [(Maps, 2_000), (many_phases, 5_000), (many_states, 5_000), (taxi, 50)]
)
def test_the_estimate_includes_the_tasks_state(make, size):
    task = make()
    live(task, 2)
    estimate = state_bytes(task, [Group(Fixed(), size)])
    tracemalloc.start()
    try:
        live(task, size)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert 0.8 < estimate / peak < 1.6
