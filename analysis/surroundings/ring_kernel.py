"""The compiled loop over the cells around each of many places."""

import numba
import numpy as np

from .. import Array


@numba.njit(cache=True, nogil=True, fastmath=True)
def sum_rings(
    asked: tuple[Array, Array, Array, Array], present: tuple[Array, Array, Array, Array], offsets: Array, edges: Array
) -> tuple[Array, Array, Array]:
    """As `RingSums`. `asked` and `present` each hold ascending keys of bins, positions and cells.

    Then come the places' headings, and a mask of the cells that count. A place looks into the three bins about its
    key plus each of the `offsets` (lags, lines of bins).
    """
    (keys, places, cells, heading), (their_keys, their_places, their_cells, counts_as_target) = asked, present
    (total, dimensions), rings, last = places.shape, len(edges) - 1, len(their_keys)
    sums, counts = np.zeros((total, dimensions, rings)), np.zeros((total, rings), np.int32)
    clear, first, squares = np.ones((total, len(offsets)), np.bool_), np.zeros(offsets.shape, np.int64), edges**2
    met, met_square = np.empty(last, np.int64), np.empty(last)
    for row in range(total):
        for lag in range(len(offsets)):
            found = 0
            for line in range(offsets.shape[1]):
                key, other = keys[row] + offsets[lag, line], first[lag, line]
                while other < last and their_keys[other] < key - 1:
                    other += 1
                first[lag, line] = other
                while other < last and their_keys[other] <= key + 1:
                    square = 0.0
                    for axis in range(dimensions):
                        square += (their_places[other, axis] - places[row, axis]) ** 2
                    met[found], met_square[found] = other, square
                    found += (square < squares[-1]) & (their_cells[other] != cells[row])
                    other += 1
            for k in range(found):
                clear[row, lag] &= met_square[k] >= squares[0]
            for k in range(found if clear[row, lag] and rings else 0):
                facing, ring, inverse = 0.0, 0, 1 / np.sqrt(met_square[k])
                for axis in range(dimensions):
                    facing += (their_places[met[k], axis] - places[row, axis]) * heading[row, axis]
                if facing >= 0 and counts_as_target[met[k]]:
                    for edge in range(1, rings):
                        ring += met_square[k] >= squares[edge]
                    counts[row, ring] += 1
                    for axis in range(dimensions):
                        sums[row, axis, ring] += (their_places[met[k], axis] - places[row, axis]) * inverse
    return sums, counts, clear
