"""Correlations of one quantity between two cells (Eq. S37) and within one cell over time (Eq. S38).

A complex quantity, such as the unit vector e^(iθ) of an angle, gives the real part of the complex coefficient. A NaN
value is no observation.
"""

import numpy as np

from ..data import Array
from ..kinematics import Steps
from ..numerics import LaggedSums, about_cell_means, cell_sums, evenly, gathered, lagged_products, run_starts

FEWEST_STEPS = 10
MOST_PAIRED_TRACKS = 300
LARGEST_GRID = 2_000_000
# A spread this small, relative to the values, is rounding error.
CONSTANT = 1e-12


def pairing_sample(steps: Steps) -> Array:
    """Which steps to pair: all of at most 300 evenly chosen tracks among those that are long enough."""
    eligible = np.flatnonzero(np.bincount(steps.track_index) >= FEWEST_STEPS)
    count = min(MOST_PAIRED_TRACKS, max(LARGEST_GRID // max(len(steps.crowd), 1), 2))
    return np.isin(steps.track_index, eligible[evenly(len(eligible), count)])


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


def autocorrelations(steps: Steps, values: Array, max_lag: int) -> tuple[Array, Array]:
    """The tracks that vary over at least ten steps, and their curves (tracks, lags from 0) about their own means.

    Pairs with a missing end are skipped; a lag that has none is NaN.
    """
    known = np.isfinite(values)
    steps, values = steps.take(known), values[known]
    if not len(steps):
        return steps.cell, np.empty((0, max_lag + 1))
    starts = run_starts(steps.cell)
    products = lagged_products(about_cell_means(values, starts)[:, None], steps.frame, starts, max_lag)
    _, sums, pairs = gathered(map(LaggedSums.traced, products), steps.track_count, max_lag)
    varies = sums[:, 0] > CONSTANT * cell_sums(np.abs(values) ** 2, starts)
    usable = varies & (np.diff(starts) >= FEWEST_STEPS)
    table = np.where(pairs > 0, sums, np.nan)[usable]
    return steps.cell[starts[:-1]][usable], table / table[:, :1]
