"""The published constructivist mechanism."""

import pandas as pd

from ...core import Batch, Repertoire, parameter
from .interactions import InteractionRule, interaction_name
from .schema_memory import Act, SchemaMemory


class Schema(InteractionRule):
    """Learns hierarchical schemas of interactions, and tries the one whose proposals weigh most.

    This is our reading of Georgeon and Ritter (2012). The 2015 paper cites an earlier text for
    its constructivist agent and does not describe it. It is told nothing about the task, and it
    does not reach that paper's "under 20 cycles" on AABB.
    """

    name = "schema"
    threshold: int = parameter(
        4, "The weight above which a schema counts as a regularity.", low=0, usual=(0, 10)
    )
    longest: int = parameter(
        10, "The most interactions in a proposal or in a context.", low=1, high=50, usual=(2, 20)
    )
    capacity: int = parameter(
        4_000, "The most schemas kept. When it is full, the lightest are forgotten.", low=100
    )

    def create(self, batch: Batch, column: int) -> "SchemaMind":
        return SchemaMind(self, batch.n_actions)

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        return 400.0 * min(self.capacity, 4_000)

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The schemas, heaviest first. Brackets show how each is built from others."""

        def name(act: Act) -> str:
            if act.pair:
                return f"({name(act.pair[0])} {name(act.pair[1])})"
            if act.failed:
                return f"fail{name(act.failed)}"
            return interaction_name(batch.repertoire, act.action, act.outcome)

        rows = [
            (name(act), *map(name, act.pair), act.length, act.weight, act.valence())
            for act in batch.minds[0].memory.followers
            if act.pair
        ]
        return self.schema_table(rows)


class SchemaMind:
    """One organism's decisions. A decision may take several cycles to try."""

    def __init__(self, rule: Schema, n_actions: int) -> None:
        self.threshold, self.longest, self.capacity = rule.threshold, rule.longest, rule.capacity
        self.n_actions = n_actions
        self.memory = SchemaMemory()
        self.scope: list[Act] = []
        self.previous_scope: list[Act] = []
        self.last: Act | None = None
        self.wanted: Act | int | None = None
        # The acts being tried, outermost first, each with its pre once that has been met.
        self.trying: list[tuple[Act, Act | None]] = []
        self.action = 0

    def choose(self, draw: float) -> int:
        if self.wanted is None:
            self.wanted = self._decide(draw)
            self.action = self.wanted if isinstance(self.wanted, int) else self._begin(self.wanted)
        return self.action

    def _decide(self, draw: float) -> Act | int:
        scores: dict[Act | int, float] = dict.fromkeys(range(self.n_actions), 0.0)
        for context in self.scope:
            for post, schema in self.memory.followers[context].items():
                if schema.weight and post.length <= self.longest:
                    valence = post.valence()
                    if (target := self._target(post, valence)) is not None:
                        scores[target] = scores.get(target, 0.0) + schema.weight * valence
        top = max(scores.values())
        best = [target for target, score in scores.items() if score == top]
        return best[int(draw * len(best))]

    def _target(self, post: Act, valence: float) -> Act | int | None:
        """What a proposal votes for. A schema that is no regularity yet votes for its start."""
        target = post.failed or post
        while target.pair and target.weight <= self.threshold:
            if valence <= 0:
                return None
            target = target.pair[0].failed or target.pair[0]
        return target if target.pair else target.action

    def _begin(self, act: Act) -> int:
        """Start to try an act, and return its first action."""
        while inner := (act.pair[0] if act.pair else act.failed):
            self.trying.append((act, None))
            act = inner
        return act.action

    def learn(self, action: int, outcome: int, reward: float) -> None:
        got = self.memory.primitive(action, outcome, reward)
        while self.trying:
            act, first = self.trying.pop()
            if first:
                got = self.memory.schema(first, got)
            elif act.pair and got is act.pair[0]:
                self.trying.append((act, got))
                self.action = self._begin(act.pair[1])
                return
            elif act.failed and got is not act.failed:
                got = act  # a failure counts as met when its schema fails
        self._reinforce(got)

    def _reinforce(self, got: Act) -> None:
        memory, ended = self.memory, [got]
        if isinstance(self.wanted, Act) and got is not self.wanted:
            ended.append(memory.failure(self.wanted, got))
        reinforced = [memory.schema(context, act) for context in self.scope for act in ended]
        if self.last and self.previous_scope:
            both = memory.schema(self.last, got)
            reinforced += [memory.schema(context, both) for context in self.previous_scope]
        for schema in reinforced:
            schema.weight += 1
        regular = [s for s in reinforced if s.weight > self.threshold and s.length <= self.longest]
        scope = list(dict.fromkeys([*ended, *(got.pair or ())[1:], *regular]))
        self.previous_scope, self.scope, self.last, self.wanted = self.scope, scope, got, None
        if len(memory) > self.capacity:
            memory.forget(self.capacity * 3 // 4, [*self.scope, *self.previous_scope])
