"""`thorndike list`."""

from typing import Annotated

import typer

from . import options
from .output import say, show_table


def list_catalogue(
    name: Annotated[str | None, typer.Argument(help="Show only this one, in full.")] = None,
    plugins: options.Plugins = None,
) -> None:
    """List the rules, the tasks and the built-in scenarios, with their parameters."""
    from ..core import InputError
    from ..core.errors import unknown
    from ..model import Scenario, built_in_scenarios
    from ..model.catalogue import HEADER, catalogue

    options.load_plugins(plugins)
    entries, scenarios = catalogue(), built_in_scenarios()
    names = [*(entry.name for entry in entries), *scenarios]
    if name is not None and name not in names:
        raise InputError(unknown("name", name, names))
    for entry in entries:
        if name in (None, entry.name):
            summary = entry.description if name else entry.description.split("\n\n")[0]
            say(f"{entry.kind} {entry.name}: {summary}")
            show_table(HEADER, entry.parameters, prose=True)
    if name is None:
        show_table(["Scenario", "What it shows"], scenarios.items(), prose=True)
    elif name in scenarios:
        say(Scenario.load(name).to_toml())
