"""How the pins of what version 0.3 added were made. Only that release may make them.

    PYTHONPATH=tests/release python tests/release/make_version_0_3.py streams folders pickles

`pickles` is run once for each version of Mesa.
"""

import os
import shutil
import sys
from contextlib import suppress

import make_format_1 as first
import numpy as np
from make_format_1 import SPREAD, pinned_run, scenario_of
from pins import (
    FORMAT_1,
    PICKLES_0_3,
    VERSION_0_2,
    VERSION_0_3,
    read_pins,
    write_pins,
)

from thorndike import studies
from thorndike.agents import Learner, PearceHall
from thorndike.core import InputError
from thorndike.model import Scenario

PAIRS = [{"left": f"VI {a}", "right": f"VI {b}"} for a, b in ((2, 6), (3, 3), (6, 2))]
CONDITIONING = {
    "kind": "conditioning",
    "salience": {"B": 0.5},
    "designs": {
        "blocking": "20 A+, 6 C- | 20 AB+ | B?, A?",
        "control": "20 C+0.5 | 20 AB+ | B?, A?",
    },
}
CHAMBER = {
    "kind": "chamber",
    "keys": PAIRS[0],
    "changeover_delay": 1,
    "phases": [{"after": 14, "keys": {"left": "VR 2", "right": "DRL 2"}, "background": "VT 5"}],
}
LIGHTS = {
    "red": {"seconds": 4, "keys": {"key": "FI 2"}},
    "green": {"seconds": 5, "keys": {"key": "PR 1"}},
}
TASKS = {
    "conditioning": CONDITIONING,
    "chamber": CHAMBER,
    "components": {"kind": "chamber", "components": LIGHTS},
    "drifting-bandit": {"kind": "drifting-bandit"},
    "iowa": {"kind": "iowa"},
    "set-sizes": {"kind": "set-sizes", "sizes": [2, 3], "rounds": 10},
}
BANDIT = {
    "kind": "bandit",
    "probabilities": [0.8, 0.2],
    "phases": [{"after": 20, "probabilities": [0.2, 0.8]}],
}
TIMED = {"rule": "delta", "rate": SPREAD, "boundary": 1.5, "non_decision": 0.3}
VARIANTS = {"rule": "delta", "bias": 0.4, "counterfactual_rate": 0.2}
OF_CUES = ("rescorla-wagner", "pearce-hall", "mackintosh", "configural", "kalman", "latent-cause")


def groups(*rules):
    return [{"rule": rule, "size": 2} for rule in rules]


FAMILIES = {
    "times": {"task": BANDIT, "groups": [TIMED | {"size": 3}]},
    "forgone": {"task": BANDIT, "groups": [VARIANTS | {"size": 3}]},
    "conditioning": {"task": CONDITIONING, "groups": groups(*OF_CUES)},
    "chamber": {"task": CHAMBER, "groups": groups("etbd", "stay-switch")},
    "components": {"task": TASKS["components"], "groups": groups("etbd", "delta")},
    "yoked": {
        "task": CHAMBER | {"yoked": {"stay-switch": "etbd"}},
        "groups": groups("etbd", "stay-switch"),
    },
    "iowa": {"task": TASKS["iowa"], "groups": groups("pvl-delta", "orl")},
    "restless": {"task": TASKS["drifting-bandit"], "groups": groups("kalman")},
    "set-sizes": {"task": TASKS["set-sizes"], "groups": groups("rlwm")},
    "two-step": {"task": {"kind": "two-step"}, "groups": groups("daw")},
}


def streams():
    cases = dict(first.pairs(TASKS | {"phases": first.TASKS["phases"], "chain": {"kind": "chain"}}))
    cases |= {f"{name} together": scenario_of(keys) for name, keys in FAMILIES.items()}
    pinned = read_pins(FORMAT_1 / "streams.json.xz") | read_pins(VERSION_0_2 / "streams.json.xz")
    pins = {}
    for name in sorted(cases.keys() - pinned.keys()):
        with suppress(InputError):  # a rule that predicts no outcome cannot be conditioned
            pins[name] = {"scenario": cases[name], "tables": pinned_run(Scenario(**cases[name]))}
    for name, keys in first.built_in():
        if name not in pinned:
            keys["trials"] = min(keys["trials"], Scenario.load(name).trials)
            pins[name] = {"keys": keys, "tables": pinned_run(Scenario.load(name, keys))}
    write_pins(VERSION_0_3 / "streams.json.xz", pins)


def pickles():
    def new_learner(agent):
        rule = PearceHall(copying=0.2, boundary=1)
        return Learner(agent, rule, ["stay", "move"], stimuli=["tone", "light"])

    first.store_families(FAMILIES, PICKLES_0_3, new_learner)


def write_design(name, keys):
    design = Scenario(**{"seed": 5, "record": {"every": 15}} | keys)
    (VERSION_0_3 / f"{name}.toml").write_text(design.to_toml())
    return studies.simulate(design).trials


def folders():
    os.chdir(VERSION_0_3)
    both = [TIMED | {"size": 3, "name": name} for name in ("control", "drug")]
    trials = write_design("times", {"task": BANDIT, "groups": both, "trials": 40})
    trials.assign(day=np.where(trials["trial"] > 20, 2, 1)).to_csv("times.csv", index=False)
    trials = write_design("conditioning", {"task": CONDITIONING, "groups": groups("pearce-hall")})
    rating = np.random.default_rng(5).normal(10 + 80 * trials["prediction"], 5).round()
    trials.assign(rating=rating).to_csv("ratings.csv", index=False)
    phases = [{"after": 200 * n, "keys": PAIRS[n]} for n in (1, 2)]
    chamber = {"task": CHAMBER | {"phases": phases}, "groups": groups("stay-switch"), "trials": 600}
    chamber["sweep"] = {"vary": {"task.changeover_delay": [0, 2]}}
    write_design("chamber", chamber | {"record": {"every": 200, "organisms": 1}})
    choices = "times.csv --subject organism --choice action --reward reward --task times.toml"
    ratings = "ratings.csv --subject organism --stimulus stimulus --reward reward --response rating"
    commands = {
        "times": "run times.toml",
        "conditioning": "run conditioning.toml",
        "chamber": "run chamber.toml",
        "chamber-sweep": "sweep chamber.toml --workers 1",
        "limit": "predict times.toml --set groups.0.rate=0.1 --set groups.1.rate=0.2",
        "timed-fit": f"fit {choices} --rt rt --rule delta win-stay-lose-shift",
        "check-by": "check timed-fit --data times.csv --by group --replicates 100 --seed 1",
        "rated-fit": f"fit {ratings} --rule rescorla-wagner configural",
        "rated-check": "check rated-fit --data ratings.csv --replicates 100 --seed 1",
        "rated-recovery": "recover rated-fit --data ratings.csv --replicates 1 --seed 1",
        "posterior": f"fit {choices} --rule delta --posterior --effects rate~group --session day "
        "--seed 1 --max-draws 20",
        "phenomena": "phenomena --rule rescorla-wagner",
    }
    for folder, command in commands.items():
        first.store_folder(folder, command)
    shutil.rmtree("posterior/.thorndike-chains")
    # A fit records where its table was, which means nothing on another machine.
    for manifest in VERSION_0_3.glob("*/run.json"):
        manifest.write_text(manifest.read_text().replace(f"{VERSION_0_3}/", ""))


if __name__ == "__main__":
    VERSION_0_3.mkdir(exist_ok=True)
    for part in sys.argv[1:]:
        {"streams": streams, "pickles": pickles, "folders": folders}[part]()
