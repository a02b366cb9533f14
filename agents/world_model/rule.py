"""The rule that a scenario names."""

from collections.abc import Mapping
from typing import ClassVar

import pandas as pd

from ...core import Batch, InputError, Repertoire, parameter
from ...core.arrays import Floats
from ..sequence.interactions import InteractionRule
from .automaton import LINK_COLUMNS
from .learner import WorldModelLearner
from .memory import memory_table

_MOST_ACTIONS = 32
_MOST_OUTCOMES = 256
_BYTES_PER_LINK = 2 * LINK_COLUMNS
_BYTES_PER_CYCLE = 8
_SPARE_MACHINES = 8  # newborn ones, beside the `machines`


class WorldModel(InteractionRule):
    """Infers a machine of hidden states from its actions and outcomes, and takes its best loop.

    This learner is Thorndike's own. It keeps the likeliest machines, and looks for laws, which
    are sequences that lead back to where they began. It explores while a likely machine has
    something untried, and again when it is surprised. It takes the world to be deterministic,
    though outcomes may be misperceived.
    """

    name = "world-model"
    independent = trusted = True
    releases_gil: ClassVar[bool] = True

    states: int = parameter(
        128, "The most states of a machine. Give twice a maze's, or more.", low=16, high=2_000
    )
    machines: int = parameter(60, "How many rival machines it keeps.", low=8, high=5_000)
    span: int = parameter(
        2_000, "The latest cycles, which it remembers and thinks over.", low=100, high=100_000
    )

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse a task with too many actions or outcomes for every link to be tried."""
        super().check(repertoire, traits)
        if len(repertoire.actions) > _MOST_ACTIONS or len(repertoire.outcomes) > _MOST_OUTCOMES:
            raise InputError(
                f"{self.label} takes up to {_MOST_ACTIONS} actions and {_MOST_OUTCOMES} outcomes, "
                "since it tries every action in every state.",
                "rule",
            )

    def create(self, batch: Batch, column: int) -> WorldModelLearner:
        """A learner that knows of one state, and nothing of that."""
        return WorldModelLearner(batch.repertoire, self.states, self.machines, self.span)

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """The size of its machines, their children and its history, which never grow."""
        links = 2 * (self.machines + _SPARE_MACHINES) * self.states * (len(repertoire.actions) + 1)
        return _BYTES_PER_LINK * links + _BYTES_PER_CYCLE * self.span

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The known links of the best machine, with those of its loop first."""
        return memory_table(batch.minds[0], batch.repertoire)
