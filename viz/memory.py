"""What a sequence learner has learned."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core import InputError
from ..studies import Result
from .selection import actions_of, rows_of
from .style import COLOURS, FAINT, axes_or_new, styled


def memory_of(result: Result, group: str | None, column: str) -> Any:
    """The rows of a group's first organism's memory, if it is of the kind that has `column`."""
    if "memories" not in result.tables or column not in result.memories:
        return []
    return rows_of(result, "memories", group).dropna(subset=column)


@styled
def plot_hierarchy(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The first organism's strongest schema, by weight and length, as a tree of its parts."""
    ax, schemas = axes_or_new(ax), memory_of(result, group, "schema")
    if not len(schemas):
        raise InputError("this figure needs a rule that has learned schemas.")
    short = schemas[schemas["length"] <= 8]
    root = short.loc[(short["weight"] * short["length"] ** 2).idxmax()]
    known, leaves = schemas.drop_duplicates("schema").set_index("schema"), []

    def draw(name: str) -> tuple[float, float]:
        if name not in known.index:
            leaves.append(name)
            label = name.replace(":", "\n") if len(name) < 30 else "a failure"
            ax.text(len(leaves), -0.08, label, ha="center", va="top", fontsize=8)
            return len(leaves), 0
        schema = known.loc[name]
        parts = draw(schema["pre"]), draw(schema["post"])
        x, y = (parts[0][0] + parts[1][0]) / 2, max(parts[0][1], parts[1][1]) + 1
        ax.plot(*zip(parts[0], (x, y), parts[1], strict=True), color=FAINT)
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": COLOURS[0]}
        label = f"weight {schema['weight']:.0f}\nvalence {schema['valence']:.3g}"
        ax.text(x, y, label, ha="center", va="center", fontsize=7, bbox=box)
        return x, y

    _, top = draw(root["schema"])
    ax.set(xlim=(0.4, len(leaves) + 0.6), ylim=(-0.7, top + 0.5))
    ax.set_title(f"{root['group']}: organism {root['organism']}'s strongest schema")
    ax.set_axis_off()
    return ax


@styled
def plot_q_table(result: Result, group: str | None = None, ax: Axes | None = None) -> Axes:
    """The first organism's most used trajectories and their Q-values: the paper's Table 1."""
    ax, table = axes_or_new(ax), memory_of(result, group, "trajectory")
    if not len(table):
        raise InputError("this figure needs a Q-learner.")
    actions, table = actions_of(result)[:10], table.head(10)
    q = table[[f"q_{action}" for action in actions]].to_numpy()
    reach = np.abs(q).max() or 1
    ax.imshow(q, cmap="RdBu", vmin=-2 * reach, vmax=2 * reach, aspect="auto")
    for (row, column), value in np.ndenumerate(q):
        ax.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8)
    ax.set_xticks(range(len(actions)), actions, rotation=0 if len(actions) < 4 else 45)
    ax.set_yticks(range(len(table)), table["trajectory"], fontsize=7)
    ax.set_title(f"{table['group'].iloc[0]}: organism {table['organism'].iloc[0]}'s Q-values")
    return ax
