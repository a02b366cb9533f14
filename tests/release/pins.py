"""How tables are pinned, and how a pin is compared with what the product gives now."""

import json
import lzma
import pickle
import re
from pathlib import Path

import mesa
import pandas as pd
from pandas.testing import assert_frame_equal

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
VERSION_0_2 = FORMAT_1.with_name("version-0.2")
VERSION_0_3 = FORMAT_1.with_name("version-0.3")

# A pickle holds Mesa's own objects too, so each version of Mesa has its own.
PICKLES = FORMAT_1 / f"pickles-mesa-{mesa.__version__}"
PICKLES_0_2 = VERSION_0_2 / PICKLES.name
PICKLES_0_3 = VERSION_0_3 / PICKLES.name

# Floats differ by about 4e-15 between processors.
TOLERANCE = 1e-12

# Version 0.2 averaged these over stimuli. CHANGELOG.md lists the correction.
OVER_STIMULI = re.compile(r"(^|\.)(p|sd|absorbed)_")

# How long a pickled model goes on before it is compared.
RESUMED_TRIALS = 25


def as_pin(table):
    """A table as plain lists, with None for what is missing."""
    return {
        name: [None if pd.isna(cell) else cell for cell in column.tolist()]
        for name, column in table.items()
    }


def write_pins(path, pins):
    path.write_bytes(lzma.compress(json.dumps(pins).encode()))


def read_pins(path):
    return json.loads(lzma.decompress(path.read_bytes()))


def unpickled(folder, name):
    return pickle.loads(lzma.decompress((folder / f"{name}.pickle.xz").read_bytes()))


def tables_of(model):
    """All that a model has recorded."""
    tables = {
        "trials": model.trials_table(),
        "organisms": model.organisms_table(),
        "population": model.population_table(),
    }
    if model.evolution:
        tables["generations"] = model.generations_table()
    if model.task.name == "chamber":
        tables["responding"] = model.responding_table()
    if model.task.name == "conditioning":
        tables |= {"conditioning": model.conditioning_table(), "strengths": model.strengths_table()}
    elif model.task.repertoire().stimuli:
        tables["stimuli"] = model.stimuli_table()
    return {name: as_pin(table) for name, table in tables.items()}


def resume(model):
    """Go on in each of the ways that a user could."""
    model.step()
    model.run(RESUMED_TRIALS)
    if not (model.task.together or model.evolution or "seat" in model.organisms_table()):
        model.agents.do("step")
    model.step()
    collected = model.datacollector.get_model_vars_dataframe()
    return tables_of(model) | {"collected": as_pin(collected)}


def assert_as_pinned(tables, pinned, tolerance=TOLERANCE):
    """Names and counts must be the same, and floats close. New columns and tables may come."""
    has_several_stimuli = len(set(tables.get("stimuli", {}).get("stimulus", ()))) > 1
    for name, columns in pinned.items():
        if has_several_stimuli and name in ("population", "collected"):
            columns = {key: cells for key, cells in columns.items() if not OVER_STIMULI.search(key)}
        now = pd.DataFrame({column: tables[name][column] for column in columns})
        assert_frame_equal(now, pd.DataFrame(columns), rtol=tolerance, atol=tolerance, obj=name)


def forage(model):
    """Let the learners of a plain Mesa model go on, and return what they chose."""
    chosen = []
    for _ in range(RESUMED_TRIALS):
        for agent in model.agents:
            chosen.append(agent.learner.choose(stimulus="tone", seen=chosen[-2:]))
            agent.learner.learn(chosen[-1] == "move", then="light")
    return {"choices": {"action": chosen}}
