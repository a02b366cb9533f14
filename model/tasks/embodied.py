"""The embodied model of Georgeon, Casado and Matignon (2015), Section 4."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Floats, Ints
from ...core.errors import unknown
from ...engine.guards import checked_indices

# The purposes of the draws: numbers that a subclass's own draws are unlikely to use.
_NOISE = 1_000
_OTHER_OUTCOME = 1_001


class EmbodiedTask(Task):
    """A program from action to outcome, with any memory. Reward is a function of those two alone.

    A subclass writes `interactions` and `enact`, and keeps its memory on `world`.
    """

    independent = True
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
        """Refuse bad interactions or valences now, and not on the first trial."""
        self.repertoire()

    def repertoire(self) -> Repertoire:
        """The actions and outcomes of `interactions`, and the range of their valences."""
        valences = [stage.valence for stage in self._stages()]
        reward_range = (np.nanmin(valences), np.nanmax(valences))
        return Repertoire(tuple(self.interactions()), self.outcomes, reward_range)

    def _stages(self) -> Iterator[Self]:
        """The task as it is in each of its phases."""
        yield self

    def _in_force(self, trial: int) -> Self:
        """The task as it is on one trial."""
        return self

    @cached_property
    def outcomes(self) -> tuple[str, ...]:
        """Every outcome, in the order in which `interactions` first names them."""
        named = [outcome for possible in self.interactions().values() for outcome in possible]
        return tuple(dict.fromkeys(named))

    @cached_property
    def valence(self) -> Floats:
        """r(action, outcome), which is NaN for an outcome that the action cannot have."""
        interactions = self.interactions()
        _check_valences(self, interactions)
        table = np.full((len(interactions), len(self.outcomes)), np.nan)
        for row, (action, possible) in enumerate(interactions.items()):
            for outcome, usual in possible.items():
                # A valence for "action outcome" wins over one for the outcome alone.
                valence = self.valences.get(outcome, usual)
                valence = self.valences.get(f"{action} {outcome}", valence)
                table[row, self.outcomes.index(outcome)] = valence
        return table

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Enact each action, and pay the valence of the interaction."""
        outcome = self.enact(world, action)
        if not self.trusted:
            source = f"the outcomes of {type(self).__name__}"
            outcome = checked_indices(outcome, world.size, len(self.outcomes), source)
        return outcome, self._in_force(world.trial)._valences_of(action, outcome)

    def perceive(
        self, world: Batch, action: Ints, outcome: Ints, reward: Floats
    ) -> tuple[Ints, Floats]:
        """With chance `noise`, tell another of the action's outcomes, and its valence."""
        if not self.noise:
            return outcome, reward
        is_alternative = ~np.isnan(self.valence[action])  # [organism, outcome]
        is_alternative[np.arange(world.size), outcome] = False
        n_alternatives = is_alternative.sum(axis=1)

        # Each alternative is as likely as the others.
        lot = world.uniform(_OTHER_OUTCOME) * n_alternatives
        alternative = (is_alternative.cumsum(axis=1) > lot[:, None]).argmax(axis=1)

        misled = (world.uniform(_NOISE) < self.noise) & (n_alternatives > 0)
        told = np.where(misled, alternative, outcome).astype(np.int32)
        return told, self._in_force(world.trial)._valences_of(action, told)

    def _valences_of(self, action: Ints, outcome: Ints) -> Floats:
        """`valence[action, outcome]`, by a flat index, which is quicker."""
        return self.valence.take(action * len(self.outcomes) + outcome)


def _check_valences(task: EmbodiedTask, interactions: Mapping[str, Mapping[str, float]]) -> None:
    """Refuse an action with no outcome, and a valence for something that cannot happen."""
    if not interactions or not all(interactions.values()):
        raise InputError("an embodied task needs actions, each with at least one outcome.")
    known = list(task.outcomes)
    for action, possible in interactions.items():
        known += [f"{action} {outcome}" for outcome in possible]
    for key in task.valences:
        if key not in known:
            raise InputError(unknown("outcome", key, known), "valences")
