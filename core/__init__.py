"""The interfaces that rules and tasks are written against."""

from .batch import Batch
from .errors import InputError
from .parameters import parameter
from .registry import load_plugin
from .repertoire import Repertoire
from .rewards import RewardLaw
from .rule import RULES, Rule, of_chosen
from .softmax import softmax
from .steps import step
from .stimuli import StimulusHandling
from .task import TASKS, Task
from .traits import Distribution, Trait

__all__ = [
    "RULES",
    "TASKS",
    "Batch",
    "Distribution",
    "InputError",
    "Repertoire",
    "RewardLaw",
    "Rule",
    "StimulusHandling",
    "Task",
    "Trait",
    "load_plugin",
    "of_chosen",
    "parameter",
    "softmax",
    "step",
]
