"""`thorndike predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .output import print_line, save, show_table

if TYPE_CHECKING:
    from ..studies import Result

# A longer table would not be read on a terminal, so it is left to the files.
_MOST_ROWS = 60
# The last decimal place that a table shows.
_LAST_PLACE = 1e-4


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
    """Predict a scenario's mean, spread and absorption, each with its error.

    Other rules than Zhang's get their small-rate limit, by averaging their own learning.
    On a task with stimuli, the theory is the coupled replicator equations: our own derivation.
    """
    from .. import studies

    scenario = options.load_scenario(source, settings, None, plugins)
    folder = options.checked_folder(out, f"{Path(source).stem}-prediction", force)
    run = _run_to_overlay(source, overlay)
    result = studies.predict(scenario)
    if run is not None:
        result.tables["population"] = run.population
        if "stimulus" in result.prediction and "stimuli" in run.tables:
            result.tables["stimuli"] = run.stimuli
    save(result, _summarise, folder, force)


def _run_to_overlay(source: str, overlay: Path | None) -> "Result | None":
    """The run that --overlay names, or else the one that SCENARIO is the folder of, if any."""
    from ..core import InputError
    from ..studies import load_result

    if overlay is None:
        if not (Path(source) / "population.csv").exists():
            return None
        overlay = Path(source)
    run = load_result(overlay)
    if "population" not in run.tables:
        raise InputError(f"{overlay} is not the result of a run.", "--overlay")
    return run


def _summarise(result: "Result") -> None:
    """Print what is predicted for the last trial and for the end, and by what methods."""
    print_line(f"After {result.scenario.trials:,} trials, in groups of unlimited size")
    if "stimulus" in result.prediction:
        _show_stimuli(result)
    elif len(result.absorption) <= _MOST_ROWS:
        _show_actions(result)
    for group, notes in result.info["notes"].items():
        warnings = [note for note in notes if note.startswith("Warning")]
        for line in [" ".join(note for note in notes if note not in warnings), *warnings]:
            print_line(f"{group}: {line}")


def _show_stimuli(result: "Result") -> None:
    """Print a row for each group, stimulus and action of which anything is predicted."""
    actions = result.scenario.task.repertoire().actions
    table = result.prediction
    last_rows = table[table["trial"] == result.scenario.trials]
    is_known = last_rows.filter(regex="^(p|bayes)_").notna().any(axis=1)
    lines = []
    for row in last_rows[is_known].to_dict("records"):
        for action in actions:
            numbers = [row[f"{measure}_{action}"] for measure in ("p", "sd", "bayes")]
            lines.append([row["group"], row["stimulus"], action, *numbers])
    if 0 < len(lines) <= _MOST_ROWS:
        show_table(["Group", "Stimulus", "Action", "Mean p", "sd", "Our equations"], lines)


def _show_actions(result: "Result") -> None:
    """Print a row for each group and action."""
    import numpy as np

    last_rows = result.prediction.groupby("group", sort=False).tail(1).set_index("group")
    paths_shown = {"bayes": "Bayes (Eq. 10)"}
    if "gap" in last_rows:
        paths_shown["limit"] = "Small-rate limit"
    lines = []
    for absorbed in result.absorption.itertuples(index=False):
        last = last_rows.loc[absorbed.group]
        mean = last[f"p_{absorbed.action}"]
        sd = last[f"sd_{absorbed.action}"]
        paths = [last[f"{path}_{absorbed.action}"] for path in paths_shown]
        # Rounded up, so that a small error is not shown as none.
        error = np.ceil(absorbed.error / _LAST_PLACE) * _LAST_PLACE
        lines.append(
            [absorbed.group, absorbed.action, mean, sd, *paths, absorbed.probability, error]
        )
    header = [
        "Group",
        "Action",
        "Mean p",
        "sd",
        *paths_shown.values(),
        "Absorbs in the end",
        "Error",
    ]
    show_table(header, lines)
