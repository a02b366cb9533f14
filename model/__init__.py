"""The Mesa model, its tasks, and scenarios."""

from .contracts import check_rule, check_task
from .group import Group
from .population import Population
from .recording import Record
from .scenario import Scenario
from .scenario_files import built_in_scenarios
from .scenario_model import ScenarioModel
from .tasks.bandit import Bandit
from .tasks.continuum import Continuum

__all__ = [
    "Bandit",
    "Continuum",
    "Group",
    "Population",
    "Record",
    "Scenario",
    "ScenarioModel",
    "built_in_scenarios",
    "check_rule",
    "check_task",
]
