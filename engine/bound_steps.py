"""A rule's compiled steps for one organism, with their arguments gathered once.

Gathering them on each call, as the rule's methods do, takes ten times as long as the steps.
"""

import pickle
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, cast

from ..core import Batch, Rule
from ..core.arrays import Floats
from ..core.steps import BUFFERS, FOR_EVER, Step, new_buffer
from .tracing.methods import can_go_stale, reads_stored_probabilities, step_of

# A step that needs none of these can serve learners of all ages and histories in one call.
_OF_ONE_TRIAL = {"draw", "key", "trial", "outcome", "payoffs"}


def steps_of(rule: Rule, batch: Batch) -> list[Step | None]:
    """The steps of a rule's `learn`, and of its `probabilities` unless those are its state."""
    names = ["learn"] if reads_stored_probabilities(rule) else ["learn", "probabilities"]
    return [step_of(rule, name, batch) for name in names]


def can_bind(rule: Rule, batch: Batch) -> bool:
    """Whether a trial of this rule is compiled steps whose other arguments never change."""
    return (
        type(rule).choose is Rule.choose
        and not (rule.full_feedback or rule.inputs)
        and all(
            step
            and _OF_ONE_TRIAL.isdisjoint(step.parameters)
            and (step.steady is None or step.steady(rule, 1) == FOR_EVER)
            and not can_go_stale(step)
            for step in steps_of(rule, batch)
        )
    )


class BoundSteps:
    """The steps of a rule that `can_bind`, on a batch of one.

    Attributes:
        p: The learner's probabilities, once `fill_p` has been called.
        action: Where `learn` finds the action.
        reward: Where it finds the reward.
        counts: What the number that `learn` returns is a count of.
    """

    __slots__ = ("action", "counts", "fill_p", "learn", "p", "reward")

    def __init__(self, rule: Rule, batch: Batch) -> None:
        n_actions = len(batch.repertoire.actions)
        names = ("probabilities", "action", "reward", "scratch")
        buffers = {name: new_buffer(name, n_actions, 1) for name in names}

        def bound(step: Step) -> Callable[[], Any]:
            return partial(step.kernel, *step.arguments(rule, batch, buffers))

        learn, *probabilities = cast(list[Step], steps_of(rule, batch))
        self.fill_p = bound(probabilities[0]) if probabilities else None
        self.p: Floats = buffers["probabilities"] if self.fill_p else batch.p
        self.action = buffers["action"]
        self.reward = buffers["reward"]
        self.learn = bound(learn)
        self.counts = learn.counts


def kind_of(rule: Rule, batch: Batch) -> Hashable:
    """What learners must have in common to share a batch: all but their traits and state."""
    steps = cast(list[Step], steps_of(rule, batch))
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
