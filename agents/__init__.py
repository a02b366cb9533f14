"""The Mesa agent, and one file for each learning rule."""

from .agent_rule import AgentRule
from .bayesian import Bayesian
from .fixed import Fixed
from .history_q import HistoryQ
from .linear_operator import LinearOperator
from .object_rule import ObjectRule
from .organism import Organism
from .probability_rule import ProbabilityRule
from .q_learning import QLearning
from .reward_comparison import RewardComparison
from .schema import Schema
from .schema_planner import SchemaPlanner

__all__ = [
    "AgentRule",
    "Bayesian",
    "Fixed",
    "HistoryQ",
    "LinearOperator",
    "ObjectRule",
    "Organism",
    "ProbabilityRule",
    "QLearning",
    "RewardComparison",
    "Schema",
    "SchemaPlanner",
]
