"""The Mesa agent, and one file for each learning rule."""

from .agent_rule import AgentRule
from .aspiration import Aspiration
from .bayesian import Bayesian
from .delta import Delta
from .fixed import Fixed
from .history_q import HistoryQ
from .linear_operator import LinearOperator
from .object_rule import ObjectRule
from .organism import Organism
from .probability_rule import ProbabilityRule
from .q_learning import QLearning
from .reward_comparison import RewardComparison
from .reward_penalty import RewardPenalty
from .roth_erev import RothErev
from .schema import Schema
from .schema_planner import SchemaPlanner
from .win_stay_lose_shift import WinStayLoseShift

__all__ = [
    "AgentRule",
    "Aspiration",
    "Bayesian",
    "Delta",
    "Fixed",
    "HistoryQ",
    "LinearOperator",
    "ObjectRule",
    "Organism",
    "ProbabilityRule",
    "QLearning",
    "RewardComparison",
    "RewardPenalty",
    "RothErev",
    "Schema",
    "SchemaPlanner",
    "WinStayLoseShift",
]
