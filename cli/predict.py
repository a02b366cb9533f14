"""`thorndike predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .output import save, say, show_table

if TYPE_CHECKING:
    from ..studies import Result


def predict(
    source: options.Source,
    settings: options.Settings = None,
    overlay: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A run to draw with it. SCENARIO may be that folder too."),
    ] = None,
    out: options.Out = None,
    force: options.Force = False,
    plugins: options.Plugins = None,
) -> None:
    """Predict a scenario's mean, spread and absorption without simulating it."""
    from .. import studies
    from ..core import InputError

    scenario = options.load_scenario(source, settings, None, plugins)
    folder = options.checked_folder(out, f"{Path(source).stem}-prediction", force)
    if overlay is None and (Path(source) / "population.csv").exists():
        overlay = Path(source)
    run = studies.load_result(overlay) if overlay else None
    if run and "population" not in run.tables:
        raise InputError(f"{overlay} is not the result of a run.", "--overlay")
    result = studies.predict(scenario)
    if run:
        result.tables["population"] = run.population
    _summarise(result)
    save(result, folder, force)


def _summarise(result: "Result") -> None:
    last = result.prediction.groupby("group", sort=False).tail(1).set_index("group")
    lines = [
        (group, action, *last.loc[group, [f"{m}_{action}" for m in ("p", "sd", "bayes")]], chance)
        for group, action, chance, _ in result.absorption.itertuples(index=False)
    ]
    say(f"After {result.scenario.trials:,} trials, in groups of unlimited size")
    if len(lines) <= 60:
        show_table(
            ["Group", "Action", "Mean p", "sd", "Bayes (Eq. 10)", "Absorbs in the end"], lines
        )
    for group, notes in result.info["notes"].items():
        say(f"{group}: {' '.join(notes)}")
