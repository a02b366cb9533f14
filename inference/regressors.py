"""Each trial's probabilities, and the rule's own state, just before the choice."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..core import Batch, Rule, copying
from ..core.arrays import Array, Floats, Ints
from ..core.stimuli import NOTHING
from ..core.stimulus_state import STORED, stimulus_state_of
from ..data.choices import Choices
from .likelihood import Conditions, Likelihood
from .parameter_space import ParameterSpace

_TRACE = 1e-305  # is added to each action on offer, so that only the others have exactly 0


def regressors_table(
    space: ParameterSpace, choices: Choices, traits: Mapping[str, Floats], conditions: Conditions
) -> pd.DataFrame:
    """One rule's rows of regressors.parquet, with these traits in each condition."""
    states = _states(space, choices, traits, conditions)
    lapse = traits["lapse"][conditions.of_row]
    states["p"] = _as_chosen_from(states["p"], choices, lapse)
    rows = np.arange(len(choices.action))
    of_next_stimulus = [f"next_{name}" for name in space.rule.stimulus_handling().ahead]
    columns: dict[str, Any] = {"rule": space.label}
    for name, values in states.items():
        if values.ndim == 2:
            for action, of_action in zip(choices.actions, values, strict=True):
                columns[f"{name}_{action}"] = of_action
            if name not in of_next_stimulus:
                columns[f"chosen_{name}"] = values[choices.action, rows]
        elif name not in space.rule.traits():
            columns[name] = values
    error = space.rule.prediction_error(_as_batch(states, space), choices.action, choices.reward)
    if error is not None:
        columns["prediction_error"] = error
    if choices.seen is not None:
        for action, counts in zip(choices.actions, choices.seen.T, strict=True):
            columns.setdefault(f"seen_{action}", counts)  # unless the rule has a state of that name
    return choices.trials.assign(**columns)


def _as_batch(states: Mapping[str, Floats], space: ParameterSpace) -> Batch:
    """A batch with a column for each row of the table, in its state before that trial."""
    batch = Batch(np.zeros(states["p"].shape[-1], np.uint64), space.repertoire)
    vars(batch).update(states)
    return batch


def _states(
    space: ParameterSpace, choices: Choices, traits: Mapping[str, Floats], conditions: Conditions
) -> dict[str, Floats]:
    """Each state that is one number, or one for each action, with the table's rows as last axis."""
    states: dict[str, Floats] = {}
    shapes = ((), (len(choices.actions),))

    def observe(batch: Batch, p: Floats, rows: Array) -> None:
        arrays = _present_state(space.rule, batch)
        if space.shown:
            arrays |= _state_ahead(space.rule, batch, space.shown.then[rows])
        for name, array in (arrays | {"p": p}).items():
            if array.dtype == np.float64 and array.shape[:-1] in shapes:
                if name not in states:
                    states[name] = np.full((*array.shape[:-1], len(choices.action)), np.nan)
                states[name][..., rows] = array[..., : len(rows)]

    everyone = np.arange(len(choices.subjects))
    Likelihood(space, choices, everyone, conditions=conditions).losses(traits, observe)
    return states


def _present_state(rule: Rule, batch: Batch) -> dict[str, Array]:
    """The rule's traits, and its state for the stimulus that is shown."""
    arrays = {name: a for name, a in batch.arrays().items() if not name.startswith(STORED)}
    if copying.can_copy(batch):
        del arrays["conformity"]
    arrays |= rule.learned_values(batch)
    return {name: array for name, array in arrays.items() if name not in rule.unreported}


def _state_ahead(rule: Rule, batch: Batch, then: Ints) -> dict[str, Array]:
    """What the next stimulus is worth before this trial. The batch has that of the last trial."""
    stimulus_state = stimulus_state_of(rule, batch)
    if not stimulus_state or not stimulus_state.handling.ahead:
        return {}
    ahead = np.full(len(batch.stimulus_index), NOTHING, np.int32)
    ahead[: len(then)] = then
    view = vars(stimulus_state.view(np.maximum(ahead, 0)))
    return {
        f"next_{name}": view[name] * (ahead != NOTHING) for name in stimulus_state.handling.ahead
    }


def _as_chosen_from(p: Floats, choices: Choices, lapse: Floats) -> Floats:
    """The rule's probabilities, with the lapse."""
    offered = choices.on_offer().T
    by_chance = offered / choices.options()
    return np.asarray((1 - lapse) * (p + offered * _TRACE) + lapse * by_chance)
