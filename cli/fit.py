"""`thorndike fit` and `thorndike recover`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .output import progress_bar, save, say, show_frame

Rules = Annotated[list[str], typer.Option("--rule", metavar="NAME...", help="One or more rules.")]
# An option takes one word, so the rest of `--rule a b c` arrives as arguments.
MoreRules = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="MORE RULES")]
Fix = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="Hold a parameter, or lapse. RULE.NAME is for one rule."
    ),
]
Bound = Annotated[
    list[str] | None, typer.Option(metavar="NAME=LOW:HIGH", help="Fit it within these.")
]


def fit(
    data: Annotated[Path, typer.Argument(help="CSV, tab-separated text, xlsx or Parquet.")],
    rules: Rules,
    subject: Annotated[str, typer.Option(metavar="COL", help="The column of who chose.")],
    choice: Annotated[str, typer.Option(metavar="COL", help="The column of what they chose.")],
    reward: Annotated[str, typer.Option(metavar="COL", help="The column of what they got.")],
    more_rules: MoreRules = None,
    block: Annotated[
        str | None,
        typer.Option(metavar="COL", help="Learning starts afresh for each of its values."),
    ] = None,
    offered: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Names an action on offer. Repeat it.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="A choice that is a missed trial.")
    ] = None,
    fix: Fix = None,
    bound: Bound = None,
    pool: Annotated[bool, typer.Option("--pool", help="Use priors pooled over subjects.")] = False,
    out: options.Out = None,
    force: options.Force = False,
    csv: options.Csv = False,
    plugins: options.Plugins = None,
) -> None:
    """Fit learning rules to a table of choices, and compare them."""
    from .. import studies

    options.load_plugins(plugins)
    folder, names = (
        options.checked_folder(out, f"{data.stem}-fit", force),
        rules + (more_rules or []),
    )
    columns = {"subject": subject, "choice": choice, "reward": reward, "block": block}
    choices = studies.read_choices(
        data, subject, choice, reward, block, offered or (), missing or ()
    )
    say(f"Read {choices}")
    with progress_bar("Fitting", len(names)) as bar:
        result = studies.fit(choices, names, **_limits(fix, bound), pool=pool, progress=bar.advance)
    result.info |= {"file": data.name, "columns": columns, "offered": offered, "missing": missing}
    show_frame(result.comparison)
    for name, used in result.info["rules"].items():
        warned = result.fits.loc[result.fits["rule"] == name, "warning"].str.split("; ").explode()
        parts = [f"{key} in [{low:g}, {high:g}]" for key, (low, high) in used["bounds"].items()]
        parts += [f"{key} = {value:g}" for key, value in used["fixed"].items()]
        parts += [f"reward_range = {used['reward_range']}"] * bool(used["reward_range"])
        say(f"{name}: {', '.join(parts)}")
        for warning, count in warned[warned != ""].value_counts().items():
            say(f"  For {count:,} of {len(choices.subjects):,} subjects, {warning}.")
    if (result.fits["warning"] != "").any():
        say(
            "fits.csv says who. For a parameter on its bound or flat, try --bound, --fix or --pool."
        )
    save(result, folder, force, csv)


def recover(
    source: options.Source,
    rules: Rules,
    more_rules: MoreRules = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    fix: Fix = None,
    bound: Bound = None,
    out: options.Out = None,
    force: options.Force = False,
    plugins: options.Plugins = None,
) -> None:
    """Simulate a design and fit it again: are parameters recovered, and rules told apart?"""
    from .. import studies
    from ..studies.fitting.recovery import recovery_summary

    scenario, names = (
        options.load_scenario(source, settings, seed, plugins),
        rules + (more_rules or []),
    )
    folder = options.checked_folder(out, f"{Path(source).stem}-recovery", force)
    with progress_bar("Fitting", len(names) ** 2) as bar:
        result = studies.recover(scenario, names, **_limits(fix, bound), progress=bar.advance)
    say(f"Each subject had {scenario.trials:,} trials of this task: {_brief(scenario)}")
    show_frame(recovery_summary(result.recovery))
    say("The share of each simulated rule's subjects that each fitted rule wins, by BIC:")
    show_frame(
        result.confusion.pivot(index="simulated", columns="fitted", values="share").reset_index()
    )
    if (result.confusion.query("simulated == fitted")["share"] < 0.8).any():
        say("A rule wins under 80% of its own subjects, so this design does not tell them apart.")
    save(result, folder, force)


def _brief(scenario: Any) -> str:
    keys = scenario.to_data()["task"].items()
    return textwrap.shorten(", ".join(f"{key} = {value}" for key, value in keys if value), 200)


def _limits(fix: list[str] | None, bound: list[str] | None) -> dict[str, Any]:
    from ..core import InputError
    from ..model.scenario.files import parse_setting

    bounds = {}
    for text in bound or []:
        name, _, ends = text.partition("=")
        try:
            low, high = map(float, ends.split(":"))
        except ValueError:
            raise InputError(f"'{text}' should be NAME=LOW:HIGH, such as beta=0:20.") from None
        bounds[name.strip()] = low, high
    return {"fix": dict(map(parse_setting, fix or [])), "bound": bounds}
