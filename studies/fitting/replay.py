"""Recorded subjects in the trial cycle: choices stand for draws, and the table for a task."""

import math
from collections.abc import Callable

import numpy as np

from ...core import Batch, Repertoire, Rule, Task
from ...core.arrays import Array, Floats, Ints, compiled
from ...model.engine import guards
from ..choices.choices import Choices

_LEAST = 1e-100  # the floor of one choice's probability
# A logarithm for every choice would cost more than the rule. So probabilities are multiplied, and
# the product moves into the loss when it falls this low.
_SMALL_PRODUCT = 1e-200

Observer = Callable[[Batch, Floats, Array], None]
"""Is shown the rule's state, its probabilities and each column's row, before each choice."""


class Replay:
    """Plays back one sequence of trials in each column of a batch, and scores a rule on it.

    Args:
        rule: The rule that is scored.
        choices: The table.
        sequences: Each column's sequence. The longest come first.
        lapse: Each column's share of choices that are put down to chance.
        counted: Whether each row of the table counts toward the loss.
        observe: See `Observer`.

    Attributes:
        going: For each trial, how many of the first columns have one. The rest get zeros.
    """

    def __init__(
        self,
        rule: Rule,
        choices: Choices,
        sequences: Array,
        lapse: Floats,
        counted: Array,
        observe: Observer | None = None,
    ) -> None:
        self._rule = rule
        self._choices = choices
        self._lapse = lapse
        self._counted = counted
        self._observe = observe
        self._first_rows = choices.bounds[sequences]
        lengths = choices.bounds[sequences + 1] - self._first_rows
        self.going: Array = np.searchsorted(-lengths, -np.arange(lengths[0]))
        self._product = np.ones(len(sequences))
        self._loss = np.zeros(len(sequences))

    def choose(self, batch: Batch) -> Ints:
        """The recorded actions, once the rule's probability of each has been scored."""
        done = batch.trial - 1
        first_rows = self._first_rows[: self.going[done]]
        p = guards.probabilities(self._rule, batch)
        if self._observe:
            self._observe(batch, p, first_rows + done)
        choices = self._choices
        action, self._outcome, self._reward = _read_and_score(
            p,
            self._lapse,
            first_rows,
            done,
            choices.action,
            choices.outcome,
            choices.reward,
            choices.offered,
            self._counted,
            self._product,
            self._loss,
        )
        return action

    def respond(self) -> tuple[Ints, Floats]:
        """The recorded outcomes and rewards of the trial that was just chosen."""
        return self._outcome, self._reward

    def losses(self) -> Floats:
        """Each column's negative log-likelihood so far."""
        return np.asarray(self._loss - np.log(self._product))


class RecordedTask(Task):
    """A task that answers from the `Replay` on its world."""

    told: Repertoire

    def repertoire(self) -> Repertoire:
        """What the table shows of the task."""
        return self.told

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """What the subjects got."""
        replay: Replay = world.replay
        return replay.respond()


@compiled
def _read_and_score(
    p: Floats,
    lapse: Floats,
    first_rows: Array,
    done: int,
    actions: Ints,
    outcomes: Ints,
    rewards: Floats,
    offered: Array,
    counted: Array,
    product: Floats,
    loss: Floats,
) -> tuple[Ints, Ints, Floats]:
    """Read each column's next row, and multiply in the probability of its choice."""
    action = np.zeros(p.shape[1], np.int32)
    outcome = np.zeros(p.shape[1], np.int32)
    reward = np.zeros(p.shape[1])
    by_chance = 1 / len(p)
    for i in range(first_rows.size):
        row = np.uint64(first_rows[i] + done)
        action[i] = actions[row]
        outcome[i] = outcomes[row]
        reward[i] = rewards[row]
        if not counted[row]:
            continue
        by_rule = p[np.uint32(action[i]), i]
        if len(offered):
            p_offered = 0.0
            n_offered = 0
            for k in range(len(p)):
                p_offered += p[k, i] * offered[row, k]
                n_offered += offered[row, k]
            by_chance = 1 / n_offered
            by_rule = by_rule / p_offered if p_offered > 0 else by_chance
        product[i] *= max(by_rule + lapse[i] * (by_chance - by_rule), _LEAST)
        if product[i] < _SMALL_PRODUCT:
            loss[i] -= math.log(product[i])
            product[i] = 1.0
    return action, outcome, reward
