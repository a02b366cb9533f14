"""The schemas of one organism (Georgeon and Ritter 2012)."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...core.saving import Saved, stored_by_name


@stored_by_name
@dataclass(slots=True, eq=False)
class Act:
    """A primitive interaction, a schema (pre, post) of acts, or the failure of a schema.

    An act is identified by its tree, so each exists once in a memory.

    Attributes:
        length: The number of primitive interactions in it.
        weight: How often it has been reinforced.
        own_valence: The valence of a primitive interaction or of a failure.
        action: A primitive interaction's action.
        outcome: A primitive interaction's outcome.
        pair: A schema's pre and post.
        failed: The schema of which this is the failure.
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
        return Valences()[self]


class Valences(dict[Act, float]):
    """Acts' valences at one moment. Schemas share their parts, and each part is summed once."""

    def __missing__(self, act: Act) -> float:
        if act.pair:
            pre, post = act.pair
            valence = self[pre] + self[post]
        else:
            valence = act.own_valence
        self[act] = valence
        return valence


class SchemaMemory(Saved):
    """Every act that an organism knows.

    Attributes:
        followers: For each act, the schemas that begin with it, by their post.
    """

    _saved = ("followers", "_primitives", "_failures")

    def __init__(self) -> None:
        self.followers: dict[Act, dict[Act, Act]] = {}
        self._primitives: dict[tuple[int, int], Act] = {}
        self._failures: dict[Act, Act] = {}

    def __len__(self) -> int:
        return len(self.followers)

    def primitive(self, action: int, outcome: int, reward: float) -> Act:
        """Note an interaction. Its weight counts it, and its valence is its mean reward."""
        act = self._primitives.get((action, outcome))
        if act is None:
            act = self._add(Act(action=action, outcome=outcome))
            self._primitives[action, outcome] = act
        act.weight += 1
        act.own_valence += (reward - act.own_valence) / act.weight
        return act

    def schema(self, pre: Act, post: Act) -> Act:
        """Find or make a schema, without reinforcing it."""
        followers = self.followers[pre]
        act = followers.get(post)
        if act is None:
            act = self._add(Act(pre.length + post.length, pair=(pre, post)))
            followers[post] = act
        return act

    def failure(self, wanted: Act, got: Act) -> Act:
        """Note that trying `wanted` gave `got`. The failure's valence moves halfway to got's."""
        act = self._failures.get(wanted)
        if act is None:
            act = self._add(Act(wanted.length, own_valence=got.valence(), failed=wanted))
            self._failures[wanted] = act
        act.own_valence = (act.own_valence + got.valence()) / 2
        return act

    def _add(self, act: Act) -> Act:
        """Take in a new act, which nothing has followed yet."""
        self.followers[act] = {}
        return act

    def forget(self, keep: int, in_use: Iterable[Act]) -> None:
        """Keep about `keep` acts: those in use, the heaviest and newest, and all their parts."""
        kept: set[Act] = set()
        for act in (*self._primitives.values(), *in_use):
            _keep_with_parts(act, kept)
        lightest_and_oldest_first = sorted(self.followers, key=lambda act: act.weight)
        for act in reversed(lightest_and_oldest_first):
            if len(kept) >= keep:
                break
            _keep_with_parts(act, kept)

        self._failures = {wanted: act for wanted, act in self._failures.items() if act in kept}
        self.followers = {
            pre: {post: schema for post, schema in followers.items() if schema in kept}
            for pre, followers in self.followers.items()
            if pre in kept
        }


def _keep_with_parts(act: Act, kept: set[Act]) -> None:
    """Add an act to `kept`, with every act that it is built from."""
    if act in kept:
        return
    kept.add(act)
    if act.pair:
        for part in act.pair:
            _keep_with_parts(part, kept)
    elif act.failed:
        _keep_with_parts(act.failed, kept)
