"""Whether a folder holds this very sweep, which may then be resumed."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.values import lower_keys
from ...model import Scenario
from ...model.scenario.settings import dotted
from ..results.manifest import MANIFEST, read_manifest
from .users_code import Parts

# The keys of [sweep] that say only what to draw, and so change no run.
_DRAWING_KEYS = ("measures", "theory")


def unfinished_info(scenario: Scenario) -> dict[str, Any]:
    """What run.json says of a sweep, as far as its scenario tells."""
    parts = Parts()
    parts.add(scenario)
    return {
        "command": "sweep",
        "seed": scenario.seed,
        "finished": False,
        "scenario": scenario.to_data(),
        "plugins": parts.plugins(),
    }


def resumed_in(folder: Path, scenario: Scenario) -> Scenario | None:
    """The scenario with the recorded seed, if the folder holds this sweep."""
    if not (folder / MANIFEST).exists():
        return None
    held = read_manifest(folder)
    if held.get("command") != "sweep":
        return None
    if scenario.seed is None:
        scenario = scenario.replace(seed=held["seed"])
    is_same = _identity(held) == _identity(unfinished_info(scenario))
    return scenario if is_same else None


def holds_another(folder: Path) -> InputError:
    """The refusal of a folder whose result is not this sweep."""
    command = read_manifest(folder).get("command", "result")
    return InputError(
        f"{folder} holds a different {command}. Choose another folder, or add --force to "
        "replace it."
    )


def _identity(info: Mapping[str, Any]) -> str:
    """Text from a sweep's run.json that is equal for two sweeps with the same runs."""
    table = lower_keys(info["scenario"].get("sweep", {}))
    design = {key: value for key, value in table.items() if key not in _DRAWING_KEYS}
    design["vary"] = dotted(design.get("vary", {}))
    scenario = {**info["scenario"], "sweep": design}
    return json.dumps([scenario, info["plugins"]], sort_keys=True)
