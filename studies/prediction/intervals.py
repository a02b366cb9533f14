"""A scenario cut at its changes, and whether the finite-rate theory applies to a group."""

from collections.abc import Iterator
from typing import NamedTuple

from ...agents import Bayesian, Fixed, LinearOperator
from ...core import Rule
from ...core.traits import is_function
from ...model import Scenario
from ...theory import Stretch
from ..results.copiers import may_copy

COPYING = "its organisms may copy others, and the theory is of organisms that learn alone"


class Interval(NamedTuple):
    """The settings that hold after trial `after`, up to and including trial `end`."""

    after: int
    end: int
    scenario: Scenario


def intervals_of(scenario: Scenario, last: int) -> Iterator[Interval]:
    """Each interval between the scenario's changes that has any trials, up to trial `last`."""
    changes = [after for after, _ in scenario.stages[1:]]
    for (after, settings), next_change in zip(scenario.stages, [*changes, last], strict=True):
        end = min(next_change, last)
        if after < end:
            yield Interval(after, end, settings)


def rules_of(scenario: Scenario, index: int) -> list[Rule]:
    """The rule of the group with this number, as it stands in each interval."""
    return [
        interval.scenario.groups[index].rule for interval in intervals_of(scenario, scenario.trials)
    ]


def copies(scenario: Scenario, index: int) -> bool:
    """Whether any of a group may ever copy. If none does, a society changes nothing."""
    return any(may_copy(rule) for rule in rules_of(scenario, index))


def obstacle_of(scenario: Scenario, index: int) -> str | None:
    """Why a group's mean and spread are not predicted by any method, or None if they are."""
    if copies(scenario, index):
        return COPYING
    for rule in rules_of(scenario, index):
        # Exact types, since a subclass may learn in some other way.
        if type(rule) not in (LinearOperator, Fixed, Bayesian):
            return f"the finite-rate theory is of the linear operator, not of {rule.label}"
        if is_function(getattr(rule, "rate", None)):
            return "the rate is a function of p"
    return None


def stretches_of(scenario: Scenario, index: int, last: int) -> list[Stretch] | str:
    """The stretches of a group of linear operators, or a sentence on why they are not known.

    Args:
        scenario: A scenario whose task's rewards depend on the action alone.
        index: The group's place in the scenario.
        last: The last trial to cover.
    """
    if copies(scenario, index):
        return COPYING
    stretches = []
    for interval in intervals_of(scenario, last):
        rule = interval.scenario.groups[index].rule
        # Exact types, since a subclass may learn in some other way.
        if type(rule) is Fixed:
            rate = 0.0
            floor = 0.0
        elif type(rule) is not LinearOperator:
            return f"the finite-rate theory is of the linear operator, not of {rule.label}"
        elif not isinstance(rule.rate, float):
            return "the finite-rate theory needs one constant rate for the whole group"
        else:
            floor, ceiling = rule.reward_range or (0.0, 1.0)
            rate = rule.rate / (ceiling - floor)
        for trials, law in interval.scenario.task.spans(interval.after, interval.end):
            stretches.append(Stretch(law, rate, trials, floor))
    return stretches
