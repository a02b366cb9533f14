"""The states of a `stimuli` task as a user writes them, and as arrays."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import pydantic

from ...core import InputError, limits, parameter
from ...core.arrays import Array, Floats, Ints
from ...core.declared import Declared
from ...core.errors import unknown, within
from ...core.stimuli import elements_in, stimulus_name
from ...core.values import Name

SHOWS = "shows"
_OFF_ONE = 1e-6  # how far from 1 the sum of typed chances may be
_ENDS = -1  # in place of a lottery, until the phase is known
_NAME = pydantic.TypeAdapter(Name)
_CHANCES = pydantic.TypeAdapter(dict[Name, Annotated[float, pydantic.Strict()]])


def _as_where(where: Any) -> Any:
    if where is None:
        return None
    try:
        if not isinstance(where, dict):
            return _NAME.validate_python(where)
        chances = _CHANCES.validate_python(where)
    except pydantic.ValidationError:
        problem = "must be a state's name, or chances such as { red = 0.5, green = 0.5 }"
        raise InputError(f"{problem}, not {where!r}.") from None
    if not abs(sum(chances.values()) - 1) <= _OFF_ONE:
        raise InputError(f"chances must sum to 1, but these sum to {sum(chances.values()):.7g}.")
    return chances


Where = Annotated[Any, pydantic.PlainValidator(_as_where)]
"""A state's name, or each of some states' chance."""


class Consequence(Declared):
    """What an action does in a state."""

    _has_frozen_lists = True

    reward: float = parameter(0.0, "What it pays.")
    chance: float = parameter(1.0, "The chance that it does. Otherwise it pays 0.", low=0, high=1)
    to: Where = parameter(
        None, "The next state: a name, or chances. Without it, the episode ends.", low=0, high=1
    )

    def model_post_init(self, _: Any) -> None:
        """Refuse a chance of nothing, which was probably meant for the move."""
        if self.chance < 1 and "reward" not in self.model_fields_set:
            problem = "is that of the reward, and there is none. For the chance of a move, write"
            raise InputError(f"{problem} to = {{ here = 0.7, there = 0.3 }}.", "chance")


def _as_states(states: Any) -> Any:
    if not isinstance(states, dict):
        raise InputError("should be a table of states, as in [task.states.red].")
    if len(states) > limits.STIMULI:
        raise InputError(f"has {len(states):,} states, and the limit is {limits.STIMULI:,}.")
    checked = {}
    for name, state in states.items():
        with within(name):
            if not isinstance(state, dict):
                raise InputError("should be a table of actions, as in left = { reward = 1 }.")
            checked[_as_where(name)] = dict(_entry(key, value) for key, value in state.items())
    if len(checked) < len(states):
        raise InputError("has two states of one name.")
    return checked


def _entry(key: Any, value: Any) -> tuple[str, Any]:
    with within(key):
        if str(key).lower() == SHOWS:
            return SHOWS, elements_in(stimulus_name(value))
        if not isinstance(value, dict | Consequence):
            raise InputError(f"should be a table such as {{ reward = 1 }}, not {value!r}.")
        return str(key).strip(), Consequence(**value) if isinstance(value, dict) else value


States = Annotated[Any, pydantic.PlainValidator(_as_states)]
"""For each state's name, its `shows` and each action's `Consequence`."""


class Setting(NamedTuple):
    """What a task or one of its phases sets, and the key under which a mistake in it lies."""

    key: tuple[Any, ...]
    first: Any
    states: Mapping[str, Mapping[str, Any]]


class Tables(NamedTuple):
    """A task as arrays. A *cell* is (phase × states + state) × actions + action.

    A *lottery* draws a state in the same time however many it has, by Walker's (1977) alias
    method. It is a run of tickets. One ticket is taken at random, and gives the first of its two
    states with the chance `cut`.

    Attributes:
        shows: Each state's stimulus.
        rewards: Each cell's reward.
        chances: Each cell's chance of it.
        leads: Each cell's lottery. Below the number of phases it is that phase's `first`, and
            the episode ends.
        runs: [lottery]: its first ticket, and how many it has.
        cuts: Each ticket's `cut`.
        tickets: [ticket]: its two states.
    """

    shows: Ints
    rewards: Floats
    chances: Floats
    leads: Ints
    runs: Ints
    cuts: Floats
    tickets: Ints

    def chances_of(self, lottery: int) -> Floats:
        """Each state's chance in a lottery."""
        first, count = self.runs[lottery]
        cuts = self.cuts[first : first + count]
        shares = np.column_stack([cuts, 1 - cuts]) / count
        states = self.tickets[first : first + count]
        return np.asarray(np.bincount(states.ravel(), shares.ravel(), len(self.shows)), np.float64)


