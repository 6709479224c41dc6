"""Cells that move together are one witness, and only a movie's stretches of time can then confirm each other."""

from typing import NamedTuple

import numpy as np
import scipy

from .. import Array
from ..numerics import ratio, sum_by
from .replication import FEWEST_UNITS

STRETCHES = "stretches of time"
BY_CHANCE = 0.005  # that one of the two tests takes independent cells to move together
FEWEST_COSINES, MOST_COSINES = 2, 8
MOST_BLOCKS = 10
MEMORIES = 3  # per cosine or block, where a memory is the sum of the autocorrelation over all lags, both ways
SHORTEST_MOVIE = 3  # in correlation times: a motion that lasts longer cannot be told from a steady one


class Stretches(NamedTuple):
    needed: Array  # whether the cells are found to move together
    variance: Array
    freedom: Array

    @property
    def number(self) -> Array:
        return self.freedom.astype(int) + 1


def over_stretches(residual: Array, track: Array, frame: Array, movie: Array, owner: Array, memory: Array) -> Stretches:
    """For each owner of rows, the variance of its summed `residual` (rows, components), whatever its cells share.

    Each frame's sum is projected on the slowest cosines of its movie, which vary as the whole sum does (Müller, 2007).
    That is a smooth way to cut the movie into stretches. The components share one ratio of slow to total variance.
    `memory` is that of single cells.
    """
    sets, size, count = len(memory), residual.shape[1], np.bincount(frame)
    home, film = np.zeros((2, len(count)), int)
    home[frame], film[frame] = owner, movie
    # Changes from frame to frame show a shared motion best, unless it is very smooth.
    joined = np.flatnonzero((np.diff(track) == 0) & (np.diff(frame) == 1))
    changes = residual.take(joined + 1, axis=0) - residual.take(joined, axis=0)
    needed = _add_up(changes, frame[joined], home, sets, overlap=2)
    needed |= _add_up(residual, frame, home, sets, overlap=(memory.clip(1) + 1 / memory.clip(1)) / 2)

    used = np.flatnonzero(count)
    sums, count, home, film = sum_by(frame, residual)[used], count[used], home[used], film[used]
    steps, length = np.bincount(film, count), np.bincount(film)[film]
    sums -= ratio(sum_by(film, sums), steps[:, None])[film] * count[:, None]
    elapsed = (np.cumsum(count) - count / 2 - (np.cumsum(steps) - steps)[film]) / steps[film]
    total = sum_by(home, (sums[:, None] * sums[..., None]).reshape(-1, size**2), sets).reshape(sets, size, size)
    frames = (np.bincount(home, count * length, sets) / np.bincount(home, count, sets).clip(1)).clip(1)
    lagged = np.bincount(home[1:], np.vecdot(sums[1:], sums[:-1]) * (np.diff(film) == 0), sets)
    kept = _correlation(lagged, np.linalg.trace(total), frames)
    cosines = (frames // (MEMORIES * np.fmax(memory, (1 + kept) / (1 - kept)))).clip(FEWEST_COSINES, MOST_COSINES)
    slow, times = np.zeros(sets), np.maximum(-frames * np.log(kept), SHORTEST_MOVIE)
    for number in range(1, MOST_COSINES + 1):
        projected = sum_by(film, sums * np.sqrt(2) * np.cos(np.pi * number * elapsed)[:, None])
        power = np.bincount(home, np.vecdot(projected, projected)[film] / length, sets)
        slow += (number <= cosines) * power / _response(number, times) / cosines
    return Stretches(needed, total * np.nan_to_num(ratio(slow, np.linalg.trace(total)))[:, None, None], cosines)


def time_blocks(series: Array) -> Array:
    """For a value per frame: each frame's block. Blocks outlast the series' memory, but there are at least three."""
    centred, frames = series - series.mean(), len(series)
    kept = _correlation(centred[1:] @ centred[:-1], centred @ centred, frames)
    blocks = np.clip(frames * (1 - kept) // (MEMORIES * (1 + kept)), FEWEST_UNITS, MOST_BLOCKS)
    return np.arange(frames) * int(blocks) // frames


def _correlation(lagged: Array, squares: Array, frames: Array | int) -> Array:
    """From one frame to the next, less the bias that subtracting the mean gives."""
    kept = np.nan_to_num(ratio(lagged, squares))
    return np.clip(kept + (1 + 4 * kept) / frames, 1e-9, 0.999)


def _add_up(values: Array, frame: Array, home: Array, sets: int, overlap: Array | float) -> Array:
    """Whether the values of a frame add up to more than independent ones. `overlap` frames count as one."""
    sums, squares = sum_by(frame, values, len(home)), sum_by(frame, values**2, len(home))
    excess = np.nan_to_num(ratio(sum_by(home, sums**2, sets), sum_by(home, squares, sets)), nan=1).mean(axis=1)
    crowd = np.bincount(frame, minlength=len(home)).astype(float)
    frames = ratio(np.bincount(home, crowd, sets) ** 2, np.bincount(home, crowd**2, sets))
    freedom = values.shape[1] * frames / overlap
    return scipy.special.chdtrc(freedom, excess * freedom) < BY_CHANCE


def _response(number: int, times: Array) -> Array:
    """The variance of a cosine's projection over that of the mean, for a series of so many correlation times."""
    passed, left = 1 / (1 + (np.pi * number / times) ** 2), np.exp(-times)
    return (passed - 2 * passed**2 * (1 - (-1) ** number * left) / times) / (1 - (1 - left) / times)
