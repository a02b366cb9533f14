"""The methods of a rule or a task, made safe for the engine.

Compiled code trusts its indices, so what a method returns is checked. And it gets copies of what
the records hold, so that it may change them in place. A `trusted` class is called as it is.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import copying, streams
from ..core.arrays import Array, Floats, Ints
from ..core.batch import Batch, context_of
from ..core.errors import InputError
from ..core.rule import BELOW_ZERO, OFF_ONE, Rule
from ..core.steps import Step
from ..core.stimuli import CUES, EPISODE_STATE
from ..core.task import Task
from .tracing.methods import method_of

Choose = Callable[[Batch], Ints]
Learn = Callable[[Batch, Ints, Ints, Floats], None]
Respond = Callable[[Batch, Ints], tuple[Ints, Floats]]
Perceive = Callable[[Batch, Ints, Ints, Floats], tuple[Ints, Ints, Floats]]

# For copying by a rule that makes its own draws, whose purposes must stay as they are.
_COPYING = streams.PURPOSES // 2


def choose_with_copying(rule: Rule) -> Choose:
    """The rule's `choose`, swayed by what has been seen."""
    own_choice = choose_of(rule)
    own_probabilities = method_of(rule, "probabilities")

    def draw(batch: Batch) -> Ints:
        return batch.sample(copying.with_copying(batch, own_probabilities(batch)))

    def keep_or_copy(batch: Batch) -> Ints:
        sure = batch.one_hot(own_choice(batch))
        return batch.sample(copying.with_copying(batch, sure), _COPYING)

    return draw if type(rule).choose is Rule.choose else keep_or_copy


def choose_of(rule: Rule) -> Choose:
    """The rule's `choose`."""
    own_probabilities = method_of(rule, "probabilities")

    def draw(batch: Batch) -> Ints:
        p = own_probabilities(batch)
        if not rule.trusted and np.isnan(np.sum(p)):
            raise InputError(f"the probabilities of {rule.label} are NaN on trial {batch.trial}.")
        return batch.sample(p)

    method = draw if type(rule).choose is Rule.choose else method_of(rule, "choose")
    if rule.trusted:
        return method
    source = f"the actions that {rule.label} chooses"

    def choose(batch: Batch) -> Ints:
        context = context_of(batch)
        return checked_indices(method(batch), context.size, context.n_actions, source)

    return choose


