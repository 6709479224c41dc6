"""Correlations of one quantity between two cells (Eq. S37) and within one cell over time (Eq. S38).

A complex quantity, such as the unit vector e^(iθ) of an angle, gives the real part of the complex coefficient. A NaN
value is no observation.
"""

import numpy as np

from ..data import Array
from ..kinematics import Steps

FEWEST_STEPS = 10
MOST_PAIRED_TRACKS = 300
LARGEST_GRID = 2_000_000
# A spread this small, relative to the values, is rounding error.
CONSTANT = 1e-12


def pairing_sample(steps: Steps) -> Array:
    """Which steps to pair: all of at most 300 evenly chosen tracks among those that are long enough."""
    eligible = np.flatnonzero(np.bincount(steps.track_index) >= FEWEST_STEPS)
    count = min(len(eligible), MOST_PAIRED_TRACKS, max(LARGEST_GRID // max(len(steps.crowd), 1), 2))
    return np.isin(steps.track_index, eligible[np.linspace(0, len(eligible) - 1, count).astype(int)])


def pair_correlations(steps: Steps, values: Array) -> Array:
    """Pearson's coefficient of every two tracks over their common frames, where they have at least ten."""
    known = np.isfinite(values)
    where = steps.track_index[known], steps.frame_index[known]
    present = np.zeros((steps.track_count, len(steps.crowd)))
    grid = present.astype(values.dtype)
    present[where], grid[where] = 1.0, values[known]
    common = present @ present.T
    sums, squares = grid @ present.T, np.abs(grid) ** 2 @ present.T
    spread = squares - np.abs(sums) ** 2 / np.maximum(common, 1)
    varies = spread > CONSTANT * squares
    pairs = np.triu((common >= FEWEST_STEPS) & varies & varies.T, 1)
    covariance = (grid @ grid.conj().T)[pairs] - (sums * sums.T.conj())[pairs] / common[pairs]
    return (covariance.real / np.sqrt(spread[pairs] * spread.T[pairs])).clip(-1, 1)


def autocorrelations(steps: Steps, values: Array, max_lag: int) -> Array:
    """(tracks, lags 0 to `max_lag`), about each track's own mean, for tracks that vary over at least ten steps.

    Pairs with a missing end are skipped; a lag that has none is NaN.
    """
    known = np.isfinite(values)
    steps, values = steps.take(known), values[known]
    track, tracks = steps.track_index, steps.track_count
    sizes = np.bincount(track)
    mean = np.add.reduceat(values, np.cumsum(sizes) - sizes) / sizes if tracks else values
    centred = values - mean[track]
    sums, pairs = np.zeros((2, tracks * (max_lag + 1)))
    # Frames increase within a track, so steps that are `lag` frames apart are at most `lag` rows apart.
    for rows in range(min(max_lag + 1, sizes.max(initial=0))):
        early, late = slice(len(steps) - rows), slice(rows, None)
        lag = steps.frame[late] - steps.frame[early]
        valid = (track[late] == track[early]) & (lag <= max_lag)
        slot = (track[early] * (max_lag + 1) + lag)[valid]
        sums += np.bincount(slot, (centred[late] * centred[early].conj()).real[valid], len(sums))
        pairs[slot] = 1
    table = np.where(pairs > 0, sums, np.nan).reshape(tracks, max_lag + 1)
    table = table[(sizes >= FEWEST_STEPS) & (table[:, 0] > CONSTANT * np.bincount(track, np.abs(values) ** 2))]
    return table / table[:, :1]
