"""A generation's rows of generations.csv."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..cohorts.cohort import Cohort

_PERCENTILES = (5, 25, 50, 75, 95)


def census(generation: int, cohorts: Sequence[Cohort]) -> list[dict[str, Any]]:
    """For each group: its share of the generation, its mean reward, and how its traits spread."""
    everyone = sum(cohort.size for cohort in cohorts)
    rows = []
    for cohort in cohorts:
        row = {
            "generation": generation,
            "group": cohort.name,
            "size": cohort.size,
            "share": cohort.size / everyone if everyone else np.nan,
        }
        if cohort.size:
            row["total_reward"] = cohort.total_rewards().mean()
            for name in cohort.rule.traits():
                row.update(_spread(name, cohort))
        rows.append(row)
    return rows


def _spread(trait: str, cohort: Cohort) -> dict[str, float]:
    values = np.sort(cohort.trait(trait))
    spread = {f"{trait}_mean": values.mean(), f"{trait}_sd": values.std()}
    for percent in _PERCENTILES:
        spread[f"{trait}_q{percent}"] = values[percent * len(values) // 100]
    return spread
