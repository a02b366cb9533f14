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


class POMDP(Task):
    """Hidden states, with tables of transitions, observations and rewards.

    Give `preset`, or the tables. The outcome of a cycle is the observation of the new state.
    """

    name = "pomdp"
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

    def model_post_init(self, _: Any) -> None:
        self.repertoire()

    @cached_property
    def tables(self) -> Tables:
        given = self.to_data()
        if (preset := given.pop("preset", None)) is None:
            return Tables.checked(**given)
        if preset.lower() not in PRESETS:
            raise InputError(unknown("preset", preset, PRESETS), "preset")
        for key in given.keys() & {"transitions", "rewards"}:
            raise InputError("cannot be given beside a preset. Keep one of the two.", key)
        return Tables.checked(**PRESETS[preset.lower()] | given)

    def repertoire(self) -> Repertoire:
        tables = self.tables
        paid = tables.rewards[tables.transitions > 0]
        return Repertoire(
            tables.actions,
            tables.observations,
            (paid.min(), paid.max()),
            observations=True,
            has_valences=tables.observations_settle_rewards(),
        )

    def begin(self, world: Batch) -> None:
        world.state = world.sample(np.repeat(self.tables.start[:, None], world.size, axis=1))
        begin_chain(world)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        tables, before = self.tables, world.state
        world.state = world.sample(tables.transitions[action, before].T.copy())
        reward = tables.rewards[action, before, world.state]
        if tables.period:
            best = world.repertoire.rewards[1]  # type: ignore[index]
            extend_chain(world.chain, reward == best, world.trial, tables.period)
        return world.sample(tables.emissions[world.state].T.copy(), purpose=1), reward

    def results(self, world: Batch) -> dict[str, Array]:
        period = self.tables.period
        return {"mastered_at": mastered_at(world, period)} if period else {}

    def averages(self, world: Batch) -> dict[str, Array]:
        period = self.tables.period
        return {"mastered": mastered_at(world, period) >= 0} if period else {}
