"""A change to a task takes effect, or is refused."""

import copy
import operator
import pickle

import pytest

from thorndike.core import InputError
from thorndike.model import Scenario, ScenarioModel
from thorndike.studies import simulate, sweep

NOTHING_PAYS = ["FR 1000", "EXT"]


def phased(*afters, **keys):
    phases = [{"after": after, "means": [n, n]} for n, after in enumerate(afters, start=2)]
    task = {"kind": "bandit", "means": [1, 1], "phases": phases}
    return Scenario(seed=1, trials=8, task=task, groups=[{"rule": "fixed", "size": 2}], **keys)


def rewards_after_change(scenario, after, keys):
    result = simulate(scenario.replace(changes=[{"after": after, "set": keys}]))
    return result.population.query(f"trial > {after}")["reward"].tolist()


@pytest.mark.parametrize("key", ["task.schedules", "TASK.Schedules.1"])
def test_a_change_must_name_the_phase_that_a_criterion_has_started(key):
    model = ScenarioModel("reversal-criterion")
    model.run(60)
    before = model.settings
    with pytest.raises(InputError, match=r"Set task\.phases\.0\.schedules"):
        model.change({key: "EXT" if key.endswith("1") else NOTHING_PAYS})
    assert model.settings == before


def test_with_that_phase_named_it_reaches_everyone():
    scenario = Scenario.load("reversal-criterion", {"trials": 63})
    keys = {"task.schedules": NOTHING_PAYS}
    with pytest.raises(InputError, match="would not reach"):
        rewards_after_change(scenario, 60, keys)
    keys["task.phases.0.schedules"] = NOTHING_PAYS
    assert rewards_after_change(scenario, 60, keys) == [0, 0, 0]


def test_a_phase_that_is_over_cannot_change():
    keys = {"task.phases.0.means": [9, 9]}
    assert rewards_after_change(phased(2, 6), 5, keys) == [9, 3, 3]
    with pytest.raises(InputError, match=r"begun phases\.1"):
        rewards_after_change(phased(2, 6), 6, keys)


def test_in_evolution_a_change_goes_by_the_organisms_age():
    scenario = phased(6, evolution={"generations": 2})
    keys = {"task.means": [9, 9]}
    assert rewards_after_change(scenario, 13, keys) == [9, 2, 2]
    with pytest.raises(InputError, match=r"begun phases\.0"):
        rewards_after_change(scenario, 14, keys)


def test_a_key_that_a_phase_overrides_from_the_start_cannot_be_set_or_swept():
    with pytest.raises(InputError, match=r"Set task\.phases\.0\.means\.1"):
        Scenario.load(phased(0), {"task.means.1": 5})
    with pytest.raises(InputError, match="would not reach"):
        sweep(phased(0), {"task.means": [[1, 2], [2, 1]]}, workers=1)
    Scenario.load(phased(0), {"task.sd": 1})
    Scenario.load(phased(4), {"task.means.1": 5, "task.phases.0.after": 0})


def test_only_the_actions_that_a_phase_replaces_are_overridden():
    scenario = Scenario.load("discrimination", {"task.phases.0.after": 0})
    with pytest.raises(InputError, match="would not reach"):
        Scenario.load(scenario, {"task.states.red.left.chance": 0.1})
    Scenario.load(scenario, {"task.states.red.shows": ["red", "tone"]})


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("reversal-criterion", lambda model: model.task.schedules.reverse()),
        ("reversal-criterion", lambda model: model.task.phases[0].schedules.reverse()),
        ("prisoners-dilemma", lambda model: operator.setitem(model.task.payoffs[0], 0, 9)),
        ("discrimination", lambda model: model.task.states["red"].clear()),
        ("small-loop", lambda model: operator.setitem(model.task.grid, 1, "#.#.v#")),
        ("small-loop", lambda model: model.task.valences.update(bump=0)),
    ],
)
def test_an_edit_in_place_is_refused(name, edit):
    model = ScenarioModel(name)
    for each in (model, pickle.loads(pickle.dumps(model))):
        with pytest.raises(InputError, match="cannot be edited in place"):
            edit(each)


def test_a_copy_of_a_tasks_list_can_be_edited():
    task = phased().task
    for means in (copy.deepcopy(task.means), task.means.copy(), task.to_data()["means"]):
        means[0] = 5
        assert task.replace(means=means).law(1).means.tolist() == [5, 1]
