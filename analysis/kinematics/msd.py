"""MSD and direction autocorrelation of each track or group of tracks, and the two numbers read off an MSD."""

from typing import NamedTuple

import numpy as np

from ..data import Array, Tracks
from ..numerics import lagged_products, ratio, squared_displacements
from .turns import RowSteps

LONGEST_DEFAULT_LAG = 50


class Curve(NamedTuple):
    """Sums over pairs of points or steps, and their counts: (tracks or groups, lags), from lag 1."""

    sums: Array
    pairs: Array

    @property
    def mean(self) -> Array:
        return ratio(self.sums, self.pairs)

    def fill(self, cells: Array, sums: Array, pairs: Array) -> None:
        """Take these cells' values, which start at lag 0."""
        for own, values in zip(self, (np.where(pairs > 0, sums, 0), pairs), strict=True):
            own[cells, : values.shape[1] - 1] = values[:, 1:]

    def grouped(self, group: Array) -> "Curve":
        """Pooled over the pairs of all tracks with the same number in `group`."""
        return Curve(*(np.column_stack([np.bincount(group, column) for column in part.T]) for part in self))


def default_lags(tracks: Tracks) -> tuple[int, int]:
    """The longest lag to fit and the longest to draw: a quarter and a half of the median track, if that is enough."""
    frames = tracks.spans
    median = int(np.median(frames[frames > 0])) if frames.any() else 0
    fitted, drawn = (int(np.clip(max(median // part, min(median, 4)), 2, LONGEST_DEFAULT_LAG)) for part in (4, 2))
    return fitted, drawn


def track_curves(tracks: Tracks, steps: RowSteps, lags: int) -> dict[str, Curve]:
    """Each track's `msd` and `direction_autocorrelation`, the mean cosine between two steps that have a direction."""
    msd, memory = (Curve(*np.zeros((2, len(tracks.cells), lags))) for _ in range(2))
    for cells, sums, pairs in squared_displacements(tracks.position, tracks.frame, tracks.starts, lags):
        msd.fill(cells, sums, pairs)
    for cells, sums, pairs in lagged_products(steps.direction, tracks.frame, tracks.starts, lags):
        memory.fill(cells, np.trace(sums, axis1=2, axis2=3), pairs[..., 0, 0])
    return {"msd": msd, "direction_autocorrelation": memory}


def msd_measures(msd: Array, fit_lag: int, tracks: Tracks) -> dict[str, Array]:
    """For each row of `msd` (curves, lags): the exponent and the diffusion coefficient; NaN if a lag is missing.

    The exponent is the log-log slope over lags 1 to `fit_lag`. The diffusion coefficient comes from the plain slope
    over the later half of those, where localisation noise has dropped out and persistence has begun to.
    """
    lags, msd = np.arange(1.0, fit_lag + 1), msd[:, :fit_lag]
    later = slice(max(fit_lag // 2 - 1, 0), None)
    moved = msd > 1e-9 * msd.max(axis=1, keepdims=True)  # an MSD of zero comes out of the FFT as rounding error
    growth = _slope(lags[later], msd[:, later]) / tracks.units.per_frame
    return {
        "msd_exponent": _slope(np.log(lags), np.log(np.where(moved, msd, np.nan))),
        "diffusion_coefficient": growth / (2 * tracks.dimensions),
    }


def _slope(x: Array, y: Array) -> Array:
    centred = x - x.mean()
    return y @ centred / (centred @ centred)
