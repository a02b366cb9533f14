"""A learner's stimuli, which it comes to know one at a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import Batch, InputError, Rule
from ...core.arrays import Floats
from ...core.batch import context_of
from ...core.errors import within
from ...core.stimuli import JOIN, stimulus_name
from ..operant.value_rule import warn_if_unstable


def checked_stimulus(shows: Any, key: str) -> str:
    """The name of what a user's model shows. Only a list of names is a compound."""
    if np.iterable(shows) and not isinstance(shows, str | Mapping):
        shows = list(shows)
        if not all(isinstance(part, str) for part in shows):  # a place, say, whose order matters
            parts = (np.asarray(part).tolist() for part in shows)
            shows = str(tuple(parts)).replace(JOIN, "")
    with within(key):
        return stimulus_name(shows)


def traits_on(rule: Rule, batch: Batch) -> dict[str, Floats]:
    """What the organisms of a batch were born with, or have been given since."""
    names = [*rule.traits(), "start"]
    return {name: vars(batch)[name] for name in names if name in vars(batch)}


def with_stimulus(rule: Rule, batch: Batch, stimulus: str) -> Batch:
    """The batch, or a larger copy if it has no room for this stimulus."""
    known = batch.repertoire.stimuli
    if stimulus in known:
        return batch
    if rule.sees_stimuli:  # its tables change on trials on which this one was not yet known
        problem = f"{rule.label} must know of '{stimulus}' from its first trial on."
        raise InputError(f"{problem} Give the Learner stimuli=[...], with them all.", "stimulus")
    repertoire = replace(batch.repertoire, stimuli=(*known, stimulus))
    traits = traits_on(rule, batch)
    rule.check(repertoire, traits)
    warn_if_unstable(rule, (stimulus,), traits)
    larger = rule.newborn(batch.key, repertoire, traits)
    larger._context = replace(context_of(batch), repertoire=repertoire)
    keeps_own_tables = rule.stimulus_handling().has_own_tables  # and the numbers of their size
    state = vars(larger)
    for name, old in vars(batch).items() if known else ():
        new = state.get(name)
        if isinstance(old, np.ndarray) and isinstance(new, np.ndarray) and new.size > old.size:
            state[name] = new.astype(old.dtype)
            state[name][tuple(map(slice, old.shape))] = old
        elif isinstance(old, np.ndarray) or not keeps_own_tables:
            state[name] = old
    return larger
