"""How the pins of format 1 were made. Only release c97abf5 may make them.

    mkdir -p old/thorndike && git archive c97abf5 | tar -x -C old/thorndike
    PYTHONPATH=old:tests/release python tests/release/make_format_1.py streams folders pickles

`pickles` is run once for each version of Mesa.
"""

import lzma
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import mesa
from pins import FORMAT_1, PICKLES, forage, resume, tables_of, write_pins

from thorndike import studies
from thorndike.core import RULES, InputError
from thorndike.model import Population, Scenario, ScenarioModel, built_in_scenarios

DILEMMA = {"kind": "game", "payoffs": [[0.6, 0], [0.8, 0.2]]}
CRITERION = {"right": 3, "of": 4}
TASKS = {
    "sure": {"kind": "bandit", "means": [0.5, 0.3, 0.2]},
    "normal": {"kind": "bandit", "means": [0.5, 0.3, -0.2, 0.1, 0.6], "sd": 0.3},
    "phases": {
        "kind": "bandit",
        "probabilities": [0.8, 0.5, 0.2],
        "phases": [{"after": 12, "probabilities": [0.2, 0.5, 0.8]}],
    },
    "continuum": {"kind": "continuum", "points": 5},
    "ab": {"kind": "ab"},
    "aabb": {"kind": "aabb", "noise": 0.1},
    "runs": {"kind": "runs", "length": 3},
    "small-loop": {"kind": "small-loop", "noise": 0.1},
    "pomdp-preset": {"kind": "pomdp", "preset": "aabb"},
    "pomdp": {
        "kind": "pomdp",
        "transitions": [[[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.5, 0.5]]],
        "rewards": [[1, 1], [0.5, 0.5]],
        "emissions": [[0.8, 0.2], [0.3, 0.7]],
        "start": [0.5, 0.5],
    },
    "schedules": {
        "kind": "schedules",
        "schedules": ["FR 2", "RR 3", "FI 3", "RI 4", "EXT"],
        "changeover_delay": 1,
        "warm_up": 3,
    },
    "criterion": {
        "kind": "schedules",
        "schedules": ["FR 1", "EXT"],
        "criterion": CRITERION,
        "phases": [{"schedules": ["EXT", "RI 2"], "after": 20, "criterion": CRITERION}],
    },
    "game-pairs": DILEMMA | {"matching": "pairs"},
    "game-random": DILEMMA,
    "game-grid": DILEMMA | {"matching": "grid", "shape": [2, 2], "torus": False},
    "game-graph": DILEMMA | {"matching": "graph", "edges": [[0, 1], [1, 2], [2, 3], [0, 2]]},
    # No episode ends within these trials: the lake is frozen solid, and its goal is far away.
    "gymnasium": {
        "kind": "gymnasium",
        "id": "FrozenLake-v1",
        "options": {"desc": ["S" + "F" * 40 + "G"]},
    },
}
SPREAD = {"distribution": "uniform", "low": 0.05, "high": 0.4}
OPERANT = [
    {"rule": "linear-operator", "size": 4, "rate": SPREAD, "start": "uniform"},
    {"rule": "delta", "size": 3, "beta": [1, 3, 9]},
    {"rule": "roth-erev", "size": 2},
]
SEQUENCE = [
    {"rule": "history-q", "size": 2, "random_trials": 8, "learning_trials": 12, "greedy_trials": 5},
    {"rule": "q-learning", "size": 2, "explore": 0.1},
    {"rule": "schema", "size": 2, "capacity": 100},
    {"rule": "schema-planner", "size": 2, "capacity": 100, "youth": 50},
]
CHANGES = [
    {"after": 5, "set": {"task.probabilities": [0.1, 0.9, 0.4]}},
    {"after": 20, "set": {"groups.0.rate": 0.3, "groups.1.beta": 2.0}},
]
EVOLUTION = {"generations": 6, "mutation": {"rate": 0.05}, "rule_mutation": 0.2, "baseline": 1}
MIXED = {
    "changes": {"task": TASKS["phases"], "groups": OPERANT, "changes": CHANGES},
    "evolution": {
        "task": TASKS["phases"],
        "groups": OPERANT,
        "trials": 8,
        "evolution": EVOLUTION,
        "changes": CHANGES,
    },
    "evolving-game": {
        "task": DILEMMA | {"matching": "grid"},
        "groups": OPERANT,
        "trials": 8,
        "evolution": EVOLUTION,
    },
    "grid-of-three-groups": {"task": DILEMMA | {"matching": "grid"}, "groups": OPERANT},
    "two-sides": {
        "task": {"kind": "game", "payoffs": [[1, 0, 0.5], [0, 1, 0.5]]}
        | {"second_payoffs": [[0, 1], [1, 0], [0.4, 0.4]]},
        "groups": [{"rule": "linear-operator", "size": 3}, {"rule": "delta", "size": 3}],
    },
    "long-aabb": {"task": TASKS["aabb"], "groups": SEQUENCE, "trials": 400},
    "long-small-loop": {"task": TASKS["small-loop"], "groups": SEQUENCE, "trials": 400},
    "many-tiles": {
        "task": TASKS["phases"],
        "groups": [{"rule": "linear-operator", "size": 120_001}, {"rule": "delta", "size": 60_000}],
        "record": {"every": 10, "organisms": 2},
    },
}
FAMILIES = {
    "operant": {"task": TASKS["phases"], "groups": [*OPERANT, {"rule": "bayesian", "size": 2}]},
    "continuum": {"task": TASKS["continuum"], "groups": OPERANT},
    "sequence": {"task": TASKS["small-loop"], "groups": SEQUENCE},
    "runs": {"task": TASKS["aabb"], "groups": SEQUENCE},
    "pomdp": {"task": TASKS["pomdp"], "groups": SEQUENCE[:2]},
    "schedules": {"task": TASKS["criterion"], "groups": OPERANT},
    "gymnasium": {"task": TASKS["gymnasium"], "groups": OPERANT[1:2]},
    **{name: MIXED[name] for name in ("changes", "evolution", "evolving-game", "two-sides")},
}


