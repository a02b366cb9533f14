"""`thorndike run`."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import options
from .output import print_line, progress_bar, save, show_frame, show_table

if TYPE_CHECKING:
    from ..studies import Result

# Of a group's actions, only this many of the likeliest are printed.
_MOST_ACTIONS = 6
_MOST_STIMULI = 12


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
    save(result, _summarise, folder, force, csv)


def _summarise(result: "Result") -> None:
    """Print what was run, and how each group ended."""
    scenario = result.scenario
    organisms = sum(group.size for group in scenario.groups)
    print_line(scenario.title or scenario.task.name)
    print_line(
        f"{organisms:,} organisms after {scenario.total_trials:,} trials, with seed {scenario.seed}"
    )

    population = result.population
    last_rows = population[population["trial"] == population["trial"].max()]
    if not scenario.evolution:
        _show_learning(result, last_rows)
    _show_groups(result, last_rows)
    _show_criteria(result.organisms, "trials")
    _show_criteria(result.organisms, "episodes")
    if scenario.evolution:
        _show_last_generation(result.generations, scenario.evolution.mutation)
    for group, events in result.info["events"].items():
        for event, count in events.items():
            print_line(f"{group}: {count:,} {event}.")


def _show_learning(result: "Result", last_rows: Any) -> None:
    """Print what each group has learned by the end of its life."""
    from ..model import TwoStep
    from ..studies.results.by_stimulus import groups_shown_stimuli
    from ..studies.results.copiers import copiers

    actions = result.scenario.task.repertoire().actions
    shown_stimuli = groups_shown_stimuli(result)
    if f"p_{actions[0]}" in last_rows:
        _show_probabilities(last_rows[~last_rows["group"].isin(shown_stimuli)], actions)
    if shown_stimuli:
        _show_stimuli(result, actions)
    if copying := ", ".join(copiers(result)):
        print_line(
            f"For {copying}, p is the rule's own, before copying. copying.png has what was chosen."
        )
    if isinstance(result.scenario.task, TwoStep) and len(result.trials):
        _show_stays(result.trials)


def _show_probabilities(last_rows: Any, actions: Sequence[str]) -> None:
    """Print each group's final action probabilities, beside Eq. 10 where that applies."""
    has_bayes = f"bayes_{actions[0]}" in last_rows
    header = ["Group", "Action", "Mean p", "sd"]
    if has_bayes:
        header += ["Bayes (Eq. 10)", "Gap"]
    lines = []
    for row in last_rows.to_dict("records"):
        for action in _likeliest_actions(row, actions):
            mean = row[f"p_{action}"]
            line = [row["group"], action, mean, row[f"sd_{action}"]]
            if has_bayes:
                bayes = row[f"bayes_{action}"]
                line += [bayes, mean - bayes]
            lines.append(line)
    if lines:
        show_table(header, lines)
    if has_bayes:
        print_line(
            "Eq. 10 is the limit as the rate goes to 0. At a finite rate, a population lags it."
        )


def _likeliest_actions(row: dict[str, Any], actions: Sequence[str]) -> list[str]:
    """A group's likeliest actions, in the task's order. None if its rule has no probabilities."""
    known = [action for action in actions if not math.isnan(row[f"p_{action}"])]
    ranked = sorted(known, key=lambda action: row[f"p_{action}"], reverse=True)
    likeliest = ranked[:_MOST_ACTIONS]
    return [action for action in actions if action in likeliest]


def _show_stimuli(result: "Result", actions: Sequence[str]) -> None:
    """Print each group's final probabilities and learned values, for each stimulus."""
    from ..studies.results.by_stimulus import stimulus_subset

    subset = stimulus_subset(result, _MOST_STIMULI)
    table = result.stimuli
    last_rows = table[
        (table["trial"] == table["trial"].max()) & table["stimulus"].isin(subset.names)
    ]
    printed = actions[:_MOST_ACTIONS]
    headings = {
        "group": "Group",
        "stimulus": "Stimulus",
        **{f"p_{action}": f"p({action})" for action in printed},
        **{f"value_{action}": f"Value of {action}" for action in printed},
        "stimulus_value": "Stimulus's value",
    }
    cells = last_rows.filter(list(headings))
    cells = cells.dropna(how="all", subset=cells.columns[2:])  # rules with nothing to print
    if cells.empty:
        return
    show_frame(cells.rename(columns=headings))
    if subset.note:
        print_line(f"These are {subset.note}. stimuli.csv has all.")
    if len(printed) < len(actions):
        print_line(
            f"These are the first {len(printed)} of {len(actions):,} actions. stimuli.csv has all."
        )


def _show_stays(trials: Any) -> None:
    """Print the two-step task's four shares for each group."""
    from ..studies.results.by_stimulus import LAST_EPISODES, stay_shares

    lines = [
        [group, *stay_shares(own).mean()] for group, own in trials.groupby("group", observed=True)
    ]
    print_line(
        "Tracked organisms' mean share of first choices repeated, after an episode that was:"
    )
    show_table(["Group", *(kind.capitalize() for kind in LAST_EPISODES)], lines)


def _show_groups(result: "Result", last_rows: Any) -> None:
    """Print what each group earned, and how many mastered the task if it defines mastery."""
    has_mastery = "mastered" in last_rows
    header = ["Group", "Size", "Mean reward for a trial"]
    if has_mastery:
        header += ["Mastered", "Their median mastered_at"]
        medians = result.organisms.groupby("group", observed=False)["mastered_at"].median()
    lines = []
    for row in last_rows.to_dict("records"):
        line = [
            row["group"],
            row["size"],
            row["total_reward"] / (_last_generation_trials(result) or math.nan),
        ]
        if has_mastery:
            median = medians[row["group"]]
            line += [f"{row['mastered']:.0%}", f"{median:g}".replace("nan", "")]
        lines.append(line)
    show_table(header, lines)


def _show_criteria(organisms: Any, unit: str) -> None:
    """Print how many met each phase's criterion and how soon, if the task has any."""
    lines = []
    for column in organisms.filter(like=f"{unit}_to_criterion_"):
        phase = column.rpartition("_")[2]
        for group, taken in organisms.groupby("group", observed=True)[column]:
            share_met = taken.notna().mean()
            median = taken.dropna().quantile(0.5)
            lines.append([group, phase, f"{share_met:.0%}", f"{median:g}".replace("nan", "")])
    if lines:
        show_table(["Group", "Phase", "Met the criterion", f"Their median {unit}"], lines)


def _show_last_generation(generations: Any, traits: Iterable[str]) -> None:
    """Print each group's share of the last generation, and its median of each evolving trait."""
    last_rows = generations.groupby("group", sort=False).tail(1)
    medians = [f"{trait}_q50" for trait in traits]
    show_frame(last_rows.filter(["generation", "group", "share", *medians]))


def _last_generation_trials(result: "Result") -> int:
    """The trials that the last generation had."""
    scenario = result.scenario
    generations = scenario.evolution.generations if scenario.evolution else 1
    return scenario.total_trials - (generations - 1) * scenario.trials
