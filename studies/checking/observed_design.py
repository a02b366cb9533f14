"""A table's own design: its blocks, lengths, offers and stimuli, and what answers a choice."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError, Task, limits
from ...core.arrays import Array
from ...core.errors import within
from ...data.choices import Choices
from ...data.more_columns import naming_rows
from ...data.reading import TaskLike
from ...inference.point.diagnostics import reads_outcomes
from ..payoffs.correct import payoffs_by_correct
from ..payoffs.matched_task import MatchedTask
from ..payoffs.payoffs import Payoffs, payoffs_in_table
from ..payoffs.pays import payoffs_in_columns
from ..payoffs.task_means import PhaseMeans, is_best
from .fitted import Fitted, FittedRule
from .ratings import Rater
from .simulator import Simulator

_BYTES_PER_PAYOFF = 80  # of one action on one row, with working copies


@dataclass(frozen=True, eq=False)
class ObservedDesign:
    """The table, what answers its subjects' choices, and the options that said so.

    Nothing answers a rating.
    """

    choices: Choices
    answers: Payoffs | MatchedTask | None
    options: dict[str, Any]

    @classmethod
    def of(
        cls,
        fitted: Fitted,
        correct: str | None,
        pays: Mapping[str, str] | None,
        task: TaskLike | None,
        noise: float | None = None,
    ) -> "ObservedDesign":
        """The design of a fit, given at most one of the three options. By default, the fit's.

        With `noise`, the columns of `pays` are means.

        Raises:
            InputError: They leave some choice's reward unknown, or contradict the table.
        """
        choices = fitted.choices
        if choices.response is not None:
            given = {"correct": correct, "pays": pays or None, "task": task, "noise": noise}
            for name in (name for name, value in given.items() if value is not None):
                raise InputError(
                    f"leave out `{name}=`. No outcome depends on a rating, so the table's own cues "
                    "and outcomes are played again."
                )
            return cls(choices, None, {})
        if sum(option is not None for option in (correct, pays or None, task)) > 1:
            raise InputError("give only one of `correct=`, `pays=` and `task=`.")
        if noise is not None:
            if not pays:
                raise InputError("`noise=` needs `pays=`, with a column of means for each action.")
            if not (isinstance(noise, Real) and 0 <= float(noise) <= limits.NUMBER):
                problem = f"must be a standard deviation, of 0 or more, not {noise!r}."
                raise InputError(problem, "`noise=`")
        if correct is None and not pays and task is None:
            correct, pays = fitted.result.info.get("correct"), fitted.result.info.get("pays")
            pays = None if correct else pays
            task = None if correct or pays else _task_of_fit(fitted)
        cells = len(choices.action) * len(choices.actions)
        limits.require_memory(cells * _BYTES_PER_PAYOFF, "Fit fewer subjects at a time.")
        answers: Payoffs | MatchedTask
        if task is not None:
            with within("`task=`"):
                answers = MatchedTask.of(task, choices)
            options: dict[str, Any] = {"task": _record_of(answers)}
        else:
            _require_one_path(choices)
            answers, options = _payoffs(choices, correct, pays, float(noise or 0))
            answers = answers.with_luck_of(choices)
        _require_outcomes(fitted, answers)
        return cls(choices, answers, options)

    def simulator(self, rule: FittedRule) -> Simulator | Rater:
        """What plays the table with one rule's subjects."""
        if self.answers is None:
            return Rater(rule.space, self.choices, rule.conditions)
        return Simulator.of(rule.space, self.choices, rule.conditions, self.answers)

    @property
    def task(self) -> MatchedTask | None:
        """The task that answers, if one does."""
        return self.answers if isinstance(self.answers, MatchedTask) else None

    @property
    def has_drawn_payoffs(self) -> bool:
        """Whether columns give the very payoffs, which may be draws, and not their means."""
        if not ("pays" in self.options and isinstance(self.answers, Payoffs)):
            return False
        of_chosen = self.answers.means[np.arange(len(self.choices.action)), self.choices.action]
        return bool(np.allclose(of_chosen, self.choices.reward))

    def best(self) -> Array | None:
        """Whether each action pays most of those on offer, by row. None if that is not known."""
        if self.answers is None or self.answers.means is None:
            return None
        return is_best(self.answers.means, self.choices.on_offer())

    @property
    def by_phase(self) -> PhaseMeans | None:
        """What tells a simulated subject's best actions, if they are not those of the table."""
        return self.task.by_phase if self.task else None

    def words(self) -> list[str]:
        """The notes that tell the user how the design was simulated."""
        if self.answers is None:
            return [
                "Cues and outcomes are the table's. Simulated ratings are normal, and are neither "
                "rounded nor kept within a scale."
            ]
        words = [self.answers.words]
        if self.choices.shown and self.task:
            words.append("The task shows its own stimuli, in its own order.")
        elif self.choices.shown:
            words.append("Stimuli come in the table's order, whatever is chosen.")
        if self.choices.forgone is not None and not self.task:
            words.append("What the other actions are shown to have paid is as in the table.")
        if self.choices.seen is not None:
            words.append("Each subject sees what the real others chose.")
        return words


