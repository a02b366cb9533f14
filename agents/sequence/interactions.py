"""What the learners of interactions share."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from ...core import InputError, Repertoire
from ...core.arrays import Floats
from ..object_rule import ObjectRule


class SchemaRow(NamedTuple):
    """One schema in the table of an organism's memory."""

    schema: str
    pre: str
    post: str
    length: int
    weight: int
    valence: float


class InteractionRule(ObjectRule):
    """A rule that learns from interactions, and values each by its mean reward."""

    independent = True

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse a task in which an action and its outcome do not settle the reward."""
        if not repertoire.has_valences:
            raise InputError(
                f"{self.label} values an interaction by its action and outcome, but this task's "
                "rewards depend on a hidden state or on others. Use an embodied task, or a "
                "Q-learner.",
                "rule",
            )

    @staticmethod
    def schema_table(rows: list[Any]) -> pd.DataFrame:
        """Rows like `SchemaRow` as a table: the heaviest first, and of equals the shortest."""
        table = pd.DataFrame(rows, columns=list(SchemaRow._fields))
        return table.sort_values(["weight", "length"], ascending=[False, True], ignore_index=True)


def interaction_name(repertoire: Repertoire, action: int, outcome: int) -> str:
    """An interaction as "action:outcome"."""
    return f"{repertoire.actions[action]}:{repertoire.outcomes[outcome]}"
