"""The walk that, once smoothed and rounded, is most like the tracks at all lags: the one to simulate.

A fit at a stride knows little of the shorter lags, which the tracks show most precisely. This one takes them in, and
so leans on the details of the diagnosed filter, which a further time makes up for. Its numbers are not reported.
"""

from dataclasses import replace

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from ...data import Array
from ...numerics import evenly, maximise
from .fit import LOW, WalkFit, free_parameters
from .lens import Lens
from .likelihood import FIRST_TIME, NOISE_SHARE, SECOND_SHARE, SECOND_TIME, walk_of
from .process import PersistentWalk

WINDOW = (4, 24)  # steps
MOST_WINDOWS = 50_000
FLOOR = 1e-3  # share of the steps' variance below which a filter's dips are not trusted


def matched_walk(fit: WalkFit) -> PersistentWalk:
    """The noise is that of the localisation alone, before any smoothing and rounding."""
    lens, best = fit.moves.lens, fit.fits[fit.model]
    plain = replace(best.walk, noise=np.sqrt(max(best.walk.noise**2 - lens.rounding_variance, 0)))
    if lens.stride == 1 or (measured := _step_products(fit)) is None:
        return plain
    size, variance = len(measured), np.trace(measured) / len(measured)
    floor, lags = FLOOR * variance * np.eye(size), scipy.linalg.toeplitz(np.arange(size))
    drift = np.average(best.drift_variance[fit.moves.movie], weights=fit.moves.counts)
    model, first = fit.model, best.shape.copy()
    if lens.smooths and not fit.imposed and model == "none":
        model, first[FIRST_TIME] = "one", -1
    elif lens.smooths and not fit.imposed and model == "one":
        model, first[SECOND_TIME], first[SECOND_SHARE] = "two", -1, 0.2
    free, first[NOISE_SHARE] = free_parameters(model, fit.noise), 0.3 * fit.noise

    def walk_at(point: Array) -> PersistentWalk:
        shape = first.copy()
        shape[free] = point[1:]
        return walk_of(shape, variance * np.exp(point[0]), Lens())

    def objective(_: Array, points: Array) -> Array:
        covariances = np.array([lens.step_covariance(walk_at(point), np.arange(size)) for point in points[0]])
        fitted = covariances[:, lags] + floor
        misfit = np.linalg.trace(np.linalg.solve(fitted, measured + drift + floor)) + np.linalg.slogdet(fitted)[1]
        return -misfit[None]

    start = np.append(np.log(max(plain.msd(1) / variance, FLOOR)), first[free])
    low, high = np.append(np.log(FLOOR), LOW[free]), np.append(np.inf, fit.high[free])
    return walk_at(maximise(objective, start[None], low, high)[0][0])


def _step_products(fit: WalkFit) -> Array | None:
    """The mean products, per coordinate, of the steps in every window that has no gap."""
    steps = np.diff(fit.without_drift(), axis=0)
    breaks = np.append(0, np.cumsum(~fit.recording.joined))
    size = int(np.clip(np.median(np.bincount(breaks)[breaks]) / 2, *WINDOW))
    opens = np.flatnonzero(breaks[size:] == breaks[:-size])
    if len(opens) < 2 * size:
        return None
    windows = sliding_window_view(steps, size, axis=0)[opens[evenly(len(opens), MOST_WINDOWS)]].reshape(-1, size)
    return windows.T @ windows / len(windows) if windows.any() else None
