"""The published constructivist mechanism."""

import pandas as pd

from ...core import Batch, Repertoire, parameter
from ...core.saving import Saved
from .interactions import InteractionRule, SchemaRow, interaction_name
from .schema_memory import Act, SchemaMemory, Valences

# For the estimate of memory. Few memories grow past the default capacity.
_BYTES_PER_SCHEMA = 400.0
_MOST_SCHEMAS_EXPECTED = 4_000


class Schema(InteractionRule):
    """Learns hierarchical schemas of interactions, and tries the one whose proposals weigh most.

    This is our reading of Georgeon and Ritter (2012). The 2015 paper cites an earlier text for
    its constructivist agent and does not describe it. It is told nothing about the task, and it
    does not reach that paper's "under 20 cycles" on AABB.
    """

    name = "schema"
    independent = trusted = True
    threshold: int = parameter(
        4, "The weight above which a schema counts as a regularity.", low=0, usual=(0, 10)
    )
    longest: int = parameter(
        10, "The most interactions in a proposal or in a context.", low=1, high=50, usual=(2, 20)
    )
    capacity: int = parameter(
        4_000, "The most schemas kept. When it is full, the lightest are forgotten.", low=100
    )

    def create(self, batch: Batch, column: int) -> "SchemaLearner":
        """A learner that knows no schema."""
        return SchemaLearner(self, batch.n_actions)

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """An estimate of one memory's size."""
        return _BYTES_PER_SCHEMA * min(self.capacity, _MOST_SCHEMAS_EXPECTED)

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The schemas, heaviest first. Brackets show how each is built from others."""

        def name(act: Act) -> str:
            if act.pair:
                pre, post = act.pair
                return f"({name(pre)} {name(post)})"
            if act.failed:
                return f"fail{name(act.failed)}"
            return interaction_name(batch.repertoire, act.action, act.outcome)

        rows = []
        for act in batch.minds[0].memory.followers:
            if act.pair:
                pre, post = act.pair
                row = SchemaRow(
                    name(act), name(pre), name(post), act.length, act.weight, act.valence()
                )
                rows.append(row)
        return self.schema_table(rows)


class SchemaLearner(Saved):
    """One organism's decisions. A decision may take several cycles to try.

    Attributes:
        scope: The acts that ended with the last decision. They are the context of the next.
        previous_scope: The scope before that one.
        last: The act that the last decision came to.
        wanted: The schema or the single action that it has decided on, if any.
        trying: The acts under way, outermost first, each with its pre once that has been met.
        action: What it does next.
    """

    _saved = (
        *("threshold", "longest", "capacity", "n_actions", "memory"),
        *("scope", "previous_scope", "last", "wanted", "trying", "action"),
    )

    def __init__(self, rule: Schema, n_actions: int) -> None:
        self.threshold = rule.threshold
        self.longest = rule.longest
        self.capacity = rule.capacity
        self.n_actions = n_actions
        self.memory = SchemaMemory()
        self.scope: list[Act] = []
        self.previous_scope: list[Act] = []
        self.last: Act | None = None
        self.wanted: Act | int | None = None
        self.trying: list[tuple[Act, Act | None]] = []
        self.action = 0

    def choose(self, draw: float) -> int:
        """The next action of the decision under way, or the first of a new one."""
        if self.wanted is None:
            self.wanted = self._decide(draw)
            if isinstance(self.wanted, int):
                self.action = self.wanted
            else:
                self.action = self._start_trying(self.wanted)
        return self.action

    def _decide(self, draw: float) -> Act | int:
        """Each schema whose pre is in scope proposes its post, with weight × valence.

        The schema or action with the highest sum wins. Ties are broken at random.
        """
        scores: dict[Act | int, float] = dict.fromkeys(range(self.n_actions), 0.0)
        valences = Valences()
        for context in self.scope:
            for post, schema in self.memory.followers[context].items():
                if schema.weight and post.length <= self.longest:
                    valence = valences[post]
                    target = self._target(post, valence)
                    if target is not None:
                        scores[target] = scores.get(target, 0.0) + schema.weight * valence
        highest = max(scores.values())
        best = [target for target, score in scores.items() if score == highest]
        return best[int(draw * len(best))]

    def _target(self, post: Act, valence: float) -> Act | int | None:
        """What a proposal counts for.

        A schema that is no regularity yet counts for its start, and only if it is pleasant.
        """
        target = post.failed or post
        while target.pair and target.weight <= self.threshold:
            if valence <= 0:
                return None
            pre = target.pair[0]
            target = pre.failed or pre
        return target if target.pair else target.action

    def _start_trying(self, act: Act) -> int:
        """Start to try an act, and return its first action."""
        while True:
            inner = act.pair[0] if act.pair else act.failed
            if inner is None:
                return act.action
            self.trying.append((act, None))
            act = inner

    def learn(self, action: int, outcome: int, reward: float) -> None:
        """Go on with the acts under way. When they end, reinforce what they came to."""
        enacted = self.memory.primitive(action, outcome, reward)
        while self.trying:
            act, enacted_pre = self.trying.pop()
            if enacted_pre:
                enacted = self.memory.schema(enacted_pre, enacted)
            elif act.pair and enacted is act.pair[0]:
                # The pre went as expected, so the post is next.
                self.trying.append((act, enacted))
                self.action = self._start_trying(act.pair[1])
                return
            elif act.failed and enacted is not act.failed:
                enacted = act  # a failure counts as met when its schema fails
        self._end_decision(enacted)

    def _end_decision(self, enacted: Act) -> None:
        """Reinforce the schemas that end with what was enacted, and move the scope on."""
        memory = self.memory
        ended = [enacted]
        if isinstance(self.wanted, Act) and enacted is not self.wanted:
            ended.append(memory.failure(self.wanted, enacted))

        reinforced = [memory.schema(context, act) for context in self.scope for act in ended]
        if self.last and self.previous_scope:
            last_two = memory.schema(self.last, enacted)
            reinforced += [memory.schema(context, last_two) for context in self.previous_scope]
        for schema in reinforced:
            schema.weight += 1

        # The new scope also has the enacted schema's post, and the regularities just met.
        if enacted.pair:
            ended.append(enacted.pair[1])
        for schema in reinforced:
            if schema.weight > self.threshold and schema.length <= self.longest:
                ended.append(schema)
        self.previous_scope = self.scope
        self.scope = list(dict.fromkeys(ended))  # each once, in order
        self.last = enacted
        self.wanted = None

        if len(memory) > self.capacity:
            # Free a quarter, so that forgetting is rare.
            memory.forget(self.capacity * 3 // 4, [*self.scope, *self.previous_scope])
