"""The compiled loop behind Eq. 14."""

import numba
import numpy as np

from .. import Array


@numba.njit("void(f8[:, ::1], i8[::1], i8[::1], i8[::1], b1, f8[:, ::1], f8[:, ::1])", cache=True, nogil=True)
def window_sums(
    terms: Array, frame: Array, starts: Array, windows: Array, centre: bool, means: Array, near: Array
) -> None:
    """Fill `means` (cells, K), turn `terms` (K, rows) into deviations over √count with 0 for NaN, and put in `near`
    the sum of those deviations that are less than the cell's window away."""
    # Unsigned places spare each look-up the test for a negative one.
    behind, ahead = np.empty(len(frame), np.uint64), np.empty(len(frame), np.uint64)
    running = np.zeros(len(frame) + 1)
    for cell in range(len(starts) - 1):
        rows = slice(starts[cell], starts[cell + 1])
        time, low, high = frame[rows], 0, 0
        for row in range(len(time)):
            while high < len(time) and time[high] - time[row] < windows[cell]:
                high += 1
            while time[row] - time[low] >= windows[cell]:
                low += 1
            behind[row], ahead[row] = low, high
        for k in range(len(terms)):
            own, sums, total, count = terms[k, rows], near[k, rows], 0.0, 0
            for row in range(len(own)):
                total += 0.0 if np.isnan(own[row]) else own[row]
                count += not np.isnan(own[row])
            means[cell, k] = total / max(count, 1)
            level, scale, total = means[cell, k] if centre else 0.0, 1 / np.sqrt(max(count, 1)), 0.0
            for row in range(len(own)):
                own[row] = 0.0 if np.isnan(own[row]) else (own[row] - level) * scale
                total += own[row]
                running[row + 1] = total
            for row in range(len(own)):
                sums[row] = running[ahead[row]] - running[behind[row]]
