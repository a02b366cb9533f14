"""Simulating a design and fitting it again."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...agents import Fixed
from ...core import InputError, Rule, limits, streams
from ...core.values import require_distinct
from ...model import Group, Record, Scenario
from ..choices.choices import Choices, read_choices
from ..results.result import Result
from ..simulation import simulate
from . import tables
from .fit import RuleLike, estimate
from .space import Space, as_rule, spaces_of, with_range

_LAPSE = 1e-4  # simulated subjects do not lapse, but a wrong rule's loss must stay finite


def recover(
    source: str | Path | Scenario,
    rules: Sequence[RuleLike],
    *,
    fix: Mapping[str, Any] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    progress: Callable[[int], None] | None = None,
) -> Result:
    """Simulate each rule on a scenario's task, and fit every rule to each simulated subject.

    A rule that has a group in the scenario is simulated as that group. Any other gets as many
    subjects as the first group, with parameters drawn from the middle of their bounds. The
    result has the tables `recovery`, `confusion` (by BIC) and `fits`. `progress` is called with
    1 after each pair of rules.
    """
    scenario, fix, bound = (
        Scenario.load(source).seeded(),
        {"lapse": _LAPSE, **(fix or {})},
        bound or {},
    )
    own = {type(group.rule): group for group in reversed(scenario.groups)}
    listed = list(map(as_rule, rules))
    require_distinct([rule.label for rule in listed], "rule")
    if scenario.evolution or scenario.changes or scenario.task.together:
        raise InputError(
            "recovery needs subjects on their own, with no game, evolution or changes."
        )
    if max(group.size for group in scenario.groups) * scenario.trials > limits.RECOVERY_TRIALS:
        raise InputError(
            f"recovery takes up to {limits.RECOVERY_TRIALS:,} trials in all for a rule."
        )
    # Bounds depend on the rewards, which a pilot of random choosers shows.
    pilot, size = (
        _simulate(scenario, Group(Fixed(), min(200, scenario.groups[0].size)))[0],
        scenario.groups[0].size,
    )
    listed = [
        _as_fitted(own[type(r)].rule) if type(r) in own else with_range(r, pilot) for r in listed
    ]
    fits, recovery = [], []
    for number, pilot_space in enumerate(spaces_of(listed, pilot, fix, bound)):
        rule, seed = pilot_space.rule, streams.derive_seed(scenario.seed or 0, number)
        group = own.get(type(rule)) or _drawn(pilot_space, size, seed)
        choices, truth = _simulate(scenario.replace(seed=seed), group)
        for space in spaces_of(listed, choices, fix, bound):
            best = estimate(space, choices)
            fits.append(
                tables.fits_table(space, choices, best, best.loss).assign(simulated=rule.label)
            )
            for name in space.bounds.keys() & set(truth) if space.rule.label == rule.label else ():
                found = fits[-1][["rule", "subject", name, f"{name}_low", f"{name}_high"]]
                found = found.set_axis(["rule", "subject", "fitted", "low", "high"], axis=1)
                recovery.append(found.assign(parameter=name, true=truth[name].to_numpy()))
            if progress:
                progress(1)
    columns = ["rule", "parameter", "subject", "true", "fitted", "low", "high"]
    table = pd.concat(recovery)[columns] if recovery else pd.DataFrame(columns=columns)
    made = {"fits": pd.concat(fits, ignore_index=True)}
    made["recovery"] = table.sort_values(["rule", "parameter"], kind="stable", ignore_index=True)
    made["confusion"] = _confusion(made["fits"], [rule.label for rule in listed])
    info = {"command": "recover", "seed": scenario.seed, "fix": fix, "bound": dict(bound)}
    return Result(made, info, scenario)


def _as_fitted(rule: Rule) -> Rule:
    """The rule with one value for whatever varies between its organisms and is not fitted."""
    declared = rule.parameters()
    varied = [name for name in rule.traits() if not isinstance(getattr(rule, name), float)]
    start = getattr(rule, "start", "equal")
    varied += ["start"] * (start == "uniform" or isinstance(start[0], list))
    return rule.replace(**{name: declared[name].default for name in varied})


def _simulate(scenario: Scenario, group: Group) -> tuple[Choices, pd.DataFrame]:
    record = Record(every=scenario.trials, organisms=group.size)
    run = simulate(scenario.replace(groups=[group], record=record))
    actions = scenario.task.repertoire().actions
    return read_choices(run.trials, "organism", "action", "reward", actions=actions), run.organisms


def _drawn(space: Space, size: int, seed: int) -> Group:
    unit = np.random.default_rng(seed).uniform(0.35, 0.85, (size, len(space.bounds)))
    traits = {name: values for name, values in space.values(unit).items() if name != "lapse"}
    return Group(space.rule.replace(**traits), size)


def _confusion(fits: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The share of each simulated rule's subjects that each fitted rule wins. Ties are split."""
    subjects = [fits["simulated"], fits["subject"]]
    wins = fits["bic"] <= fits["bic"].groupby(subjects).transform("min") + 1e-6
    shares = (
        (wins / wins.groupby(subjects).transform("sum"))
        .groupby([fits["simulated"], fits["rule"]])
        .mean()
    )
    pairs = pd.MultiIndex.from_product([names, names], names=["simulated", "fitted"])
    return shares.reindex(pairs).rename("share").reset_index()


def recovery_summary(recovery: pd.DataFrame) -> pd.DataFrame:
    """How each parameter's fitted values go with the true ones, and how often intervals cover."""
    rows = []
    for (rule, name), part in recovery.groupby(["rule", "parameter"]):
        varies = min(part["true"].nunique(), part["fitted"].nunique()) > 1
        correlation = part["true"].corr(part["fitted"], method="spearman") if varies else np.nan
        covered = part["true"].between(part["low"], part["high"]).mean()
        rows.append((rule, name, correlation, (part["fitted"] - part["true"]).median(), covered))
    return pd.DataFrame(
        rows, columns=["rule", "parameter", "rank_correlation", "median_error", "coverage"]
    )
