"""This project's own constructivist learner."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core import Batch, Repertoire, parameter
from ...core.arrays import Floats
from ...core.saving import Saved
from . import sequence_tree
from .interactions import InteractionRule, SchemaRow, interaction_name
from .sequence_search import TIE, best_replay, nearest_novelty
from .sequence_tree import INTERACTION, PARENT, WEIGHT

_RECENT_RATE = 0.01  # the recent mean valence is over about 100 cycles
_DOUBT_FROM_AGE = 300  # doubt would slow the first discoveries
_YOUTH_PER_ACTION = 500  # cycles, for each action beyond two
_LOSS_WEIGHT = 2.0  # in youth, giving up the best valence once weighs as one step of context
_ANYWHERE = -1  # in place of the interaction after which an action is untried

# For the estimate of memory. Few trees grow past the default capacity.
_BYTES_PER_SEQUENCE = 5.0
_MOST_SEQUENCES_EXPECTED = 20_000


class SchemaPlanner(InteractionRule):
    """Counts sequences of interactions, replays the best one whole, and stops at a surprise.

    This learner is Thorndike's own and was tuned on these tasks: it is not the authors'
    algorithm. It has no Q-values and no discount. When no known sequence meets its aspiration,
    it goes to the simplest situation where something is untried, and tries it. It is told
    `aspiration`, which is knowledge of the valence scale.
    """

    name = "schema-planner"
    independent = trusted = True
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

    def create(self, batch: Batch, column: int) -> "PlannerLearner":
        """A learner that remembers nothing."""
        return PlannerLearner(self, batch.n_actions, len(batch.repertoire.outcomes))

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """An estimate of one tree's size."""
        return _BYTES_PER_SEQUENCE * min(self.capacity, _MOST_SEQUENCES_EXPECTED)

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The sequences, heaviest first. Any cut of one is a schema: this is the middle cut."""
        learner = batch.minds[0]
        valences = learner.valence.ravel()
        names = [
            interaction_name(batch.repertoire, action, outcome)
            for action, outcome in np.ndindex(learner.valence.shape)
        ]

        def name(sequence: Sequence[int]) -> str:
            return " ".join(names[interaction] for interaction in sequence)

        rows = []
        sequences: list[list[int]] = [[]]  # by node. A parent comes before its children.
        for node in learner.tree[1 : learner.size].tolist():
            sequence = [*sequences[node[PARENT]], node[INTERACTION]]
            sequences.append(sequence)
            if len(sequence) > 1:
                middle = len(sequence) // 2
                row = SchemaRow(
                    schema=name(sequence),
                    pre=name(sequence[:middle]),
                    post=name(sequence[middle:]),
                    length=len(sequence),
                    weight=node[WEIGHT],
                    valence=valences[sequence].sum(),
                )
                rows.append(row)
        return self.schema_table(rows)


class PlannerLearner(Saved):
    """One organism's memory and plan.

    Attributes:
        tree: The sequences that it has met, in the first `size` rows.
        context: The nodes of its last 0, 1, 2, … interactions.
        met: How often it has met each action and outcome.
        valence: The mean reward of each action and outcome, or NaN if it has not met them.
        top: The best of those valences.
        mood: Its recent mean reward.
        untried: The actions that it has not tried right after each interaction, or `_ANYWHERE`.
        last: Its last interaction.
        plan: The interactions that it expects next.
    """

    _saved = (
        *("rule", "n_outcomes", "youth", "tree", "size", "context", "met", "valence"),
        *("top", "mood", "age", "untried", "last", "plan"),
    )

    def __init__(self, rule: SchemaPlanner, n_actions: int, n_outcomes: int) -> None:
        self.rule = rule
        self.n_outcomes = n_outcomes
        usual_youth = min(_YOUTH_PER_ACTION * (n_actions - 2), rule.patience)
        self.youth = usual_youth if rule.youth is None else rule.youth
        self.tree = sequence_tree.empty_tree()
        self.size = len(self.tree)
        self.context = sequence_tree.empty_context(rule.depth)
        self.met = np.zeros((n_actions, n_outcomes))
        self.valence = np.full((n_actions, n_outcomes), np.nan)
        self.top = -np.inf
        self.mood = 0.0
        self.age = 0
        self.untried = {_ANYWHERE: list(range(n_actions))}
        self.last = _ANYWHERE
        self.plan: list[int] = []

    def choose(self, draw: float) -> int:
        """The next action of the plan, after making a plan if there is none."""
        if not self.plan:
            self.plan = self._make_plan(draw)
        return self.plan[0] // self.n_outcomes

    def _make_plan(self, draw: float) -> list[int]:
        """Replay the best known sequence, unless something untried is more promising."""
        if self.untried[_ANYWHERE]:
            return self._plan_one_of(self.untried[_ANYWHERE], draw)

        horizon = self.rule.horizon
        doubt = self.rule.doubt if self.age >= _DOUBT_FROM_AGE else 0.0
        score, plan = best_replay(self.tree, self.context, self.valence, horizon, doubt, draw)

        untried_here = self.untried[self.last]
        promising = [action for action in untried_here if self._mean_reward(action) >= score - TIE]
        if promising:
            return self._plan_one_of(promising, draw)

        if score < self._aspiration():
            novelty = nearest_novelty(self.tree, self.context, self._loss(), horizon, doubt, draw)
            if len(novelty):
                plan = novelty
        return plan.tolist() or self._plan_one_of(range(len(self.met)), draw)

    def _aspiration(self) -> float:
        """The mean valence below which it explores: high in youth, and none once it settles."""
        rule = self.rule
        if self.age < self.youth:
            return max(rule.aspiration, self.mood + rule.ambition * self.top)
        if self.age < rule.patience:
            return rule.aspiration
        return -np.inf

    def _loss(self) -> Floats:
        """What youth holds against exploring by way of each interaction: the valence given up."""
        weight = _LOSS_WEIGHT / self.top if self.age < self.youth and self.top > 0 else 0.0
        return np.asarray(weight * (self.top - self.valence))

    def _mean_reward(self, action: int) -> float:
        """What an action has paid, over all contexts."""
        times = self.met[action]
        return float(np.nansum(times * self.valence[action]) / times.sum())

    def _plan_one_of(self, actions: Sequence[int], draw: float) -> list[int]:
        """A plan of one action, taken at random."""
        action = actions[int(draw * len(actions))]
        return [action * self.n_outcomes]

    def learn(self, action: int, outcome: int, reward: float) -> None:
        """Count the interaction, and drop the plan if it was a surprise."""
        interaction = action * self.n_outcomes + outcome
        as_planned = self.plan and self.plan[0] == interaction
        self.plan = self.plan[1:] if as_planned else []
        self.age += 1
        self._note_reward(action, outcome, reward)

        for untried in (self.untried[_ANYWHERE], self.untried[self.last]):
            if action in untried:
                untried.remove(action)
        self.last = interaction
        if interaction not in self.untried:
            self.untried[interaction] = list(range(len(self.met)))

        if self.size + self.rule.depth > len(self.tree):
            self._make_room()
        self.size = sequence_tree.count(self.tree, self.size, self.context, interaction)

    def _note_reward(self, action: int, outcome: int, reward: float) -> None:
        """Update the recent mean reward, and the mean reward of this interaction."""
        self.mood += _RECENT_RATE * (reward - self.mood)
        self.met[action, outcome] += 1
        old = self.valence[action, outcome]
        if reward != old:
            times = self.met[action, outcome]
            self.valence[action, outcome] = old + (reward - old) / times if times > 1 else reward
            self.top = float(np.nanmax(self.valence))

    def _make_room(self) -> None:
        """Make room for one cycle's new sequences: by growing, or at capacity by forgetting."""
        capacity = self.rule.capacity
        most_new = self.rule.depth
        if self.size + most_new > capacity:
            # Free a quarter, so that forgetting is rare. The empty sequence takes one row.
            keep = min(capacity * 3 // 4, capacity - most_new) - 1
            self.size = sequence_tree.forget(self.tree, self.size, self.context, keep)
        rows = min(2 * (self.size + most_new), capacity)
        if rows > len(self.tree):
            self.tree = np.pad(self.tree, ((0, rows - len(self.tree)), (0, 0)))
