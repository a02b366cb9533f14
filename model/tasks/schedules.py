"""Concurrent schedules of reinforcement, in discrete trials."""

from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.values import Name
from .action_names import action_names
from .schedule_phases import Criterion, Plan, SchedulePhase
from .schedule_text import FI, FR, RI, RR, Schedule

_ARMING = 0  # plus the action's index: the purpose of the draw that arms a random schedule
_NOT_YET = -1  # in place of the last action, or of the trials since the last switch


class Schedules(Task):
    """Each action pays 1 on a schedule of its own.

    "FR n" pays every n-th response, and "RR n" each response with chance 1/n. "FI n" is armed n
    trials after it last paid, and "RI n" with chance 1/n before each choice. An armed reward
    waits until it is collected. "EXT" never pays.
    """

    name = "schedules"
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
        if not len(self.plan.kinds):
            raise InputError("needs at least one schedule.", "schedules")

    @cached_property
    def plan(self) -> Plan:
        """Every phase as arrays, beginning with the task's own schedules."""
        first = SchedulePhase(schedules=self.schedules, after=0, criterion=self.criterion)
        return Plan.of([first, *self.phases], self.repertoire().actions)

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
        self.plan.begin(world)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Advance every schedule, and pay the chosen one if it is armed."""
        plan = self.plan
        plan.start_due_phases(world)
        may_collect = _past_changeover(world.last, world.stay, action, self.changeover_delay)
        paid = np.zeros(world.size, np.int32)
        for k in range(world.n_actions):
            _run_schedule(
                plan.kinds[k],
                plan.sizes[k],
                world.phase,
                world.progress[k],
                action == k,
                may_collect,
                world.uniform(_ARMING + k),
                paid,
            )
        if world.trial > self.warm_up:
            _tally(world.responses, world.rewards, action, paid)
        plan.judge(world, action)
        return paid, paid.astype(np.float64)

    def _take_over(self, old: Task, world: Batch, columns: Array) -> None:
        """A schedule of another kind starts from zero: a count of responses is no armed reward."""
        assert isinstance(old, Schedules)
        phase = world.phase[columns]
        same_kind = self.plan.kinds[:, phase] == old.plan.kinds[:, phase]
        world.progress[:, columns] *= same_kind

    def _kept_bytes(self) -> float:
        # Numbers on the world, and those in the table of organisms, which is made in two copies.
        n_actions, n_phases = self.plan.kinds.shape
        on_world = 3 * n_actions + n_phases
        in_table = 2 * n_actions + np.count_nonzero(self.plan.window)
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
        """The same counts, and the trials that each phase's criterion took."""
        columns = dict(self.averages(world))
        for phase in np.flatnonzero(self.plan.window):
            columns[f"trials_to_criterion_{phase + 1}"] = world.took[phase]
        return columns


@compiled
def _past_changeover(last: Ints, stay: Ints, action: Ints, delay: int) -> Array:
    """Whether each organism's last switch, if it has made one, is `delay` trials or more behind."""
    may_collect = np.empty(action.size, np.bool_)
    for i in range(action.size):
        switches = last[i] != _NOT_YET and action[i] != last[i]
        longer_stay = _NOT_YET if stay[i] == _NOT_YET else stay[i] + 1
        stay[i] = 0 if switches else longer_stay
        last[i] = action[i]
        may_collect[i] = stay[i] == _NOT_YET or stay[i] >= delay
    return may_collect


@compiled
def _run_schedule(
    kinds: Array,
    sizes: Floats,
    phase: Ints,
    progress: Array,
    chosen: Array,
    may_collect: Array,
    draw: Floats,
    paid: Ints,
) -> None:
    """Advance one action's schedule by a trial, and set `paid` for those who collect from it.

    `progress` counts responses (FR) or trials (FI), or is 1 while armed (RI and RR).
    """
    for i in range(phase.size):
        kind = kinds[phase[i]]
        n = sizes[phase[i]]
        if kind == FR:
            progress[i] += chosen[i]
            armed = progress[i] >= n
        elif kind == FI:
            progress[i] += 1
            armed = progress[i] >= n
        else:
            still_armed = kind == RI and progress[i] > 0
            newly_armed = kind in (RI, RR) and draw[i] * n < 1
            armed = still_armed or newly_armed
            progress[i] = armed
        if armed and chosen[i] and may_collect[i]:
            paid[i] = 1
            progress[i] = 0


@compiled
def _tally(responses: Array, rewards: Array, action: Ints, paid: Ints) -> None:
    """Count each organism's response and its reward, under its action."""
    for i in range(action.size):
        responses[action[i], i] += 1
        rewards[action[i], i] += paid[i]
