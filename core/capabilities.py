"""What a class of rule or task declares of itself, and how much of that a subclass inherits."""

from typing import Any, ClassVar

import numpy as np

from .arrays import Array, aligned_copy
from .batch import Batch
from .declared import Declared
from .errors import InputError


class Capabilities(Declared):
    """The base of `Rule` and `Task`, which holds their promises to the engine.

    Attributes:
        compiled: Its methods are NumPy that the engine traces and compiles. That declares it
            `independent` too. A subclass's own methods are compiled only if it says so again.
        independent: Each organism's life follows from its own column and random numbers alone. The
            engine may then cut a group into tiles, run those on threads, and compile a task's
            steps. `check_rule` and `check_task` test this. A subclass that adds or overrides a
            method has to declare it again.
        trusted: What its methods return is valid, they leave their arguments alone, and only its
            `live` traits act after birth. The engine then skips its own checks and copies, so a
            wrong index can corrupt memory. No subclass inherits this.
    """

    compiled: ClassVar[bool] = False
    independent: ClassVar[bool] = True
    trusted: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        own = vars(cls)
        if "independent" not in own:
            is_inherited = all(getattr(base, "independent", False) for base in cls.__bases__)
            cls.independent = bool(own.get("compiled")) or (
                is_inherited and not _has_own_methods(cls)
            )
        cls.trusted = own.get("trusted", False)
        cls._has_frozen_lists = cls.trusted  # any other may edit its own lists

    def prepare_for_compiling(self, batch: Batch) -> None:
        """Make a newborn state one that compiled code can write in place.

        Raises:
            InputError: Two names stand for one array, which compiled code would not keep up.
        """
        if self.trusted or not self.compiled:
            return
        is_declared = "compiled" in vars(type(self))  # else it has promised nothing, and is parted
        checked: dict[str, Array] = {}
        for name, array in batch.arrays().items():
            for other, earlier in checked.items():
                if is_declared and array.flags.writeable and np.shares_memory(array, earlier):
                    raise InputError(
                        f"{type(self).__name__}.begin makes '{name}' and '{other}' one array. Give "
                        "one a .copy()."
                    )
            checked[name] = array
            vars(batch)[name] = aligned_copy(np.ascontiguousarray(array))

    @classmethod
    def is_traced(cls, method: str) -> bool:
        """Whether a method is that of a class that declares `compiled`, or of one of its bases."""
        for base in cls.__mro__:
            if vars(base).get("compiled"):
                return True
            if method in vars(base):
                return False
        return False


def _has_own_methods(kind: type) -> bool:
    """Whether a class itself defines a method, a step or a property."""
    return any(
        callable(member) or hasattr(member, "__get__")
        for name, member in vars(kind).items()
        if not name.startswith(("__", "model_"))  # pydantic adds these
    )
