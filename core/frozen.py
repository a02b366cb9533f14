"""Lists and tables that refuse to be edited in place, since a run would not notice the edit."""

from typing import Any, NoReturn

from .errors import InputError


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise InputError(
        "a list or a table of parameters cannot be edited in place. Make another with `replace`, "
        "or during a run use `ScenarioModel.change`."
    )


class FrozenList(list[Any]):
    """A list that cannot change. Its copies are plain lists."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class FrozenTable(dict[Any, Any]):
    """A dictionary that cannot change. Its copies are plain dictionaries."""

    __setitem__ = __delitem__ = __ior__ = _refuse
    update = setdefault = pop = popitem = clear = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def frozen(value: Any) -> Any:
    """The value, with each plain list and dictionary in it frozen."""
    if type(value) is list:
        return FrozenList(map(frozen, value))
    if type(value) is dict:
        return FrozenTable({key: frozen(item) for key, item in value.items()})
    return value
