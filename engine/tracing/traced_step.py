"""Tracing one method of a rule or a task, for one layout of its batch."""

import traceback
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ...core import Batch, InputError
from ...core.arrays import filled
from ...core.batch import context_of
from ...core.rule import BELOW_ZERO, OFF_ONE
from ...core.steps import BUFFERS, PHASES, Step
from ...core.stimuli import PREDICTION_ERROR
from .arrays import ORGANISMS, TracedArray, line_of_method, require, traced
from .batch import STATE, Effects, TracedBatch, assignments, require_room, symbols
from .expressions import (
    Expression,
    LeftToNumPyError,
    Trace,
    UnlikeRowsError,
    UntraceableError,
)
from .functions import exponents_in
from .outside import Outside, Reads
from .scalars import kind_of_type
from .source import function_of, source_of


class TracedStep(Step):
    """A step that was written from a trace. Two are equal if they have the same source.

    Attributes:
        source: The Python that Numba compiles.
        values: The arguments that are the same on every trial.
        reads: What the trace read. The step holds only while that stays the same.
    """

    def __init__(
        self, name: str, source: str, trace: Trace, effects: Effects, reads: Reads
    ) -> None:
        vars(self).update(vars(_step_of(source)))
        self.__name__ = name
        self.phase = PHASES[name]
        self.counts = next(iter(effects.counts), "")
        self.constants = self._constants
        self.names = {STATE + state: state for state in effects.layouts}
        self.source = source
        self.values = {"numbers": tuple(trace.numbers), "rows": trace.rows}
        self.reads = reads
        self._purposes = [purpose for _, purpose in effects.draws]
        self._reports_error = PREDICTION_ERROR in effects.layouts

    def _constants(self, owner: Any, batch: Batch) -> Mapping[str, Any]:
        if not self._purposes:
            return self.values
        purposes = tuple(map(context_of(batch).purpose_of_draw, self._purposes))
        return {**self.values, "purposes": purposes}

    def make_room(self, batch: Batch) -> None:
        """Give a batch the array for the prediction error, if the method reports one."""
        if self._reports_error and PREDICTION_ERROR not in vars(batch):
            batch.prediction_error = filled((batch.size,), np.nan, np.float64)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TracedStep) and (self.source, self.counts) == (
            other.source,
            other.counts,
        )

    def __hash__(self) -> int:
        return hash(self.source)


@lru_cache(maxsize=256)
def _step_of(source: str) -> Step:
    return Step(function_of(source))


def trace_method(owner: Any, name: str, batch: Batch) -> tuple[Reads, TracedStep | None]:
    """What a method reads, and its step. There is none if it is better left to NumPy.

    Raises:
        InputError: It cannot be traced. The message names the line.
    """
    for may_loop in (True, False):
        outside = Outside(owner, batch)
        try:
            return outside.reads, _traced(owner, name, batch, Trace(may_loop), outside)
        except UnlikeRowsError:
            continue
        except LeftToNumPyError:
            break
        except InputError:
            raise
        except Exception as error:
            cause = error.__cause__ if isinstance(error.__cause__, UntraceableError) else error
            is_ours = isinstance(cause, UntraceableError)
            problem = str(cause) if is_ours else f"{type(error).__name__}: {error}"
            frames = traceback.extract_tb(error.__traceback__)
            raise cannot_compile(owner, name, problem, line_of_method(frames)) from None
    return outside.reads, None


def cannot_compile(owner: Any, name: str, problem: str, line: str = "") -> InputError:
    """The error for a method that cannot be compiled. By default it names the first line."""
    code = getattr(type(owner), name).__code__
    frames = [(code.co_filename, code.co_firstlineno, name, None)]
    line = line or line_of_method(traceback.StackSummary.from_list(frames))
    return InputError(
        f"{type(owner).__name__}.{name} cannot be compiled, at {line}\n{problem}\n"
        "Without `compiled = True` it runs as plain NumPy."
    )


def _traced(owner: Any, name: str, real: Batch, trace: Trace, outside: Outside) -> TracedStep:
    phase = PHASES[name]
    effects = Effects()
    batch = TracedBatch(real, trace, outside, effects)
    arguments = [
        symbols(trace, each, (), kind_of_type(BUFFERS[each].dtype)) for each in phase.takes
    ]
    if arguments:
        trace.below[arguments[0].flat[0].expression] = batch.n_actions
    if name == "learn" and owner.full_feedback:
        vars(batch)["payoffs"] = symbols(trace, "payoffs", (batch.n_actions,), "f")

    method: Callable[..., Any] = getattr(outside.owner, name)
    returned = method(batch, *arguments)

    stores: list[tuple[str, Expression]] = []
    for buffer, array in _filled(owner, name, returned, batch).items():
        stores += assignments(trace, buffer, array)
    _require_separate(effects.arrays)
    for state, array in effects.arrays.items():
        require_room(state, array, effects.layouts[state][1])
        stores += assignments(trace, STATE + state, array)
    counts = [
        value for each in effects.counts.values() for _, value in assignments(trace, "", each)
    ]
    distributions = [distribution for distribution, _ in effects.draws]

    def step_for(wanted: list[tuple[str, Expression]]) -> TracedStep:
        source = source_of(trace, wanted, next(iter(counts), None), distributions)
        return TracedStep(name, source, trace, effects, outside.reads)

    exponents = exponents_in(returned) if name == "probabilities" else None
    if exponents is None:
        return step_for(stores)
    # A fit takes a NaN as a loss, so that its search can go on.
    with_exponents = step_for([*stores, *assignments(trace, "_exponents", exponents)])
    if not owner.trusted:
        require(returned.total > 0, f"the probabilities of {type(owner).__name__} are NaN.")
    step = step_for(stores)
    step.with_exponents = with_exponents
    return step


def _filled(owner: Any, name: str, returned: Any, batch: Any) -> dict[str, TracedArray]:
    """What a method returned, by the name of the engine's array that is to hold it."""
    names = PHASES[name].fills
    arrays = {}
    for buffer, value in zip(names, returned if len(names) > 1 else [returned], strict=False):
        rows, dtype = BUFFERS[buffer]
        shape = (batch.n_actions, ORGANISMS) if rows else (ORGANISMS,)
        array = traced(value)
        if array.shape != shape and (rows or array.ndim):
            wanted = "(actions, organisms)" if rows else "(organisms,)"
            raise UntraceableError(f"It must return {buffer} of shape {wanted}.")
        require_room(buffer, array, kind_of_type(dtype))
        arrays[buffer] = traced(np.broadcast_to(np.asarray(array), shape))

    label = type(owner).__name__
    if name == "probabilities" and not owner.trusted and exponents_in(returned) is None:
        p = arrays["probabilities"]
        are_valid = (p >= -BELOW_ZERO).all(axis=0) & (abs(p.sum(axis=0) - 1) < OFF_ONE)
        require(are_valid, f"the probabilities of {label} must be 0 or more and sum to 1.")
    return arrays


def _require_separate(arrays: Mapping[str, TracedArray]) -> None:
    """In NumPy a later change to one would change the other, and in compiled code it would not."""
    names = list(arrays)
    for n, name in enumerate(names):
        for other in names[:n]:
            if np.shares_memory(np.asarray(arrays[name]), np.asarray(arrays[other])):
                raise UntraceableError(f"'{name}' and '{other}' are one array. Give one a .copy().")
