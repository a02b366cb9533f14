"""A POMDP's tables: checking them, and the paper's two."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import InputError, limits
from ...core.arrays import Floats
from ...core.values import require_distinct
from .payoff_task import action_names


def _certain(*rows: list[int]) -> list[Any]:
    return [np.eye(len(row))[row].tolist() for row in rows]


PRESETS: dict[str, dict[str, Any]] = {
    # The state is the last action: A, B.
    "ab": {"transitions": _certain([0, 0], [1, 1]), "rewards": [[-1, 1], [1, -1]], "period": 1},
    # The state is the last two actions: AA, AB, BA, BB.
    "aabb": {
        "transitions": _certain([0, 2, 0, 2], [1, 3, 1, 3]),
        "rewards": [[-1, -1, 1, -1], [-1, 1, -1, -1]],
        "period": 2,
    },
}


@dataclass(frozen=True, eq=False)
class Tables:
    transitions: Floats
    rewards: Floats
    emissions: Floats
    start: Floats
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    period: int | None

    @classmethod
    def checked(cls, **given: Any) -> "Tables":
        for key in ("transitions", "rewards"):
            if not given.get(key) or not given[key][0]:
                raise InputError('is required, unless preset is "ab" or "aabb".', key)
        n_actions, n_states = len(given["transitions"]), len(given["transitions"][0])
        if n_actions * n_states**2 > limits.TABLE_CELLS:
            raise InputError(f"has more than {limits.TABLE_CELLS:,} entries.", "transitions")
        moves = {"action": n_actions, "state": n_states, "next state": n_states}
        paid = dict(moves)
        if not (isinstance(given["rewards"][0], list) and isinstance(given["rewards"][0][0], list)):
            del paid["next state"]
        rewards = _table(given["rewards"], paid, "rewards").reshape(n_actions, n_states, -1)
        emissions = given.get("emissions") or [[1.0]] * n_states
        seen = {"state": n_states, "observation": len(emissions[0])}
        names = given.get("observations") or [f"o{n + 1}" for n in range(seen["observation"])]
        if len(names) != seen["observation"]:
            problem = f"has {len(names)} names for {seen['observation']} columns of emissions."
            raise InputError(problem, "observations")
        require_distinct(names, "observations")
        return cls(
            _chances(given["transitions"], moves, "transitions"),
            np.broadcast_to(rewards, tuple(moves.values())),
            _chances(emissions, seen, "emissions"),
            _chances(
                given.get("start", np.eye(n_states)[0].tolist()), {"state": n_states}, "start"
            ),
            action_names(given.get("actions"), n_actions),
            tuple(names),
            given.get("period"),
        )

    def observations_settle_rewards(self) -> bool:
        """Whether every action and observation go with only one reward."""
        for moves, rewards in zip(self.transitions, self.rewards, strict=True):
            for shown in self.emissions.T:
                if len(np.unique(rewards[moves * shown > 0])) > 1:
                    return False
        return True


def _table(values: Any, axes: dict[str, int], key: str, place: tuple[str, ...] = ()) -> Floats:
    """Nested lists as an array, or an error that names the row. Rows are counted from 1."""
    (name, length), *rest = axes.items()
    where = f"the row for {', '.join(place)}" if place else "it"
    if not isinstance(values, list) or len(values) != length:
        found = f"has {len(values)}" if isinstance(values, list) else f"is {values!r}"
        raise InputError(f"{where} needs {length} entries, one for each {name}, but {found}.", key)
    if rest:
        rows = enumerate(values, start=1)
        return np.array([_table(row, dict(rest), key, (*place, f"{name} {n}")) for n, row in rows])
    if not all(isinstance(value, int | float) for value in values):
        raise InputError(f"{where} should hold only numbers, not {values}.", key)
    return np.array(values, dtype=np.float64)


def _chances(values: Any, axes: dict[str, int], key: str) -> Floats:
    table = _table(values, axes, key)
    for index in np.ndindex(table.shape[:-1]):
        if (row := table[index]).min() < 0 or abs(row.sum() - 1) > 1e-6:
            place = ", ".join(f"{name} {n + 1}" for name, n in zip(axes, index, strict=False))
            raise InputError(
                f"{f'the row for {place}' if place else 'it'} must be chances that sum to 1, but "
                f"is {row.tolist()}, which sums to {row.sum():g}.",
                key,
            )
    return np.asarray(table / table.sum(axis=-1, keepdims=True))
