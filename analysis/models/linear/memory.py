"""Whether a variable remembers anything from frame to frame."""

import numpy as np

from ... import Array
from ...kinematics import Sector
from ...numerics import about_cell_means, cell_counts

STANDARD_ERRORS = 3.0


def has_memory(sector: Sector) -> Array:
    """For each position, whether values one or two rows apart are correlated.

    A model would explain a position without memory as measurement noise on top of a vanishing signal, and the times
    of that signal would mean nothing.
    """
    tracks, seen = sector.tracks, np.isfinite(sector.x)
    x, cell = np.where(seen, sector.x, 0), tracks.cell_index
    offset = np.zeros(x.shape)
    if sector.m == 0:
        x, counts = np.nan_to_num(about_cell_means(sector.x, tracks.starts)), cell_counts(sector.x, tracks.starts)
        # Independent values about their own mean have a negative covariance, which this cancels.
        offset = np.abs(x) ** 2 / (2 * np.maximum(counts - 1, 1))[cell]
    found = np.zeros(x.shape[1], bool)
    for lag in (1, 2):
        paired = seen[lag:] & seen[:-lag] & (cell[lag:] == cell[:-lag])[:, None]
        terms = ((x[lag:] * x[:-lag].conj()).real + offset[lag:] + offset[:-lag]) * paired
        found |= np.abs(terms.sum(axis=0)) > STANDARD_ERRORS * np.linalg.norm(terms, axis=0)
    return found
