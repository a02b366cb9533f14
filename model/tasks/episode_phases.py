"""Phases of a task with episodes, which each organism goes through at its own pace."""

from collections.abc import Sequence

from ...core import InputError, limits, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.errors import within
from .phases import RightOfLast, TaskPhase, Timetable, count_attempt
from .state_tables import States, Where

_ROUNDING = 1e-12  # rewards that cancel, such as 0.1 + 0.2 − 0.3, are not above 0


class EpisodeCriterion(RightOfLast):
    """Met once `right` of a phase's last `of` episodes each earned more than 0 in all."""


class StimuliPhase(TaskPhase):
    """A phase that starts after trial `after`, or once `criterion` is met in the phase before.

    What it leaves out stays as it was.
    """

    after: int | None = parameter(None, "The last trial before it.", low=0, high=limits.TRIALS)
    criterion: EpisodeCriterion | None = parameter(
        None, "What starts it for each organism, such as {right = 8, of = 10}."
    )
    first: Where = parameter(None, "Where episodes now start.", low=0, high=1)
    states: States = parameter({}, "For some states, what some actions now do.")


def episode_timetable(own: EpisodeCriterion | None, phases: Sequence[StimuliPhase]) -> Timetable:
    """Check the criteria of a task with episodes, and make its timetable.

    Args:
        own: The task's own criterion. Without one, a phase's `after` or `criterion` says when it
            starts. With one, as on `schedules`, a criterion ends the phase in whose table it is.
        phases: The later phases.
    """
    if own:
        own.require_reachable()
    for n, phase in enumerate(phases):
        with within("phases", n):
            if phase.criterion:
                phase.criterion.require_reachable()
            if not own and phase.criterion and phase.after is not None:
                raise InputError(
                    "starts by `after` or by `criterion`, not both. To start it at a criterion "
                    "or by that trial at the latest, move the criterion up to [task]."
                )
    criteria = [phase.criterion for phase in phases]
    return Timetable(phases, [own, *criteria] if own else [*criteria, None])


@compiled
def judge_episodes(
    plan: Array,
    reward: Floats,
    ended: Array,
    earned: Floats,
    phase: Ints,
    recent: Array,
    spent: Array,
    took: Floats,
) -> None:
    """Count each episode that has ended toward the criterion, and move on those who meet it."""
    for i in range(len(phase)):
        earned[i] += reward[i]
        if ended[i]:
            count_attempt(earned[i] > _ROUNDING, plan, i, phase, recent, spent, took)
            earned[i] = 0.0
