"""The compiled search behind `rear.track_rear`."""

import numba
import numpy as np

from .. import Array


@numba.njit(cache=True, nogil=True, error_model="numpy")
def extend_routes(points: Array, scores: Array, tolls: Array, best: Array, came_from: Array) -> None:
    """Carry the `best` score of a route to each candidate through more frames, and fill in where each `came_from`.

    `points` (frames + 1, 3, candidates) begins with the frame that `best` belongs to. A route gains the `scores`
    (frames, candidates) of its points, and pays each frame's toll for every unit of distance that it moves.
    """
    count = len(best)
    reached, origin = np.empty(count), np.zeros(count, np.int64)
    for row in range(len(scores)):
        before, xs, ys, zs = points[row], points[row + 1, 0], points[row + 1, 1], points[row + 1, 2]
        toll, top = tolls[row], 0
        for i in range(count):
            reached[i], top = -np.inf, i if best[i] > best[top] else top
        for i in range(count):
            x, y, z, own = before[0, i], before[1, i], before[2, i], best[i]
            detour = np.sqrt((x - before[0, top]) ** 2 + (y - before[1, top]) ** 2 + (z - before[2, top]) ** 2)
            if own < best[top] - toll * detour:  # the best route gets everywhere more cheaply
                continue
            for j in range(count):
                route = own - toll * np.sqrt((xs[j] - x) ** 2 + (ys[j] - y) ** 2 + (zs[j] - z) ** 2)
                better = route > reached[j]
                reached[j], origin[j] = route if better else reached[j], i if better else origin[j]
        for j in range(count):
            best[j], came_from[row, j] = reached[j] + scores[row, j], origin[j]
