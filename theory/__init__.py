"""What theory says that a population will do, on plain arrays."""

from .bayes import (
    accumulated_reward,
    bayes_update,
    continuum_posterior,
    divergence,
    log_partition,
    mean_posterior,
    posterior,
    psi,
    psi_between,
    stationary_posterior,
)
from .ensemble import (
    ensemble_step,
    expected_reward,
    log_odds_flow,
    replicator_flow,
    reward_of_others,
    reward_variance,
)

__all__ = [
    "accumulated_reward",
    "bayes_update",
    "continuum_posterior",
    "divergence",
    "ensemble_step",
    "expected_reward",
    "log_odds_flow",
    "log_partition",
    "mean_posterior",
    "posterior",
    "psi",
    "psi_between",
    "replicator_flow",
    "reward_of_others",
    "reward_variance",
    "stationary_posterior",
]
