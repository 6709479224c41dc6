"""Smoothed tracks: their quickest wiggles are weaker than any persistent walk's, in the way that some filter predicts.

The covariance of successive bends (second differences) is fitted by a free mixture of walks, motion blur and noise,
and by the same walks and noise seen through each known filter.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..data import Array, Tracks
from ..kinematics import squared_turning
from ..numerics import cell_means
from .evidence import Evidence, critical_z
from .filters import Filter, known_filters
from .footage import Footage

TIMES = (0.0, 1.0, 3.0, 10.0, 100.0)  # frames, of the walks in the mixture
CIRCLING = tuple(1 / (0.02 + 1j * turn) for turn in (0.2, 0.4))  # complex times, of walks that turn so fast
CIRCLES = 0.1  # radians a frame, from which they are considered
WINDOW = (4, 16)  # bends
ENDS = 4  # points of a track that filters treat in ways of their own
FLOOR = 0.01  # share of the bends' variance below which a filter's dips are not trusted
MATTERS = 0.02  # gain in deviance per bend
EXPLAINED = 0.75  # share of the walks' misfit that a filter must account for
FEWEST_BENDS = 60


class Windows(NamedTuple):
    """The summed products of windows of bends, and the number of distinct bends in them."""

    products: Array
    bends: Array

    @property
    def covariance(self) -> Array:
        size = len(self.products)
        return self.products * size / np.trace(self.products) + FLOOR * np.eye(size)

    def pooled(self, movies: Array) -> "Windows":
        return Windows(*(part[movies].sum(axis=0) for part in self))


def smoothing(footage: Footage, filled: Array, rounded: Array) -> tuple[Evidence, list[Filter | None]]:
    """The size is the filter's reach in frames. `filled` is a mask of rows, and `rounded` one of movies."""
    windows, everyone = _windows(footage, filled), np.arange(footage.movies)
    best_filter = partial(_filter_of, circles=cache(partial(_circles, footage)))
    common, common_z = best_filter(windows.pooled(everyone), bool(rounded.any()), critical_z(1))
    chosen: list[Filter | None] = [common] * footage.movies
    z = np.full(footage.movies, common_z)
    if footage.movies > 1:
        for movie in everyone:
            own = windows.pooled(everyone[movie : movie + 1])
            chosen[movie], z[movie] = best_filter(own, rounded[movie], critical_z(footage.movies), common)
        rest = np.flatnonzero([own is None for own in chosen])
        if 0 < len(rest) < footage.movies:
            common, _ = best_filter(windows.pooled(rest), bool(rounded[rest].any()), critical_z(1), common)
        for movie in rest:
            chosen[movie] = None if z[movie] < -2 else common
    reach = np.array([own.reach if own else 0 for own in chosen], float)
    return Evidence(reach > 0, reach if np.isfinite(common_z) else reach * np.nan, z), chosen


def bend_spectra(tracks: Tracks, smoothed_by: Filter | None) -> pd.DataFrame:
    """The evidence to draw: the bends' power `at` cycles per frame, as measured and as fitted without and with it."""
    footage = Footage.of(tracks)
    windows = _windows(footage, np.zeros(len(tracks.frame), bool)).pooled(np.arange(footage.movies))
    if not smoothed_by or not windows.products.any():
        return pd.DataFrame({"at": [], "measured": []})
    measured, size = windows.covariance, len(windows.products)
    unsmoothed, smoothed, _ = _mixtures(size)
    fits = {"best walk": unsmoothed, "with the filter": smoothed[known_filters().index(smoothed_by)]}
    covariances = {"measured": measured} | {name: _fitted(measured, own[None])[0] for name, own in fits.items()}
    at = np.arange(1, size + 1) / (2 * size + 2)
    waves = np.sin(2 * np.pi * np.outer(at, np.arange(1, size + 1))) * np.sqrt(2 / (size + 1))
    return pd.DataFrame({"at": at} | {name: np.vecdot(waves @ own, waves) for name, own in covariances.items()})


def _filter_of(
    windows: Windows, rounded: bool, critical: float, likely: Filter | None = None, *, circles: Callable[[], bool]
) -> tuple[Filter | None, float]:
    """The filter, if one is needed and fits, and the evidence for it. The `likely` one is kept if it does as well."""
    if windows.bends < FEWEST_BENDS or not windows.products.any():
        return None, np.nan
    size = len(windows.products)
    measured = windows.covariance
    unsmoothed, smoothed, circling = _mixtures(size)
    smoothed = smoothed if rounded else smoothed[:, :-1]
    misfit, by_chance = _misfits(measured, unsmoothed[None])[0], 2 * size / windows.bends
    needed = max(MATTERS, 2 * critical**2 / windows.bends, EXPLAINED * (misfit - by_chance))
    filters, left = known_filters(), misfit
    best = filters.index(likely) if likely else 0
    if likely:
        left = _misfits(measured, smoothed[best : best + 1])[0]
    if misfit > needed and (not likely or left > 2 * by_chance + MATTERS):
        misfits = _misfits(measured, smoothed)
        best, left = int(misfits.argmin()), misfits.min()
    gain = misfit - left
    if gain > needed and circles():  # offered to cells that do not, circling would pass for many a filter
        gain = _misfits(measured, np.concatenate([unsmoothed, circling])[None])[0] - left
    return filters[best] if gain > needed else None, float(np.sign(gain) * np.sqrt(abs(gain) * windows.bends / 2))


