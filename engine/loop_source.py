"""Writing the source of a compiled loop. For `delta` on a bandit it is, with shorter names:

    for first in range(0, size, width):
        rate = whole_rate[first:last]
        copy_out(whole_value, value, first)
        ...
        for trial in range(done + 1, end + 1):
            probabilities(value, beta, probabilities, scratch)
            draw_action(draw, probabilities, action)
            respond(means, ..., action, outcome, reward)
            write(total_reward, ..., action, outcome, reward)
            learn(value, rate, action, reward)
        copy_back(whole_value, value, first)

The only words in it that are not ours are the names of the steps' own parameters.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import aligned_zeros, compiled
from ..core.fingerprint import fingerprint
from ..core.steps import BUFFERS, Step
from ..core.streams import fill_uniform
from .blocks import borrowed, copy_back, copy_out, keep_until_here, room_for

_HELPERS = (fill_uniform, aligned_zeros, keep_until_here, room_for, copy_out, copy_back)


class Source(NamedTuple):
    """An argument that is read from a batch. Calls share an array that has the same `place`.

    Attributes:
        parameter: The step's name for it.
        place: The number of the batch, and the batch's name for it.
        axes: Its number of axes, or 0 if it is the same for all organisms.
        is_copied: A block of it is copied out and back, to be contiguous.
    """

    parameter: str
    place: tuple[int, str]
    axes: int
    is_copied: bool


class Shape(NamedTuple):
    """All about a call of a step that the source depends on.

    Attributes:
        constants: The names of its constants. That of `draw` is the draw's purpose.
        sources: Where each argument that is read from a batch lies.
    """

    step: Step
    constants: tuple[str, ...]
    sources: tuple[Source, ...]


class Loop(NamedTuple):
    """A compiled loop. After its six own arguments come `inputs`: a call's number, and a name."""

    function: Callable[..., tuple[int, ...]]
    inputs: list[tuple[int, str]]


@lru_cache(maxsize=256)
def loop_of(shapes: tuple[Shape, ...]) -> Loop:
    """The loop that makes these calls on each trial, and returns what each has counted."""
    source = _Source()
    for call, shape in enumerate(shapes):
        source.add_call(call, shape)
    exec(source.text(len(shapes)), source.names)
    function = compiled(source.names["loop"])
    # Machine code is linked by name, so two loops from the cache must not share one.
    function.py_func.__qualname__ = f"loop_{(fingerprint(function) or '')[:16]}"
    return Loop(function, list(source.inputs.values()))


class _Source:
    """The parts of a loop's source, as they are gathered."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {"__name__": __name__, "np": np}
        self.names.update({helper.__name__: helper for helper in _HELPERS}, borrowed=borrowed)
        self.inputs: dict[str, tuple[int, str]] = {}
        self.variables: dict[tuple[int, str], str] = {}
        self.buffers: dict[str, str] = {}  # each variable, and how it is made
        self.before_trials: list[str] = []
        self.each_trial: list[str] = []
        self.after_trials: list[str] = []

    def add_call(self, call: int, shape: Shape) -> None:
        self.names[f"step_{call}"] = shape.step.kernel
        arguments = [self._argument(call, shape, name) for name in shape.step.parameters]
        if "draw" in shape.step.parameters:
            key = self._argument(call, shape, "key")
            purpose = self._constant(call, "draw")
            self.each_trial.append(f"fill_uniform({key}, trial, {purpose}, draw)")
        line = f"step_{call}({', '.join(arguments)})"
        self.each_trial.append(f"count_{call} += {line}" if shape.step.counts else line)

    def _argument(self, call: int, shape: Shape, name: str) -> str:
        for source in shape.sources:
            if source.parameter == name:
                return self._block(call, source)
        if name in BUFFERS:
            rows, dtype = BUFFERS[name]
            dimensions = "(width,)" if rows is None else f"({rows}, width)"
            self.buffers[name] = f"aligned_zeros({dimensions}, np.{dtype})"
            return name
        if name in shape.constants:
            return self._constant(call, name)
        return "first" if name == "first_column" else "trial"

    def _constant(self, call: int, name: str) -> str:
        variable = f"constant_{call}_{name}"
        self.inputs[variable] = call, name
        return variable

    def _block(self, call: int, source: Source) -> str:
        variable = self.variables.setdefault(source.place, f"state_{len(self.variables)}")
        whole = f"whole_{variable}"
        if whole not in self.inputs:
            self.inputs[whole] = call, source.parameter
            if source.is_copied:
                self.buffers[variable] = f"room_for({whole}, width)"
                self.before_trials.append(f"copy_out({whole}, {variable}, first)")
                self.after_trials.append(f"copy_back({whole}, {variable}, first)")
            else:
                columns = "[..., first:last]" if source.axes > 1 else "[first:last]"
                self.before_trials.append(f"{variable} = {whole}{columns if source.axes else ''}")
        return variable

    def text(self, n_calls: int) -> str:
        counts = [f"count_{call}" for call in range(n_calls)]
        given = ", ".join(f"given_{name}" for name in self.inputs)
        lines = [
            f"def loop(size, actions, width, done, trials, lifetimes, {given}):",
            *(f"    {name} = borrowed(given_{name})" for name in self.inputs),
            *(f"    {count} = 0" for count in counts),
            "    first = 0",
            # This goes round twice at most: for the full blocks, and for a narrower last one.
            "    while first < size:",
            "        width = min(width, size - first)",
            *(f"        own_{name} = {value}" for name, value in self.buffers.items()),
            *(f"        {name} = borrowed(own_{name})" for name in self.buffers),
            "        while first + width <= size:",
            "            last = first + width",
            "            end = done + trials",
            "            if len(lifetimes):",
            "                end = min(end, lifetimes[first])",
            *(f"            {line}" for line in self.before_trials),
            "            for trial in range(done + 1, end + 1):",
            *(f"                {line}" for line in self.each_trial),
            *(f"            {line}" for line in self.after_trials),
            "            first = last",
            *(f"        keep_until_here(own_{name})" for name in self.buffers),
            f"    return {', '.join(counts)},",
        ]
        return "\n".join(lines)
