"""MSD and direction autocorrelation of each track or group of tracks, and the two numbers read off an MSD."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .. import Array, Tracks, report_progress
from ..inference import Estimate, Replication, RunningAverage, deal, jackknife, skewed, uneven_freedom, widened_by_flow
from ..numerics import (
    LaggedSums,
    gathered,
    lagged_products,
    longest_lag,
    ratio,
    squared_displacements,
    unit_vectors,
    well_sampled,
)

LONGEST_DEFAULT_LAG = 50
EVERY_LAG = 100
LAGS_PER_DECADE = 20
SPARSEST = 20  # frames per point


def pooled_curve(
    batches: Iterable[LaggedSums], max_lag: int, replication: Replication | None = None
) -> tuple[Estimate, Array]:
    """At lags 0 to `max_lag`: the mean over all pairs, with its interval, and the number of pairs."""
    running = RunningAverage((max_lag + 1,), replication)
    for batch in batches:
        running.add(batch.means, batch.pairs, batch.cells)
    return running.average, running.sums[1].round().astype(np.int64)


def curve_table(name: str, curve: Estimate, pairs: Array, per_frame: float) -> pd.DataFrame:
    """A `pooled_curve` from lag 1."""
    lag = np.arange(len(pairs))
    columns = {"lag": lag, "time": lag * per_frame, **curve.columns(name), "pairs": pairs, "tracks": curve.n}
    return pd.DataFrame({label: column[1:] for label, column in columns.items()})


def mean_squared_displacement(
    tracks: Tracks, max_lag: int | None = None, replication: Replication | None = None
) -> pd.DataFrame:
    """The mean over all pairs of points of one track that lie `lag` frames apart, in length units squared.

    It has every lag up to `max_lag`. Without one it has the first hundred, and then twenty to a factor of ten for as
    far as the tracks reach. Lags that fewer than five tracks reach (or half, of under ten) are left out.

    Columns are `lag` (frames), `time`, `msd`, its 95% interval in `low` and `high`, the numbers of `pairs` and
    `tracks`, and the local `exponent` with its interval. 3-D tracks also have the parts `msd_xy` and `msd_z`.
    """
    lags = _lags(tracks, max_lag)
    group, layout = deal(tracks.lengths, replication=replication), (tracks.frame, tracks.starts, int(lags[-1]))
    running, of_z, done = RunningAverage(lags.shape, replication), np.zeros(len(lags)), 0
    of_groups = np.zeros((2, group.max() + 1, len(lags)))
    for xy, *z in zip(*(squared_displacements(part, *layout) for part in in_xy_and_z(tracks.position)), strict=True):
        own = lags[lags < xy.pairs.shape[1]]
        sums, pairs = xy.sums.take(own, axis=1), xy.pairs.take(own, axis=1)
        for part in z:
            sums += part.sums.take(own, axis=1)
            of_z[: len(own)] += part.sums.sum(axis=0)[own]
        running.add(ratio(sums, pairs), pairs, xy.cells)
        of_groups[..., : len(own)] += np.eye(of_groups.shape[1])[group[xy.cells]].T @ np.stack([sums, pairs])
        done += len(xy.cells)
        report_progress(done / len(tracks.cells), "Mean squared displacement")
    average = widened_by_flow(running.average, tracks, replication, 2) if replication else running.average
    msd, pairs = skewed(average), of_groups[1].sum(axis=0).round().astype(np.int64)
    kept = 1 + np.flatnonzero(well_sampled(msd.n[1:])) if len(lags) > 1 else lags[:0]
    columns = {
        "lag": lags,
        "time": lags * tracks.units.per_frame,
        **msd.columns("msd"),
        "pairs": pairs,
        "tracks": msd.n,
    }
    if tracks.dimensions == 3:
        columns |= {"msd_xy": msd.value - ratio(of_z, pairs), "msd_z": ratio(of_z, pairs)}
    exponent = _local_exponent(lags[kept], *of_groups[..., kept]).columns("exponent", "exponent_")
    return pd.DataFrame({name: column[kept] for name, column in columns.items()} | exponent)


def in_xy_and_z(vectors: Array) -> list[Array]:
    """The columns x and y and, if there is one, z. A microscope samples z more coarsely, and over a shorter range."""
    return np.hsplit(vectors, [2])[: vectors.shape[1] - 1]


def _lags(tracks: Tracks, max_lag: int | None) -> Array:
    """From 0."""
    every = np.arange(longest_lag(tracks.frame, tracks.starts, max_lag or EVERY_LAG) + 1)
    # Spans that are nearly all gap would cost memory out of proportion to their points.
    spans = np.sort(np.minimum(tracks.spans, SPARSEST * tracks.lengths))[::-1]
    reach = spans[well_sampled(np.arange(1, np.count_nonzero(spans) + 1)).argmax()] if every[-1] else 0
    if max_lag or reach <= EVERY_LAG:
        return every
    further = EVERY_LAG * 10 ** np.arange(0, np.log10(reach / EVERY_LAG), 1 / LAGS_PER_DECADE)
    return np.union1d(every, [*np.round(further, -1).astype(int).clip(max=reach), reach])


def _local_exponent(lags: Array, sums: Array, pairs: Array) -> Estimate:
    """The log-log slope over about a factor of two around each lag, by a jackknife over the groups (rows)."""
    if len(lags) < 2:
        return Estimate(*np.full((3, len(lags)), np.nan))
    before = (np.searchsorted(lags, lags / np.sqrt(2), "right") - 1).clip(0)
    after = np.searchsorted(lags, lags * np.sqrt(2)).clip(max=len(lags) - 1)
    without = pairs.any(axis=1)
    msd = ratio(*(own.sum(axis=0) - np.vstack([0 * own[0], own[without]]) for own in (sums, pairs)))
    logs = np.log(np.where(msd > 0, msd, np.nan))
    slopes = (logs[:, after] - logs[:, before]) / np.log(lags[after] / lags[before])
    return jackknife(slopes[0], slopes[1:], uneven_freedom(sums[without, 0]) if sums[:, 0].any() else None)


def default_lags(tracks: Tracks) -> tuple[int, int]:
    """The longest lag to fit and the longest to draw: a quarter and a half of the median track, if that is enough."""
    return lags_for(tracks.spans)


def lags_for(frames: Array) -> tuple[int, int]:
    """The `default_lags` of tracks that span so many frames."""
    median = int(np.median(frames[frames > 0])) if frames.any() else 0
    fitted, drawn = (int(np.clip(max(median // part, min(median, 4)), 2, LONGEST_DEFAULT_LAG)) for part in (4, 2))
    return fitted, drawn


def track_curves(tracks: Tracks, max_lag: int) -> tuple[LaggedSums, LaggedSums]:
    """Each track's MSD and direction autocorrelation, the mean cosine between two steps that have a direction."""
    layout, cells = (tracks.frame, tracks.starts, max_lag), len(tracks.cells)
    cosines = map(LaggedSums.traced, lagged_products(unit_vectors(tracks.steps), *layout))
    return gathered(squared_displacements(tracks.position, *layout), cells, max_lag), gathered(cosines, cells, max_lag)


def msd_measures(msd: Array, fit_lag: int, tracks: Tracks, axes: float | None = None) -> dict[str, Array]:
    """For each row of `msd` (curves, lags from 0): the exponent and the diffusion coefficient; NaN if a lag is missing.

    The exponent is the log-log slope over lags 1 to `fit_lag`. The diffusion coefficient comes from the plain slope
    over the later half of those, where localisation noise has dropped out and persistence has begun to. It is per axis,
    of which `axes` hold motion: all by default.
    """
    lags, msd = np.arange(1.0, fit_lag + 1), msd[:, 1 : fit_lag + 1]
    later = slice(max(fit_lag // 2 - 1, 0), None)
    moved = msd > 1e-9 * msd.max(axis=1, keepdims=True)  # an MSD of zero comes out of the FFT as rounding error
    growth = _slope(lags[later], msd[:, later]) / tracks.units.per_frame
    return {
        "msd_exponent": _slope(np.log(lags), np.log(np.where(moved, msd, np.nan))),
        "diffusion_coefficient": growth / (2 * (axes or tracks.dimensions)),
    }


def _slope(x: Array, y: Array) -> Array:
    centred = x - x.mean()
    return y @ centred / (centred @ centred)
