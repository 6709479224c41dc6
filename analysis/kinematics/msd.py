"""MSD and direction autocorrelation of each track or group of tracks, and the two numbers read off an MSD."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import Array, Tracks, report_progress
from ..inference import POWER_SUMS, Estimate, average_from_sums, power_sums, skewed
from ..numerics import (
    LaggedSums,
    gathered,
    lagged_products,
    longest_lag,
    squared_displacements,
    unit_vectors,
    well_sampled,
)

LONGEST_DEFAULT_LAG = 50


def pooled_curve(batches: Iterable[LaggedSums], max_lag: int) -> tuple[Estimate, Array]:
    """At lags 0 to `max_lag`: the mean over all pairs, with its interval over tracks, and the number of pairs."""
    sums = np.zeros((POWER_SUMS, max_lag + 1))
    for batch in batches:
        sums[:, : batch.pairs.shape[1]] += power_sums(batch.means, batch.pairs)
    return average_from_sums(sums), sums[1].round().astype(np.int64)


def curve_table(name: str, curve: Estimate, pairs: Array, per_frame: float) -> pd.DataFrame:
    """A `pooled_curve` from lag 1."""
    lag = np.arange(len(pairs))
    columns = {"lag": lag, "time": lag * per_frame, **curve.columns(name), "pairs": pairs, "tracks": curve.n}
    return pd.DataFrame({label: column[1:] for label, column in columns.items()})


def mean_squared_displacement(tracks: Tracks, max_lag: int = 100) -> pd.DataFrame:
    """The mean over all pairs of points of one track that lie `lag` frames apart, in length units squared.

    Columns are `lag` (frames), `time`, `msd`, its 95% interval over tracks in `low` and `high`, and the numbers
    of `pairs` and `tracks`. Lags that fewer than five tracks reach (or half, of under ten) are left out.
    """
    max_lag = longest_lag(tracks.frame, tracks.starts, max_lag)

    def batches() -> Iterable[LaggedSums]:
        done = 0
        for batch in squared_displacements(tracks.position, tracks.frame, tracks.starts, max_lag):
            done += len(batch.cells)
            report_progress(done / len(tracks.cells), "Mean squared displacement")
            yield batch

    msd, pairs = pooled_curve(batches(), max_lag)
    table = curve_table("msd", skewed(msd), pairs, tracks.units.per_frame)
    return table[well_sampled(msd.n[1:])].reset_index(drop=True) if max_lag else table


def default_lags(tracks: Tracks) -> tuple[int, int]:
    """The longest lag to fit and the longest to draw: a quarter and a half of the median track, if that is enough."""
    frames = tracks.spans
    median = int(np.median(frames[frames > 0])) if frames.any() else 0
    fitted, drawn = (int(np.clip(max(median // part, min(median, 4)), 2, LONGEST_DEFAULT_LAG)) for part in (4, 2))
    return fitted, drawn


def track_curves(tracks: Tracks, max_lag: int) -> tuple[LaggedSums, LaggedSums]:
    """Each track's MSD and direction autocorrelation, the mean cosine between two steps that have a direction."""
    layout, cells = (tracks.frame, tracks.starts, max_lag), len(tracks.cells)
    cosines = map(LaggedSums.traced, lagged_products(unit_vectors(tracks.steps), *layout))
    return gathered(squared_displacements(tracks.position, *layout), cells, max_lag), gathered(cosines, cells, max_lag)


def msd_measures(msd: Array, fit_lag: int, tracks: Tracks) -> dict[str, Array]:
    """For each row of `msd` (curves, lags from 0): the exponent and the diffusion coefficient; NaN if a lag is missing.

    The exponent is the log-log slope over lags 1 to `fit_lag`. The diffusion coefficient comes from the plain slope
    over the later half of those, where localisation noise has dropped out and persistence has begun to.
    """
    lags, msd = np.arange(1.0, fit_lag + 1), msd[:, 1 : fit_lag + 1]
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
