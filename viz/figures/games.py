"""Games against their replicator dynamics."""

import numpy as np
from matplotlib.axes import Axes

from ...core import InputError
from ...core.arrays import Floats
from ...model import Game
from ...studies import Result
from ...studies.results.copiers import copiers
from ...theory import game_paths
from ..style import INK, axes_or_new, colour, leading_actions, legend_beside, legend_label, styled
from .curves import PROBABILITY_LIMITS, draw_theory
from .learning_speed import learning_speed
from .selection import actions_of, group_index, group_names, probabilities, rows_of, thinned

_PATH_POINTS = 500  # at which the dynamics are solved


def has_replicator(result: Result) -> bool:
    """Whether each plays one partner at a time, and chooses by its own probabilities."""
    game = result.scenario.task
    return isinstance(game, Game) and not game._plays_all_neighbours() and not copiers(result)


@styled
def plot_replicator(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """A group's mean probabilities beside the replicator dynamics of its game, well mixed.

    The dynamics keep time with a linear operator, and with a rule that has a `bayes_rate`. For
    other rules, their speed is only a rough guide.

    Args:
        result: The result of a run of a game.
        group: A group's name. By default, the first.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The task is not a game, the group is unknown, some group's rule has no
            probabilities, or the organisms copy or play all their neighbours.
    """
    ax = axes_or_new(ax)
    game = result.scenario.task
    if not isinstance(game, Game):
        raise InputError("this figure needs a game.")
    if not has_replicator(result):
        raise InputError(
            "the replicator dynamics do not hold for organisms that copy, or that play all their "
            "neighbours at once. Use plot_choices."
        )
    names = group_names(result)
    index = group_index(result, group)
    tables = [thinned(rows_of(result, "population", name), _PATH_POINTS) for name in names]
    trials = tables[0]["trial"]
    means = [probabilities(result, rows) for rows in tables]

    starts = [mean[:, 0] for mean in means]
    # A symmetric game has one table for all groups.
    payoffs = [game.mean_table[min(n, len(game.table) - 1)] for n in range(len(names))]
    speeds = [learning_speed(result, each) for each in result.scenario.groups]
    path = game_paths(starts, payoffs, _meetings(result, game), trials, speeds)[index]

    for n, k in enumerate(leading_actions(means[index])):
        ax.plot(trials, means[index][k], color=colour(n), label=legend_label(actions_of(result)[k]))
        draw_theory(ax, trials, path[k], colour(n))
    ax.plot([], [], color=INK, linestyle="--", label="Replicator dynamics")
    ax.set(xlabel="Trial", ylabel="Mean action probability", ylim=PROBABILITY_LIMITS)
    ax.set_title(names[index])
    legend_beside(ax)
    return ax


def _meetings(result: Result, game: Game) -> Floats:
    """For each group (rows), the chance that its partner is of each group (columns)."""
    if game.second_payoffs:
        return 1 - np.eye(2)  # each of the two sides meets only the other
    sizes = np.array([group.size for group in result.scenario.groups])
    return np.tile(sizes / sizes.sum(), (len(sizes), 1))
