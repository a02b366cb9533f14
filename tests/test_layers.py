"""Each folder imports only from those above it, and no folders or files import in a circle."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
LAYERS = [
    "core",
    "engine",
    "theory",
    "agents",
    "model",
    "data",
    "inference",
    "studies",
    "papers",
    "viz",
    "cli",
]
SOURCE = [path for layer in LAYERS for path in (REPOSITORY / layer).rglob("*.py")]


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


def assert_no_circle(imports):
    assert set(TopologicalSorter(imports).static_order()) >= set(imports)


def test_no_modules_import_each_other_in_a_circle():
    assert_no_circle({path: set(imports_of(path)) for path in SOURCE})


def test_no_folders_import_each_other_at_any_depth():
    """A folder may use its subfolders, or they may use its own files, but not both."""
    imports = defaultdict(set)
    for path in SOURCE:
        for target in imports_of(path):
            is_gathering = path.name == "__init__.py" and target.is_relative_to(path.parent)
            if target.parent != path.parent and not is_gathering:
                imports[path.parent].add(target.parent)
    assert_no_circle(imports)
