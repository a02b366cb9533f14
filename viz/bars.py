"""Zhang's Fig. 1: actions that pay above the average rise."""

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Floats
from ..studies import Result
from ..theory import ensemble_step, expected_reward
from .selection import actions_of, mean_rewards, probabilities, rows_of
from .style import COLOURS, FAINT, INK, axes_or_new, styled

_RISES, _FALLS = COLOURS[:2]


def _start(result: Result, group: str | None) -> tuple[Floats, Floats, Floats, list[str]]:
    p = probabilities(result, rows_of(result, "population", group))[:, 0]
    theta = mean_rewards(result, np.array([1]))[:, 0]
    direction = np.sign(ensemble_step(p, theta).round(12))
    return p, theta, direction, [{1: _RISES, -1: _FALLS}.get(d, FAINT) for d in direction]


@styled
def plot_probability_bars(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The starting probabilities, with arrows for the sign of their mean step (Fig. 1a)."""
    ax, (p, _, direction, colours) = axes_or_new(ax), _start(result, group)
    bars = ax.bar(range(len(p)), p, color=colours, tick_label=actions_of(result))
    ax.bar_label(bars, [{1: "↑", -1: "↓"}.get(d, "") for d in direction], fontsize=15)
    ax.margins(y=0.15)
    ax.set(xlabel="Action", ylabel="Probability p", title="At the start, and which way it moves")
    return ax


@styled
def plot_reward_bars(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The mean rewards, against their average Θ at the start (Fig. 1b)."""
    ax, (p, theta, _, colours) = axes_or_new(ax), _start(result, group)
    ax.bar(range(len(p)), theta, color=colours, tick_label=actions_of(result))
    average = float(expected_reward(p, theta))
    ax.axhline(average, color=INK, linestyle=":")
    ax.text(1.01, average, "Θ", transform=ax.get_yaxis_transform(), va="center")
    ax.set(xlabel="Action", ylabel="Mean reward θ", title="Rewards above Θ make an action rise")
    return ax
