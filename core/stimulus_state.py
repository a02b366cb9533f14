"""How any rule tells stimuli apart, with no change to its code.

A rule's own arrays always hold its state for the stimulus that is shown. Beside each on the
batch is a stored array, with that state for every stimulus, or for every element. Before a trial
the engine loads the state from there, and after it stores the state again.
"""

import warnings
from collections.abc import Collection, Iterable, Iterator
from copy import copy, deepcopy
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from . import limits
from . import stimulus_steps as steps
from .arrays import Array, Floats, Ints
from .batch import Batch, Objects
from .errors import InputError, unknown
from .repertoire import Repertoire
from .steps import Step
from .stimuli import (
    NOTHING,
    PREDICTION_ERROR,
    StimulusHandling,
    begin_episodes,
    elements_of,
    stimulus_name,
)

STORED = "_stored_"  # and then the name of the state
_NEWBORN = NOTHING  # among the stored objects, the key of one that has learned nothing


class StimulusRule(Protocol):
    """The part of `Rule` that keeping a state for each stimulus needs."""

    sees_stimuli: ClassVar[bool]
    shared_by_stimuli: ClassVar[tuple[str, ...]]

    @property
    def label(self) -> str: ...
    def has_probabilities(self) -> bool: ...
    def probabilities(self, batch: Batch) -> Floats: ...
    def stimulus_handling(self) -> StimulusHandling: ...


def stimuli_for(rule: StimulusRule, repertoire: Repertoire) -> tuple[str, ...]:
    """The stimuli that a task shows to this rule."""
    is_hidden = repertoire.stimuli_optional and not rule.stimulus_handling().takes_observations
    return () if is_hidden else repertoire.stimuli


def begin_cues(batch: Batch) -> None:
    """Give a batch the arrays of a rule that `sees_stimuli`. A bandit has one cue, always there."""
    stimuli = batch.repertoire.stimuli
    counts = {
        "cues": len(elements_of(stimuli).names) if stimuli else 1,
        "stimuli": len(stimuli) or 1,
    }
    for name, count in counts.items():
        vars(batch)[name] = np.ones((count, batch.size))
        vars(batch)[f"next_{name}"] = np.zeros((count, batch.size))


def begin_stimulus_state(rule: StimulusRule, batch: Batch, traits: Collection[str]) -> None:
    """Store a copy of the newborn state for each stimulus, if the rule is shown stimuli."""
    handling = rule.stimulus_handling()
    state = vars(batch)
    for name in handling.ahead:  # without stimuli these stay 0, since nothing follows a trial
        state[f"next_{name}"] = np.zeros_like(state[name])
    stimuli = stimuli_for(rule, batch.repertoire)
    if not stimuli:
        if handling.has_own_tables:
            begin_episodes(batch)
        return
    if len(stimuli) > limits.STIMULI:
        raise InputError(
            f"there are {len(stimuli):,} stimuli, and the limit is {limits.STIMULI:,}."
        )
    for name in set(rule.shared_by_stimuli).difference(state):
        raise InputError(
            f"{rule.label} shares '{name}' among stimuli, but `begin` does not make it."
        )
    not_state = {*traits, *rule.shared_by_stimuli, "payoffs", PREDICTION_ERROR}
    not_state.update(f"next_{name}" for name in handling.ahead)
    for name, value in list(state.items()):
        is_copied = name not in not_state if handling.copied is None else name in handling.copied
        if is_copied and isinstance(value, np.ndarray):
            _require_right_in_compounds(rule, name, stimuli)
            count = len(elements_of(stimuli).names if name in handling.by_element else stimuli)
            state[name] = np.array(value)  # `begin` may have given one array two names
            state[STORED + name] = np.repeat(np.atleast_2d(value)[..., None, :], count, axis=-2)
        elif is_copied and isinstance(value, Objects):
            state[STORED + name] = Objects(
                {_NEWBORN: _copy_of(each, rule), 0: each} for each in value
            )
        elif is_copied and isinstance(value, dict | list | set):
            warnings.warn(
                f"{rule.label} keeps '{name}' in a {type(value).__name__}, so all stimuli share "
                "it. To have one for each stimulus, keep it in arrays on the batch.",
                stacklevel=1,
            )
    begin_episodes(batch)
    batch._born_with = frozenset(state)
    StimulusState(rule, batch).show(batch.stimulus_index)


