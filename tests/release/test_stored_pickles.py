"""What format 1's release pickled loads, and goes on with the same stream."""

import pickle

import pytest
from pins import FORMAT_1, PICKLES, as_pin, assert_as_pinned, read_pins, resume, unpickled

from thorndike.model import Population
from thorndike.studies import fit, simulate

RESUMED = read_pins(FORMAT_1 / "resumed.json.xz")

pytestmark = pytest.mark.skipif(not PICKLES.exists(), reason="no pickles from this version of Mesa")


def load(name):
    return unpickled(PICKLES, name)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", RESUMED)
def test_a_model_resumes(name, saved_again):
    if name == "gymnasium":
        pytest.importorskip(name)
    model = pickle.loads(pickle.dumps(load(name))) if saved_again else load(name)
    assert_as_pinned(resume(model), RESUMED[name])


@pytest.mark.parametrize("name", ["evolution", "changes"])
def test_a_model_resumes_whose_subclass_restores_its_own_attributes(name, monkeypatch):
    monkeypatch.setattr(Population, "__setstate__", lambda self, state: vars(self).update(state))
    assert_as_pinned(resume(load(name)), RESUMED[name])


def test_a_resumed_model_counts_trials_and_lets_an_organism_go():
    model = load("population")
    first, *others = model.agents
    first.remove()
    model.run(3)
    assert model.steps == model.trial
    assert len(model.organisms_table()) == len(others)


def test_an_organism_brings_its_model():
    organism = load("organism")
    assert (organism.trial, organism.rate) == (12, 0.25)
    assert_as_pinned(resume(organism.model), RESUMED["population"])


def test_a_result_opens_and_its_scenario_repeats():
    result = load("result")
    again = simulate(result.scenario)
    assert_as_pinned({"trials": as_pin(again.trials)}, {"trials": as_pin(result.trials)})


def test_choices_can_be_fitted():
    assert fit(load("choices"), "delta").fits["n_trials"].tolist() == [11] * 11
