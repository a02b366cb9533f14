"""Old addresses of classes that have moved.

A pickle names each class by its module. So a module that a release had must stay importable for
as long as that release's pickles must load.
"""

import sys
from types import ModuleType
from typing import Any


def keep_importable(old_name: str, *successors: ModuleType, **renamed: Any) -> None:
    """Let `import <old_name>` find what that module held.

    Args:
        old_name: The module's full name in the release.
        *successors: The modules that now hold its classes and functions.
        **renamed: Anything that has another name now, under its old one.
    """
    if old_name not in sys.modules:
        sys.modules[old_name] = ModuleType(old_name)
    old_names = vars(sys.modules[old_name])
    for names in (renamed, *map(vars, successors)):
        for name, thing in names.items():
            if not name.startswith("__"):
                old_names.setdefault(name, thing)
