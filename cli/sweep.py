"""`thorndike sweep`."""

import sys
from typing import Annotated, Any

import typer

from . import options
from .output import FAILURE, progress_bar, say, show_frame


def sweep(
    source: options.Source,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Local processes. By default, one for each core."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    out: options.Out = None,
    force: options.Force = False,
    plugins: options.Plugins = None,
) -> None:
    """Run a scenario's [sweep]. Given the folder of an unfinished one, it resumes."""
    from .. import studies
    from ..studies.results.folders import new_folder_name
    from ..viz import save_figures

    scenario = options.load_scenario(source, settings, seed, plugins)
    folder = out or new_folder_name(source)
    with progress_bar(f"Sweeping into {folder}") as bar:
        summary = studies.sweep(
            scenario,
            out=folder,
            workers=workers,
            scheduler=scheduler,
            force=force,
            figures=save_figures,
            progress=bar.reach,
        )
    result = studies.load_result(folder)
    if "matching" in result.tables:
        _show_matching(result.matching)

    failed = summary.dropna(subset="error")  # a run that failed has one row
    finished = summary["run"].nunique() - len(failed)
    say(f"{finished:,} runs and their summary are in {folder}")
    if len(failed):
        run, error = failed.iloc[0][["run", "error"]]
        print(f"{len(failed):,} runs failed: see summary.csv. Run {run}: {error}", file=sys.stderr)
        raise typer.Exit(FAILURE)


def _show_matching(matching: Any) -> None:
    """Print each group's fit of the matching law, with a warning if any runs were left out."""
    show_frame(matching)
    if matching["dropped"].any():
        say(
            "Runs are dropped where an action was never chosen or never paid. A group that "
            "has locked into one action does not match, whatever its slope: see the figure."
        )
