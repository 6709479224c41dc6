"""Cells that move together are one witness, and only a movie's stretches of time can then confirm each other."""

from typing import NamedTuple

import numpy as np
import scipy

from .. import Array
from ..numerics import ratio, sum_by

STRETCHES = "stretches of time"
TOGETHER = 0.005  # the chance, in each of two tests, that independent cells are taken to move together
FEWEST_COSINES, MOST_COSINES = 2, 8
MEMORIES = 3  # per cosine, where a memory is the sum of the autocorrelation over all lags, both ways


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
    """
    sets, size = len(memory), residual.shape[1]
    count = np.bincount(frame)
    home, film = np.zeros((2, len(count)), int)
    home[frame], film[frame] = owner, movie
    used = np.flatnonzero(count)

    def in_step(values: Array, frames: Array, owners: Array, persistence: Array | float) -> Array:
        """Whether the frames' sums vary more than those of independent cells would."""
        sums, squares = sum_by(frames, values, len(count)), sum_by(frames, values**2, len(count))
        excess = ratio(sum_by(home, sums**2, sets), sum_by(home, squares, sets)).clip(0)
        crowd = np.bincount(frames, minlength=len(count)).astype(float)
        freedom = ratio(np.bincount(home, crowd, sets) ** 2, np.bincount(home, crowd**2, sets)) / persistence
        return scipy.special.chdtrc(freedom * size, np.nan_to_num(excess, nan=1).sum(axis=1) * freedom) < TOGETHER

    # Changes from frame to frame have no memory, and show a shared motion best, unless it is very smooth.
    joined = np.flatnonzero((np.diff(track) == 0) & (np.diff(frame) == 1))
    together = in_step(residual, frame, owner, (memory.clip(1) + 1 / memory.clip(1)) / 2)
    together |= in_step(residual.take(joined + 1, axis=0) - residual.take(joined, axis=0), frame[joined], owner, 2)

    sums, count, home, film = sum_by(frame, residual)[used], count[used], home[used], film[used]
    steps = np.bincount(film, count)
    sums -= ratio(sum_by(film, sums), steps[:, None])[film] * count[:, None]
    elapsed = (np.cumsum(count) - count / 2 - (np.cumsum(steps) - steps)[film]) / steps[film]
    total = sum_by(home, (sums[:, None] * sums[..., None]).reshape(-1, size**2), sets).reshape(sets, size, size)
    lagged = np.bincount(home[1:], np.vecdot(sums[1:], sums[:-1]) * (np.diff(film) == 0), sets)
    kept = np.nan_to_num(ratio(lagged, np.linalg.trace(total))).clip(0, 0.99)
    frames = np.bincount(home, count * np.bincount(film)[film], sets) / np.bincount(home, count, sets).clip(1)
    cosines = (frames // (MEMORIES * np.fmax(memory, (1 + kept) / (1 - kept)))).clip(FEWEST_COSINES, MOST_COSINES)
    slow = np.zeros((sets, size))
    for number in range(1, MOST_COSINES + 1):
        wave = np.sqrt(2) * np.cos(np.pi * number * elapsed) * (number <= cosines[home])
        projected = sum_by(film, sums * wave[:, None])[film] ** 2 / np.bincount(film)[film, None]
        slow += sum_by(home, projected, sets) / cosines[:, None]
    share = ratio(slow.sum(axis=1), np.linalg.trace(total))
    return Stretches(together, total * np.nan_to_num(share)[:, None, None], cosines)
