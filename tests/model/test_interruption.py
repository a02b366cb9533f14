"""Ctrl-C leaves a whole number of trials, from which a run goes on to the same result."""

import os
import signal

import pytest
from pandas.testing import assert_frame_equal

from thorndike.agents import Delta, LinearOperator
from thorndike.core import InputError
from thorndike.model import Bandit, Evolution, Game, Group, Population, Record
from thorndike.studies import result_of

TRIALS = 60
SIGNALS = []  # the trials on which one is still to be sent


class Pressed(LinearOperator):
    """Ctrl-C is pressed in the middle of its lesson."""

    def learn(self, batch, action, outcome, reward):
        while batch.trial in SIGNALS:
            SIGNALS.remove(batch.trial)
            os.kill(os.getpid(), signal.SIGINT)
        super().learn(batch, action, outcome, reward)


@pytest.fixture(autouse=True)
def python_handles_ctrl_c():
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler


def population(task, every, **keywords):
    groups = [Group(Delta(), 4), Group(Pressed(), 4, "pressed"), Group(LinearOperator(), 4)]
    record = Record(every=every)
    return Population(task, groups, 1, record=record, agent_reporters={"r": "reward"}, **keywords)


@pytest.mark.parametrize("every", [1, 25])
@pytest.mark.parametrize("trial", [1, 9, 25])
@pytest.mark.parametrize(
    ("task", "keywords"),
    [
        (Bandit(probabilities=[0.8, 0.3]), {}),
        (Game(payoffs=[[0.3, 0], [0.4, 0.1]]), {}),
        (Bandit(probabilities=[0.8, 0.3]), {"evolution": Evolution(), "lifetime": 25}),
    ],
    ids=["bandit", "game", "evolution"],
)
def test_an_interrupted_run_goes_on_to_the_same_result(task, keywords, trial, every):
    whole, stopped = (population(task, every, **keywords) for _ in range(2))
    whole.run(TRIALS)
    SIGNALS.append(trial)
    with pytest.raises(KeyboardInterrupt):
        stopped.run(TRIALS)
    assert trial <= stopped.trial < TRIALS
    assert len(set(stopped.agents.get("trial"))) == 1
    stopped.run(TRIALS - stopped.trial)
    for table in ("population_table", "trials_table", "organisms_table", "paths_table"):
        assert_frame_equal(getattr(stopped, table)(), getattr(whole, table)(), check_exact=True)
    assert_frame_equal(*(m.datacollector.get_agent_vars_dataframe() for m in (stopped, whole)))


def test_an_interrupted_step_is_finished():
    model = population(Bandit(probabilities=[0.8, 0.3]), 1)
    SIGNALS.append(1)
    with pytest.raises(KeyboardInterrupt):
        model.step()
    model.step()
    assert model.population_table()["trial"].unique().tolist() == [0, 1, 2]


def test_a_second_ctrl_c_stops_at_once_and_the_model_refuses_to_go_on():
    model = population(Bandit(probabilities=[0.8, 0.3]), 25)
    SIGNALS.extend([3, 3])
    with pytest.raises(KeyboardInterrupt):
        model.run(TRIALS)
    for go_on in (model.step, lambda: model.run(1), lambda: model.agents.do("step")):
        with pytest.raises(InputError, match="in the middle of a trial"):
            go_on()
    with pytest.warns(UserWarning, match="its tables disagree"):
        assert "cannot_repeat" in result_of(model).info


def test_an_interrupted_lone_step_is_finished():
    model = population(Bandit(probabilities=[0.8, 0.3]), 1)
    pressed, other, *_ = (agent for agent in model.agents if agent.group == "pressed")
    other.step()  # the first comes after a trial run, which would send the signal itself
    SIGNALS.append(1)
    with pytest.raises(KeyboardInterrupt):
        pressed.step()
    assert pressed.trial == 1
