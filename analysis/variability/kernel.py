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
    for cell in range(len(starts) - 1):
        first, end = starts[cell], starts[cell + 1]
        for k in range(len(terms)):
            total, count = 0.0, 0
            for row in range(first, end):
                if not np.isnan(terms[k, row]):
                    total += terms[k, row]
                    count += 1
            means[cell, k] = total / max(count, 1)
            level, scale = means[cell, k] if centre else 0.0, 1 / np.sqrt(max(count, 1))
            for row in range(first, end):
                terms[k, row] = 0.0 if np.isnan(terms[k, row]) else (terms[k, row] - level) * scale
            total, behind, ahead = 0.0, first, first
            for row in range(first, end):
                while ahead < end and frame[ahead] - frame[row] < windows[cell]:
                    total += terms[k, ahead]
                    ahead += 1
                while frame[row] - frame[behind] >= windows[cell]:
                    total -= terms[k, behind]
                    behind += 1
                near[k, row] = total
