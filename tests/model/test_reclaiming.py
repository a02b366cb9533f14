"""Finished populations do not pile up while others are made."""

import gc
import weakref

import pytest

from thorndike.agents import LinearOperator
from thorndike.core import limits
from thorndike.model import Bandit, Group, Population, Record, Scenario, footprint


@pytest.fixture(autouse=True)
def no_collection_by_itself(monkeypatch):
    monkeypatch.setattr(footprint, "_uncollected", 0)
    gc.disable()
    yield
    gc.enable()


def population(size):
    model = Population(Bandit(probabilities=[0.7, 0.3]), [Group(LinearOperator(), size)], 1)
    model.run(1)
    return model


def test_a_large_population_is_freed_before_the_next_is_made():
    made = [weakref.ref(population(600_000)) for _ in range(4)]
    assert [model() is None for model in made] == [True, True, True, False]


def test_populations_of_a_middling_size_are_freed_once_they_add_up():
    made = [weakref.ref(population(100_000)) for _ in range(12)]
    assert sum(model() is not None for model in made) <= 5


def test_a_large_population_that_is_kept_costs_one_collection(monkeypatch):
    collections = []
    kept = population(600_000)
    monkeypatch.setattr(gc, "collect", lambda: collections.append(1))
    for _ in range(5):
        population(10_000)
    assert len(collections) == 1
    assert kept.trial == 1


def test_the_records_of_a_small_population_count_too():
    def with_long_records():
        task = Bandit(probabilities=[0.7, 0.3])
        record = Record(organisms=2_000, every=1_000)
        model = Population(task, [Group(LinearOperator(), 2_000)], 1, record=record)
        model.run(500)
        model.run(500)
        return model

    made = [weakref.ref(with_long_records()) for _ in range(3)]
    assert [model() is None for model in made] == [True, True, False]


def test_a_model_that_runs_on_alone_costs_no_collection(monkeypatch):
    collections = []
    monkeypatch.setattr(gc, "collect", lambda: collections.append(1))
    model = population(600_000)
    for _ in range(3):
        model.run(1)
    assert not collections


def test_nothing_is_refused_for_memory_that_a_finished_model_holds(monkeypatch):
    finished = weakref.ref(population(10))
    monkeypatch.setattr(limits, "free_memory", lambda: 50e6 if finished() else 500e6)
    scenario = Scenario.load("zhang-fig3", {"groups.0.size": 600_000})
    assert finished()
    scenario.check()
    assert finished() is None