def scenario_of(keys):
    return {"seed": 5, "trials": 30, "record": {"every": 15}} | keys


def pairs(tasks=TASKS):
    """Each rule on each task, with a range of rewards if it needs one. Some are refused."""
    for task_name, task in tasks.items():
        for rule in RULES:
            for extra in ({}, {"reward_range": [-10, 5]}):
                data = scenario_of({"task": task, "groups": [{"rule": rule, "size": 4} | extra]})
                with suppress(InputError):
                    Scenario(**data).check()
                    yield f"{rule} on {task_name}", data
                    break


def built_in():
    """The built-in scenarios by name, shortened."""
    for name in built_in_scenarios():
        scenario = Scenario.load(name)
        keys = {"seed": 5, "trials": 12, "record.every": 12, "record.organisms": 2}
        yield name, keys | ({"evolution.generations": 2} if scenario.evolution else {})


def pinned_run(scenario):
    model = ScenarioModel(scenario)
    model.run_model()
    tables = tables_of(model)
    tables["organisms"] = {name: cells[-9:] for name, cells in tables["organisms"].items()}
    return tables


def streams():
    cases = dict(pairs()) | {name: scenario_of(keys) for name, keys in MIXED.items()}
    pins = {
        name: {"scenario": data, "tables": pinned_run(Scenario(**data))}
        for name, data in cases.items()
    }
    for name, keys in built_in():
        pins[name] = {"keys": keys, "tables": pinned_run(Scenario.load(name, keys))}
    write_pins(FORMAT_1 / "streams.json.xz", pins)


def store(name, thing, folder=PICKLES):
    (folder / f"{name}.pickle.xz").write_bytes(lzma.compress(pickle.dumps(thing)))


def store_families(families, folder, new_learner):
    """A model of each family and a plain one with learners, and how each then goes on."""
    folder.mkdir(exist_ok=True)
    resumed = {}
    for name, keys in families.items():
        model = ScenarioModel(Scenario(**scenario_of(keys)))
        model.run(11)
        store(name, model, folder)
        resumed[name] = resume(model)
    own = mesa.Model(rng=5)
    for agent in mesa.Agent.create_agents(own, 3):
        agent.learner = new_learner(agent)
    forage(own)
    store("learners", own, folder)
    resumed["learners"] = forage(own)
    write_pins(folder.with_name("resumed.json.xz"), resumed)


def pickles():
    PICKLES.mkdir(exist_ok=True)
    models = {name: ScenarioModel(Scenario(**scenario_of(k))) for name, k in FAMILIES.items()}
    plain = models["operant"]
    models["population"] = Population(
        plain.task, plain.groups, 5, agent_reporters={"total": "total_reward"}
    )
    for model in models.values():
        model.run(11)
    first = next(iter(models["population"].agents))
    first.step()
    first.rate = 0.25
    store("organism", first)
    store("result", studies.simulate(plain.settings))
    trials = plain.trials_table()
    store("choices", studies.read_choices(trials, "organism", "action", "reward"))
    resumed = {}
    for name, model in models.items():
        store(name, model)
        resumed[name] = resume(model)
    write_pins(FORMAT_1 / "resumed.json.xz", resumed)


def store_folder(folder, command):
    main = [sys.executable, "-c", "from thorndike.cli import main; main()"]
    subprocess.run([*main, *command.split(), "--out", folder], check=True)
    # Figures are large, and no program reads them.
    for path in Path(folder).iterdir():
        if path.suffix in (".png", ".svg", ".html"):
            path.unlink()


def folders():
    os.chdir(FORMAT_1)
    design = Scenario(**scenario_of({"task": TASKS["phases"], "groups": OPERANT[1:2]}))
    trials = studies.simulate(design.replace(trials=80)).trials
    trials.to_csv("choices.csv", index=False)
    columns = "--subject organism --choice action --reward reward"
    commands = {
        "predict": "predict zhang-fig2 --set record.every=50 --set seed=1",
        "fit": f"fit choices.csv --rule delta linear-operator aspiration {columns}",
        "recover": "recover fit --rule delta roth-erev --seed 1",
        "reproduce": "reproduce --seed 1",
    }
    for folder, command in commands.items():
        store_folder(folder, command)

    def interrupt(ended, runs):
        if ended == runs // 2:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        studies.sweep("scenario.toml", out="half-sweep", workers=1, progress=interrupt)


if __name__ == "__main__":
    for part in sys.argv[1:]:
        {"streams": streams, "pickles": pickles, "folders": folders}[part]()