def _require_right_in_compounds(rule: StimulusRule, name: str, stimuli: tuple[str, ...]) -> None:
    """Where values carry over from a cue to its compounds, other state silently would not."""
    handling = rule.stimulus_handling()
    counts = elements_of(stimuli).counts
    if (
        handling.by_element
        and name not in (*handling.by_element, *handling.whole)
        and counts.max() > 1
    ):
        raise InputError(
            f"{rule.label} sums its values over the cues of '{stimuli[counts.argmax()]}', but "
            f"would learn '{name}' afresh for that compound. To keep it for each cue, set "
            "`sees_stimuli = True` and use batch.cues. Or name it in `summed_over_elements`, "
            "`shared_by_stimuli` or `for_whole_stimuli`."
        )


def add_trait(batch: Batch, name: str, values: Floats) -> None:
    """Give living organisms one more trait, which all stimuli share."""
    vars(batch)[name] = values
    if "_born_with" in vars(batch):
        batch._born_with |= {name}


def stimulus_state_of(rule: StimulusRule, batch: Batch) -> "StimulusState | None":
    """The state of a batch for each stimulus, or None if it is shown no stimuli."""
    return StimulusState(rule, batch) if "_born_with" in vars(batch) else None


def probabilities_for(
    rule: StimulusRule, batch: Batch, shows: str | Iterable[Any]
) -> Floats | None:
    """One organism's probabilities for a stimulus, or None if its rule has none."""
    stimuli = stimuli_for(rule, batch.repertoire)
    name = stimulus_name(shows)
    names = [stimulus_name(each) for each in stimuli]
    if name not in names:
        raise InputError(unknown("stimulus", name, stimuli))
    if not rule.has_probabilities():
        return None
    return np.array(rule.probabilities(StimulusState(rule, batch).view(names.index(name)))[:, 0])


def _copy_of(learner: Any, rule: StimulusRule) -> Any:
    """A copy of an organism's object, for another stimulus. It may say itself what to share."""
    if hasattr(learner, "copy_for_stimulus"):
        return learner.copy_for_stimulus()
    return deepcopy(learner, {id(rule): rule})


def _is_numeric(array: Array) -> bool:
    return array.dtype.kind in "biufc" and array.dtype != np.float16


class Transfer(NamedTuple):
    """A step that loads or stores one array, and the batch's names for its arguments."""

    step: Step
    present: str
    stored: str
    stimulus: str

    def aliases(self, batch: Batch) -> dict[str, tuple[Batch, str]]:
        """Where the step finds each array, by its own name for it."""
        names = {"present": self.present, "stored": self.stored, "stimulus": self.stimulus}
        return {parameter: (batch, name) for parameter, name in names.items() if name}


