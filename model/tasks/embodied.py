"""The embodied model of Georgeon, Casado and Matignon (2015), Section 4."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Floats, Ints
from ...core.errors import unknown
from ...core.registry import is_built_in
from ..engine.guards import checked_indices

_NOISE, _OTHER_OUTCOME = 1_000, 1_001  # purposes that a subclass's own draws are unlikely to use


class EmbodiedTask(Task):
    """A program from action to outcome, with any memory. Reward is a function of those two alone.

    A subclass writes `interactions` and `enact`, and keeps its memory on `world`.
    """

    noise: float = parameter(
        0.0,
        "The chance of being told another of the action's outcomes. Records keep the true one.",
        low=0,
        high=1,
        live=True,
    )
    valences: dict[str, float] = parameter(
        {}, 'Rewards to change, by outcome or by "action outcome", such as {bump = -5}.', live=True
    )

    @abstractmethod
    def interactions(self) -> Mapping[str, Mapping[str, float]]:
        """For each action, its possible outcomes and their valences."""

    @abstractmethod
    def enact(self, world: Batch, action: Ints) -> Ints:
        """Each organism's outcome. Outcomes are numbered as `interactions` first names them."""

    def model_post_init(self, _: Any) -> None:
        self.repertoire()

    def repertoire(self) -> Repertoire:
        span = np.nanmin(self.valence), np.nanmax(self.valence)
        return Repertoire(tuple(self.interactions()), self.outcomes, span)

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(o for each in self.interactions().values() for o in each))

    @cached_property
    def valence(self) -> Floats:
        """r(action, outcome), which is NaN for an outcome that the action cannot have."""
        interactions = self.interactions()
        if not interactions or not all(interactions.values()):
            raise InputError("an embodied task needs actions, each with at least one outcome.")
        pairs = [f"{action} {o}" for action, outcomes in interactions.items() for o in outcomes]
        for key in self.valences.keys() - {*self.outcomes, *pairs}:
            raise InputError(unknown("outcome", key, [*self.outcomes, *pairs]), "valences")
        table = np.full((len(interactions), len(self.outcomes)), np.nan)
        for row, (action, outcomes) in zip(table, interactions.items(), strict=True):
            for outcome, usual in outcomes.items():
                given = self.valences.get(f"{action} {outcome}", self.valences.get(outcome, usual))
                row[self.outcomes.index(outcome)] = given
        return table

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        outcome = self.enact(world, action)
        if not is_built_in(type(self)):
            source = f"the outcomes of {type(self).__name__}"
            outcome = checked_indices(outcome, world.size, len(self.outcomes), source)
        return outcome, self._valences_of(action, outcome)

    def perceive(
        self, world: Batch, action: Ints, outcome: Ints, reward: Floats
    ) -> tuple[Ints, Floats]:
        if not self.noise:
            return outcome, reward
        others = ~np.isnan(self.valence[action])
        others[np.arange(world.size), outcome] = False
        count = others.sum(axis=1)
        pick = world.uniform(_OTHER_OUTCOME) * count
        other = (others.cumsum(axis=1) > pick[:, None]).argmax(axis=1)
        misled = (world.uniform(_NOISE) < self.noise) & (count > 0)
        told = np.where(misled, other, outcome).astype(np.int32)
        return told, self._valences_of(action, told)

    def _valences_of(self, action: Ints, outcome: Ints) -> Floats:
        return self.valence.take(action * len(self.outcomes) + outcome)
