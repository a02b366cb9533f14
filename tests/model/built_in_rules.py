"""The names of the built-in rules that need no task of their own.

tests/agents/test_published_models.py puts the others through the same checks, on their own tasks.
"""

from thorndike import agents  # noqa: F401  (it registers them)
from thorndike.core import RULES
from thorndike.core.registry import is_built_in

FOR_ONE_TASK = {"daw", "go-no-go", "rlwm"}
FOR_ANY_TASK = [name for name in RULES if is_built_in(RULES[name]) and name not in FOR_ONE_TASK]
