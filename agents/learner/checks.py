"""What a user's model hands to a learner: refused, or warned of."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...core import Batch, InputError, Rule, limits
from ...core.arrays import Floats
from ...core.errors import within
from ...core.traits import is_function
from ..operant.bayesian import Bayesian
from ..operant.law_of_effect import CLIPPED


def checked_reward(reward: Any) -> float:
    """The reward as a float, if it is a finite number."""
    if not (isinstance(reward, Real | np.bool_) and abs(float(reward)) <= limits.NUMBER):
        raise InputError(f"must be a finite number, not {reward!r}.", "reward")
    return float(reward)


def checked_payoffs(payoffs: Any, n_actions: int, rule: Rule) -> Floats:
    """What each action would have paid, with shape (actions, 1)."""
    if payoffs is None:
        problem = f"is required: {rule.label} learns from what every action would have paid."
        raise InputError(problem, "payoffs")
    may_be_unseen = not isinstance(rule, Bayesian)
    return checked_numbers(payoffs, n_actions, "payoffs", "action", may_be_unseen)[:, None]


def checked_inputs(inputs: Any, rule: Rule) -> tuple[float, ...]:
    """The number for each of a rule's inputs. Others are left out, as they are in a population."""
    if not isinstance(inputs or {}, Mapping) or not set(rule.inputs) <= set(inputs or {}):
        example = dict.fromkeys(rule.inputs, 1)
        raise InputError(f"must be like {example} for {rule.label}, not {inputs!r}.", "inputs")
    numbers = [inputs[name] for name in rule.inputs]
    return tuple(checked_numbers(numbers, len(numbers), "inputs", "input")) if numbers else ()


def checked_numbers(
    values: Any, count: int, key: str, each: str, may_be_nan: bool = False
) -> Floats:
    """A copy of `values`, if it is one finite number for each of `count` things."""
    try:
        numbers = np.array(values)
    except ValueError:
        numbers = np.array(None)
    if numbers.shape != (count,) or numbers.dtype.kind not in "biuf":
        raise InputError(f"must be a list of {count:,} numbers, one for each {each}.", key)
    is_wrong = ~(np.abs(numbers) <= limits.NUMBER) & ~(may_be_nan & np.isnan(numbers))
    if is_wrong.any():
        first = int(is_wrong.argmax())
        raise InputError(f"must be finite, but number {first + 1} is {numbers[first]}.", key)
    return numbers.astype(np.float64, copy=False)


def checked_trait(rule: Rule, name: str, value: Any) -> Floats:
    """A new value of a trait, for a batch of one."""
    with within(name):
        if not isinstance(value, Real):
            raise InputError(f"must be a number, not {value!r}.")
        if is_function(getattr(rule, name)):
            raise InputError("is a function in this rule, so it cannot be set.")
        rule.parameters()[name].check(float(value))
    return np.array([value], np.float64)


def warn_of(rule: Rule, event: str) -> None:
    """A population counts such events for its report. A learner has no report, so it warns."""
    advice = " Lower the rate, or set reward_range." if event == CLIPPED else ""
    warnings.warn(f"{rule.label} had {event}.{advice}", stacklevel=1)


def warn_of_events(rule: Rule, batch: Batch) -> None:
    """Warn of what the rule has counted on this batch, and count afresh."""
    events = batch.events
    counted = list(+events)
    events.clear()
    for event in counted:
        warn_of(rule, event)
