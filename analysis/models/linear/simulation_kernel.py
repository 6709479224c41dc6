"""The compiled loop behind `LinearLangevin.simulate`."""

import numba
import numpy as np

from ... import Array


@numba.njit(cache=True, nogil=True, error_model="numpy")
def add_series(rng: np.random.Generator, maps: Array, kind: Array, x: Array, w: Array, is_error: bool) -> None:
    """Add a Markov series to each part, real or imaginary, of x and w (replicates, rows, variables, parts).

    Row r is reached by `maps[kind[r]]` (n, 2n), from the last state and n standard normals. Those are NumPy's own
    numbers, drawn three times as fast. The state begins with x, and ends with w over the frame just past or, if it
    `is_error`, with the error on the running sum of w.
    """
    (replicates, rows, p, parts), q, n = x.shape, w.shape[2], maps.shape[1]
    inputs, state = np.zeros(2 * n), np.zeros(n)
    for replicate in range(replicates):
        for part in range(parts):
            for row in range(rows):
                for i in range(n):
                    inputs[i], inputs[n + i] = state[i], rng.standard_normal()
                step = np.uint64(kind[row])
                for i in range(n):
                    carried = kicked = 0.0
                    for j in range(n):
                        carried += maps[step, i, j] * inputs[j]
                        kicked += maps[step, i, np.uint64(n + j)] * inputs[np.uint64(n + j)]
                    state[i] = carried + kicked
                for i in range(p):
                    x[replicate, row, i, part] += state[i]
                for i in range(n - q, n if row else 0):
                    w[replicate, row - 1, i - n + q, part] += state[i] - is_error * inputs[i]
