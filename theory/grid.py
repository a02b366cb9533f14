"""A population's whole distribution, on a grid over the simplex of two or three actions.

The coordinates are u = p₁ and v = p₂ / (p₂ + p₃), with nodes at sin² of evenly spaced angles. A
point between nodes is shared among its neighbours by Lagrange's weights. Linear weights keep its
mean and are never negative. Cubic ones keep its spread too, so small steps gain no false diffusion.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from ..core.arrays import Array, Floats
from .steps import Stretch


class Grid:
    """`side` nodes along each coordinate.

    Attributes:
        p: The nodes as action probabilities, with shape (actions, nodes).
    """

    def __init__(self, n_actions: int, side: int, degree: int = 3, points: int = 4) -> None:
        self.degree, self.points = degree, points
        self.axis = np.sin(np.linspace(0, np.pi / 2, side)) ** 2
        if n_actions == 2:
            self.p = np.array([self.axis, 1 - self.axis])
        else:
            u, v = np.repeat(self.axis, side), np.tile(self.axis, side)
            self.p = np.array([u, (1 - u) * v, (1 - u) * (1 - v)])

    def _lagrange(self, x: Floats) -> tuple[Array, Floats]:
        cell = np.searchsorted(self.axis, x, side="right") - 1
        first = np.clip(cell - self.degree // 2, 0, len(self.axis) - self.degree - 1)
        nodes = first + np.arange(self.degree + 1)[:, None]
        at, weights = self.axis[nodes], np.ones(nodes.shape)
        for j, k in np.ndindex(len(nodes), len(nodes)):
            if j != k:
                weights[j] *= (x - at[k]) / (at[j] - at[k])
        return nodes, weights

    def shares(self, p: Floats) -> sparse.csr_array:
        """How each of some points is shared among the nodes, with shape (points, nodes)."""
        nodes, weights = self._lagrange(p[0])
        if len(p) == 3:
            columns, across = self._lagrange(p[1] / np.maximum(p[1] + p[2], 1e-300))
            nodes = (nodes[:, None] * len(self.axis) + columns).reshape(-1, p.shape[1])
            weights = (weights[:, None] * across).reshape(nodes.shape)
        rows = np.arange(0, nodes.size + 1, len(nodes), dtype=np.int32)
        entries = weights.T.ravel(), nodes.T.ravel().astype(np.int32), rows
        return sparse.csr_array(entries, shape=(p.shape[1], self.p.shape[1]))

    def transitions(self, stretch: Stretch) -> sparse.csr_array:
        """One trial of Eq. 3, from node (row) to node (column)."""
        matrix = sparse.csr_array((self.p.shape[1],) * 2)
        for action, (sizes, chances) in enumerate(stretch.steps(self.points)):
            corner = np.eye(len(self.p))[:, [action]]
            for size, chance in zip(sizes, chances, strict=True):
                moves = self.shares(self.p + size * (corner - self.p))
                moves.data *= np.repeat(chance * self.p[action], np.diff(moves.indptr))
                matrix += moves
        return matrix

    def carry(self, starts: Floats, stretches: Sequence[Stretch]) -> Iterator[Floats]:
        """The weight on each node, at the start and after each trial."""
        yield (weights := self.shares(starts).mean(axis=0))
        for stretch in stretches:
            forward = self.transitions(stretch).T.tocsr()
            for _ in range(stretch.trials):
                yield (weights := forward @ weights)

    def absorption(self, stretch: Stretch) -> Floats:
        """Γ at each node, with shape (actions, nodes): Γ(p) = Σ p_i E[Γ(p + δp_i)]."""
        matrix, gamma = self.transitions(stretch), (self.p == 1).astype(np.float64)
        still = (self.p == 1).any(axis=0) | (stretch.moments()[0] @ self.p == 0)
        moving = matrix[~still]
        system = sparse.eye_array(moving.shape[0]) - moving[:, ~still]
        if system.shape[0]:
            gamma[:, ~still] = _solve(system, moving[:, still] @ gamma[:, still].T).T
        return np.asarray(gamma)


def _solve(system: sparse.csr_array, targets: Floats) -> Floats:
    """By iteration if it converges, since long steps fill a factorisation in."""
    scale = sparse.diags_array(1 / abs(system).sum(axis=1))
    system, targets, solutions = (scale @ system).tocsr(), scale @ targets, []
    for target in targets.T:
        solution, unfinished = linalg.bicgstab(system, target, rtol=1e-9, maxiter=2_000)
        if unfinished:  # it often breaks down close to the answer
            solution, unfinished = linalg.lgmres(system, target, solution, rtol=1e-9, maxiter=100)
        if unfinished:
            return np.asarray(linalg.splu(system.tocsc(), "MMD_AT_PLUS_A").solve(targets))
        solutions.append(solution)
    return np.array(solutions).T
