"""Where the pickles of format 1 look for this package's classes."""

from ..core.moved import keep_importable
from . import agent_rule
from .operant import (
    aspiration,
    bayesian,
    delta,
    fixed,
    linear_operator,
    probability_rule,
    reward_comparison,
    reward_penalty,
    reward_range,
    roth_erev,
    win_stay_lose_shift,
)
from .sequence import history_q, q_learning, schema, schema_memory, schema_planner

keep_importable("thorndike.agents.agent_rule", Host=agent_rule.AgentMind)
keep_importable("thorndike.agents.aspiration", aspiration)
keep_importable("thorndike.agents.bayesian", bayesian)
keep_importable("thorndike.agents.delta", delta)
keep_importable("thorndike.agents.fixed", fixed)
keep_importable("thorndike.agents.history_q", history_q)
keep_importable("thorndike.agents.linear_operator", linear_operator)
keep_importable("thorndike.agents.probability_rule", probability_rule)
keep_importable("thorndike.agents.q_learning", q_learning)
keep_importable("thorndike.agents.reward_comparison", reward_comparison)
keep_importable("thorndike.agents.reward_penalty", reward_penalty)
keep_importable("thorndike.agents.reward_range", reward_range)
keep_importable("thorndike.agents.roth_erev", roth_erev)
keep_importable("thorndike.agents.schema", schema)
keep_importable("thorndike.agents.schema_memory", schema_memory)
keep_importable("thorndike.agents.schema_planner", schema_planner)
keep_importable("thorndike.agents.win_stay_lose_shift", win_stay_lose_shift)
