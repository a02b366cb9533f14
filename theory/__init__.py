"""What theory says that a population will do, on plain arrays."""

from .absorbing_states import absorption, absorption_map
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
from .chains import ChainStretch, chain_flow, chain_paths
from .ensemble import (
    ensemble_step,
    expected_reward,
    log_odds_flow,
    replicator_flow,
    reward_of_others,
    reward_variance,
)
from .episodes import Episodes
from .finite_rate import distribution, forecast
from .games import game_flow, game_paths
from .starts import even_starts
from .steps import Stretch

__all__ = [
    "ChainStretch",
    "Episodes",
    "Stretch",
    "absorption",
    "absorption_map",
    "accumulated_reward",
    "bayes_update",
    "chain_flow",
    "chain_paths",
    "continuum_posterior",
    "distribution",
    "divergence",
    "ensemble_step",
    "even_starts",
    "expected_reward",
    "forecast",
    "game_flow",
    "game_paths",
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
