"""The record of a trace: each different piece of arithmetic, once."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["b", "i", "f"]
"""NumPy's letter for truth values, whole numbers and floats. Each can hold those before it."""

KINDS: tuple[Kind, ...] = ("b", "i", "f")
LONGEST_UNROLLED = 4  # a longer axis becomes a loop, where all its rows are treated alike
_MOST_EXPRESSIONS = 1_000  # more take too long to compile


class UntraceableError(Exception):
    """The method does something that compiled code cannot. The message says what to do."""


class LeftToNumPyError(Exception):
    """The method is right as it stands, but is not to be compiled for this batch."""


class UnlikeRowsError(Exception):
    """The rows of the axis that was to be a loop are not all treated alike."""


@dataclass(frozen=True, eq=False)
class Expression:
    """One number of one organism, as Python source.

    Attributes:
        template: Its source, with `{0}` and so on for its arguments. `i` is the organism.
        arguments: The expressions that it is made of.
        kind: Its type.
        by_row: It differs along the axis that is a loop, whose index is `k`.
        start: For a reduction along that axis, its value before any row. `template` then combines
            the result so far with a row's one argument.
        number: Its place in the trace, which is after those of its arguments.
    """

    template: str
    arguments: tuple["Expression", ...]
    kind: Kind
    by_row: bool
    start: str
    number: int


@dataclass(eq=False)
class Trace:
    """What one call of a method has done so far.

    Attributes:
        may_loop: A long axis may become a loop.
        rows: The length of that axis, once one has been met.
        numbers: The floats that the method used. They are arguments, so that another value needs
            no new code.
        below: For each expression that is known to be an index, the length that it is below.
        not_negative: The traits that are declared to be 0 or more.
        requirements: What must be true of every organism, each with the message for when it is not.
    """

    may_loop: bool
    rows: int | None = None
    numbers: list[float] = field(default_factory=list)
    below: dict[Expression, int] = field(default_factory=dict)
    not_negative: set[Expression] = field(default_factory=set)
    requirements: dict[Expression, str] = field(default_factory=dict)
    _known: dict[object, Expression] = field(default_factory=dict)

    def expression(
        self,
        template: str,
        kind: Kind,
        arguments: tuple[Expression, ...] = (),
        by_row: bool = False,
        start: str = "",
    ) -> Expression:
        """The expression with this source, which is new only if it has not been met."""
        key = template, arguments, start
        if key not in self._known:
            if len(self._known) >= _MOST_EXPRESSIONS:
                raise LeftToNumPyError
            self._known[key] = Expression(
                template, arguments, kind, by_row, start, len(self._known)
            )
        return self._known[key]

    def constant(self, value: float, kind: Kind) -> Expression:
        """A number that is the same for all organisms."""
        if kind != "f" or value in (0, 0.5, 1, -1, 2):
            return self.expression(repr(value), kind)
        if value not in self.numbers:
            self.numbers.append(value)
        return self.expression(f"numbers[{self.numbers.index(value)}]", kind)

    def loops_over(self, length: int) -> bool:
        """Whether an axis of this length is the loop. The first long one that is met becomes it."""
        if self.may_loop and self.rows is None and length > LONGEST_UNROLLED:
            self.rows = length
        return length == self.rows
