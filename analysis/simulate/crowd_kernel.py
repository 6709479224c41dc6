"""The compiled loop of the crowd: what neighbours do to each cell, found through a periodic grid."""

import numba
import numpy as np

from .. import Array

SOFTNESS = 2.0  # the width over which a pull ends
TAIL = 4 * SOFTNESS


@numba.njit(cache=True, nogil=True, fastmath=True)
def meet(
    position: Array, heading: Array, kind: Array, rules: Array, box: float, bins: int, core: float, ahead_only: bool
) -> tuple[Array, Array, Array]:
    """Each cell's drift, its push out of others' cores, and the factor on its speed. Vectors have three components.

    `rules[own kind, other's kind]` holds the pull, its reach, the cell's share of an overlap, the contact distance,
    and the factor on speed within it. The grid has `bins` along each axis that is in use: one, or at least three.
    """
    cells, layers = len(kind), bins if position[:, 2].any() else 1
    drift, push, pace = np.zeros((cells, 3)), np.zeros((cells, 3)), np.ones(cells)
    first, following = np.full(bins * bins * layers, -1), np.empty(cells, np.int64)
    home, apart = np.empty((cells, 3), np.int64), np.empty(3)
    for cell in range(cells):
        for axis in range(3):
            home[cell, axis] = min(int(position[cell, axis] / box * bins), bins - 1)
        slot = (home[cell, 0] * bins + home[cell, 1]) * layers + home[cell, 2]
        following[cell], first[slot] = first[slot], cell
    for cell in range(cells):
        for i in range(home[cell, 0] - 1, home[cell, 0] - 1 + min(bins, 3)):
            for j in range(home[cell, 1] - 1, home[cell, 1] - 1 + min(bins, 3)):
                for k in range(home[cell, 2] - 1, home[cell, 2] - 1 + min(layers, 3)):
                    other = first[(i % bins * bins + j % bins) * layers + k % layers]
                    while other >= 0:
                        own, theirs, square, facing = kind[cell], kind[other], 0.0, 0.0
                        for axis in range(3):
                            gap = position[other, axis] - position[cell, axis]
                            apart[axis] = gap - box * np.rint(gap / box)
                            square += apart[axis] ** 2
                            facing += apart[axis] * heading[cell, axis]
                        other, reach = following[other], rules[own, theirs, 1]
                        if not 0 < square < (reach + TAIL) ** 2:
                            continue
                        distance = np.sqrt(square)
                        pull = rules[own, theirs, 0] / (1 + np.exp((distance - reach) / SOFTNESS))
                        pull *= facing > 0 or not ahead_only
                        overlap = rules[own, theirs, 2] * max(core - distance, 0.0)
                        for axis in range(3):
                            drift[cell, axis] += pull * apart[axis] / distance
                            push[cell, axis] -= overlap * apart[axis] / distance
                        if distance < rules[own, theirs, 3]:
                            pace[cell] = rules[own, theirs, 4]
    return drift, push, pace
