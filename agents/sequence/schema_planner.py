"""This project's own constructivist learner."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core import Batch, Repertoire, parameter
from ...core.arrays import Floats
from . import sequence_tree
from .interactions import InteractionRule, interaction_name
from .sequence_tree import INTERACTION, PARENT, WEIGHT

_MOOD_RATE = 0.01  # the recent mean valence is over about 100 cycles
_CREDULOUS = 300  # cycles before doubt sets in, since it would slow the first discoveries
_THRIFT = 2.0  # in youth, giving up the best valence once weighs as much as one step of context


class SchemaPlanner(InteractionRule):
    """Counts sequences of interactions, replays the best one whole, and stops at a surprise.

    This learner is Thorndike's own and was tuned on these tasks: it is not the authors'
    algorithm. It has no Q-values and no discount. When no known sequence meets its aspiration,
    it goes to the simplest situation where something is untried, and tries it. It is told
    `aspiration`, which is knowledge of the valence scale.
    """

    name = "schema-planner"
    depth: int = parameter(12, "The longest sequence remembered.", low=2, high=50, usual=(2, 16))
    horizon: int = parameter(6, "The longest plan.", low=1, high=20, usual=(1, 10))
    aspiration: float = parameter(-0.1, "The mean valence below which it explores.", usual=(-2, 2))
    ambition: float = parameter(
        0.3,
        "In youth, it aspires to its recent mean plus this share of the best valence it has met.",
        low=0,
        usual=(0, 1),
    )
    youth: int | None = parameter(
        None,
        "Cycles of ambition. By default 500 for each action beyond two, up to `patience`.",
        low=0,
    )
    patience: int = parameter(
        2_000, "Cycles after which it settles for what it has found.", low=0, usual=(0, 10_000)
    )
    doubt: float = parameter(
        1.0,
        "How many observations a shorter context's odds count for in a longer one.",
        low=0,
        usual=(0, 4),
    )
    capacity: int = parameter(
        20_000,
        "The most sequences kept. When it is full, the rarest are forgotten.",
        low=100,
        high=10**9,
    )

    def create(self, batch: Batch, column: int) -> "PlannerMind":
        return PlannerMind(self, batch.n_actions, len(batch.repertoire.outcomes))

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        return 5.0 * min(self.capacity, 20_000)

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The sequences, heaviest first. Any cut of one is a schema: this is the middle cut."""
        mind = batch.minds[0]
        valences, rows = mind.valence.ravel(), []
        names = [
            interaction_name(batch.repertoire, *pair) for pair in np.ndindex(mind.valence.shape)
        ]

        def name(sequence: Sequence[int]) -> str:
            return " ".join(names[interaction] for interaction in sequence)

        sequences: list[tuple[int, ...]] = [()]
        for node in mind.tree[1 : mind.size].tolist():
            sequences.append(whole := (*sequences[node[PARENT]], node[INTERACTION]))
            if middle := len(whole) // 2:
                cuts = whole, whole[:middle], whole[middle:]
                rows.append(
                    (*map(name, cuts), len(whole), node[WEIGHT], valences[list(whole)].sum())
                )
        return self.schema_table(rows)


class PlannerMind:
    """One organism's memory and plan."""

    def __init__(self, rule: SchemaPlanner, n_actions: int, n_outcomes: int) -> None:
        self.rule, self.n_outcomes = rule, n_outcomes
        usual_youth = min(500 * (n_actions - 2), rule.patience)
        self.youth = usual_youth if rule.youth is None else rule.youth
        self.tree, self.size = sequence_tree.seedling(), 1
        self.context = np.array([0] + [-1] * rule.depth, np.int32)
        self.met = np.zeros((n_actions, n_outcomes))
        self.valence = np.full((n_actions, n_outcomes), np.nan)
        self.top = -np.inf  # the best valence that it has met
        self.mood = 0.0  # its recent mean valence
        self.age = 0
        # What it has not tried at all (under -1), and not right after each interaction.
        self.untried = {-1: list(range(n_actions))}
        self.last = -1
        self.plan: list[int] = []

    def choose(self, draw: float) -> int:
        if not self.plan:
            self.plan = self._decide(draw)
        return self.plan[0] // self.n_outcomes

    def _decide(self, draw: float) -> list[int]:
        if self.untried[-1]:
            return self._one_of(self.untried[-1], draw)
        how = self.rule.horizon, self.rule.doubt if self.age >= _CREDULOUS else 0.0, draw
        score, plan = sequence_tree.best_replay(self.tree, self.context, self.valence, *how)
        if promising := [a for a in self.untried[self.last] if self._usual(a) >= score - 1e-9]:
            return self._one_of(promising, draw)
        if score < self._aspiration():
            trial = sequence_tree.nearest_novelty(self.tree, self.context, self._loss(), *how)
            plan = trial if len(trial) else plan
        return plan.tolist() or self._one_of(range(len(self.met)), draw)

    def _aspiration(self) -> float:
        if self.age < self.youth:
            return max(self.rule.aspiration, self.mood + self.rule.ambition * self.top)
        return self.rule.aspiration if self.age < self.rule.patience else -np.inf

    def _loss(self) -> Floats:
        """What youth holds against exploring by way of each interaction: the valence given up."""
        thrift = _THRIFT / self.top if self.age < self.youth and self.top > 0 else 0.0
        return np.asarray(thrift * (self.top - self.valence))

    def _usual(self, action: int) -> float:
        return float(np.nansum(self.met[action] * self.valence[action]) / self.met[action].sum())

    def _one_of(self, actions: Sequence[int], draw: float) -> list[int]:
        return [actions[int(draw * len(actions))] * self.n_outcomes]

    def learn(self, action: int, outcome: int, reward: float) -> None:
        interaction = action * self.n_outcomes + outcome
        self.plan = self.plan[1:] if self.plan[:1] == [interaction] else []
        self._value(action, outcome, reward)
        for untried in (self.untried[-1], self.untried[self.last]):
            if action in untried:
                untried.remove(action)
        self.last = interaction
        if interaction not in self.untried:
            self.untried[interaction] = list(range(len(self.met)))
        if self.size + self.rule.depth > len(self.tree):
            self._make_room()
        self.size = sequence_tree.count(self.tree, self.size, self.context, interaction)

    def _value(self, action: int, outcome: int, reward: float) -> None:
        self.age += 1
        self.mood += _MOOD_RATE * (reward - self.mood)
        self.met[action, outcome] += 1
        if reward != (old := self.valence[action, outcome]):
            times = self.met[action, outcome]
            self.valence[action, outcome] = old + (reward - old) / times if times > 1 else reward
            self.top = float(np.nanmax(self.valence))

    def _make_room(self) -> None:
        capacity, depth = self.rule.capacity, self.rule.depth
        if self.size + depth > capacity:
            keep = min(capacity * 3 // 4, capacity - depth) - 1
            self.size = sequence_tree.forget(self.tree, self.size, self.context, keep)
        rows = min(2 * (self.size + depth), capacity)
        if rows > len(self.tree):
            self.tree = np.pad(self.tree, ((0, rows - len(self.tree)), (0, 0)))
