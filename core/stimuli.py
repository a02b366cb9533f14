"""Stimuli: their names, their elements, and how a rule's state is kept for each."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from . import limits
from .arrays import Ints
from .batch import Batch
from .errors import InputError, unknown

JOIN = "+"  # between the elements of a compound
_JOINING = re.compile(r"\+(?=\s*[^+\s])")  # one that ends a name, as in CS+, belongs to it
NOTHING = -1  # in place of a stimulus, after an episode's end

EPISODE_STATE = frozenset({"stimulus_index", "next_stimulus_index", "episode_ends"})
"""What the batch of a rule that is shown stimuli holds of each organism's trial."""

CUES = frozenset({"cues", "next_cues", "stimuli", "next_stimuli"})
"""What the batch of a rule that `sees_stimuli` holds as well."""

PREDICTION_ERROR = "prediction_error"
"""Where `learn` reports its δ. It is of the last trial, whatever the stimulus."""


def elements_in(stimulus: str) -> list[str]:
    """The elements of a stimulus, as they are written."""
    return [element.strip() for element in _JOINING.split(stimulus)]


def stimulus_name(shows: str | Iterable[Any]) -> str:
    """One name for each look: its elements, sorted and joined by `+`.

    Raises:
        InputError: There is no element, or one is blank, or there are too many.
    """
    parts = [shows] if isinstance(shows, str) or not isinstance(shows, Iterable) else shows
    elements = {element for part in parts for element in elements_in(str(part))}
    if not elements or "" in elements or isinstance(shows, Mapping):
        raise InputError(f'needs elements with names, as in "tone+light", not {shows!r}.')
    if len(elements) > limits.ELEMENTS:
        raise InputError(f"has {len(elements):,} elements, and the limit is {limits.ELEMENTS}.")
    return JOIN.join(sorted(elements))


class Elements(NamedTuple):
    """What some stimuli are made of.

    Attributes:
        names: The elements, in the order in which they first come.
        table: [stimulus, place]: the index of each of its elements.
        counts: How many each stimulus has.
    """

    names: tuple[str, ...]
    table: Ints
    counts: Ints


@lru_cache(maxsize=64)
def elements_of(stimuli: tuple[str, ...]) -> Elements:
    """The elements of some stimuli."""
    index: dict[str, int] = {}
    compounds = [dict.fromkeys(elements_in(name)) for name in stimuli]
    rows = [[index.setdefault(element, len(index)) for element in each] for each in compounds]
    counts = np.array([len(row) for row in rows], np.int32)
    table = np.zeros((len(rows), counts.max()), np.int32)
    for cells, row in zip(table, rows, strict=True):
        cells[: len(row)] = row
    return Elements(tuple(index), table, counts)


def checked_saliences(saliences: Any, stimuli: tuple[str, ...]) -> tuple[tuple[str, float], ...]:
    """Saliences by cue, as a repertoire has them. Each cue must be among any stimuli given."""
    if not isinstance(saliences, Mapping):
        raise InputError(f'must be like {{"tone": 0.5}}, not {saliences!r}.', "salience")
    for cue, salience in saliences.items():
        if stimuli and cue not in elements_of(stimuli).names:
            raise InputError(unknown("cue", cue, elements_of(stimuli).names), "salience")
        if not (isinstance(salience, Real) and 0 <= float(salience) <= limits.NUMBER):
            raise InputError(f"must be a number of 0 or more, not {salience!r}.", f"salience.{cue}")
    return tuple((str(cue), float(salience)) for cue, salience in saliences.items())


class StimulusHandling(NamedTuple):
    """How a rule deals with stimuli. By default, all its state is copied for each of them.

    Attributes:
        copied: The state that is kept for each whole stimulus. None stands for all the rest.
        by_element: State that is a sum over the present elements, which each get all its change.
        whole: The other state of such a rule, which is meant to be kept for each whole compound.
        ahead: State whose value for the next stimulus `learn` gets, as `next_<name>`.
        learn: A step that stands for `learn`, where there are stimuli.
        takes_observations: It takes a POMDP's or an environment's observations for stimuli.
        weighs_all_actions: Its learning takes every action to be on offer.
    """

    copied: tuple[str, ...] | None = None
    by_element: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    ahead: tuple[str, ...] = ()
    learn: Any = None
    takes_observations: bool = False
    weighs_all_actions: bool = False

    @property
    def has_own_tables(self) -> bool:
        """Whether the rule tells stimuli apart by itself, so that nothing is copied."""
        return self.copied == ()


def begin_episodes(batch: Batch) -> None:
    """Give a rule's batch its `EPISODE_STATE`. As it stands, each trial is an episode."""
    batch.stimulus_index = np.zeros(batch.size, np.int32)
    batch.next_stimulus_index = np.full(batch.size, NOTHING, np.int32)
    batch.episode_ends = np.ones(batch.size, bool)