def _circles(footage: Footage) -> bool:
    """Circling cells have smooth paths without any filter."""
    tracks = footage.tracks
    squares = cell_means(np.sum(footage.steps[:, :2] ** 2, axis=1), tracks.starts)
    turning = squared_turning(tracks.position[:, :2], tracks.cell_index, tracks.has_step[:-1], squares)
    return bool(turning.low > CIRCLES**2)


def _misfits(measured: Array, mixtures: Array) -> Array:
    """The Gaussian deviance per bend of each of the `_fitted` mixtures."""
    relative = np.linalg.solve(_fitted(measured, mixtures), measured)
    return (np.linalg.trace(relative) - np.linalg.slogdet(relative)[1]) / len(measured) - 1


def _fitted(measured: Array, mixtures: Array) -> Array:
    """The likeliest mixture of each set of covariances (sets, parts, n, n), by reweighted least squares."""
    size, floor = len(measured), FLOOR * np.eye(len(measured))
    fitted = np.broadcast_to(measured, (len(mixtures), size, size))
    for _ in range(3):
        white = np.linalg.inv(np.linalg.cholesky(fitted))
        parts = (white[:, None] @ mixtures @ white.mT[:, None]).reshape(len(mixtures), -1, size**2)
        targets = (white @ (measured - floor) @ white.mT).reshape(-1, size**2)
        shares = np.array([scipy.optimize.nnls(own.T, target)[0] for own, target in zip(parts, targets, strict=True)])
        fitted = np.einsum("sp,spij->sij", shares, mixtures) + floor
    return fitted


@cache
def _mixtures(size: int) -> tuple[Array, Array, Array]:
    """Of bends: for walks, blurred walks and noise; per filter, for walks, noise and later noise; for circles."""
    lags = np.arange(-96, 97)
    shutter = np.linspace(-1, 1, 33)
    noise = 1.0 * (lags != 0)
    sharp = [*(_msd(lags, time) for time in TIMES), noise]
    blurred = [np.average(_msd(lags[:, None] + shutter, time), 1, 1 - np.abs(shutter)) for time in TIMES]
    index = np.abs(np.subtract.outer(np.arange(size), np.arange(size))) + len(lags) // 2

    def of_bends(msd: Array, overlap: Array = np.ones(1)) -> Array:
        covariance = np.convolve(msd, np.convolve(overlap, [-1, 4, -6, 4, -1]), "same")[index]
        return covariance / covariance[0, 0]

    smoothed = [[*(of_bends(msd, own.overlap) for msd in sharp), of_bends(noise)] for own in known_filters()]
    circling = [of_bends((time * _msd(lags, time)).real) for time in CIRCLING]
    return np.array([of_bends(msd) for msd in sharp + blurred]), np.array(smoothed), np.array(circling)


def _msd(lags: Array, time: complex) -> Array:
    return np.abs(lags) + time * np.expm1(-np.abs(lags) / (time or 1e-9))


def _windows(footage: Footage, filled: Array) -> Windows:
    """In x and y. Each track has the same weight per bend, so that a few fast or erratic ones do not decide."""
    tracks, bends = footage.tracks, footage.bends[:, :2]
    power = cell_means(np.sum(bends**2, axis=1), tracks.starts)[tracks.cell_index]
    ends = np.repeat(np.minimum(tracks.lengths // 6, ENDS), tracks.lengths)
    row = np.arange(len(filled)) - tracks.starts[tracks.cell_index]
    usable = np.isfinite(bends[:, 0]) & ~(filled | np.roll(filled, 1) | np.roll(filled, -1)) & (power > 0)
    usable &= (row > ends) & (row < tracks.lengths[tracks.cell_index] - 1 - ends)
    run = np.cumsum(~usable)
    length = np.bincount(run, usable)[run] * usable
    size = int(np.clip(np.median(length[usable]) * 0.6 if usable.any() else 0, *WINDOW))
    opens = np.zeros(len(run), bool)
    opens[: max(len(run) - size + 1, 0)] = run[size - 1 :] == run[: max(len(run) - size + 1, 0)]
    opens &= usable
    scaled = bends / np.sqrt(np.where(usable, power, 1))[:, None]
    products = np.zeros((footage.movies, size, size))
    for movie, rows in enumerate(footage.by_movie):
        index = rows[opens[rows], None] + np.arange(size)
        for values in scaled.T:
            window = values[index]
            products[movie] += window.T @ window
    axes = (footage.step_variance[:, :2] > 0).sum(axis=1)
    return Windows(products, footage.count(length >= size) * axes)
