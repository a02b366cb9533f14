"""Concurrent schedules of reinforcement, in discrete trials."""

from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter, step
from ...core.arrays import Array, Floats, Ints, Keys, compiled
from ...core.batch import context_of
from ...core.streams import fill_uniform
from ...core.values import Name
from .action_names import action_names
from .phases import Timetable
from .schedule_phases import Criterion, SchedulePhase, ScheduleTables, judge, start_phase
from .schedule_steps import advanced, is_random
from .schedule_text import FI, RI, Schedule

_ARMING = 0  # plus the action's index: the purpose of the draw that arms a random schedule
_NEVER = 2.0**62  # a count that no run reaches
_NOT_YET = -1  # in place of the last action, or of the trials since the last switch


def _constants(task: "Schedules", world: Batch) -> dict[str, Any]:
    context_of(world).purpose_of_draw(_ARMING)
    return {
        **vars(task.tables),
        "plan": task._timetable.plan,
        "has_criteria": bool(task._timetable.with_criteria),
        "due": task._timetable.phase_after(world.trial - 1),
        "due_on": world.trial,
    }


def _steady(task: "Schedules", trial: int) -> int:
    return task._timetable.trials_left(trial - 1)


class Schedules(Task):
    """Each action pays 1 on a schedule of its own.

    "FR n" pays every n-th response, and "RR n" each response with chance 1/n. "FI n" is armed n
    trials after it last paid, and "RI n" with chance 1/n before each choice. An armed reward
    waits until it is collected. "EXT" never pays.
    """

    name = "schedules"
    independent = trusted = True
    schedules: list[Schedule] = parameter(
        ..., 'One for each action, such as ["RI 4", "RI 12"].', live=True
    )
    changeover_delay: int = parameter(
        0,
        "Trials in which nothing is paid, from a switch on.",
        low=0,
        high=10**9,
        usual=(0, 10),
        live=True,
    )
    warm_up: int = parameter(0, "Trials before responses and rewards are counted.", low=0)
    criterion: Criterion | None = parameter(
        None, "Ends the first phase for each organism, such as {right = 17, of = 20}."
    )
    phases: list[SchedulePhase] = parameter(
        [], "Later phases: tables with `schedules`, and `after` unless a criterion starts them."
    )
    actions: list[Name] | None = parameter(None, "The actions' names. By default A, B, C…")

    def model_post_init(self, _: Any) -> None:
        """Refuse bad phases now, and not on the first trial."""
        if not len(self.tables.kinds):
            raise InputError("needs at least one schedule.", "schedules")
        self._timetable.phase_after(0)  # refuses phases that are out of order

    @cached_property
    def tables(self) -> ScheduleTables:
        """Every phase as arrays, beginning with the task's own schedules."""
        first = SchedulePhase(schedules=self.schedules, after=0, criterion=self.criterion)
        return ScheduleTables.of([first, *self.phases], self.repertoire().actions)

    @cached_property
    def _timetable(self) -> Timetable:
        endings = [self.criterion, *(phase.criterion for phase in self.phases)]
        return Timetable(self.phases, endings, allow_ties=True, targets=self.tables.target)

    def repertoire(self) -> Repertoire:
        """One action for each schedule, and rewards of 0 and 1."""
        actions = action_names(self.actions, len(self.schedules))
        return Repertoire(actions, ("unpaid", "paid"), (0, 1))

    def begin(self, world: Batch) -> None:
        """Start with no schedule armed and nothing counted."""
        for_each_action = (world.n_actions, world.size)
        world.progress = np.zeros(for_each_action, np.int64)
        world.responses = np.zeros(for_each_action, np.int64)
        world.rewards = np.zeros(for_each_action, np.int64)
        world.last = np.full(world.size, _NOT_YET, np.int32)  # the last action
        world.stay = np.full(world.size, _NOT_YET, np.int32)  # the trials since the last switch
        self._timetable.begin(world)

    @step(constants=_constants, steady=_steady)
    @staticmethod
    def respond(
        kinds: Array,
        sizes: Floats,
        plan: Array,
        target: Array,
        has_criteria: bool,
        due: int,
        due_on: int,
        changeover_delay: int,
        warm_up: int,
        progress: Array,
        responses: Array,
        rewards: Array,
        last: Ints,
        stay: Ints,
        phase: Ints,
        recent: Array,
        spent: Array,
        took: Floats,
        key: Keys,
        trial: int,
        action: Ints,
        outcome: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> None:
        """Advance every schedule, and pay the chosen one if it is armed."""
        if due and trial == due_on:
            start_phase(due, phase, recent, spent, progress)
        _follow_switches(last, stay, action)
        outcome[:] = 0
        draw = scratch[0]
        for k in range(len(kinds)):
            fill_uniform(key, trial, _ARMING + k, draw)
            _run_schedule(
                k,
                kinds[k],
                sizes[k],
                phase,
                progress[k],
                action,
                stay,
                changeover_delay,
                draw,
                outcome,
            )
            if trial > warm_up:
                _tally(k, responses[k], rewards[k], action, outcome)
        if has_criteria:
            judge(plan, target, action, phase, recent, spent, took, progress)
        for i in range(len(action)):
            reward[i] = outcome[i]

    def means_by_phase(self) -> Floats | None:
        """A ratio of n pays 1/n a response. What an interval pays depends on the choices before."""
        if self.changeover_delay or np.isin(self.tables.kinds, (FI, RI)).any():
            return None
        return 1 / self.tables.sizes.T[:, None]

    def take_over(self, old: Task, world: Batch, columns: Array) -> None:
        """A schedule of another kind starts from zero: a count of responses is no armed reward."""
        assert isinstance(old, Schedules)
        phase = world.phase[columns]
        same_kind = self.tables.kinds[:, phase] == old.tables.kinds[:, phase]
        world.progress[:, columns] *= same_kind

    def bytes_per_organism(self) -> float:
        # Numbers on the world, and those in the table of organisms, which is made in two copies.
        n_actions, n_phases = self.tables.kinds.shape
        on_world = 3 * n_actions + n_phases
        in_table = 2 * n_actions + len(self._timetable.with_criteria)
        return float(np.float64().nbytes * (on_world + 2 * in_table))

    def averages(self, world: Batch) -> dict[str, Array]:
        """Each action's responses and rewards since the warm-up, and the phase, from 1."""
        columns = {}
        for action, responses in zip(world.repertoire.actions, world.responses, strict=True):
            columns[f"responses_{action}"] = responses
        for action, rewards in zip(world.repertoire.actions, world.rewards, strict=True):
            columns[f"rewards_{action}"] = rewards
        if self.phases:
            columns["phase"] = world.phase + 1
        return columns

    def results(self, world: Batch) -> dict[str, Array]:
        """The counts and the phase, and the trials that each phase's criterion took."""
        return self.averages(world) | self._timetable.attempts_to_criterion(world, "trials")


@compiled
def _follow_switches(last: Ints, stay: Ints, action: Ints) -> None:
    """Keep count of the trials since each organism's last switch, if it has made one."""
    for i in range(len(action)):
        switches = (last[i] != _NOT_YET) & (action[i] != last[i])
        longer_stay = _NOT_YET if stay[i] == _NOT_YET else stay[i] + 1
        stay[i] = 0 if switches else longer_stay
        last[i] = action[i]


@compiled
def _run_schedule(
    k: int,
    kinds: Array,
    sizes: Floats,
    phase: Ints,
    progress: Array,
    action: Ints,
    stay: Ints,
    delay: int,
    draw: Floats,
    paid: Ints,
) -> None:
    """Advance the schedule of action k by a trial, and set `paid` for those who collect from it.

    `progress` counts responses (FR) or trials (FI), or is 1 while armed (RI and RR).
    """
    # One phase at a time, so that the inner loop looks nothing up and can be vectorised.
    for present in range(phase.min(), phase.max() + 1):
        kind = kinds[present]
        n = sizes[present]
        needed = 1 if is_random(kind) else int(min(n, _NEVER))
        for i in range(len(action)):
            chosen = action[i] == k
            reached = advanced(kind, n, progress[i], chosen, draw[i])
            may_collect = (stay[i] == _NOT_YET) | (stay[i] >= delay)
            collects = (reached >= needed) & chosen & may_collect
            if phase[i] == present:
                progress[i] = 0 if collects else reached
                paid[i] |= collects


@compiled
def _tally(k: int, responses: Array, rewards: Array, action: Ints, paid: Ints) -> None:
    """Count the responses on action k, and their rewards."""
    for i in range(len(action)):
        responses[i] += action[i] == k
        rewards[i] += (action[i] == k) & paid[i]
