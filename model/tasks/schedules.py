"""Concurrent schedules of reinforcement, in discrete trials."""

from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.values import Name
from .payoff_task import action_names
from .schedule_phases import KINDS, Criterion, Plan, Schedule, SchedulePhase

FR, RR, FI, RI = map(KINDS.index, ("FR", "RR", "FI", "RI"))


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
        if not len(self.plan.kinds):
            raise InputError("needs at least one schedule.", "schedules")

    @cached_property
    def plan(self) -> Plan:
        first = SchedulePhase(schedules=self.schedules, after=0, criterion=self.criterion)
        return Plan.of([first, *self.phases], self.repertoire().actions)

    def repertoire(self) -> Repertoire:
        return Repertoire(
            action_names(self.actions, len(self.schedules)), ("unpaid", "paid"), (0, 1)
        )

    def begin(self, world: Batch) -> None:
        world.progress, world.responses, world.rewards = np.zeros(
            (3, world.n_actions, world.size), np.int64
        )
        world.last, world.stay = np.full((2, world.size), -1, np.int32)
        self.plan.begin(world)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        plan = self.plan
        plan.start_due_phases(world)
        free = _past_changeover(world.last, world.stay, action, self.changeover_delay)
        paid = np.zeros(world.size, np.int32)
        for k in range(world.n_actions):
            schedule = plan.kinds[k], plan.sizes[k], world.phase
            _run_schedule(*schedule, world.progress[k], action == k, free, world.uniform(k), paid)
        if world.trial > self.warm_up:
            _tally(world.responses, world.rewards, action, paid)
        plan.judge(world, action)
        return paid, paid.astype(np.float64)

    def averages(self, world: Batch) -> dict[str, Array]:
        names = list(enumerate(world.repertoire.actions))
        counts = {
            f"{m}_{a}": getattr(world, m)[k] for m in ("responses", "rewards") for k, a in names
        }
        return counts | ({"phase": world.phase + 1} if self.phases else {})

    def results(self, world: Batch) -> dict[str, Array]:
        took = {
            f"trials_to_criterion_{n + 1}": world.took[n] for n in np.flatnonzero(self.plan.window)
        }
        return self.averages(world) | took


@compiled
def _past_changeover(last: Ints, stay: Ints, action: Ints, delay: int) -> Array:
    """Whether each organism's last switch, if it has made one, is `delay` trials or more behind."""
    free = np.empty(action.size, np.bool_)
    for i in range(action.size):
        switched = last[i] >= 0 and action[i] != last[i]
        stay[i] = 0 if switched else stay[i] + (stay[i] >= 0)
        last[i], free[i] = action[i], stay[i] < 0 or stay[i] >= delay
    return free


@compiled
def _run_schedule(
    kinds: Array,
    sizes: Floats,
    phase: Ints,
    progress: Array,
    chosen: Array,
    free: Array,
    draw: Floats,
    paid: Ints,
) -> None:
    """`progress` counts responses (FR) or trials (FI), or is 1 once armed (RI and RR)."""
    for i in range(phase.size):
        kind, n = kinds[phase[i]], sizes[phase[i]]
        if kind in (FR, FI):
            progress[i] += chosen[i] or kind == FI
            armed = progress[i] >= n
        else:
            armed = (kind == RI and progress[i] > 0) or (kind in (RI, RR) and draw[i] * n < 1)
            progress[i] = armed
        if armed and chosen[i] and free[i]:
            paid[i], progress[i] = 1, 0


@compiled
def _tally(responses: Array, rewards: Array, action: Ints, paid: Ints) -> None:
    for i in range(action.size):
        responses[action[i], i] += 1
        rewards[action[i], i] += paid[i]
