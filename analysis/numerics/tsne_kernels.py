"""The gradient descent of t-SNE. Every pair is summed: on maps of a few thousand points, vector units beat trees."""

import numba
import numpy as np

from .groups import Array

_compiled = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
# Called as functions, these would sum in another order when freshly compiled than when read from the cache.
_inlined = numba.njit(inline="always")
ONE = np.float32(1)
ZERO = np.float32(0)
HALF = np.uint64(32)


@_inlined
def _repel(x: Array, y: Array, push: Array) -> float:
    """Fill `push` (2, n) with Σ q²·difference, and return Σ q over all ordered pairs, where q = 1/(1 + distance²)."""
    total = 0.0
    push[:] = 0
    push_x, push_y = push[0], push[1]
    for i in range(len(x)):
        own_x, own_y = x[i], y[i]
        sum_q = sum_x = sum_y = ZERO
        for j in range(i):
            dx, dy = own_x - x[j], own_y - y[j]
            q = ONE / (ONE + dx * dx + dy * dy)
            along_x, along_y = q * q * dx, q * q * dy
            sum_q += q
            sum_x += along_x
            sum_y += along_y
            push_x[j] -= along_x
            push_y[j] -= along_y
        push_x[i], push_y[i] = sum_x, sum_y
        total += float(sum_q)
    return 2 * total


@_inlined
def _attract(x: Array, y: Array, starts: Array, partners: Array, affinity: Array, pull: Array) -> None:
    """Fill `pull` (2, n) with Σ p·q·difference over each point's partners."""
    # Fetching scattered values is the slow part, so a point's two coordinates travel as one.
    packed = np.empty(len(x), np.uint64)
    for i in range(len(x)):
        packed[i] = np.uint64(np.float32(x[i]).view(np.uint32)) | np.uint64(np.float32(y[i]).view(np.uint32)) << HALF
    for i in range(len(x)):
        own_x, own_y = x[i], y[i]
        others, weights = partners[starts[i] : starts[i + 1]], affinity[starts[i] : starts[i + 1]]
        sum_x = sum_y = ZERO
        for k in range(len(others)):
            both = packed[others[k]]
            dx, dy = own_x - np.uint32(both).view(np.float32), own_y - np.uint32(both >> HALF).view(np.float32)
            strength = weights[k] / (ONE + dx * dx + dy * dy)
            sum_x += strength * dx
            sum_y += strength * dy
        pull[0, i], pull[1, i] = sum_x, sum_y


@_compiled
def descend(
    points: Array, starts: Array, partners: Array, affinity: Array, exaggeration: Array, momentum: Array
) -> None:
    """Move `points` (2, n) in place, one step per entry of the two schedules, with van der Maaten's adaptive gains."""
    n = points.shape[1]
    push, pull = np.empty_like(points), np.empty_like(points)
    velocity, gain = np.zeros_like(points), np.ones_like(points)
    for step in range(len(exaggeration)):
        total = _repel(points[0], points[1], push)
        _attract(points[0], points[1], starts, partners, affinity, pull)
        rate = n / exaggeration[step]
        for axis in range(2):
            for i in range(n):
                slope = exaggeration[step] * pull[axis, i] - push[axis, i] / total
                downhill = slope * velocity[axis, i] < 0
                gain[axis, i] = gain[axis, i] + 0.2 if downhill else max(0.8 * gain[axis, i], 0.01)
                velocity[axis, i] = momentum[step] * velocity[axis, i] - rate * gain[axis, i] * slope
                points[axis, i] += velocity[axis, i]
