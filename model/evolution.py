"""Selection between lives, on top of selection within them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import InputError, Rule, Task, limits, parameter
from ..core.arrays import Array, Floats
from ..core.declared import Declared
from ..core.errors import unknown
from .engine.cohort import Cohort
from .group import Group

Brood = tuple[int, dict[str, Floats]]
"""A group's size and its organisms' traits."""


class Evolution(Declared):
    """Generations of one size. Each offspring's parent is drawn in proportion to fitness.

    Fitness is `baseline` plus lifetime reward. A task that could make it negative is refused, and
    where noise does so all the same it counts as 0. If nobody has any, all are equally fit.
    """

    generations: int = parameter(
        100, "How many live, each for `trials` trials.", low=1, high=limits.GENERATIONS
    )
    mutation: dict[str, float] = parameter(
        {}, "For each trait that mutates, the sd of a normal step, such as {rate = 0.02}.", low=0
    )
    rule_mutation: float = parameter(
        0.0, "The chance that an offspring is a founder of a random group instead.", low=0, high=1
    )
    baseline: float = parameter(0.0, "Fitness without any reward. More makes selection weaker.")

    def check(self, task: Task, groups: Sequence[Group], lifetime: int) -> None:
        traits = sorted({name for group in groups for name in group.rule.traits()})
        for name in self.mutation.keys() - traits:
            raise InputError(unknown("trait", name, traits), "evolution.mutation")
        worst = lifetime * (task.repertoire().rewards or (0, 0))[0]
        if self.baseline + worst < 0:
            raise InputError(
                f"fitness could be negative, since a life can earn {worst:g}. Set it to "
                f"{-worst:g} or more.",
                "evolution.baseline",
            )

    def offspring(
        self, cohorts: Sequence[Cohort], founders: Sequence[Brood], rng: np.random.Generator
    ) -> list[Brood]:
        total = np.concatenate(
            [cohort.gather(lambda tile: tile.ledger.total) for cohort in cohorts]
        )
        fitness = np.maximum(self.baseline + total, 0)
        fitness = fitness if fitness.any() else fitness + 1
        mutants = rng.binomial(total.size, self.rule_mutation)
        children = rng.multinomial(total.size - mutants, fitness / fitness.sum())
        newcomers = rng.multinomial(mutants, np.full(len(cohorts), 1 / len(cohorts)))
        broods = []
        for cohort, (size, first), count in zip(cohorts, founders, newcomers, strict=True):
            parents = np.repeat(np.arange(cohort.size), children[cohort.first - 1 :][: cohort.size])
            order, models = rng.permutation(len(parents) + count), rng.integers(size, size=count)
            traits = {}
            for name, founding in first.items():
                inherited = (
                    cohort.heritable(name)[..., parents] if len(parents) else founding[..., :0]
                )
                values = np.concatenate([inherited, founding[..., models]], axis=-1)[..., order]
                traits[name] = self._mutate(cohort.rule, name, values, rng)
            broods.append((len(order), traits))
        return broods

    def _mutate(self, rule: Rule, name: str, values: Array, rng: np.random.Generator) -> Floats:
        """A step that leaves the trait's usual range is reflected back into it."""
        if not self.mutation.get(name):
            return values
        declared = rule.parameters()[name]
        ends = declared.usual or (
            max(declared.low, -limits.NUMBER),
            min(declared.high, limits.NUMBER),
        )
        low, high = np.minimum(ends[0], values), np.maximum(ends[1], values)
        moved = values + rng.normal(0, self.mutation[name], values.shape)
        moved = np.where(
            moved < low, 2 * low - moved, np.where(moved > high, 2 * high - moved, moved)
        )
        return np.asarray(np.clip(moved, low, high))


def census(generation: int, cohorts: Sequence[Cohort]) -> list[dict[str, Any]]:
    """A generation's rows of generations.csv."""
    everyone, rows = sum(cohort.size for cohort in cohorts), []
    for cohort in cohorts:
        row: dict[str, Any] = {"generation": generation, "group": cohort.name}
        row |= {"size": cohort.size, "share": cohort.size / everyone}
        if cohort.size:
            row["total_reward"] = cohort.gather(lambda tile: tile.ledger.total).mean()
            for name in cohort.rule.traits():
                values = np.sort(cohort.trait(name))
                row |= {f"{name}_mean": values.mean(), f"{name}_sd": values.std()}
                row |= {f"{name}_q{q}": values[q * len(values) // 100] for q in (5, 25, 50, 75, 95)}
        rows.append(row)
    return rows
