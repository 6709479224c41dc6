"""Many small maximisations at once, by Newton's method with a trust radius.

SciPy's optimisers take one problem and one point at a time. Here every problem's whole difference stencil goes to the
objective in one call, which is what a vectorised objective needs.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from .groups import Array

Objective = Callable[[Array, Array], Array]

DIFFERENCE = 5e-4
MOST_ITERATIONS = 80


def maximise(
    objective: Objective, start: Array, low: Array, high: Array, tolerance: float = 1e-5
) -> tuple[Array, Array]:
    """Climb from each row of `start` (problems, parameters) within its limits; return the points and their values.

    `objective(problems, points)` gives the values (len(problems), n) at points (len(problems), n, parameters); it
    is also asked just outside the limits. Parameters should vary on a scale of about 1. A problem stops when a step
    promises less than `tolerance`. A start without a finite value comes back with the value -inf.
    """
    count, size = start.shape
    low, high = np.broadcast_to(low, start.shape), np.broadcast_to(high, start.shape)
    offsets, to_slope, to_curvature = _stencil(size)
    point, active = np.clip(start, low, high), np.arange(count)
    trial, value, radius = point.copy(), np.full(count, -np.inf), np.full(count, 0.5)
    slope, curvature, promised = np.zeros((count, size)), np.zeros((count, size, size)), np.zeros(count)
    for _ in range(MOST_ITERATIONS):
        values = objective(active, trial[:, None] + offsets)
        better = np.isfinite(values).all(axis=1) & (values[:, 0] > value[active])
        moved, changes = active[better], values[better] - values[better, :1]
        as_promised = better.copy()
        as_promised[better] = values[better, 0] - value[moved] > 0.25 * promised[moved]
        length = np.abs(trial - point[active]).max(axis=1)
        radius[active] = np.where(as_promised, np.clip(2 * length, radius[active], 2), length / 3)
        point[moved], value[moved] = trial[better], values[better, 0]
        slope[moved], curvature[moved] = changes @ to_slope, (changes @ to_curvature).reshape(-1, size, size)
        here, floor, ceiling = point[active], low[active], high[active]
        free = np.where(slope[active] > 0, here < ceiling, here > floor)
        step, promised[active] = _step(slope[active], curvature[active], free, radius[active])
        going = promised[active] > tolerance
        active, trial = active[going], np.clip(here + step, floor, ceiling)[going]
        if not len(active):
            break
    return point, value


def _step(slope: Array, curvature: Array, free: Array, radius: Array) -> tuple[Array, Array]:
    """The best step of the quadratic model, at most `radius` along each principal axis, and the gain it promises."""
    held = np.eye(free.shape[1]) * ~free[:, None]
    bend, axes = np.linalg.eigh(held - curvature * free[:, None] * free[:, :, None])
    rise = np.vecmat(slope * free, axes)
    along = np.where(bend > 0, np.minimum(np.abs(rise) / np.maximum(bend, 1e-100), radius[:, None]), radius[:, None])
    along = np.copysign(along, rise)
    return np.matvec(axes, along), np.vecdot(along, rise - bend * along / 2)


@cache
def _stencil(size: int) -> tuple[Array, Array, Array]:
    """Offsets, the centre first, and the matrices that turn the values there into a gradient and a Hessian."""
    unit, (first, second) = np.eye(size), np.triu_indices(size, 1)
    offsets = np.vstack([np.zeros(size), unit, -unit, unit[first] + unit[second]])
    products = (offsets[:, :, None] * offsets[:, None]).reshape(len(offsets), -1)
    weights = np.linalg.pinv(np.hstack([offsets, products / 2])).T
    return offsets * DIFFERENCE, weights[:, :size] / DIFFERENCE, weights[:, size:] / DIFFERENCE**2
