"""What a microscope and its software do to positions. A uropod, if there is one, is shaken and drifts with its cell."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import ArrayLike

from ...data import AXES, Array, Tracks

Seed = int | np.random.Generator


def noisy(tracks: Tracks, seed: Seed, noise: ArrayLike) -> Tracks:
    """With a localisation error of this SD: one for all axes, or one for each."""
    error = np.random.default_rng(seed).standard_normal(tracks.position.shape) * np.asarray(noise)
    return replace(tracks, position=tracks.position + error)


def pixelated(tracks: Tracks, size: ArrayLike) -> Tracks:
    """Rounded to whole pixels or slices: one `size` for all axes, or one for each, where 0 leaves the axis alone."""
    grid = np.where(np.asarray(size), size, np.nan)
    return replace(tracks, position=np.where(np.isnan(grid), tracks.position, np.rint(tracks.position / grid) * grid))


def shaken(tracks: Tracks, seed: Seed, size: float = 2.0, *, wander: bool = False) -> Tracks:
    """Each movie's stage errs by this SD in each frame or, if it may `wander`, takes a step of that SD."""
    shape = (tracks.movie_index.max() + 1, tracks.frame.max() + 1, tracks.dimensions)
    stage = np.random.default_rng(seed).normal(0, size, shape)
    stage = stage.cumsum(axis=1) if wander else stage
    return _shifted(tracks, stage[tracks.movie_index[tracks.cell_index], tracks.frame])


def drifting(tracks: Tracks, velocity: ArrayLike) -> Tracks:
    """With this velocity, one number per axis, added to all cells."""
    return _shifted(tracks, np.outer(tracks.frame, np.asarray(velocity)))


def moving_average(tracks: Tracks, width: int = 3) -> Tracks:
    """Each point is the mean of the `width` around it, or of as many of them as the track has."""

    def smooth(path: Array) -> Array:
        total, count = (
            scipy.ndimage.uniform_filter1d(values, width, axis=0, mode="constant")
            for values in (path, np.ones_like(path))
        )
        return total / count

    return _each_path(tracks, smooth)


def gaussian_average(tracks: Tracks, sigma: float = 1.0) -> Tracks:
    """A Gaussian filter of this SD in frames. A track's ends are repeated."""
    return _each_path(tracks, lambda path: scipy.ndimage.gaussian_filter1d(path, sigma, axis=0, mode="nearest"))


def savitzky_golay(tracks: Tracks, width: int = 7, order: int = 2) -> Tracks:
    """A local polynomial. Tracks shorter than `width` are left alone."""
    return _each_path(
        tracks, lambda path: scipy.signal.savgol_filter(path, width, order, axis=0) if len(path) >= width else path
    )


def exponential_average(tracks: Tracks, weight: float = 0.3) -> Tracks:
    """Each point is `weight` times the measured one, and the rest the point before."""
    return _each_path(
        tracks, lambda path: path[0] + scipy.signal.lfilter([weight], [1, weight - 1], path - path[0], axis=0)
    )


def _each_path(tracks: Tracks, change: Callable[[Array], Array]) -> Tracks:
    """Point by point, and so blind to gaps, as most scripts are."""
    paths = np.split(tracks.position, tracks.starts[1:-1])
    return replace(tracks, position=np.concatenate([change(path) for path in paths]))


def _shifted(tracks: Tracks, shift: Array) -> Tracks:
    names = (f"uropod_{axis}" for axis in AXES)
    rear = {n: tracks.columns[n] + along for n, along in zip(names, shift.T, strict=False) if n in tracks.columns}
    return replace(tracks, position=tracks.position + shift, columns={**tracks.columns, **rear})
