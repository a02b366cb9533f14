"""A claim of a paper, what we measured, and how verdicts are reached."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ...agents import LinearOperator
from ...core import Rule, Task, streams
from ...model import Group, Population, Record
from ..results.result import Result

REPRODUCED, IN_THE_LIMIT, NOT_REPRODUCED = "reproduced", "in the limit", "not reproduced"
SIGMAS = 4  # standard errors, so that dozens of true claims all pass on almost any seed


@dataclass(frozen=True)
class Series:
    label: str
    x: Any
    y: Any
    style: Literal["line", "dashed", "dots"] = "line"


@dataclass(frozen=True)
class Chart:
    """A figure, as data."""

    xlabel: str
    ylabel: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Claim:
    """`figure` is a chart, or a result and the name of one of its figures."""

    claim: str
    published: str
    measured: str
    verdict: str
    figure: Chart | tuple[Result, str]
    note: str = ""


@dataclass
class Lab:
    """Runs the experiments, each with a seed of its own, and keeps those that claims share."""

    seed: int
    operator: type[LinearOperator] = LinearOperator
    runs: int = 0
    _kept: dict[Any, Any] = field(default_factory=dict)

    def run(
        self,
        task: Task,
        rules: Rule | dict[str, Rule],
        size: int,
        trials: int,
        every: int = 1,
        tracked: int = 0,
    ) -> Population:
        self.runs += 1
        named = rules if isinstance(rules, dict) else {rules.label: rules}
        groups = [Group(rule, size, name) for name, rule in named.items()]
        record = Record(every=every, organisms=tracked)
        model = Population(task, groups, streams.derive_seed(self.seed, self.runs), record=record)
        model.run(trials)
        return model

    def shared(self, experiment: Callable[["Lab"], Any]) -> Any:
        if experiment not in self._kept:
            self._kept[experiment] = experiment(self)
        return self._kept[experiment]


def holds(condition: object) -> str:
    return REPRODUCED if condition else NOT_REPRODUCED


def vanishes(gaps: ArrayLike, errors: ArrayLike) -> str:
    """The verdict on "no gap", from gaps and their standard errors at ever smaller rates.

    It holds in the limit if the gap never grows, and ends below a quarter of where it began.
    """
    sizes, noise = np.abs(gaps), SIGMAS * np.broadcast_to(errors, np.shape(gaps))
    if (sizes <= noise).all():
        return REPRODUCED
    shrinks = (np.diff(sizes) <= noise[1:] + noise[:-1]).all()
    return IN_THE_LIMIT if shrinks and sizes[-1] <= sizes[0] / 4 + noise[-1] else NOT_REPRODUCED


def share(flags: Any) -> str:
    """A share with its standard error."""
    mean = np.mean(flags)
    return f"{mean:.1%} ± {np.sqrt(mean * (1 - mean) / len(flags)):.1%} of {len(flags):,}"


def by_rate(values: Any, rates: Sequence[float], errors: Any = None) -> str:
    listed = ", ".join(f"{value:.2g}" for value in values)
    within = "" if errors is None else f" (± {np.max(errors):.1g})"
    return f"{listed}{within} at rates {', '.join(f'{rate:.3g}' for rate in rates)}"
