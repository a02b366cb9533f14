"""`recover` fits what the simulated subjects chose and were told."""

import gc
import tracemalloc

import numpy as np
import pytest

from thorndike.agents import Delta
from thorndike.core import InputError, Repertoire, Task, limits
from thorndike.model import AABB, Bandit, Group, Population, Record, Scenario
from thorndike.model.engine import cohort
from thorndike.studies import recover
from thorndike.studies.fitting.likelihood import losses
from thorndike.studies.fitting.space import spaces_of
from thorndike.studies.fitting.subjects import simulate_subjects


class Upended(Task):
    """Tells the opposite of what it paid."""

    def repertoire(self):
        return Repertoire(("A", "B"), ("unpaid", "paid"), (0, 1))

    def respond(self, world, action):
        paid = world.uniform() < np.where(action == 0, 0.7, 0.3)
        return paid, paid

    def perceive(self, world, action, outcome, reward):
        return 1 - outcome, 1 - reward


class Scoring(Delta):
    """Adds up the loss of its own choices as it goes."""

    def begin(self, batch):
        super().begin(batch)
        batch.loss = np.zeros(batch.size)

    def learn(self, batch, action, outcome, reward):
        batch.loss -= np.log(self.probabilities(batch)[action, np.arange(batch.size)])
        super().learn(batch, action, outcome, reward)


@pytest.mark.parametrize("names", [["null", "NA", "."], ["1", "1.0", "01"], ["a", "A", "a."]])
def test_the_actions_names_change_nothing(names):
    def fits(actions):
        task = Bandit(probabilities=[0.7, 0.5, 0.2], actions=actions)
        design = Scenario(seed=1, trials=60, task=task, groups=[Group(Delta(), 5)])
        return recover(design, ["delta"]).fits

    assert fits(names).equals(fits(["x", "y", "z"]))


@pytest.mark.parametrize("task", [AABB(noise=0.3), Upended()], ids=["noise", "perceive"])
def test_the_fitted_rule_learns_what_the_organism_was_told(task, monkeypatch):
    monkeypatch.setattr(cohort, "TILE_BYTES", 100)
    group = Group(Scoring(rate=0.3, beta=2), 7)
    model = Population(task, [group], 5, record=Record(organisms=0))
    model.run(50)
    own_losses = model.cohorts[0].gather(lambda tile: tile.organisms.loss)

    choices = simulate_subjects(task, group, 50, 5).choices
    (space,) = spaces_of([Delta()], choices, {"rate": 0.3, "beta": 2}, {})
    assert losses(space, choices, np.arange(7), np.zeros((7, 0))) == pytest.approx(own_losses)


def test_parameters_are_recovered_under_noise():
    group = Group(Delta(rate=0.3, beta=2), 100)
    design = Scenario(seed=1, trials=500, task=AABB(noise=0.3), groups=[group])
    medians = recover(design, ["delta"]).recovery.groupby("parameter")["fitted"].median()
    assert medians.to_dict() == pytest.approx({"rate": 0.3, "beta": 2}, rel=0.1)


def test_a_task_that_misreports_the_action_is_refused():
    class Confusing(Upended):
        def perceive(self, world, action, outcome, reward):
            action[:] = 0
            return outcome, reward

    with pytest.raises(InputError, match="`perceive` changes it"):
        simulate_subjects(Confusing(), Group(Delta(), 5), 20, 1)


def test_the_estimate_of_memory_covers_the_peak_with_no_help_from_the_collector(monkeypatch):
    def design(size):
        task = Bandit(probabilities=[0.7, 0.3])
        return Scenario(seed=1, trials=40, task=task, groups=[Group(Delta(), size)])

    recover(design(10), ["delta"])  # compiles
    estimates = []
    monkeypatch.setattr(limits, "require_memory", lambda needed, advice: estimates.append(needed))
    monkeypatch.setattr("thorndike.studies.fitting.likelihood.cores", lambda: 2)
    gc.disable()
    tracemalloc.start()
    try:
        recover(design(2_000), ["delta"])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert 1 < max(estimates) / peak < 1.6
