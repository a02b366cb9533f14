"""How the pins of what version 0.2 added were made. Only that release may make them.

    PYTHONPATH=tests/release python tests/release/make_version_0_2.py streams folders pickles

`pickles` is run once for each version of Mesa.
"""

import os
import sys

import make_format_1 as first
from make_format_1 import CRITERION, DILEMMA, EVOLUTION, pinned_run, scenario_of
from pins import FORMAT_1, PICKLES_0_2, VERSION_0_2, read_pins, write_pins

from thorndike import studies
from thorndike.agents import ALearning, Learner
from thorndike.model import Scenario

KEYS = {
    "kind": "stimuli",
    "first": {"red": 0.5, "green": 0.5},
    "actions": ["left", "right"],
    "states": {
        "red": {"left": {"reward": 1, "chance": 0.8}},
        "green": {"shows": ["green", "tone"], "right": {"to": "red"}},
    },
    "phases": [{"criterion": CRITERION, "states": {"red": {"left": {}, "right": {"reward": 1}}}}],
}
TASKS = {
    "stimuli": KEYS,
    "chain": {"kind": "chain"},
    "two-step": {"kind": "two-step"},
    "patches": {"kind": "patches", "supply": [1, 0.5]},
    "public-goods": {"kind": "public-goods"},
    "producer-scrounger": {"kind": "producer-scrounger"},
    "game-neighbours": DILEMMA | {"matching": "neighbours"},
    "changing-runs": {"kind": "runs", "length": 2, "phases": [{"after": 12, "length": 3}]},
    "changing-maze": {"kind": "small-loop", "phases": [{"after": 12, "grid": [">..", "#.."]}]},
}
BANDIT = first.TASKS["phases"]
COPIERS = [
    {"rule": "delta", "size": 5, "copying": first.SPREAD, "conformity": 2},
    {"rule": "harley", "size": 4},
]
AHEAD = [{"rule": name, "size": 2} for name in ("a-learning", "expected-sarsa", "hybrid")]
AHEAD += [{"rule": "linear-operator", "size": 2, "credit": "episode"}]
VARIANTS = {"loss_rate": 0.3, "forget": 0.1, "kernel": 0.5, "kernel_rate": 0.4}
RING = [[seat, (seat + 1) % 9] for seat in range(9)]
ON_A_GRID = {"task": BANDIT, "groups": COPIERS, "society": {"grid": [3, 3]}, "trials": 8}
FAMILIES = {
    "episodes": {"task": KEYS, "groups": AHEAD},
    "drifting": {"task": TASKS["two-step"], "groups": AHEAD},
    "variants": {"task": BANDIT, "groups": [{"rule": "delta", "size": 3} | VARIANTS]},
    "bands": {"task": TASKS["patches"], "groups": COPIERS, "society": {"size": 3}},
    "ring": {"task": BANDIT, "groups": COPIERS, "society": {"edges": RING, "directed": True}},
    "best-neighbour": ON_A_GRID | {"evolution": EVOLUTION | {"replacement": "best-neighbour"}},
    "death-birth": ON_A_GRID
    | {"evolution": EVOLUTION | {"replacement": "death-birth", "deaths": 2}},
    "world": {"task": TASKS["changing-maze"], "groups": [{"rule": "world-model", "size": 2}]},
}


def streams():
    cases = dict(first.pairs(first.TASKS | TASKS))
    cases |= {name: scenario_of(keys) for name, keys in FAMILIES.items()}
    cases["long-world"] = scenario_of(FAMILIES["world"] | {"trials": 400})
    pinned = read_pins(FORMAT_1 / "streams.json.xz")
    pins = {
        name: {"scenario": data, "tables": pinned_run(Scenario(**data))}
        for name, data in cases.items()
        if name not in pinned
    }
    for name, keys in first.built_in():
        if name not in pinned:
            keys["trials"] = min(keys["trials"], Scenario.load(name).trials)
            pins[name] = {"keys": keys, "tables": pinned_run(Scenario.load(name, keys))}
    write_pins(VERSION_0_2 / "streams.json.xz", pins)


def pickles():
    rule = ALearning(copying=0.2)
    first.store_families(
        FAMILIES, PICKLES_0_2, lambda agent: Learner(agent, rule, ["stay", "move"])
    )


def folders():
    os.chdir(VERSION_0_2)
    groups = [{"rule": "delta", "size": 3, "name": name} for name in ("control", "drug")]
    design = Scenario(**scenario_of({"task": KEYS, "groups": groups, "trials": 40}))
    (VERSION_0_2 / "scenario.toml").write_text(design.to_toml())
    studies.simulate(design).trials.to_csv("choices.csv", index=False)
    columns = "--subject organism --choice action --reward reward --stimulus stimulus"
    quick = "--seed 1 --max-draws 50"
    played = "--task scenario.toml --data choices.csv --seed 1"
    commands = {
        "stimuli": "run scenario.toml",
        "society": "run ideal-free --set groups.0.size=12 --set trials=20",
        "world-model": "run world-model --set trials=60",
        "posterior": f"fit choices.csv --rule delta --rule linear-operator {columns} "
        f"--posterior --effects group {quick}",
        "check": f"check posterior {played} --replicates 100",
        "own-design": f"recover posterior --own-design {played}",
        "power": f"power scenario.toml --rule delta --effect rate=0.2 --subjects 4 {quick} "
        "--replicates 1 --workers 1",
    }
    for folder, command in commands.items():
        first.store_folder(folder, command)
    # A fit records where its table was, which means nothing on another machine.
    manifest = VERSION_0_2 / "posterior/run.json"
    manifest.write_text(manifest.read_text().replace(f"{VERSION_0_2}/", ""))


if __name__ == "__main__":
    VERSION_0_2.mkdir(exist_ok=True)
    for part in sys.argv[1:]:
        {"streams": streams, "pickles": pickles, "folders": folders}[part]()
