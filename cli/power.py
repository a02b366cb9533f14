"""`thorndike power`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from . import options, rule_options
from .output import FAILURE, Bar, fail, print_line, print_summary, progress_bar


def power(
    source: options.Source,
    rule: Annotated[str, typer.Option(metavar="NAME", help="The rule, simulated and fitted.")],
    effect: Annotated[
        str,
        typer.Option(
            metavar="NAME=DIFFERENCE",
            help="How much greater a parameter's mean is in the second condition, as rate=0.1.",
        ),
    ],
    subjects: Annotated[
        list[str],
        typer.Option(metavar="N...", help="Sizes to try, each for both conditions together."),
    ],
    # An option takes one word, so the rest of `--subjects 10 20 40` arrives as arguments.
    more_subjects: Annotated[
        list[str] | None, typer.Argument(hidden=True, metavar="MORE SIZES")
    ] = None,
    within: Annotated[
        bool, typer.Option("--within", help="Each subject does the task under both conditions.")
    ] = False,
    correlation: Annotated[
        float | None,
        typer.Option(
            metavar="R", help="Needed with --within: that of the parameter between conditions."
        ),
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="NAME", help="The group, where the rule has several.")
    ] = None,
    replicates: Annotated[
        int,
        typer.Option(
            metavar="N", help="Studies of each size: so many with the effect, and without."
        ),
    ] = 100,
    fix: rule_options.Fix = None,
    bound: rule_options.Bound = None,
    prior: rule_options.Prior = None,
    spreads: rule_options.Spreads = None,
    max_draws: rule_options.MaxDraws = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    wait: options.Wait = 30,
    settings: options.Settings = None,
    seed: options.Seed = None,
    out: options.Out = None,
    force: options.Force = False,
    plugins: options.Plugins = None,
) -> None:
    """Simulate studies: how often is an effect found? Given an unfinished folder, it resumes."""
    from ..studies import power as simulate_studies
    from ..studies.summaries.power import failed_studies
    from ..viz import save_figures

    sizes = _sizes(subjects + (more_subjects or []))
    options.load_plugins(plugins)
    keys = options.scenario_keys(settings, seed)
    folder = options.locked_folder(out, f"{Path(source).stem}-power")
    with progress_bar(f"Simulating studies into {folder}") as bar:
        result = simulate_studies(
            source,
            rule,
            set=keys,
            effect=_effect(effect),
            subjects=sizes,
            within=within,
            correlation=correlation,
            group=group,
            replicates=replicates,
            fix=rule_options.fixed(fix),
            bound=rule_options.bounds(bound),
            prior=rule_options.priors(prior),
            spreads=spreads,
            max_draws=max_draws,
            out=folder,
            workers=workers,
            scheduler=scheduler,
            wait=wait,
            force=force,
            figures=save_figures,
            progress=partial(_show, bar, folder),
        )
    if result.scenario.title:
        print_line(result.scenario.title)
    failures = failed_studies(result)
    print_summary(result, but=failures)
    print_line(f"Tables and figures are in {folder}")
    if failures:
        fail(failures, FAILURE)


def _sizes(words: list[str]) -> list[int]:
    from ..core import InputError

    for word in words:
        if not word.isdecimal():
            raise InputError(
                f"'{word}' is not a number of subjects. Give one scenario, one rule and one "
                "effect, and sizes as in --subjects 10 20 40."
            )
    return list(map(int, words))


def _effect(text: str) -> dict[str, float]:
    from ..core import InputError

    name, _, difference = text.partition("=")
    try:
        return {name.strip(): float(difference)}
    except ValueError:
        raise InputError(
            f"'{text}' should be NAME=DIFFERENCE, such as rate=0.1.", "--effect"
        ) from None


def _show(bar: Bar, folder: Path, done: int, total: int) -> None:
    bar.reach(done, total)
    bar.relabel(f"{done:,} of {total:,} studies are in {folder}")
