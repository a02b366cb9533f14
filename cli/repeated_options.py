"""An option that is given twice is never half ignored: its values add up, agree, or are refused."""

from collections.abc import Iterable
from copy import copy
from typing import Any, TypeVar

from typer.core import TyperCommand, TyperOption

Value = TypeVar("Value")


class Command(TyperCommand):
    """A command that refuses two values for an option that takes one. Typer would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse as usual, and then look at every value that each option was given."""
        words = list(args)
        rest = super().parse_args(ctx, args)
        single = [option for option in self.params if _takes_one_value(option)]
        collecting = copy(self)
        collecting.params = [_repeatable(p) if p in single else p for p in self.params]
        given, _, _ = collecting.make_parser(ctx).parse_args(words)
        for option in single:
            values = list(dict.fromkeys(given.get(str(option.name), ())))
            if len(values) > 1:
                flag = option.opts[0]
                ctx.fail(f"{flag} is given as '{values[0]}' and as '{values[1]}'. Give it once.")
        return rest


def _takes_one_value(option: Any) -> bool:
    return isinstance(option, TyperOption) and not (option.multiple or option.is_flag)


def _repeatable(option: Any) -> Any:
    twin = copy(option)
    twin.multiple = True
    return twin


def by_key(flag: str, pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """The values of an option that is written KEY=VALUE, if none would undo an earlier one."""
    from ..core import InputError
    from ..core.values import spelling

    values: dict[str, Value] = {}
    for key, value in pairs:
        for earlier, earlier_value in values.items():
            if spelling(earlier) == spelling(key) and earlier_value != value:
                raise InputError(
                    f"'{key}' is given as {earlier_value!r} and as {value!r}. Give it once.", flag
                )
            if isinstance(value, dict | list) and earlier.startswith(f"{key}."):
                raise InputError(f"'{key}' would undo '{earlier}'. Give it first.", flag)
        values[key] = value
    return values
