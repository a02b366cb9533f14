"""The base of tasks that are a table of states."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, step
from ...core.arrays import Array, Floats, Ints, Keys, compiled, inlined
from ...core.streams import SHORT_TABLE, fill_lookup, fill_uniform, first_four, one_of_four
from ...core.vector_math import select
from .episode_phases import judge_episodes
from .phases import WINDOW, Timetable, enter
from .state_tables import Setting, Tables, stimuli_of, tables_of

# The purposes of the draws.
_PAYING = 0
_MOVING = 1


def _constants(task: "StateTask", world: Batch) -> dict[str, Any]:
    return {
        **task.tables._asdict(),
        "plan": task.plan,
        "n_actions": len(world.repertoire.actions),
        "due": task._timetable.phase_after(world.trial),
        **task._draws_needed,
    }


def _steady(task: "StateTask", trial: int) -> int:
    return task._timetable.trials_left(trial)


class StateTask(Task):
    """A task in which each state shows a stimulus, and says what each action pays and leads to."""

    independent = True

    @abstractmethod
    def _settings(self) -> Sequence[Setting]:
        """What the task sets, and then each of its phases."""

    @abstractmethod
    def _action_names(self) -> tuple[str, ...]:
        """The actions."""

    def model_post_init(self, _: Any) -> None:
        """Refuse bad tables now, and not on the first trial."""
        if not self.repertoire().episodes_end and self.plan[WINDOW].any():
            raise InputError(
                "counts episodes, but every action has a `to`, so none ends.", "criterion"
            )

    @cached_property
    def _timetable(self) -> Timetable:
        return Timetable([])

    @property
    def plan(self) -> Array:
        """When each phase starts and ends: the rows `AFTER`, `RIGHT` and `WINDOW`."""
        return self._timetable.plan

    @cached_property
    def tables(self) -> Tables:
        """The states of every phase, as arrays."""
        return tables_of(self._settings(), self._action_names())

    def repertoire(self) -> Repertoire:
        """The actions, the stimuli, and the range of rewards over all phases."""
        return self._repertoire

    @cached_property
    def _repertoire(self) -> Repertoire:
        tables = self.tables
        paid = tables.rewards[tables.chances > 0]
        possible = np.append(paid, 0.0) if (tables.chances < 1).any() else paid
        return Repertoire(
            self._action_names(),
            ("unpaid", "paid"),
            (float(possible.min()), float(possible.max())),
            stimuli=tuple(dict.fromkeys(stimuli_of(self._settings()[0].states))),
            episodes_end=bool((tables.leads < self.plan.shape[1]).any()),
        )

    @cached_property
    def _draws_needed(self) -> dict[str, bool]:
        """Random numbers are most of a trial's time, so none is drawn for what is certain."""
        chances = self.tables.chances
        return {
            "pays_by_luck": bool(((chances > 0) & (chances < 1)).any()),
            "moves_by_luck": bool((self.tables.runs[:, 1] > 1).any()),
        }

    def begin(self, world: Batch) -> None:
        """Start each organism's first episode."""
        tables = self.tables
        size = world.size
        self._timetable.begin(world, self._timetable.phase_after(0))
        world.state = np.zeros(size, np.int32)
        world.stimulus = np.zeros(size, np.int32)
        world.ended = np.zeros(size, bool)
        lotteries = tables.runs, tables.cuts, tables.tickets, tables.shows
        _move(*lotteries, world.phase, world.uniform(_MOVING), world.state, world.stimulus)
        world.earned = np.zeros(size)  # in the present episode

    @step(constants=_constants, steady=_steady)
    @staticmethod
    def respond(
        shows: Ints,
        rewards: Floats,
        chances: Floats,
        leads: Ints,
        runs: Ints,
        cuts: Floats,
        tickets: Ints,
        plan: Array,
        n_actions: int,
        due: int,
        pays_by_luck: bool,
        moves_by_luck: bool,
        state: Ints,
        stimulus: Ints,
        ended: Array,
        phase: Ints,
        earned: Floats,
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
        """Pay for the action, see whether a phase is over, and move to the next state."""
        n_phases = plan.shape[1]
        draw = scratch[0]
        if pays_by_luck:
            fill_uniform(key, trial, _PAYING, draw)
        else:
            draw[:] = 0.0
        lottery = state  # the state is not needed again, until the next one is drawn
        cell = outcome
        for i in range(len(action)):
            cell[i] = (phase[i] * np.int32(len(shows)) + state[i]) * np.int32(n_actions) + action[i]
        _pay(rewards, chances, leads, cell, draw, reward, lottery)
        for i in range(len(action)):
            outcome[i] = np.int32(1.0 if reward[i] > 0 else 0.0)
        for i in range(len(action)):
            ended[i] = lottery[i] < n_phases  # it leads to a phase's `first`

        if n_phases > 1 or plan[WINDOW, 0]:
            judge_episodes(plan, reward, ended, earned, phase, recent, spent, took)
            for i in range(len(action)):
                enter(due, i, phase, recent, spent)
                lottery[i] = phase[i] if ended[i] else lottery[i]

        if moves_by_luck:
            fill_uniform(key, trial, _MOVING, draw)
        _move(runs, cuts, tickets, shows, lottery, draw, state, stimulus)

    def means_by_phase(self) -> Floats | None:
        """Where every trial is an episode: the mean over the states that show each stimulus."""
        tables, n_phases = self.tables, self.plan.shape[1]
        if (tables.leads >= n_phases).any():
            return None
        of_states = (tables.rewards * tables.chances).reshape(n_phases, len(tables.shows), -1)
        means = np.zeros((n_phases, len(self._repertoire.stimuli), of_states.shape[-1]))
        for phase, of_phase in enumerate(means):
            chance = tables.chances_of(phase)
            is_shown = np.bincount(tables.shows, chance)[tables.shows] > 0
            weight = np.where(is_shown, chance, 1.0)
            weight /= np.bincount(tables.shows, weight)[tables.shows]
            np.add.at(of_phase, tables.shows, weight[:, None] * of_states[phase])
        return means

    def stimuli_never_shown(self) -> set[int]:
        return self._out_of_reach

    @cached_property
    def _out_of_reach(self) -> set[int]:
        """The stimuli of states to which nothing leads, as with one that is only a probe."""
        shown = self.tables.shows[self.tables.tickets]
        return set(range(len(self._repertoire.stimuli))) - set(shown.ravel().tolist())

    def has_phases(self) -> bool:
        return bool(self.plan.shape[1] > 1)

    def bytes_per_organism(self) -> float:
        return float(8 * (6 + 3 * self.plan.shape[1]))

    def averages(self, world: Batch) -> dict[str, Array]:
        """The episodes that have ended, and the phase of the next trial, from 1."""
        columns = {"episodes": world._episodes}
        if self.has_phases():
            columns["phase"] = world.phase + 1
        return columns

    def results(self, world: Batch) -> dict[str, Array]:
        """The episodes and the phase, and the episodes that each phase's criterion took."""
        return self.averages(world) | self._timetable.attempts_to_criterion(world, "episodes")


@inlined
def _pay(
    rewards: Floats,
    chances: Floats,
    leads: Ints,
    cell: Ints,
    draw: Floats,
    reward: Floats,
    lottery: Ints,
) -> None:
    """Fill each organism's reward, and the lottery of its next state."""
    if len(rewards) > SHORT_TABLE:
        for i in range(len(cell)):
            own = np.uint32(cell[i])
            reward[i] = rewards[own] * (draw[i] < chances[own]) + 0.0
            lottery[i] = leads[own]
        return
    amounts, odds = first_four(rewards), first_four(chances)
    for i in range(len(cell)):
        is_paid = draw[i] < one_of_four(odds, cell[i])
        reward[i] = select(is_paid, one_of_four(amounts, cell[i]), 0.0) + 0.0
    fill_lookup(leads, cell, lottery)


@compiled
def _move(
    runs: Ints,
    cuts: Floats,
    tickets: Ints,
    shows: Ints,
    lottery: Ints,
    draw: Floats,
    state: Ints,
    stimulus: Ints,
) -> None:
    """Draw each organism's next state from its lottery."""
    if len(runs) == 1 and len(cuts) <= SHORT_TABLE:  # as where every trial is an episode
        edges = first_four(cuts)
        firsts, seconds = first_four(tickets[:, 0]), first_four(tickets[:, 1])
        for i in range(len(draw)):
            place = draw[i] * len(cuts)
            whole = np.int32(place)
            is_second = place - whole >= one_of_four(edges, whole)
            state[i] = select(is_second, one_of_four(seconds, whole), one_of_four(firsts, whole))
    else:
        for i in range(len(draw)):
            own = np.uint32(lottery[i])
            place = draw[i] * runs[own, 1]
            whole = np.int32(place)
            ticket = np.uint32(runs[own, 0] + whole)
            state[i] = tickets[ticket, np.uint32(place - whole >= cuts[ticket])]
    fill_lookup(shows, state, stimulus)
