"""Several steps as one compiled loop: over blocks of organisms, and within each over trials.

A block's state then stays in the processor's cache for all its trials, and Python is not called
between them. This module gathers the loop's arguments, and `loop_source` writes the loop.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..core import Batch
from ..core.arrays import BLOCK, Array
from ..core.batch import context_of
from ..core.steps import Step, call_compiled
from .loop_source import Loop, Shape, Source, loop_of
from .tracing.methods import can_go_stale, is_stale
from .tracing.traced_step import TracedStep

_WIDTH = BLOCK // 2  # since the steps of a trial have more arrays between them than any one has
# Narrow enough that few organisms of a block wait for its longest life.
_WIDTH_FOR_UNEQUAL_LIVES = 128
# A larger table stays where it is, since a trial touches little of it.
_MOST_ROWS_COPIED = 32
_NO_LIFETIMES = np.empty(0, np.int64)


class Call(NamedTuple):
    """A step, with the rule or the task that it belongs to, and that one's batch.

    Attributes:
        aliases: Arguments that it finds under another name, or on another batch.
    """

    step: Step
    owner: Any
    batch: Batch
    aliases: Mapping[str, tuple[Batch, str]] = {}

    def run(self, **buffers: Array) -> None:
        """Make the call once from Python, for the whole batch."""
        aliased = {name: vars(batch)[alias] for name, (batch, alias) in self.aliases.items()}
        self.step.run(self.owner, self.batch, buffers | aliased)


class CompiledTrial:
    """Some calls that make up a trial. It may be run again and again, while their batches live.

    Args:
        calls: The steps of one trial, in order.
        in_blocks: The organisms are independent, so a block may go through its trials alone.
    """

    def __init__(self, calls: Sequence[Call], in_blocks: bool) -> None:
        self._in_blocks = in_blocks
        self._calls = calls
        self._batches = list(dict.fromkeys(call.batch for call in calls))
        self._changing = [partial(c.step.steady, c.owner) for c in calls if c.step.steady]
        self._watched = [call[:3] for call in calls if can_go_stale(call.step)]
        self._loop: Loop | None = None

    def is_stale(self) -> bool:
        """Whether a step was traced from a global or the like that has changed since."""
        return any(is_stale(*call) for call in self._watched)

    def run(self, done: int, trials: int, lifetimes: Array | None = None) -> None:
        """Run `trials` trials after trial `done`.

        With `lifetimes`, longest first, a block stops once its first organism has had that many.
        """
        end = done + trials
        while done < end:
            count = end - done
            for steady in self._changing:
                count = min(count, steady(done + 1))
            self._run_with_constants_held(done, count, lifetimes)
            done += count
        for batch in self._batches:
            batch.trial = end

    def _run_with_constants_held(self, done: int, trials: int, lifetimes: Array | None) -> None:
        for batch in self._batches:
            batch.trial = done + 1
        # The constants come first, since working them out may set state.
        constants = list(map(_constants_of, self._calls))
        if self._loop is None:
            self._loop = loop_of(tuple(map(self._shape_of, self._calls, constants)))
        inputs = [
            constants[call][name] if name in constants[call] else _read(self._calls[call], name)
            for call, name in self._loop.inputs
        ]
        context = context_of(self._batches[0])
        width = _WIDTH if lifetimes is None else _WIDTH_FOR_UNEQUAL_LIVES
        if not self._in_blocks:
            width = context.size
        lives = _NO_LIFETIMES if lifetimes is None else lifetimes
        sizes = context.size, context.n_actions, width
        counts = call_compiled(self._loop.function, (*sizes, done, trials, lives, *inputs))
        for call, count in zip(self._calls, counts, strict=True):
            if count:
                call.step.note_count(count, call.batch)

    def _shape_of(self, call: Call, constants: Mapping[str, Any]) -> Shape:
        step = call.step
        names = [name for name in step.own if name not in constants and name not in call.aliases]
        if "key" in step.parameters or "draw" in step.parameters:
            names.append("key")
        size = call.batch.size
        sources = []
        for parameter in (*names, *call.aliases):
            batch, name = call.aliases.get(
                parameter, (call.batch, step.names.get(parameter, parameter))
            )
            place = self._batches.index(batch), name
            value = _read(call, parameter)
            axes = _axes(value, size)
            is_all_used = isinstance(step, TracedStep) or np.size(value) <= _MOST_ROWS_COPIED * size
            is_copied = axes == 2 or (axes > 2 and is_all_used)
            sources.append(Source(parameter, place, axes, is_copied))
        return Shape(step, tuple(constants), tuple(sources))


def _constants_of(call: Call) -> Mapping[str, Any]:
    """With the purpose of its `draw`, handed out as when the steps are called one by one."""
    step, owner, batch, _ = call
    constants = step.constants(owner, batch) if step.constants else {}
    if "draw" in step.parameters:
        return {**constants, "draw": context_of(batch).purpose_of_draw(None)}
    return constants


def _read(call: Call, name: str) -> Any:
    """Something that a call needs from its batch."""
    if name == "key":
        return call.batch.key
    if name in call.aliases:
        batch, alias = call.aliases[name]
        return vars(batch)[alias]
    return call.step.state(name, call.owner, call.batch)


def _axes(value: Any, size: int) -> int:
    """The number of axes of an array over organisms, or 0 for what is the same for all."""
    by_organism = isinstance(value, np.ndarray) and value.shape[-1:] == (size,)
    return value.ndim if by_organism else 0
