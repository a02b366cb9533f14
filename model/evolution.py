"""Selection between lives, on top of selection within them."""

from collections.abc import Sequence

import numpy as np

from ..core import InputError, Task, limits, parameter
from ..core.arrays import Array, Floats
from ..core.declared import Declared
from ..core.errors import unknown
from ..core.parameters import Parameter
from .engine.cohort import Cohort, Newborns
from .group import Group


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
        """Refuse a trait that no group has, and a task that could make fitness negative."""
        traits = sorted({name for group in groups for name in group.rule.traits()})
        for name in self.mutation:
            if name not in traits:
                raise InputError(unknown("trait", name, traits), "evolution.mutation")
        lowest_reward, _ = task.repertoire().rewards or (0, 0)
        worst_life = lifetime * lowest_reward
        if self.baseline + worst_life < 0:
            raise InputError(
                f"fitness could be negative, since a life can earn {worst_life:g}. Set it to "
                f"{-worst_life:g} or more.",
                "evolution.baseline",
            )

    def offspring(
        self, cohorts: Sequence[Cohort], founders: Sequence[Newborns], rng: np.random.Generator
    ) -> list[Newborns]:
        """The next generation of each group.

        Args:
            cohorts: The generation that has ended.
            founders: The first generation, from which an offspring with a new rule is copied.
            rng: The source of every draw.
        """
        fitness = self._fitness(cohorts)
        n_mutants = rng.binomial(fitness.size, self.rule_mutation)
        children = rng.multinomial(fitness.size - n_mutants, fitness / fitness.sum())
        mutants = rng.multinomial(n_mutants, np.full(len(cohorts), 1 / len(cohorts)))
        generation = []
        for cohort in cohorts:
            own_children = children[cohort.first - 1 :][: cohort.size]
            parents = np.repeat(np.arange(cohort.size), own_children)
            generation.append(
                self._breed(cohort, parents, founders[cohort.index], mutants[cohort.index], rng)
            )
        return generation

    def _fitness(self, cohorts: Sequence[Cohort]) -> Floats:
        earned = np.concatenate([cohort.total_rewards() for cohort in cohorts])
        fitness = np.maximum(self.baseline + earned, 0)
        return fitness if fitness.any() else np.ones_like(fitness)

    def _breed(
        self,
        cohort: Cohort,
        parents: Array,
        founders: Newborns,
        n_mutants: int,
        rng: np.random.Generator,
    ) -> Newborns:
        """One child of each of `parents`, and copies of some founders, in a random order."""
        order = rng.permutation(len(parents) + n_mutants)
        copied = rng.integers(founders.size, size=n_mutants)
        traits = {}
        for name, founding in founders.traits.items():
            values = founding[..., copied]
            if len(parents):
                inherited = cohort.inheritance(name)[..., parents]
                values = np.concatenate([inherited, values], axis=-1)
            traits[name] = values[..., order]
            if self.mutation.get(name):
                steps = rng.normal(0, self.mutation[name], values.shape)
                traits[name] = _mutated(traits[name], steps, cohort.rule.parameters()[name])
        return Newborns(len(order), traits)


def _mutated(values: Floats, steps: Floats, declared: Parameter) -> Floats:
    """A step that leaves the trait's usual range is reflected back into it."""
    valid = max(declared.low, -limits.NUMBER), min(declared.high, limits.NUMBER)
    lowest, highest = declared.usual or valid
    low = np.minimum(lowest, values)
    high = np.maximum(highest, values)
    moved = values + steps
    reflected = np.select([moved < low, moved > high], [2 * low - moved, 2 * high - moved], moved)
    return np.asarray(np.clip(reflected, low, high))
