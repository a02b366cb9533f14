"""A population's records as tidy tables, with actions and outcomes by name."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..engine.cohort import Cohort

if TYPE_CHECKING:
    from ..population import Population


def population_table(model: "Population") -> pd.DataFrame:
    """One row for each recorded trial and group."""
    series = model.recorder.collector.model_vars
    frames = [
        pd.DataFrame(
            {"trial": series["trial"], "group": group.name}
            | {measure: series[column] for measure, column in columns.items()}
        )
        for group, columns in zip(model.groups, model.recorder.columns, strict=True)
    ]
    return pd.concat(frames).sort_values("trial", kind="stable", ignore_index=True)


def trials_table(model: "Population") -> pd.DataFrame:
    """One row for each tracked organism and trial."""
    repertoire = model.task.repertoire()
    blocks = [(n, block) for n, cohort in enumerate(model.cohorts) for block in cohort.log]

    def column(read: Any, dtype: Any) -> Any:
        parts = [np.broadcast_to(read(n, b), b.reward.shape).ravel() for n, b in blocks]
        return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)

    organism = column(lambda _, b: b.organisms, np.int64)
    trial = column(lambda _, b: b.first_trial + np.arange(len(b.reward))[:, None], np.int64)
    order = np.lexsort((trial, organism))
    action = column(lambda _, b: b.action, np.int32)[order]
    outcome = column(lambda _, b: b.outcome, np.int32)[order]
    return pd.DataFrame(
        {
            "group": _names(column(lambda n, _: n, np.int32)[order], _group_names(model)),
            "organism": organism[order],
            "trial": trial[order],
            "action": _names(action, repertoire.actions),
            "outcome": _names(outcome, repertoire.outcomes),
            "reward": column(lambda _, b: b.reward, np.float64)[order],
        },
        copy=False,
    )


def paths_table(model: "Population") -> pd.DataFrame:
    """One row for each tracked organism and recorded trial, with its action probabilities."""
    columns = [f"p_{action}" for action in model.actions]
    stops = [(n, *stop) for n, path in enumerate(model.recorder.paths) for stop in path]
    if not stops:
        return pd.DataFrame(columns=["group", "organism", "trial", *columns])
    groups, trials, numbers, probabilities = zip(*stops, strict=True)
    counts = list(map(len, numbers))
    table = pd.DataFrame(
        {
            "group": _names(np.repeat(groups, counts), _group_names(model)),
            "organism": np.concatenate(numbers),
            "trial": np.repeat(trials, counts),
        }
        | dict(zip(columns, np.concatenate(probabilities, axis=1), strict=True))
    )
    return table.sort_values(["organism", "trial"], ignore_index=True)


def organisms_table(model: "Population") -> pd.DataFrame:
    """One row for each living organism."""
    frames = [_organisms(model, n, cohort) for n, cohort in enumerate(model.cohorts) if cohort.size]
    return pd.concat(frames, ignore_index=True)


def memories_table(model: "Population") -> pd.DataFrame:
    """The memory of the first organism of each group that has one."""
    frames = [
        pd.DataFrame({"group": cohort.name, "organism": cohort.first} | dict(memory))
        for cohort in model.cohorts
        if cohort.size and (memory := cohort.rule.memory(cohort.state_of(0))) is not None
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _organisms(model: "Population", index: int, cohort: Cohort) -> pd.DataFrame:
    columns = {
        "group": _names(np.full(cohort.size, index), _group_names(model)),
        "organism": cohort.first + np.arange(cohort.size),
        "total_reward": cohort.gather(lambda tile: tile.ledger.total),
    }
    if cohort.rule.has_probabilities():
        columns |= zip((f"p_{a}" for a in model.actions), cohort.probabilities(), strict=True)
    columns |= {name: cohort.trait(name) for name in cohort.rule.traits()}
    shared = {name: getattr(cohort.rule, name) for name in cohort.rule.parameters()}
    columns |= {
        name: value
        for name, value in shared.items()
        if name not in columns and isinstance(value, int | float)
    }
    return pd.DataFrame(columns | cohort.results(), copy=False)


def _group_names(model: "Population") -> list[str]:
    return [group.name for group in model.groups]


def _names(codes: Any, names: Any) -> Any:
    return pd.Categorical.from_codes(codes, list(names))
