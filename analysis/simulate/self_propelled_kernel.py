"""The compiled loop of the self-propelled model. Vectors are complex numbers."""

import numba
import numpy as np

from .. import Array

NEIGHBOURS = 9
CORE, EQUILIBRIUM, SATURATION, REACH = 1.0, 1.5, 10.0, 20.0  # r_b, r_e, r_a and r_0
HARD_CORE = -1e6


@numba.njit(cache=True, nogil=True)
def propel(position: Array, heading: Array, pushes: Array, coupling: float, cohesion: float) -> Array:
    """Positions (frames, cells) under `pushes` (frames, cells), the cue plus the noise."""
    frames, cells = pushes.shape
    path, turned = np.empty_like(pushes), np.empty_like(heading)
    nearest, squares = np.empty(NEIGHBOURS, np.int64), np.empty(NEIGHBOURS)
    for frame in range(frames):
        for cell in range(cells):
            squares[:] = np.inf
            for other in range(cells):
                apart = position[other] - position[cell]
                square, rank = apart.real**2 + apart.imag**2, NEIGHBOURS - 1
                if square < squares[rank] and other != cell:
                    while rank and squares[rank - 1] > square:
                        squares[rank], nearest[rank] = squares[rank - 1], nearest[rank - 1]
                        rank -= 1
                    squares[rank], nearest[rank] = square, other
            pull = pushes[frame, cell]
            for rank in range(NEIGHBOURS):
                other, distance = nearest[rank], np.sqrt(squares[rank])
                pull += coupling * heading[other]
                if 0 < distance < REACH:
                    spring = (distance - EQUILIBRIUM) / (4 * (SATURATION - EQUILIBRIUM))
                    force = HARD_CORE if distance < CORE else spring if distance < SATURATION else 1.0
                    pull += cohesion * force * (position[other] - position[cell]) / distance
            turned[cell] = pull / abs(pull)
        for cell in range(cells):
            heading[cell] = turned[cell]
            position[cell] += turned[cell]
            path[frame, cell] = position[cell]
    return path