def stimuli_of(states: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Each state's stimulus."""
    stimuli = []
    for name, state in states.items():
        with within("states", name):
            stimuli.append(stimulus_name(state.get(SHOWS, name)))
    return stimuli


def tables_of(settings: Sequence[Setting], actions: Sequence[str]) -> Tables:
    """Check a task and its phases, and make their tables. What a phase leaves out stays."""
    states = settings[0].states
    index = {name: n for n, name in enumerate(states)}
    shape = (len(settings), len(states), len(actions))
    if np.prod(shape) > limits.TABLE_CELLS:
        problem = f"phases × states × actions is more than {limits.TABLE_CELLS:,}."
        raise InputError(problem, "states")
    rewards = np.zeros(shape)
    chances = np.ones(shape)
    leads = np.full(shape, _ENDS, np.int32)
    lotteries = [{0: 1.0}] * len(settings)
    for phase, setting in enumerate(settings):
        if phase:
            rewards[phase] = rewards[phase - 1]
            chances[phase] = chances[phase - 1]
            leads[phase] = leads[phase - 1]
            lotteries[phase] = lotteries[phase - 1]
        if setting.first is not None:
            with within(*setting.key, "first"):
                lotteries[phase] = _lottery(setting.first, index)
        for name, state in setting.states.items():
            with within(*setting.key, "states", name):
                row = _index_of("state", name, index)
            for action, does in state.items():
                with within(*setting.key, "states", name, action):
                    if action == SHOWS and not phase:
                        continue
                    cell = phase, row, _action_index(action, actions)
                    rewards[cell] = does.reward
                    chances[cell] = does.chance
                    leads[cell] = _ENDS if does.to is None else len(lotteries)
                    if does.to is not None:
                        with within("to"):
                            lotteries.append(_lottery(does.to, index))
    phases = np.arange(len(settings), dtype=np.int32)[:, None, None]
    leads = np.where(leads == _ENDS, phases, leads)
    stimuli = stimuli_of(states)
    numbers = {name: n for n, name in enumerate(dict.fromkeys(stimuli))}
    shows = np.array([numbers[name] for name in stimuli], np.int32)
    return Tables(shows, rewards.ravel(), chances.ravel(), leads.ravel(), *_tickets(lotteries))


def _index_of(what: str, name: str, index: Mapping[str, int]) -> int:
    if name not in index:
        raise InputError(unknown(what, name, index))
    return index[name]


def _action_index(action: str, actions: Sequence[str]) -> int:
    if action == SHOWS:
        raise InputError("cannot change in a phase. Add a state that looks the other way.")
    if action not in actions:
        raise InputError(unknown("action", action, actions))
    return actions.index(action)


def _lottery(where: Any, index: Mapping[str, int]) -> dict[int, float]:
    chances = where if isinstance(where, dict) else {where: 1.0}
    numbered = {_index_of("state", name, index): chance for name, chance in chances.items()}
    return {state: chance for state, chance in numbered.items() if chance > 0}


def _tickets(lotteries: Sequence[Mapping[int, float]]) -> tuple[Array, Array, Array]:
    runs = []
    cuts: list[float] = []
    tickets = []
    for lottery in lotteries:
        runs.append((len(cuts), len(lottery)))
        scale = len(lottery) / sum(lottery.values())
        # Each state has this many tickets' worth. One with less is topped up from one with more.
        worth = {state: chance * scale for state, chance in lottery.items()}
        poor = [state for state in worth if worth[state] < 1]
        rich = [state for state in worth if worth[state] >= 1]
        while poor and rich:
            state = poor.pop()
            cuts.append(worth[state])
            tickets.append((state, rich[-1]))
            worth[rich[-1]] -= 1 - worth[state]
            if worth[rich[-1]] < 1:
                poor.append(rich.pop())
        for state in poor + rich:
            cuts.append(1.0)
            tickets.append((state, state))
    return np.array(runs, np.int32), np.array(cuts), np.array(tickets, np.int32)