def _task_of_fit(fitted: Fitted) -> Task | None:
    """The task that the fit was given, unless the table itself settles what each action pays."""
    if fitted.result.info.get("stand_in_task", True):
        return None
    with suppress(InputError):
        _require_one_path(fitted.choices)
        payoffs_in_table(fitted.choices)
        return None
    return fitted.result.scenario.task


def _payoffs(
    choices: Choices, correct: str | None, pays: Mapping[str, str] | None, noise: float
) -> tuple[Payoffs, dict[str, Any]]:
    if correct is not None:
        with within("`correct=`"), naming_rows(choices):
            return payoffs_by_correct(correct, choices), {"correct": correct}
    if pays:
        with within("`pays=`"), naming_rows(choices):
            payoffs = payoffs_in_columns(pays, choices, noise)
        columns = {str(action): column for action, column in pays.items()}
        return payoffs, {"pays": columns} | ({"noise": noise} if noise else {})
    return payoffs_in_table(choices), {}


def _record_of(answers: MatchedTask) -> dict[str, Any]:
    """The task's keys, if they are plain data."""
    task = answers.task
    kind = {"kind": task.name or type(task).__name__}
    try:
        return kind | task.to_data()
    except InputError:
        return kind


def _require_one_path(choices: Choices) -> None:
    """A table's stimuli can be shown again only if what follows one never depends on the choice."""
    shown = choices.shown
    if not (shown and shown.leads_on):
        return
    steps = pd.DataFrame({"then": shown.then, "action": choices.action})
    is_cut_off = np.isin(np.arange(len(steps)), choices.bounds[1:] - 1)
    kinds = steps[~is_cut_off].groupby(shown.stimulus[~is_cut_off]).nunique()
    options = pd.Series(choices.options()).groupby(shown.stimulus).max()[kinds.index]
    for stimulus in kinds.index[(kinds["then"] > 1) | (kinds["action"] < options)]:
        raise InputError(
            f"the table has episodes, and does not say where an action that was not chosen at "
            f"'{shown.names[stimulus]}' would have led. Give `task=SCENARIO`."
        )


def _require_outcomes(fitted: Fitted, answers: Payoffs | MatchedTask) -> None:
    choices = fitted.choices
    if answers.outcomes is not None or choices.outcome_basis == "assumed":
        return
    for label, rule in fitted.rules.items():
        if not rule.space.rule.trusted and reads_outcomes(rule.space, choices):
            advice = "they do not follow from the rewards. Give `task=SCENARIO`."
            if isinstance(answers, MatchedTask):
                advice = "the task has some that the fit had not. Fit with this `task=`."
            raise InputError(f"{label} reads outcomes, and {advice}")
