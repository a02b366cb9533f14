"""The engine's part of a batch."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from .arrays import Array, Ints, Keys
from .repertoire import Repertoire
from .saving import Saved
from .streams import PURPOSES

# The purpose of a trial's first draw that names none. For a rule, that is usually its choice.
FIRST_PURPOSE = 0


class Endings(NamedTuple):
    """The episodes that end on one trial, for a task whose outcome then opens the next episode.

    Attributes:
        ended: Whether each organism's episode ends.
        final: Whether it ends for good, so that nothing follows. Otherwise it is only cut off.
        last_outcome: Each organism's outcome within the episode that it was in.
    """

    ended: Array
    final: Array
    last_outcome: Ints

    def of(self, columns: slice) -> "Endings":
        """The endings of some of the organisms."""
        return Endings(*(values[columns] for values in self))


@dataclass(eq=False)
class Context(Saved):
    """What the engine knows of a batch. No trait or state of a rule or a task is kept here.

    Attributes:
        key: Each organism's key, from which all its random numbers follow.
        repertoire: The task's actions and outcomes.
        trial: The trial under way, from 1. It is 0 while the state is first made.
        events: Counts of things worth reporting, such as clipped steps.
        draws: How many of this trial's purposes have been handed out.
        endings: The episodes that end on this trial, if any does.
    """

    key: Keys
    repertoire: Repertoire
    trial: int = 0
    events: Counter[str] = field(default_factory=Counter)
    draws: int = 0
    endings: Endings | None = None

    _saved = ("key", "repertoire", "trial", "events")

    @property
    def size(self) -> int:
        """The number of organisms."""
        return self.key.size

    @property
    def n_actions(self) -> int:
        """The number of actions."""
        return len(self.repertoire.actions)

    def start_trial(self, trial: int) -> None:
        """Move to a trial, none of whose random numbers has been drawn."""
        self.trial = trial
        self.draws = 0
        self.endings = None

    def purpose_of_draw(self, purpose: int | None) -> int:
        """The purpose that a draw names, or else one that no draw of this trial has had."""
        if purpose is None:
            # Counting down from the last keeps clear of the small numbers that people name.
            purpose = PURPOSES - self.draws if self.draws else FIRST_PURPOSE
            self.draws += 1
        elif purpose == FIRST_PURPOSE and not self.draws:
            self.draws = 1
        return purpose

    def take(self, columns: Array) -> "Context":
        """The context of some of the organisms. Their events are counted with the whole's."""
        part = Context.__new__(Context)  # `dataclasses.replace` would slow a lone step by a tenth
        vars(part).update(vars(self), key=self.key[columns])
        return part
