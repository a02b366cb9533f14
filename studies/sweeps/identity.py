"""Whether a folder holds this very sweep, which may then be resumed."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.registry import PLUGINS
from ...core.values import lower_keys
from ...model import Scenario
from ...model.scenario.settings import dotted
from ..results.folders import replaceable_files
from ..results.manifest import MANIFEST, read_manifest
from .job import classes_in

# The keys of [sweep] that say only what to draw, and so change no run.
_DRAWING_KEYS = ("measures", "theory")


def starts_afresh(path: Path, force: bool) -> bool:
    """Whether a sweep into this folder begins anew, and does not resume."""
    return force or not (path / MANIFEST).exists()


def unfinished_info(scenario: Scenario) -> dict[str, Any]:
    """What run.json says of a sweep that has just begun."""
    modules = {kind.__module__ for kind in classes_in(scenario)}
    return {
        "command": "sweep",
        "seed": scenario.seed,
        "finished": False,
        "scenario": scenario.to_data(),
        "plugins": sorted(modules & PLUGINS.keys()),
    }


def seeded_for(scenario: Scenario, path: Path, force: bool) -> Scenario:
    """The scenario with its seed, which is the recorded one if the folder holds this sweep.

    Raises:
        InputError: If the sweep may not go in that folder.
    """
    if starts_afresh(path, force):
        replaceable_files(path, force)  # refuse before any work
        return scenario.seeded()
    held = read_manifest(path)
    if held.get("command") == "sweep":
        if scenario.seed is None:
            scenario = scenario.replace(seed=held["seed"])
        if _identity(held) == _identity(unfinished_info(scenario)):
            return scenario
    raise InputError(
        f"{path} holds a different {held.get('command', 'result')}. Choose another folder, or add "
        "--force to replace it."
    )


def _identity(info: Mapping[str, Any]) -> str:
    """Text from a sweep's run.json that is equal for two sweeps with the same runs."""
    table = lower_keys(info["scenario"].get("sweep", {}))
    design = {key: value for key, value in table.items() if key not in _DRAWING_KEYS}
    design["vary"] = dotted(design.get("vary", {}))
    scenario = {**info["scenario"], "sweep": design}
    return json.dumps([scenario, info["plugins"]], sort_keys=True)
