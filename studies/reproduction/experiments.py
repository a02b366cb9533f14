"""Running the experiments behind the claims."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from ...agents import LinearOperator
from ...core import Rule, Task, streams
from ...model import Group, Population, Record

Findings = TypeVar("Findings")


@dataclass
class Experiments:
    """Runs the experiments, each with a seed of its own, and keeps those that claims share.

    Attributes:
        seed: Each run's seed follows from this and from the run's number.
        operator: The rule that Zhang's claims are checked on. A test puts a wrong one here.
        runs: The number of runs so far.
    """

    seed: int
    operator: type[LinearOperator] = LinearOperator
    runs: int = 0
    _cache: dict[Any, Any] = field(default_factory=dict)

    def run(
        self,
        task: Task,
        rules: Rule | dict[str, Rule],
        *,
        size: int,
        trials: int,
        every: int = 1,
        tracked: int = 0,
    ) -> Population:
        """A new population, after it has run.

        Args:
            task: What it faces.
            rules: One group's rule, or each group's rule by its name.
            size: The organisms in each group.
            trials: How long it runs.
            every: The trials between two records.
            tracked: How many of each group have their own trials recorded.
        """
        self.runs += 1
        named = rules if isinstance(rules, dict) else {rules.label: rules}
        groups = [Group(rule, size, name) for name, rule in named.items()]
        seed = streams.derive_seed(self.seed, self.runs)
        model = Population(task, groups, seed, record=Record(every=every, organisms=tracked))
        model.run(trials)
        return model

    def shared(self, experiment: Callable[["Experiments"], Findings]) -> Findings:
        """What an experiment found. It is run only for the first claim that asks."""
        if experiment not in self._cache:
            self._cache[experiment] = experiment(self)
        return cast(Findings, self._cache[experiment])
