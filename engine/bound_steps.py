"""A rule's compiled steps for one organism, with their arguments gathered once.

Gathering them on each call, as the rule's methods do, takes ten times as long as the steps.
"""

import pickle
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from ..core import Batch, Rule
from ..core.arrays import Floats
from ..core.steps import BUFFERS, FOR_EVER, Step, call_compiled, new_buffer
from .tracing.methods import can_go_stale, is_stale, reads_stored_probabilities, step_of

# A step that needs none of these can serve learners of all ages and histories in one call.
_OF_ONE_TRIAL = {"draw", "key", "trial", "outcome", "payoffs"}


def steps_of(rule: Rule, batch: Batch) -> list[Step | None]:
    """The steps of a rule's `learn`, and of its `probabilities` unless those are its state."""
    learn = step_of(rule, "learn", batch)
    if reads_stored_probabilities(rule):
        return [learn]
    return [learn, step_of(rule, "probabilities", batch)]


def steps_to_bind(rule: Rule, batch: Batch) -> list[Step]:
    """A rule's `steps_of`, if they are its whole trial and their arguments last. Otherwise none."""
    if type(rule).choose is not Rule.choose or rule.full_feedback or rule.inputs:
        return []
    steps = []
    for step in steps_of(rule, batch):
        if not (step and _OF_ONE_TRIAL.isdisjoint(step.parameters)):
            return []
        if step.steady and step.steady(rule, 1) != FOR_EVER:
            return []
        steps.append(step)
    return steps


class BoundSteps:
    """The `steps_to_bind` of a rule, on a batch of one.

    Attributes:
        p: The learner's probabilities, once `fill_p` has been called.
        action: Where `learn` finds the action.
        reward: Where it finds the reward.
        counts: What the number that `learn` returns is a count of.
        watched: The steps that were traced from a global or the like, and so can go stale.
    """

    __slots__ = ("action", "counts", "fill_p", "learn", "p", "reward", "watched")

    def __init__(self, rule: Rule, batch: Batch, steps: list[Step]) -> None:
        n_actions = batch.n_actions
        self.action = new_buffer("action", n_actions, 1)
        self.reward = new_buffer("reward", n_actions, 1)
        learn, *probabilities = steps
        self.p: Floats = new_buffer("probabilities", n_actions, 1) if probabilities else batch.p
        buffers = {"action": self.action, "reward": self.reward, "probabilities": self.p}
        self.fill_p = _bound(probabilities[0], rule, batch, buffers) if probabilities else None
        self.learn = _bound(learn, rule, batch, buffers)
        self.counts = learn.counts
        self.watched = tuple(filter(can_go_stale, steps))

    def is_stale(self, rule: Rule, batch: Batch) -> bool:
        """Whether a value that they were traced from has changed."""
        return any(is_stale(step, rule, batch) for step in self.watched)


def _bound(step: Step, rule: Rule, batch: Batch, buffers: Mapping[str, Any]) -> Callable[[], Any]:
    arguments = step.arguments(rule, batch, buffers)
    if rule.trusted:
        return partial(step.kernel, *arguments)
    return partial(call_compiled, step.kernel, arguments)  # its checks may fail


def kind_of(rule: Rule, batch: Batch, steps: list[Step]) -> Hashable:
    """What learners must have in common to share a batch: all but their traits and state."""
    state = batch.arrays()
    layout = [(name, values.shape, values.dtype.str) for name, values in state.items()]
    shared = [
        argument
        for step in steps
        for name, argument in zip(
            step.parameters, step.arguments(rule, batch, dict.fromkeys(BUFFERS)), strict=True
        )
        if step.names.get(name, name) not in state
    ]
    return type(rule), tuple(steps), batch.repertoire.rewards, tuple(layout), pickle.dumps(shared)
