"""The Mesa agent, and one file for each learning rule."""

from .agent_rule import AgentRule
from .bayesian import Bayesian
from .fixed import Fixed
from .linear_operator import LinearOperator
from .object_rule import ObjectRule
from .organism import Organism
from .probability_rule import ProbabilityRule
from .reward_comparison import RewardComparison

__all__ = [
    "AgentRule",
    "Bayesian",
    "Fixed",
    "LinearOperator",
    "ObjectRule",
    "Organism",
    "ProbabilityRule",
    "RewardComparison",
]
