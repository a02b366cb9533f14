"""The user's own rules, tasks and environments that a sweep needs, and how workers get them."""

import dataclasses
import pickle
from functools import lru_cache
from typing import Any, NamedTuple

import cloudpickle

from ...core import RULES, TASKS, InputError, Rule
from ...core.registry import PLUGINS, Plugin, is_built_in, run_plugin
from ...model import Gymnasium, Scenario
from ...model.tasks.gymnasium_task import import_gymnasium


class PackedCode(NamedTuple):
    """The user's code, as it is sent to another process.

    Attributes:
        plugins: Each plug-in that is loaded.
        pickled: Classes and environments. Those of a script or a notebook, with no file to run, go
            whole. They may refer to the plug-ins, and so stay pickled until those have run.
    """

    plugins: tuple[Plugin, ...]
    pickled: bytes

    def unpack(self) -> None:
        """Register the plug-ins, classes and environments in this process."""
        for plugin in self.plugins:
            run_plugin(plugin.filename, plugin.source)
        classes, environments = _unpickled(self.pickled)
        for kind in classes:
            registry = RULES if issubclass(kind, Rule) else TASKS
            registry.add(kind.name, kind)
        for spec in environments:
            import_gymnasium().registry[spec.id] = spec


class Components:
    """The classes and the Gymnasium environments that some scenarios are made of."""

    def __init__(self) -> None:
        self._classes: set[type] = set()
        self._environments: set[str] = set()

    def add(self, scenario: Scenario) -> None:
        """Add a scenario's task and rules."""
        self._classes.add(type(scenario.task))
        self._classes.update(type(group.rule) for group in scenario.groups)
        if isinstance(scenario.task, Gymnasium):
            self._environments.add(scenario.task.id)

    def add_rule(self, rule: Rule) -> None:
        """Add a rule that may have no group."""
        self._classes.add(type(rule))

    def plugins(self) -> list[str]:
        """The plug-ins that define the classes."""
        return sorted({kind.__module__ for kind in self._classes} & PLUGINS.keys())

    def all_plugins(self) -> list[str]:
        """The plug-ins that define the classes or the environments."""
        makers = [_spec_of(name).entry_point for name in self._environments]
        modules = {getattr(maker, "__module__", "") for maker in makers}
        return sorted({*self.plugins(), *(modules & PLUGINS.keys())})

    def pack(self) -> PackedCode:
        """What another process needs to run the scenarios.

        Raises:
            InputError: If some of it cannot be pickled.
        """
        own_classes = [kind for kind in self._classes if not is_built_in(kind)]
        classes = [kind for kind in own_classes if kind.__module__ not in PLUGINS]
        environments = [_spec_of(name) for name in self._environments]
        try:
            pickled = cloudpickle.dumps((classes, environments))
        except Exception as error:
            raise InputError(
                f"your rule, task or environment cannot be sent to a worker: {error}. Put it in "
                "a plug-in, or use one worker."
            ) from None
        return PackedCode(tuple(PLUGINS.values()), pickled)


def _spec_of(name: str) -> Any:
    """An environment's entry in Gymnasium's registry, in a form that holds in any process."""
    gymnasium = import_gymnasium()
    spec = gymnasium.registry[name]
    if isinstance(spec.entry_point, str):
        module = spec.entry_point.partition(":")[0]
        if module == "__main__" or module in PLUGINS:
            maker = gymnasium.envs.registration.load_env_creator(spec.entry_point)
            return dataclasses.replace(spec, entry_point=maker)
    return spec


@lru_cache(maxsize=1)
def _unpickled(pickled: bytes) -> Any:
    """Packed classes and environments, unpickled once for all of a worker's runs."""
    return pickle.loads(pickled)