def learn_of(rule: Rule) -> Learn:
    """The rule's `learn`."""
    method = method_of(rule, "learn")
    if rule.trusted:
        return method

    of_trial = {*rule.inputs, *EPISODE_STATE, *(CUES if rule.sees_stimuli else ())}

    def learn(batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        method(batch, np.copy(action), np.copy(outcome), np.copy(reward))
        # The engine writes these in place, and the rule may have kept one under another name.
        for name in vars(batch).keys() & of_trial:
            vars(batch)[name] = vars(batch)[name].copy()

    return learn


def probabilities(rule: Rule, batch: Batch) -> Floats:
    """The rule's probabilities. Any random numbers in them are the same on every reading."""
    context = context_of(batch)
    context.start_trial(context.trial)
    p: Floats = method_of(rule, "probabilities")(batch)
    if not rule.trusted:
        source = f"the probabilities of {rule.label}"
        if np.shape(p) != (context.n_actions, context.size):
            raise InputError(f"{source} need shape (actions, organisms), not {np.shape(p)}.")
        if not (p.min() >= -BELOW_ZERO and np.abs(p.sum(axis=0) - 1).max() < OFF_ONE):
            raise InputError(
                f"{source} must be 0 or more and sum to 1, but on trial {batch.trial} do not."
            )
    return p


def respond_of(task: Task) -> Respond:
    """The task's `respond`."""
    method = method_of(task, "respond")
    if task.trusted:
        return method
    name = type(task).__name__

    def respond(world: Batch, action: Ints) -> tuple[Ints, Floats]:
        outcome, reward = method(world, action)
        n_outcomes = len(world.repertoire.outcomes)
        outcome = checked_indices(outcome, action.size, n_outcomes, f"the outcomes of {name}")
        reward = _checked_rewards(reward, action.size, f"the rewards of {name}")
        return outcome, reward

    return respond


def perceive_of(task: Task) -> Perceive | None:
    """The task's `perceive`, with the action too, which a user's may have changed in place."""
    if type(task).perceive is Task.perceive:
        return None

    def perceive(
        world: Batch, action: Ints, outcome: Ints, reward: Floats
    ) -> tuple[Ints, Ints, Floats]:
        if not task.trusted:
            action, outcome, reward = action.copy(), outcome.copy(), reward.copy()
        return action, *task.perceive(world, action, outcome, reward)

    return perceive


def every_reward(task: Task, world: Batch) -> Floats:
    """What every action would have paid, in an array that the engine may change."""
    payoffs: Floats = method_of(task, "every_reward")(world)
    if task.trusted:
        return payoffs
    context = context_of(world)
    if np.shape(payoffs) != (context.n_actions, context.size):
        raise InputError(
            f"every_reward of {type(task).__name__} needs shape (actions, organisms), not "
            f"{np.shape(payoffs)}."
        )
    return np.array(payoffs, dtype=np.float64)


def require_no_overflow(rule: Rule, mean_probabilities: Floats) -> None:
    """Refuse to record NaN, which the draw of an action would take for the first action."""
    if any(map(math.isnan, mean_probabilities.tolist())):
        raise InputError(
            f"the probabilities of {rule.label} have become NaN. That happens when its steps "
            "overshoot, so that its values grow without end. Lower its rate, or the rewards."
        )


def checked_indices(values: Any, size: int, count: int, source: str) -> Ints:
    """`values` as `size` indices below `count`. One value stands for every organism."""
    array = _one_each(values, size, source)
    if array.dtype.kind not in "biu":
        raise InputError(f"{source} must be whole numbers, not {array.dtype}.")
    if array.min() < 0 or array.max() >= count:
        raise InputError(
            f"{source} must be from 0 to {count - 1}, but run from {array.min()} to {array.max()}."
        )
    return np.array(array, dtype=np.int32)


def _checked_rewards(values: Any, size: int, source: str) -> Floats:
    array = np.array(_one_each(values, size, source), dtype=np.float64)
    if not np.isfinite(array).all():
        raise InputError(f"{source} must be finite numbers.")
    return array


def _one_each(values: Any, size: int, source: str) -> Array:
    array = np.asarray(values)
    if array.shape not in ((), (size,)):
        raise InputError(f"{source} must have shape ({size},), one each, not {array.shape}.")
    return np.broadcast_to(array, (size,))


def _n_outcomes(task: Task, world: Batch) -> dict[str, int]:
    return {"n_outcomes": len(world.repertoire.outcomes)}


def _n_stimuli(task: Task, world: Batch) -> dict[str, int]:
    return {"n_stimuli": len(world.repertoire.stimuli)}


def _check_response(n_outcomes: int, outcome: Ints, reward: Floats) -> None:
    wrong = 0
    for i in range(len(outcome)):
        wrong += (outcome[i] < 0) | (outcome[i] >= n_outcomes) | (not abs(reward[i]) < np.inf)
    if wrong:
        raise AssertionError("a task's step must give finite rewards, and its own outcomes.")


def _check_stimulus(n_stimuli: int, stimulus: Ints) -> None:
    wrong = 0
    for i in range(len(stimulus)):
        wrong += (stimulus[i] < 0) | (stimulus[i] >= n_stimuli)
    if wrong:
        raise AssertionError("a task's step must set `stimulus` to one of its own stimuli.")


def _check_action(n_actions: int, action: Ints) -> None:
    wrong = 0
    for i in range(len(action)):
        wrong += (action[i] < 0) | (action[i] >= n_actions)
    if wrong:
        raise AssertionError("a rule's `choose` must give indices of its actions.")


# The same checks, as steps of the compiled loop.
CHECK_ACTION = Step(_check_action, lambda rule, batch: {"n_actions": batch.n_actions})
CHECK_RESPONSE = Step(_check_response, _n_outcomes)
CHECK_STIMULUS = Step(_check_stimulus, _n_stimuli)
