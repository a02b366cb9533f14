"""Figures. Each `plot_…` function draws a result on the `ax` that it is given, and returns it."""

from .bars import plot_probability_bars, plot_reward_bars
from .curves import plot_choices, plot_expected_reward, plot_mean, plot_reward
from .cycles import plot_mastery, plot_rolling_reward, plot_strip
from .experiments import (
    plot_criterion,
    plot_cumulative_record,
    plot_generations,
    plot_grid,
    plot_matching,
    plot_replicator,
)
from .figures import figures_of, save_figures
from .fits import plot_confusion, plot_fit, plot_recovery
from .maze import plot_maze
from .memory import plot_hierarchy, plot_q_table
from .organisms import plot_density, plot_flow, plot_paths, plot_snapshot
from .predictions import plot_absorption_map, plot_prediction
from .sweeps import plot_sweep, plot_sweep_map

__all__ = [
    "figures_of",
    "plot_absorption_map",
    "plot_choices",
    "plot_confusion",
    "plot_criterion",
    "plot_cumulative_record",
    "plot_density",
    "plot_expected_reward",
    "plot_fit",
    "plot_flow",
    "plot_generations",
    "plot_grid",
    "plot_hierarchy",
    "plot_mastery",
    "plot_matching",
    "plot_maze",
    "plot_mean",
    "plot_paths",
    "plot_prediction",
    "plot_probability_bars",
    "plot_q_table",
    "plot_recovery",
    "plot_replicator",
    "plot_reward",
    "plot_reward_bars",
    "plot_rolling_reward",
    "plot_snapshot",
    "plot_strip",
    "plot_sweep",
    "plot_sweep_map",
    "save_figures",
]
