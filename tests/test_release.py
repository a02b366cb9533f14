"""What users have written against, or stored, must keep working."""

import ast
import importlib
import inspect
import shutil
from pathlib import Path

import pytest
import typer
from pandas.testing import assert_frame_equal

from thorndike.cli.app import app
from thorndike.core import RULES, TASKS
from thorndike.core.parameters import Declared
from thorndike.core.registry import is_built_in
from thorndike.model import Scenario, built_in_scenarios
from thorndike.studies import load_result, simulate, sweep

REPOSITORY, FIXTURES = Path(__file__).parents[1], Path(__file__).parent / "fixtures"
LAYERS = ["core", "theory", "agents", "model", "studies", "viz", "cli"]


def arguments(name, function):
    """An argument that can be given by position keeps its position too."""
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        if argument.kind is argument.POSITIONAL_OR_KEYWORD:
            yield f"{name}({place}: {argument.name})"
        elif argument.kind is argument.KEYWORD_ONLY:
            yield f"{name}({argument.name})"


def members(name, kind):
    if issubclass(kind, Declared):
        yield from (f"{name}({key})" for key in kind.parameters())
    for key, member in vars(kind).items():
        if key == "__init__" or not key.startswith(("_", "model_")):
            if inspect.isfunction(member) or isinstance(member, classmethod):
                yield from arguments(f"{name}.{key}", getattr(kind, key))
            elif isinstance(member, property):
                yield f"{name}.{key}"


def public_surface():
    for layer in [*LAYERS, "viz.live"]:
        module = importlib.import_module(f"thorndike.{layer}")
        for name in module.__all__:
            yield (full := f"{layer}.{name}")
            if inspect.isclass(thing := getattr(module, name)):
                yield from members(full, thing)
            elif inspect.isfunction(thing):
                yield from arguments(full, thing)
    for name, command in typer.main.get_command(app).commands.items():
        yield from (
            f"thorndike {name} {flag}"
            for option in command.params
            for flag in option.opts
            if flag[0] == "-"
        )
    for registry in (RULES, TASKS):
        yield from (f"{registry.what} {name}" for name in registry if is_built_in(registry[name]))
    yield from (f"scenario {name}" for name in built_in_scenarios())


def test_public_names_and_flags_are_kept():
    promised = set((FIXTURES / "public.txt").read_text().splitlines())
    assert len(promised) > 500
    assert not promised - set(public_surface())


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_down_the_layers(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for path in (REPOSITORY / layer).rglob("*.py"):
        depth = len(path.relative_to(REPOSITORY).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                targets = [node.module] if node.module else [alias.name for alias in node.names]
                assert all(target.split(".")[0] in allowed for target in targets), path
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "thorndike" not in ast.unparse(node), f"{path} must import relatively"


def test_a_format_1_scenario_and_result_open_and_give_the_same_tables():
    """This pins the random streams too: it detects change, and does not show correctness."""
    stored = load_result(FIXTURES / "format-1/run")
    assert stored.scenario == Scenario.load(FIXTURES / "format-1/scenario.toml")
    again = simulate(stored.scenario)
    assert set(stored.tables) == {"population", "trials", "paths", "organisms", "memories"}
    for name, table in stored.tables.items():
        assert_frame_equal(again.tables[name][list(table)], table, check_dtype=False)


def test_a_format_1_sweep_opens_and_resumes(tmp_path):
    stored, copy = load_result(FIXTURES / "format-1/sweep"), tmp_path / "sweep"
    assert stored.series["run"].nunique() == 4
    shutil.copytree(FIXTURES / "format-1/sweep", copy)
    (copy / "series.parquet/run-0000002.parquet").unlink()
    resumed = sweep(FIXTURES / "format-1/scenario.toml", out=copy, workers=1)
    assert_frame_equal(resumed[list(stored.summary)], stored.summary)
