"""The schemas of one organism (Georgeon and Ritter 2012)."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Act:
    """A primitive interaction, a schema (pre, post) of acts, or the failure of a schema.

    An act is identified by its tree, so each exists once in a memory.
    """

    length: int = 1
    weight: int = 0
    own_valence: float = 0.0
    action: int = -1
    outcome: int = -1
    pair: "tuple[Act, Act] | None" = None
    failed: "Act | None" = None

    def valence(self) -> float:
        """A schema's valence is the sum of its parts' as they are now."""
        return self.pair[0].valence() + self.pair[1].valence() if self.pair else self.own_valence


class SchemaMemory:
    """Every act that an organism knows.

    Attributes:
        followers: For each act, the schemas that begin with it, by their post.
    """

    def __init__(self) -> None:
        self.followers: dict[Act, dict[Act, Act]] = {}
        self._primitives: dict[tuple[int, int], Act] = {}
        self._failures: dict[Act, Act] = {}

    def __len__(self) -> int:
        return len(self.followers)

    def primitive(self, action: int, outcome: int, reward: float) -> Act:
        """Note an interaction. Its weight counts it, and its valence is its mean reward."""
        if (act := self._primitives.get((action, outcome))) is None:
            act = self._primitives[action, outcome] = self._add(Act(action=action, outcome=outcome))
        act.weight += 1
        act.own_valence += (reward - act.own_valence) / act.weight
        return act

    def schema(self, pre: Act, post: Act) -> Act:
        """Find or make a schema, without reinforcing it."""
        followers = self.followers[pre]
        if (act := followers.get(post)) is None:
            act = followers[post] = self._add(Act(pre.length + post.length, pair=(pre, post)))
        return act

    def failure(self, wanted: Act, got: Act) -> Act:
        """Note that trying `wanted` gave `got`."""
        if (act := self._failures.get(wanted)) is None:
            act = self._failures[wanted] = self._add(Act(wanted.length, failed=wanted))
            act.own_valence = got.valence()
        act.own_valence = (act.own_valence + got.valence()) / 2
        return act

    def _add(self, act: Act) -> Act:
        self.followers[act] = {}
        return act

    def forget(self, keep: int, in_use: Iterable[Act]) -> None:
        """Keep about `keep` acts: those in use, the heaviest and newest, and all their parts."""
        kept: set[Act] = set()

        def hold(act: Act) -> None:
            if act not in kept:
                kept.add(act)
                for part in act.pair or ([act.failed] if act.failed else []):
                    hold(part)

        for act in (*self._primitives.values(), *in_use):
            hold(act)
        for act in sorted(self.followers, key=lambda act: act.weight)[::-1]:
            if len(kept) >= keep:
                break
            hold(act)
        self._failures = {wanted: act for wanted, act in self._failures.items() if act in kept}
        self.followers = {
            pre: {post: schema for post, schema in followers.items() if schema in kept}
            for pre, followers in self.followers.items()
            if pre in kept
        }
