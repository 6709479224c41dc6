"""The compiled loop behind `LinearLangevin.simulate`."""

import numba
import numpy as np

from ... import Array


@numba.njit("void(f8[:, :, ::1], f8[:, :, ::1], i8[::1], f8[:, :, ::1])", cache=True, nogil=True)
def propagate(transitions: Array, roots: Array, kind: Array, states: Array) -> None:
    """Turn standard normal draws (series, rows, n) into states, in place. Row r is reached by a step of `kind[r]`."""
    series, rows, n = states.shape
    previous, current = np.zeros(n), np.zeros(n)
    for s in range(series):
        for row in range(rows):
            step = kind[row]
            for i in range(n):
                total = 0.0
                for j in range(n):
                    total += transitions[step, i, j] * previous[j] + roots[step, i, j] * states[s, row, j]
                current[i] = total
            for i in range(n):
                states[s, row, i] = previous[i] = current[i]
