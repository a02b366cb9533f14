"""From what a user's model says came back to a rule's index of the outcome."""

from collections.abc import Hashable, Iterable
from typing import Any

from ...core import Batch, InputError, Rule
from ...core.saving import stored_by_name
from ...engine.tracing.methods import step_of
from .names import Names

# What a rule is told of a model that names no outcomes, as on a bandit.
PAID_OR_NOT = ("unpaid", "paid")


def reads_outcomes(rule: Rule, batch: Batch) -> bool:
    """Whether a rule may read the outcome. Only a compiled `learn` shows that it does not."""
    step = step_of(rule, "learn", batch)
    return step is None or "outcome" in step.parameters


@stored_by_name
class Outcomes:
    """A learner's outcomes: those that were listed, or else the first two that come.

    Attributes:
        listed: The list, if it was given one.
        met: Without a list, the name in each of the two places that has been taken.
    """

    __slots__ = ("listed", "met")

    def __init__(self, given: Iterable[Hashable] | None) -> None:
        self.listed = None if given is None else Names("outcome", given)
        self.met: tuple[str | None, ...] = (None, None)

    def copy(self) -> "Outcomes":
        """The same outcomes, for an offspring, which may go on to meet others."""
        twin = Outcomes(None)
        twin.listed, twin.met = self.listed, self.met
        return twin

    def words(self) -> tuple[str, ...]:
        """The names that the rule is told."""
        if self.listed:
            return self.listed.words()
        first, second = self.met
        return first or PAID_OR_NOT[0], second or PAID_OR_NOT[1]

    def look_up(
        self, outcome: Any, reward: float, rule: Rule, batch: Batch
    ) -> tuple[int, tuple[Any, ...]]:
        """An outcome's index, and what `met` is to become if the learner learns from it."""
        if self.listed and outcome is not None:
            return self.listed.index_of(outcome), self.met
        if not reads_outcomes(rule, batch) or len(self.words()) == 1:
            return 0, self.met
        is_named = self.listed or self.words() != PAID_OR_NOT
        if outcome is None and is_named:
            raise InputError("is required, since this learner has outcomes.", "outcome")
        name = PAID_OR_NOT[reward > 0] if outcome is None else str(outcome)
        if name in PAID_OR_NOT and not is_named:
            return PAID_OR_NOT.index(name), PAID_OR_NOT
        if name in self.met:
            return self.met.index(name), self.met
        if None not in self.met:
            raise InputError(
                f"{rule.label} needs to know the outcomes in advance, if there are more than two. "
                f"Give the Learner outcomes=[...], with {', '.join((*self.words(), name))} and "
                "any others.",
                "outcome",
            )
        # A user's rule may take the number 1 for the second outcome.
        index = 1 if name in ("1", "True") and self.met[1] is None else self.met.index(None)
        return index, (*self.met[:index], name, *self.met[index + 1 :])
