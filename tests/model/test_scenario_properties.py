"""Any valid scenario runs and survives being saved. Any damaged one gets a message."""

import contextlib
import tomllib

import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from thorndike.core import InputError
from thorndike.model import Scenario, ScenarioModel, built_in_scenarios
from thorndike.model.scenario.files import parse_toml, read_source
from thorndike.model.scenario.keys import set_keys
from thorndike.studies import simulate
from thorndike.studies.sweeps.design import Design

UNIT = st.floats(0, 1)
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)
RATED = ["linear-operator", "reward-comparison", "reward-penalty", "aspiration", "delta"]


@st.composite
def valid_scenarios(draw):
    count = draw(st.integers(1, 5))
    each = st.lists(UNIT, min_size=count, max_size=count)
    schedules = st.lists(
        st.sampled_from(["FR 2", "RR 3", "FI 4", "RI 2", "EXT"]), min_size=count, max_size=count
    )
    task = draw(
        st.fixed_dictionaries({"kind": st.just("bandit"), "means": each, "sd": UNIT})
        | st.fixed_dictionaries({"kind": st.just("bandit"), "probabilities": each})
        | st.fixed_dictionaries({"kind": st.just("schedules"), "schedules": schedules})
        | st.fixed_dictionaries(
            {"kind": st.just("game"), "payoffs": st.lists(each, min_size=count, max_size=count)}
        )
    )
    task["actions"] = draw(st.lists(NAMES, min_size=count, max_size=count, unique=True))
    groups = []
    for name in draw(st.lists(NAMES, min_size=1, max_size=3, unique=True)):
        rule = draw(st.sampled_from([*RATED, "roth-erev", "win-stay-lose-shift", "fixed"]))
        groups.append({"name": name, "rule": rule, "size": 2 * draw(st.integers(1, 5))})
        if rule in RATED:
            groups[-1]["rate"] = draw(UNIT | st.just({"distribution": "beta", "a": 1, "b": 2}))
        if rule != "delta":
            groups[-1]["start"] = draw(
                st.sampled_from(["equal", "uniform", np.eye(count)[-1].tolist()])
            )
    record = {"every": draw(st.integers(1, 9)), "organisms": draw(st.integers(0, 3))}
    data = {"seed": draw(st.integers(0, 2**63 - 1)), "trials": draw(st.integers(1, 30))}
    data |= {"evolution": {"generations": 3}} if draw(st.booleans()) else {}
    return data | {"task": task, "groups": groups, "record": record}


@pytest.mark.slow
@given(valid_scenarios())
def test_a_valid_scenario_stays_on_the_simplex_and_survives_saving(data):
    result = simulate(Scenario(**data))
    p = result.organisms[[f"p_{action}" for action in data["task"]["actions"]]].to_numpy()
    assert p.min() >= 0
    assert np.abs(p.sum(axis=1) - 1).max() < 1e-9
    loaded = Scenario(**tomllib.loads(result.scenario.to_toml()))
    assert loaded == result.scenario
    assert_frame_equal(simulate(loaded).population, result.population, check_exact=True)


def keys_of(node, prefix=""):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if "." not in str(key):
            yield f"{prefix}{key}"
            if isinstance(value, dict | list):
                yield from keys_of(value, f"{prefix}{key}.")


JUNK = st.recursive(
    st.sampled_from(
        [0, -1, 1, 2, 10**30, 0.5, 1e308, float("nan"), float("inf"), True, "", "x", "uniform"]
    )
    | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["x", "after", "low", "kind", "rule"]), inner, max_size=2)
    ),
    max_leaves=5,
)


def runs_or_is_refused(content):
    """Anything but a clean start or an `InputError` fails the test."""
    with contextlib.suppress(InputError):
        scenario = Scenario(**parse_toml(content, "damaged.toml"))
        scenario.check()
        if scenario.sweep is not None:
            Design(scenario).run(0)
        model = ScenarioModel(scenario)
        model.run(2)
        assert model.trial == 2


@pytest.mark.slow
@settings(max_examples=1_000)
@given(st.sampled_from(list(built_in_scenarios())), JUNK, st.data())
def test_a_wrong_value_anywhere_gets_a_message(name, junk, data):
    scenario = Scenario.load(name)
    whole = scenario.to_data()
    unset = [f"task.{key}" for key in scenario.task.parameters()] + [*Scenario.parameters()]
    unset += [f"groups.0.{key}" for key in scenario.groups[0].rule.parameters()]
    key = data.draw(st.sampled_from([*keys_of(whole), *unset]))
    runs_or_is_refused(tomli_w.dumps(set_keys(whole, {key: junk})).encode())


@pytest.mark.slow
@settings(max_examples=300)
@given(st.sampled_from(list(built_in_scenarios())), st.binary(max_size=3), st.data())
def test_damaged_text_gets_a_message(name, junk, data):
    content = tomli_w.dumps(read_source(name)).encode()
    start = data.draw(st.integers(0, len(content)))
    runs_or_is_refused(content[:start] + junk + content[start + data.draw(st.integers(0, 30)) :])
