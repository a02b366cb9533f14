"""Profile-likelihood intervals, for every subject and parameter at once.

A parameter's profile is the least loss with that parameter fixed, and all the others fitted again.
Its 95% interval takes in the values at which the profile is within 1.92 of the least loss.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ...core.arrays import Array, Floats
from .optimum import Loss, Optimum
from .search import polish

# An end is where z = sqrt(2 × the rise in loss) reaches this. For a quadratic loss, z is linear.
_Z_AT_95 = float(special.ndtri(0.975))
_Z_TOLERANCE = 2e-3
_LEAST_BRACKET = 1e-5  # as a share of the cube's side, for a profile that jumps
# The curvature at a kink or on a plateau is no guide to the first step, so it has limits.
_LEAST_SD = 1e-3
_GREATEST_SD = 0.125
_GROWTH = (1.25, 4)  # the least and the most of a distance, in a step that has not passed its end
_LEAST_SHARE = 0.1  # a step cuts at least this share off a bracket
_MOST_STEPS = 60
_SCAN_POINTS = 100
_LEAST_GAIN = 1e-3  # at which the other parameters count as fitted


def profile_intervals(loss: Loss, best: Optimum, local_optima: Floats) -> tuple[Floats, Floats]:
    """The low and the high ends of 95% intervals in the unit cube, each with the shape of a point.

    Args:
        loss: The loss of each candidate, from its subject and its point.
        best: Each subject's optimum.
        local_optima: Points of shape (subjects, points, free parameters). An interval takes in
            those that are nearly as good as the best, even beyond a stretch that is worse.
    """
    subjects, free = best.scaled.shape
    if not free:
        return best.scaled, best.scaled
    points = np.concatenate([best.scaled[:, None], local_optima], axis=1)
    owners = np.repeat(np.arange(subjects), points.shape[1])
    z = _z(loss(owners, points.reshape(-1, free)) - best.loss[owners]).reshape(subjects, -1)

    # An end is a direction, a subject and a parameter. It is sought from the best point, and from
    # any rival that would reach further if its loss curved in the same way.
    direction, subject, axis = np.indices((2, subjects, free)).reshape(3, -1)
    sign = 2 * direction - 1
    sd = np.sqrt(best.variances())[subject, axis].clip(_LEAST_SD, _GREATEST_SD)
    slack = np.sqrt(np.maximum(_Z_AT_95**2 - z[subject] ** 2, 0))
    reach = sign[:, None] * points[subject, :, axis] + sd[:, None] * slack
    reach[z[subject] >= _Z_AT_95] = -np.inf
    is_further = reach.max(axis=1) > reach[:, 0] + _LEAST_SD

    furthest = np.full(len(axis), -np.inf)
    for rows, start in ((np.arange(len(axis)), 0), (is_further, reach.argmax(axis=1)[is_further])):
        own = subject[rows]
        search = _Search(own, axis[rows], sign[rows], points[own, start], z[own, start], sd[rows])
        furthest[rows] = np.maximum(furthest[rows], sign[rows] * _ends(loss, best, search))
    low, high = (sign * furthest).reshape(2, subjects, free)
    return low, high


class _Search(NamedTuple):
    """Some ends to be found, each from a start inside its interval, which has this z."""

    subject: Array
    axis: Array
    sign: Array
    start: Floats
    z: Floats
    sd: Floats


def _ends(loss: Loss, best: Optimum, search: _Search) -> Floats:
    """Where each profile reaches the limit, or else the cube's face, by false position."""
    subject, axis, sign, point, z_inside, sd = search
    origin = point[np.arange(len(axis)), axis]
    to_bound = np.where(sign > 0, 1 - origin, origin)

    # The end lies between the greatest distance known to be inside and the least known outside.
    inside = np.zeros(len(axis))
    outside = np.full(len(axis), np.inf)
    z_outside = np.full(len(axis), np.inf)
    distance = _Z_AT_95 * sd
    going = np.flatnonzero(to_bound > 0)
    for _ in range(_MOST_STEPS):
        if not len(going):
            break
        distance = np.minimum(distance, to_bound)
        fixed = (origin + sign * distance)[going].clip(0, 1)
        tried, losses = _profile(loss, subject[going], axis[going], fixed, point[going])
        z = _z(losses - best.loss[subject[going]])

        is_in = z < _Z_AT_95 + _Z_TOLERANCE
        within, beyond = going[is_in], going[~is_in]
        point[within], inside[within], z_inside[within] = tried[is_in], distance[within], z[is_in]
        outside[beyond], z_outside[beyond] = distance[beyond], z[~is_in]

        is_short = z_inside < _Z_AT_95 - _Z_TOLERANCE
        going = np.flatnonzero(is_short & (inside < to_bound) & (outside - inside > _LEAST_BRACKET))
        distance[going] = _next(inside[going], z_inside[going], outside[going], z_outside[going])
    return np.asarray((origin + sign * inside).clip(0, 1))


def scan(loss: Loss, scaled: Floats, axis: int) -> tuple[Floats, Floats]:
    """Each subject's profile at even steps along one axis, on which it may have jumps.

    Returns:
        The points, with shape (subjects, steps, free parameters), and the loss at each.
    """
    subjects, free = scaled.shape
    subject, step = np.indices((subjects, _SCAN_POINTS)).reshape(2, -1)
    fixed = (step + 0.5) / _SCAN_POINTS
    points, losses = _profile(loss, subject, np.full(len(fixed), axis), fixed, scaled[subject])
    return points.reshape(subjects, -1, free), losses.reshape(subjects, -1)


def _z(rise: Floats) -> Floats:
    return np.asarray(np.sqrt(2 * np.maximum(rise, 0)))


def _profile(
    loss: Loss, subject: Array, axis: Array, fixed: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """The best point near each start that has one parameter fixed, and the loss there."""
    count, free = start.shape
    is_free = np.arange(free) != axis[:, None]

    def whole(rows: Array, others: Floats) -> Floats:
        points = np.repeat(fixed[rows, None], free, axis=1)
        points[is_free[rows]] = others.ravel()
        return points

    def loss_of_others(rows: Array, others: Floats) -> Floats:
        return loss(subject[rows], whole(rows, others))

    rows = np.arange(count)
    found = polish(loss_of_others, rows, start[is_free].reshape(count, free - 1), _LEAST_GAIN)
    return whole(rows, found.scaled), found.loss


def _next(inside: Floats, z_inside: Floats, outside: Floats, z_outside: Floats) -> Floats:
    """The next distance to try, as if z were linear: within the bracket, or else from the start."""
    onward: Floats = inside * (_Z_AT_95 / np.maximum(z_inside, _Z_TOLERANCE)).clip(*_GROWTH)
    share = ((_Z_AT_95 - z_inside) / (z_outside - z_inside)).clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    within: Floats = inside + share * (outside - inside)
    return np.where(np.isinf(outside), onward, within)
