"""`thorndike run`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import options
from .output import progress_bar, save, say, show_frame, show_table

if TYPE_CHECKING:
    from ..studies import Result

_MOST_ACTIONS = 6


def run(
    source: options.Source,
    settings: options.Settings = None,
    seed: options.Seed = None,
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="By default, one for each core.")
    ] = None,
    out: options.Out = None,
    force: options.Force = False,
    csv: options.Csv = False,
    plugins: options.Plugins = None,
) -> None:
    """Simulate a scenario, and write its tables and figures."""
    from ..studies import simulate

    scenario = options.load_scenario(source, settings, seed, plugins)
    folder = options.checked_folder(out, source, force)
    with progress_bar("Simulating", scenario.total_trials) as bar:
        result = simulate(scenario, threads, bar.advance)
    _summarise(result)
    save(result, folder, force, csv)


def _summarise(result: "Result") -> None:
    scenario, table = result.scenario, result.population
    last = table[table["trial"] == table["trial"].max()].to_dict("records")
    say(scenario.title or scenario.task.name)
    organisms = sum(group.size for group in scenario.groups)
    say(
        f"{organisms:,} organisms after {scenario.total_trials:,} trials, with seed {scenario.seed}"
    )
    if not scenario.evolution and "p_" + scenario.task.repertoire().actions[0] in table:
        _compare_with_bayes(last, scenario.task.repertoire().actions)
    header = ["Group", "Size", "Mean reward for a trial"]
    lines = [[row["group"], row["size"], row["total_reward"] / scenario.trials] for row in last]
    if "mastered" in table:
        medians = result.organisms.groupby("group", observed=False)["mastered_at"].median()
        header += ["Mastered", "Their median mastered_at"]
        for line, row in zip(lines, last, strict=True):
            line += [f"{row['mastered']:.0%}", f"{medians[row['group']]:g}".replace("nan", "")]
    show_table(header, lines)
    _show_criteria(result.organisms)
    if scenario.evolution:
        last_born = result.generations.groupby("group", sort=False).tail(1)
        medians = [f"{trait}_q50" for trait in scenario.evolution.mutation]
        show_frame(last_born.filter(["generation", "group", "share", *medians]))
    for group, events in result.info["events"].items():
        for event, count in events.items():
            say(f"{group}: {count:,} {event}.")


def _show_criteria(organisms: Any) -> None:
    lines = [
        (
            group,
            column.rpartition("_")[2],
            f"{took.notna().mean():.0%}",
            f"{took.dropna().quantile():g}",
        )
        for column in organisms.filter(like="trials_to_criterion_")
        for group, took in organisms.groupby("group", observed=True)[column]
    ]
    if lines:
        show_table(["Group", "Phase", "Met the criterion", "Their median trials"], lines)


def _compare_with_bayes(last: list[dict[str, float]], actions: tuple[str, ...]) -> None:
    lines = []
    for row in last:
        likeliest = sorted(actions, key=lambda action: -row[f"p_{action}"])[:_MOST_ACTIONS]
        for action in (a for a in actions if a in likeliest and row[f"p_{a}"] >= 0):
            mean, bayes = row[f"p_{action}"], row.get(f"bayes_{action}", float("nan"))
            lines.append((row["group"], action, mean, row[f"sd_{action}"], bayes, mean - bayes))
    header = ["Group", "Action", "Mean p", "sd", "Bayes (Eq. 10)", "Gap"]
    shown = 6 if f"bayes_{actions[0]}" in last[0] else 4
    show_table(header[:shown], [line[:shown] for line in lines])
    if shown == 6:
        say("Eq. 10 is the limit as the rate goes to 0. At a finite rate, a population lags it.")
