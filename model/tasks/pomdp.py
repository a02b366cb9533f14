"""The POMDP model of Georgeon, Casado and Matignon (2015), Section 3."""

from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Array, Floats, Ints
from ...core.errors import unknown
from ...core.values import Name
from .mastery import begin_chain, extend_chain, mastered_at
from .pomdp_tables import PRESETS, Tables

# The purposes of the draws. The start is drawn before the first trial, so it can share a number.
_START = 0
_TRANSITION = 0
_OBSERVATION = 1


class POMDP(Task):
    """Hidden states, with tables of transitions, observations and rewards.

    Give `preset`, or the tables. The outcome of a cycle is the observation of the new state.
    """

    name = "pomdp"
    independent = trusted = True
    preset: str | None = parameter(None, "The paper's two-state ab, or its four-state aabb.")
    transitions: list[list[list[float]]] | None = parameter(
        None, "[action][state][next state]: the chance of each move."
    )
    rewards: list[Any] | None = parameter(
        None, "[action][state], or [action][state][next state]: the reward of each move."
    )
    emissions: list[list[float]] | None = parameter(
        None, "[state][observation]: the chance of each observation. By default there is only one."
    )
    start: list[float] | None = parameter(
        None, "Each state's chance at first. By default the first."
    )
    actions: list[Name] | None = parameter(None, "The actions' names. By default A, B, C…")
    observations: list[Name] | None = parameter(None, "Their names. By default o1, o2…")
    period: int | None = parameter(
        None,
        "If given, mastery is earning the highest reward once in every `period` cycles.",
        low=1,
    )
    stimuli: bool | None = parameter(
        None,
        "If true, every rule takes the observations for stimuli. Otherwise only those do that "
        "look ahead.",
    )

    def model_post_init(self, _: Any) -> None:
        """Refuse bad tables now, and not on the first trial."""
        self.repertoire()

    @cached_property
    def tables(self) -> Tables:
        """The tables as checked arrays. Keys that were given win over a preset's."""
        given = self.to_data()
        given.pop("stimuli", None)
        preset = given.pop("preset", None)
        if preset is None:
            return Tables.checked(**given)
        if preset.lower() not in PRESETS:
            raise InputError(unknown("preset", preset, PRESETS), "preset")
        for key in ("transitions", "rewards"):
            if key in given:
                raise InputError("cannot be given beside a preset. Keep one of the two.", key)
        settings = {**PRESETS[preset.lower()], **given}
        return Tables.checked(**settings)

    def repertoire(self) -> Repertoire:
        """The actions, the observations, and the range of rewards of the possible moves."""
        tables = self.tables
        possible_rewards = tables.rewards[tables.transitions > 0]
        return Repertoire(
            tables.actions,
            tables.observations,
            (possible_rewards.min(), possible_rewards.max()),
            observations=True,
            has_valences=tables.observations_settle_rewards(),
            stimuli=(*tables.observations, _unused("nothing yet", tables.observations)),
            stimuli_optional=self.stimuli is not True,
            outcomes_are_stimuli=True,
            episodes_end=False,
        )

    def begin(self, world: Batch) -> None:
        """Draw each organism's first state."""
        chances = np.tile(self.tables.start, (world.size, 1))
        world.state = _sample_rows(world, chances, _START)
        begin_chain(world)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Move to a new state, pay for the move, and draw an observation of the new state."""
        tables = self.tables
        before = world.state
        after = _sample_rows(world, tables.transitions[action, before], _TRANSITION)
        reward = tables.rewards[action, before, after]
        observation = _sample_rows(world, tables.emissions[after], _OBSERVATION)
        world.state = after
        if tables.period:
            highest = world.repertoire.rewards[1]  # type: ignore[index]
            extend_chain(world.chain, reward == highest, world.trial, tables.period)
        return observation, reward

    def working_bytes_per_organism(self) -> float:
        # Each organism's row of chances, over states or observations, and its transposed copy.
        return float(2 * np.float64().nbytes * max(self.tables.emissions.shape))

    def results(self, world: Batch) -> dict[str, Array]:
        """When each organism mastered the task, if it has a `period`."""
        period = self.tables.period
        return {"mastered_at": mastered_at(world, period)} if period else {}

    def averages(self, world: Batch) -> dict[str, Array]:
        """Whether each organism has mastered the task, if it has a `period`."""
        period = self.tables.period
        return {"mastered": mastered_at(world, period) >= 0} if period else {}


def _unused(name: str, taken: tuple[str, ...]) -> str:
    """A name for what is shown before the first observation."""
    return _unused(f"{name}'", taken) if name in taken else name


def _sample_rows(world: Batch, chances: Floats, purpose: int) -> Ints:
    """An index for each organism, drawn from its row of chances."""
    return world.sample(chances.T.copy(), purpose)