class StimulusState:
    """Loads and stores the state of a batch for the stimulus that is shown.

    Attributes:
        shows: The transfers that load the state for the stimulus that is shown.
        look_aheads: The transfers that load the state for the next stimulus.
        stores: The transfers that store what has been learned.
        objects: The names of the state that is a Python object for each organism.
    """

    def __init__(self, rule: StimulusRule, batch: Batch) -> None:
        self.rule = rule
        self.batch = batch
        self.handling = handling = rule.stimulus_handling()
        self.elements = elements_of(batch.repertoire.stimuli)
        saliences = dict(batch.repertoire.saliences)
        self.saliences = np.array([saliences.get(cue, 1.0) for cue in self.elements.names])
        has_compounds = self.elements.table.shape[1] > 1 or bool(saliences)
        self.shows: list[Transfer] = []
        self.look_aheads: list[Transfer] = []
        self.stores: list[Transfer] = []
        self.objects: list[str] = []
        marks = (
            {"cues": steps.MARK_CUES, "stimuli": steps.MARK_STIMULUS} if rule.sees_stimuli else {}
        )
        for name, mark in marks.items():
            self.shows.append(Transfer(mark, name, "", "stimulus_index"))
            self.look_aheads.append(Transfer(mark, f"next_{name}", "", "next_stimulus_index"))
        for stored in filter(lambda name: name.startswith(STORED), vars(batch)):
            name = stored.removeprefix(STORED)
            kept = vars(batch)[stored]
            if isinstance(kept, Objects):
                self.objects.append(name)
                continue
            if has_compounds and name in handling.by_element:
                show, store, look = steps.SHOW_SUM, steps.STORE_CHANGE, steps.SHOW_SUM
            elif kept.dtype == np.float64 and kept.shape[-2] <= steps.FEW:
                show, store, look = steps.SHOW_OF_FEW, steps.STORE_OF_FEW, steps.SHOW_OF_FEW
            else:
                show, store, look = steps.SHOW, steps.STORE, steps.LOOK_AHEAD
            self.shows.append(Transfer(show, name, stored, "stimulus_index"))
            self.stores.append(Transfer(store, name, stored, "stimulus_index"))
            if name in handling.ahead:
                self.look_aheads.append(
                    Transfer(look, f"next_{name}", stored, "next_stimulus_index")
                )

    def can_be_compiled(self) -> bool:
        """Whether all the state is arrays of numbers."""
        state = vars(self.batch)
        return not self.objects and all(
            _is_numeric(state[transfer.stored]) for transfer in self.stores
        )

    def show(self, stimulus: Ints | int) -> None:
        """Load each organism's state for a stimulus."""
        self.batch.stimulus_index[:] = stimulus
        self._run(self.shows)
        for name in self.objects:
            vars(self.batch)[name] = Objects(self._objects_shown(name))

    def _objects_shown(self, name: str) -> Iterator[Any]:
        stores = vars(self.batch)[STORED + name]
        for stored, stimulus in zip(stores, self.batch.stimulus_index.tolist(), strict=True):
            if stimulus not in stored:
                stored[stimulus] = _copy_of(stored[_NEWBORN], self.rule)
            yield stored[stimulus]

    def learn(
        self, learn: Any, interaction: tuple[Ints, Ints, Floats], then: Ints, ends: Array
    ) -> None:
        """Learn from a trial, and store what was learned.

        Args:
            learn: The rule's method.
            interaction: Each organism's action, outcome and reward.
            then: The stimulus that it led to, or `NOTHING`.
            ends: Whether the episode ends. One that is cut off ends, and yet leads somewhere.
        """
        batch = self.batch
        batch.next_stimulus_index[:] = then
        batch.episode_ends[:] = ends
        self._run(self.look_aheads)
        if self.handling.learn:
            action, _, reward = interaction
            self.handling.learn.run(self.rule, batch, {"action": action, "reward": reward})
        else:
            learn(batch, *interaction)
        self._match_stored()
        self._run(self.stores)
        for name in self.objects:
            state = vars(batch)
            for stored, shown, learner in zip(
                state[STORED + name], batch.stimulus_index.tolist(), state[name], strict=True
            ):
                stored[shown] = learner

    def _match_stored(self) -> None:
        """A rule in Python may have put other arrays in the place of its own."""
        state = vars(self.batch)
        for transfer in self.stores:
            present, stored = np.asarray(state[transfer.present]), state[transfer.stored]
            if np.atleast_2d(present).shape != (*stored.shape[:-2], stored.shape[-1]):
                raise InputError(
                    f"{self.rule.label} changes the shape of '{transfer.present}', so that "
                    "cannot be kept for each stimulus. Keep a growing memory in an ObjectRule."
                )
            dtype = np.result_type(present, stored)
            state[transfer.stored] = stored.astype(dtype, copy=False)
            state[transfer.present] = np.array(
                present, dtype
            )  # its own, and one that can be written
        for name in (
            self.batch.arrays().keys() - self.batch._born_with - {"payoffs", PREDICTION_ERROR}
        ):
            warnings.warn(
                f"{self.rule.label} keeps '{name}', which its `begin` did not make, so all "
                "stimuli share it. To have one for each stimulus, make it in `begin`.",
                stacklevel=1,
            )

    def _run(self, transfers: list[Transfer]) -> None:
        state = vars(self.batch)
        for step, present, stored, stimulus in transfers:
            arrays = [state[name] for name in (present, stored, stimulus) if name]
            tables = self.elements.table, self.elements.counts, self.saliences
            compiled: Any = step.kernel
            kernel = compiled if _is_numeric(arrays[-2]) else compiled.py_func
            kernel(*arrays, *tables[: len(step.parameters) - len(arrays)])

    def view(self, stimulus: Ints | int) -> Batch:
        """The batch as it would be if it were shown other stimuli. It is only to be read."""
        batch = copy(self.batch)
        state = vars(batch)
        for name in ("stimulus_index", *(transfer.present for transfer in self.shows)):
            state[name] = state[name].copy()
        viewer = copy(self)
        viewer.batch = batch
        viewer.show(stimulus)
        return batch
