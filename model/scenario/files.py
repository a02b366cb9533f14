"""Scenarios as TOML: finding them, reading them, and setting their keys."""

import copy
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...core import RULES, InputError, limits
from ...core.errors import unknown
from ...core.values import spelling

_BUILT_IN = Path(__file__).parent / "built_in"


def built_in_scenarios() -> dict[str, str]:
    """The name and the title of each built-in scenario."""
    paths = sorted(_BUILT_IN.glob("*.toml"))
    return {path.stem: parse_toml(path.read_bytes(), path.name)["title"] for path in paths}


def read_source(source: str | Path) -> dict[str, Any]:
    """The data of a TOML file, of a result folder's scenario, or of a built-in scenario."""
    built_in = {spelling(path.stem): path for path in _BUILT_IN.glob("*.toml")}
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            path = built_in.get(spelling(str(source)), path / "scenario.toml")
        with path.open("rb") as file:
            return parse_toml(file.read(limits.SCENARIO_BYTES + 1), str(source))
    except FileNotFoundError:
        message = unknown("scenario", source, built_in_scenarios())
        raise InputError(f"{message} No file has that name either.") from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}.") from None


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > limits.SCENARIO_BYTES:
        raise InputError(f"{name} is over the limit of {limits.SCENARIO_BYTES / 1e6:g} MB.")
    try:
        text = content.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except RecursionError:
        raise InputError(f"{name} has lists or tables nested too deeply.") from None
    except ValueError as error:
        end = f"at the end, line {len(text.splitlines())}"
        problem = str(error).replace("at end of document", end)
        raise InputError(f"{name} is not valid TOML: {problem}.") from None


def parse_setting(setting: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML or else a bare word."""
    key, equals, text = setting.partition("=")
    if not equals or not key.strip():
        raise InputError(f"'{setting}' should be KEY=VALUE, such as groups.0.rate=0.5.")
    return key.strip(), parse_value(text)


def parse_value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return float(text) if re.fullmatch(r"\s*[+-]?(\.\d+|\d+\.)\s*", text) else text.strip()


def set_keys(data: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `data` with dotted keys set. A group goes by its number from 0, or by its name."""
    data = copy.deepcopy(data)
    # A group's rule goes first, since its other keys depend on it.
    for key, value in sorted(changes.items(), key=lambda item: not item[0].endswith(".rule")):
        *parents, last = key.split(".")
        node: Any = data
        for part in parents:
            slot = _slot(node, part, key)
            node = node.setdefault(slot, {}) if isinstance(node, dict) else node[slot]
        if last == "rule" and isinstance(node, dict) and node.get("rule") != value:
            _leave_rule(node)
        if isinstance(node, list) and last == str(len(node)):
            node.append(None)
        node[_slot(node, last, key)] = copy.deepcopy(value)
    return data


def get_key(data: Any, key: str) -> Any:
    """The value at a dotted key, or None if it is not set."""
    for part in key.split("."):
        if isinstance(data, dict | list):
            slot = _slot(data, part, key)
            data = data.get(slot) if isinstance(data, dict) else data[slot]
    return data


def _leave_rule(group: dict[str, Any]) -> None:
    """Drop what a group has only by default from its rule, which is about to be another."""
    with suppress(InputError, KeyError):
        rule = RULES[group["rule"]]
        defaults = {name: p.default for name, p in rule.parameters().items()} | {"name": rule.name}
        for name in [name for name, value in group.items() if value == defaults.get(name)]:
            del group[name]


def _slot(node: Any, part: str, key: str) -> Any:
    if isinstance(node, dict):
        return next((name for name in node if spelling(name) == spelling(part)), part)
    if not isinstance(node, list):
        raise InputError(f"'{part}' cannot be set inside the single value {node!r}.", key)
    names = [
        item.get("name", item.get("rule")) if isinstance(item, dict) else None for item in node
    ]
    if part.isdecimal() and int(part) < len(node):
        return int(part)
    if part in names:
        return names.index(part)
    choices = [*map(str, range(len(node))), *(str(name) for name in names if name)]
    raise InputError(unknown("entry", part, choices), key)
