"""Scenarios as TOML: finding them and reading them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ...core import InputError, limits
from ...core.errors import unknown
from ...core.values import spelling

_BUILT_IN = Path(__file__).parent / "built_in"
_BARE_POINT = re.compile(r"\s*[+-]?(\.\d+|\d+\.)\s*")  # .5 and 5., which TOML refuses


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
        if path.parent.is_dir() and (path.parent / "run.json").exists():
            raise InputError(f"the result in {source} has no scenario that repeats it.") from None
        message = unknown("scenario", source, built_in_scenarios())
        raise InputError(f"{message} No file has that name either.") from None
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}.") from None


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    """The data of a scenario file. `name` is the file's name in messages."""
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
    """A value as TOML has it. Else a number such as .5, or else the bare word."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return float(text) if _BARE_POINT.fullmatch(text) else text.strip()
