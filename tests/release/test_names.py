"""The names, arguments and flags that users have written against."""

import ast
import importlib
import inspect
from collections import ChainMap
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import typer

from thorndike.cli.app import app
from thorndike.core import RULES, TASKS
from thorndike.core.declared import Declared
from thorndike.core.registry import is_built_in
from thorndike.model import built_in_scenarios

REPOSITORY = Path(__file__).parents[2]
FIXTURES = REPOSITORY / "tests" / "fixtures"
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
    own_and_inherited = ChainMap(*map(vars, filter(is_built_in, kind.__mro__)))
    for key, member in own_and_inherited.items():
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


def imports_of(path):
    """The source files that one imports, for types alone too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                files = [source / f"{alias.name}.py", source / alias.name / "__init__.py"]
                files += [source.with_suffix(".py"), source / "__init__.py"]
                yield next(file for file in files if file.exists())


def test_no_modules_import_each_other_in_a_circle():
    paths = [path for layer in LAYERS for path in (REPOSITORY / layer).rglob("*.py")]
    order = TopologicalSorter({path: set(imports_of(path)) for path in paths}).static_order()
    assert set(order) == set(paths)
