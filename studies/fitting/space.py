"""What is fitted of a rule: its free parameters, their bounds, and the values of the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...agents.operant.reward_range import RangedRule
from ...core import RULES, InputError, Repertoire, Rule
from ...core.arrays import Floats
from ...core.errors import unknown, within
from ...core.parameters import Parameter
from ...core.values import spelling
from ..choices.choices import Choices

_LAPSE = Parameter(0.0, "The share of choices made at random.", 0, 1, (0, 1), False, False)
_WARP = 5.0  # rates and temperatures matter by their ratio, so the search is denser near 0


@dataclass(frozen=True, eq=False)
class Space:
    """The search is over the unit cube, with one side for each free parameter."""

    rule: Rule
    repertoire: Repertoire
    bounds: dict[str, tuple[float, float]]
    fixed: dict[str, float]

    def values(self, unit: Floats) -> dict[str, Floats]:
        """Every trait, and the lapse, at points of shape (points, free parameters)."""
        values = {name: np.full(len(unit), value) for name, value in self.fixed.items()}
        for (name, (low, high)), u in zip(self.bounds.items(), unit.T, strict=True):
            by_ratio = name in ("rate", "beta", "strength", "lapse") or name.endswith("_rate")
            share = np.expm1(_WARP * u) / np.expm1(_WARP) if by_ratio and low >= 0 else u
            values[name] = np.clip(low + (high - low) * share, low, high)
        return values


def as_rule(rule: str | Rule | type[Rule]) -> Rule:
    kind = RULES[rule] if isinstance(rule, str) else rule
    made = kind() if isinstance(kind, type) else kind
    if made.full_feedback:
        raise InputError(
            f"{made.label} needs what every action would have paid, which choices do not show."
        )
    if not made.has_probabilities():
        raise InputError(f"{made.label} gives no choice probabilities, so it has no likelihood.")
    return made


def spaces_of(
    rules: Sequence[Rule], choices: Choices, fix: Mapping[str, Any], bounds: Mapping[str, Any]
) -> list[Space]:
    """A name in `fix` or `bounds` is for every rule that has it, and `rule.name` for one."""
    known = [f"{r.label}.{n}" for r in rules for n in (*r.parameters(), "lapse")]
    known = [*dict.fromkeys(name.rpartition(".")[2] for name in known), *known]
    for name in (*fix, *bounds):
        if spelling(name) not in map(spelling, known):
            raise InputError(unknown("parameter", name, known))
    spaces = []
    for rule in rules:
        with within(rule.label):
            spaces.append(_space(rule, choices, _own(rule, fix), _own(rule, bounds)))
    return spaces


def _own(rule: Rule, given: Mapping[str, Any]) -> dict[str, Any]:
    given = {spelling(name): value for name, value in given.items()}
    names, prefix = (*rule.parameters(), "lapse"), f"{spelling(rule.label)}."
    return {n: given[key] for n in names for key in (n, prefix + n) if key in given}


def _space(rule: Rule, choices: Choices, fix: dict[str, Any], bounds: dict[str, Any]) -> Space:
    rule = rule.replace(**{name: value for name, value in fix.items() if name != "lapse"})
    declared = {name: rule.parameters()[name] for name in rule.traits()} | {"lapse": _LAPSE}
    for name in bounds.keys() - (declared.keys() - fix.keys()):
        raise InputError("cannot have bounds: it is fixed, or is not a number to fit.", name)
    start = getattr(rule, "start", "equal")
    if start == "uniform" or isinstance(start[0], list):
        raise InputError('must be one list of probabilities, or "equal".', "start")
    free, fixed = {}, {}
    for name, parameter in declared.items():
        with within(name):
            if name in bounds or (parameter.fitted and name not in fix):
                free[name] = _ends(
                    bounds.get(name) or _usual(rule, name, parameter, choices), parameter
                )
            else:
                fixed[name] = _one_number(fix.get(name, getattr(rule, name)), parameter)
    # A step that a stray reward takes out of range is clipped, as in simulation.
    span = None if isinstance(rule, RangedRule) else (choices.reward.min(), choices.reward.max())
    space = Space(rule, Repertoire(choices.actions, ("unpaid", "paid"), span), free, fixed)
    rule.check(space.repertoire, space.values(np.ones((1, len(free)))))
    return space


def with_range(rule: Rule, choices: Choices) -> Rule:
    """Map the rewards to [0, 1] for a rule that needs it, unless only a stray few are outside."""
    reward = choices.reward
    if (
        not isinstance(rule, RangedRule)
        or rule.reward_range
        or np.mean((reward < 0) | (reward > 1)) < 0.01
    ):
        return rule
    return rule.replace(reward_range=[min(reward.min(), 0), max(reward.max(), reward.min() + 1)])


def _usual(rule: Rule, name: str, parameter: Parameter, choices: Choices) -> tuple[float, float]:
    reward = rule.scaled(choices.reward) if isinstance(rule, RangedRule) else choices.reward
    if name == "rate" and math.isinf(parameter.high):  # as far as the largest step stays within 1
        return 0.0, 1 / (np.abs(reward).max() or 1)
    if name == "aspiration":
        return reward.min(), reward.max() if np.ptp(reward) else reward.min() + 1
    if parameter.usual is None:
        raise InputError(
            f"has no usual range. Give --bound {name}=LOW:HIGH, or --fix {name}=VALUE."
        )
    return parameter.usual


def _ends(ends: Any, parameter: Parameter) -> tuple[float, float]:
    low, high = (_one_number(end, parameter) for end in ends)
    if not low < high:
        raise InputError(f"the lower bound must be below the upper, not {low:g}:{high:g}.")
    return low, high


def _one_number(value: Any, parameter: Parameter) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        raise InputError(f"must be one number, not {value!r}.")
    parameter.check(float(value))
    return float(value)
