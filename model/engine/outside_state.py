"""Whether a user's class keeps state outside its batch, which a rehearsal would disturb."""

import dis
import inspect
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...core.declared import Declared
from ...core.registry import is_built_in

# What Python and pydantic themselves keep on a class.
_NOT_THE_USERS = ("__", "_abc", "model_")
_CONSTANT = (Number, str, bytes, type(None), ModuleType)


def has_outside_state(kind: type[Declared]) -> bool:
    """Whether its class attributes, or the variables that its methods reach, can change."""
    users_classes = [
        base for base in kind.__mro__ if issubclass(base, Declared) and not is_built_in(base)
    ]
    return any(
        _can_change(member, base.__module__, set())
        for base in users_classes
        for name, member in vars(base).items()
        if not name.startswith(_NOT_THE_USERS)
    )


def _can_change(thing: Any, module: str, seen: set[Any]) -> bool:
    if isinstance(thing, tuple):
        return any(_can_change(item, module, seen) for item in thing)
    if not isinstance(thing, FunctionType):
        return not (isinstance(thing, _CONSTANT) or callable(thing) or hasattr(thing, "__get__"))
    if thing.__module__ != module or thing in seen:
        return False
    seen.add(thing)
    codes = _with_inner(thing.__code__)
    instructions = [each for code in codes for each in dis.get_instructions(code)]
    if any(each.opname == "STORE_GLOBAL" for each in instructions):
        return True
    names = {each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}
    reached = [value for name, value in thing.__globals__.items() if name in names]
    reached += inspect.getclosurevars(thing).nonlocals.values()
    return any(_can_change(value, module, seen) for value in reached)


def _with_inner(code: CodeType) -> list[CodeType]:
    """With the code of its comprehensions and inner functions."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [code, *(each for constant in inner for each in _with_inner(constant))]
