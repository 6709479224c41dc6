"""Do the cells of a movie change direction together, wherever they are?"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from .. import Array
from ..inference import monte_carlo_test
from ..kinematics import Steps
from ..numerics import centred_by, dot, sum_by

DRAWS = 999
NUMBERS_AT_ONCE = 4_000_000


class SharedTurning(NamedTuple):
    p: float
    size: float  # C - |M|²: the mean cosine between two cells, beyond what their mean direction gives
    memory: float  # the correlation of the shared part from one frame to the next


def shared_motion_test(steps: Steps, seed: int) -> SharedTurning:
    """Compare the sum over frames of |Σ (heading - its track's mean)|² with the same after flipping whole tracks.

    Random signs keep each cell's persistence, and need no common span. `steps` must all have a direction.
    """
    directions, frame, crowd = steps.directions(), steps.frame_index, steps.crowd
    wander = centred_by(steps.track_index, directions)
    totals = sum_by(frame, wander)
    observed = dot(totals, totals).sum()

    slots = steps.dimensions * frame[:, None] + np.arange(steps.dimensions)
    by_track = scipy.sparse.csr_array((wander.ravel(), (slots.ravel(), np.repeat(steps.track_index, steps.dimensions))))
    batch = max(1, NUMBERS_AT_ONCE // max(by_track.shape))

    def draw(number: int) -> Array:
        size = steps.track_count, np.clip(DRAWS - number * batch, 0, batch)
        signs = np.random.default_rng([seed, number]).integers(2, size=size, dtype=bool)
        flipped = (by_track @ (2.0 * signs - 1)).T
        return dot(flipped, flipped)[:, None]

    (p,), _ = monte_carlo_test(np.array([observed * (1 - 1e-9) - 1e-12]), draw, DRAWS, lambda fraction: None)

    paired = crowd > 1
    resultant, cells = sum_by(frame, directions)[paired], crowd[paired]
    polarization = (resultant / cells[:, None]).mean(axis=0)
    size = ((dot(resultant, resultant) - cells) / (cells * (cells - 1))).mean() - polarization @ polarization

    successive, continued = np.flatnonzero(np.diff(np.unique(steps.frame)) == 1), np.flatnonzero(steps.previous >= 0)
    now = observed - dot(wander, wander).sum()
    later = dot(totals[successive], totals[successive + 1]).sum() - dot(wander[continued], wander[continued - 1]).sum()
    memory = float(np.clip(later / now, -1, 1)) if now > 1e-9 else math.nan
    return SharedTurning(float(p), float(size), memory)
