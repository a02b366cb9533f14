"""`task=`: a scenario's task answers, in the names and numbers that the fitted rule knows."""

from typing import NamedTuple

import numpy as np

from ...core import Batch, InputError, Task, streams
from ...core.arrays import Floats, Ints
from ...data.choices import Choices
from ...data.reading import TaskLike
from ...data.wording import counted
from ...engine.episodes import begin_world
from ...engine.inputs import inputs_on
from ...model import Scenario
from ...model.tasks.phases import phases_of
from .luck import PARTLY_SHARED, Luck
from .task_means import (
    IF_COUNTERBALANCED,
    IncomparableError,
    PhaseMeans,
    actions_in,
    means_of,
    numbers_in,
)

_STARTS = 50  # organisms, to see whether a task starts them all alike
_ONLY_RULES = (
    "Only its rules are held fixed: each simulated subject has new draws, and its own drift or "
    "reversals where the task makes any."
)
_MAY_FLAG = "If it is not your design, a right rule will be flagged."


class MatchedTask(NamedTuple):
    """A task, as the subjects of a table face it.

    Attributes:
        task: The task.
        actions: The task's number for each of the table's actions.
        outcomes: The table's number for each of the task's outcomes. None if it lacks some.
        means: Each action's mean reward on each row, if the task tells it.
        by_phase: What tells those of a simulated subject, if they are not the table's.
        words: What the user is told of it.
    """

    task: Task
    actions: Ints
    outcomes: Ints | None
    means: Floats | None
    by_phase: PhaseMeans | None
    words: str

    @classmethod
    def of(cls, source: TaskLike, choices: Choices) -> "MatchedTask":
        """From a task, or a scenario that has it.

        Raises:
            InputError: The table's subjects cannot have faced this task.
        """
        task = task_in(source)
        repertoire = task.repertoire_of(0)
        actions = actions_in(task, choices)
        _require_same_sight(task, choices)
        _require_same_inputs(task, choices)
        outcomes = numbers_in(choices.repertoire.outcomes, repertoire.outcomes)
        words = f"Each block faces the task ({task.name or type(task).__name__}) from its start."
        if choices.skipped:
            _require_no_timetable(task, choices)
            words += f" It does not count the table's {counted(choices.skipped, 'skipped row')}."
        law = task.law(1)
        if law is None or law.sure or law.binary:  # the range leaves normal noise aside
            _require_possible_rewards(repertoire.rewards, choices)
        means, about_means = _compared(task, choices)
        by_phase = None if means is None else PhaseMeans.of(task, choices)
        known_outcomes = outcomes if (outcomes >= 0).all() else None
        return cls(task, actions, known_outcomes, means, by_phase, f"{words} {about_means}")


def _compared(task: Task, choices: Choices) -> tuple[Floats | None, str]:
    """The task's means on the table's rows, if they are known, and what is held fixed of them."""
    doubt = "what this task pays cannot be compared with the table row by row."
    try:
        means = means_of(task, choices)
    except IncomparableError as error:
        means, doubt = None, str(error)
    if means is None:
        return None, f"{_ONLY_RULES} Take care: {doubt} {_MAY_FLAG}"
    if task.law(1) is not None:
        return means, _about_draws(means, choices)
    basis = "The best action follows from its mean rewards, which the table does not contradict."
    return means, f"{_ONLY_RULES} {basis} {IF_COUNTERBALANCED}"


def _about_draws(means: Floats, choices: Choices) -> str:
    """What is held fixed of a task's `law`.

    Raises:
        InputError: One schedule of draws paid all the subjects.
    """
    luck = Luck.of(choices, means)
    if luck.is_shared:
        raise InputError(
            "subjects who chose alike on the same trial were always paid alike, so one schedule of "
            "draws served them all, where the task would draw anew for each. Give `pays=`, with "
            "columns of the payoffs, their chances or their means."
        )
    words = "Its mean rewards are held fixed, and any draws are new for each simulated subject."
    return f"{words} {PARTLY_SHARED}" if luck.is_partly_shared else words


def task_in(source: TaskLike) -> Task:
    """A task for subjects who earn on their own, or that of a scenario."""
    if not isinstance(source, Task):
        scenario = Scenario.load(source)
        if scenario.changes:
            raise InputError("a scenario's `changes` are not played. Write them as phases.")
        source = scenario.task
    if source.together:
        raise InputError("needs subjects that earn on their own, with no game or yoking.")
    return source


def _require_same_sight(task: Task, choices: Choices) -> None:
    repertoire = task.repertoire_of(0)
    if choices.shown and not repertoire.stimuli:
        raise InputError(
            "the fit had `stimulus=`, but the task shows none. Give a task that does, or "
            "`correct=` or `pays=`."
        )
    if repertoire.stimuli and not (choices.shown or repertoire.stimuli_optional):
        raise InputError("the task shows stimuli, but the fit had none. Fit with `stimulus=`.")
    if choices.shown and len(choices.offered) and not choices.offered.all():
        raise InputError(
            "the task would show its own stimuli, to which the table's offers do not belong. Give "
            "`correct=` or `pays=`."
        )
    has_several = choices.shown and len(repertoire.stimuli) > 1 and not choices.shown.leads_on
    if has_several and not choices.scored.all():
        raise InputError(
            "the task would show its own stimuli, to which the table's unscored choices do not "
            "belong. Give `correct=` or `pays=`."
        )


def _require_same_inputs(task: Task, choices: Choices) -> None:
    """An input with which the task starts every organism must also start every block."""
    names = choices.repertoire.inputs
    if choices.inputs is None or not set(names) <= set(task.repertoire().inputs):
        return
    world = Batch(streams.keys(0, 0, _STARTS), task.repertoire())
    begin_world(task, world)
    firsts = choices.bounds[:-1]
    for name, of_task, of_table in zip(
        names, inputs_on(world, names).T, choices.inputs.T, strict=True
    ):
        for row in firsts[(of_table[firsts] != of_task[0]) & (np.ptp(of_task) == 0)][:1]:
            raise InputError(
                f"the task does not agree with the table. It starts with {name} = {of_task[0]:g}, "
                f"and {choices.place(row)} with {of_table[row]:g}. A task without that input, "
                "`correct=` and `pays=` all keep the table's."
            )


def _require_no_timetable(task: Task, choices: Choices) -> None:
    """Without its missed trials, a block would meet the task's changes later than it did."""
    longest = int(choices.lengths.max())
    is_timed = any(phase.after for phase in phases_of(task))
    if is_timed or (task.law(1) is not None and len(list(task.spans(0, longest))) > 1):
        raise InputError(
            f"the task changes on set trials, but the table has "
            f"{counted(choices.skipped, 'missed trial')}, so its rows would be out of step with "
            "the task. Give `correct=` or `pays=`, whose columns stay with their rows."
        )


def _require_possible_rewards(rewards: tuple[float, float] | None, choices: Choices) -> None:
    low, high = rewards or (-np.inf, np.inf)
    for row in np.flatnonzero((choices.reward < low) | (choices.reward > high))[:1]:
        raise InputError(
            f"the task does not agree with the table. It pays from {low:g} to {high:g}, and the "
            f"reward at {choices.place(row)} is {choices.reward[row]:g}."
        )
