"""Statistics that grow when cells switch between states, and that stay put for the usual flaws of tracking data.

Each takes series as (..., cells, variables, frames), for cells of one length, and scores every cell.
"""

import math
from functools import cache, reduce
from itertools import combinations

import numpy as np
import scipy

from .. import Array

DIRECTIONS = 12
# A single misplaced point disturbs four second differences of the velocity, so it cannot reach a lag of 4.
ACTIVITY_LAGS = range(4, 13)
# The least share of a cell's frames in a group. Without it, the tail of a skewed variable passes for a state.
SMALLER_GROUP = 0.2
FLOOR = 0.02  # keeps one very clean cell from deciding the average
TINY = 1e-150


@cache
def directions(variables: int) -> Array:
    """Unit vectors (directions, variables): twelve in a plane, and otherwise the axes and their pairs' diagonals."""
    if variables == 2:
        angle = np.pi * np.arange(DIRECTIONS) / DIRECTIONS
        return np.column_stack([np.cos(angle), np.sin(angle)])
    axes = np.eye(variables)
    return np.array([*axes, *((a + sign * b) / np.sqrt(2) for a, b in combinations(axes, 2) for sign in (1, -1))])


def two_groups(series: Array) -> Array:
    """Per cell and direction, how cleanly the running median over five frames splits into a low and a high group.

    The score is −ln(u + 0.02) − ln(1 + c), less its value for endless Gaussian noise. u is the share of the variance
    that is left within the groups by the best split (Otsu's). The median discards excursions of one or two frames.
    A short stretch of a smooth series splits well too, and c offsets that: it is the sum of the squared shares of
    power in the cell's own spectrum, from 0 for white noise to 1 for a single cosine.
    """
    return _split(_running_median(series))


def _split(steady: Array) -> Array:
    steady = steady - steady.mean(axis=-1, keepdims=True)
    axes, frames = directions(steady.shape[-2]), steady.shape[-1]
    power = np.square(axes @ scipy.fft.dct(steady, norm="ortho"))
    total = power.sum(axis=-1) + TINY
    least = math.ceil(SMALLER_GROUP * frames)
    low = np.arange(least, frames - least + 1)  # frames in the low group
    sums = np.sort(axes @ steady)[..., : low[-1]].cumsum(axis=-1)[..., least - 1 :]
    explained = np.max(np.square(sums) * (frames / (low * (frames - low))), axis=-1) / total
    concentration = np.vecdot(power, power) / total**2
    score = np.log((1 - 2 / np.pi + FLOOR) / (1 - explained.clip(max=1) + FLOOR) / (1 + concentration))
    return np.where(explained > 0, score, 0)


def two_directions(velocity: Array) -> Array:
    """`two_groups` of (x, y) velocities, times the squared correlation of the speed with the size of that component.

    A cell that wanders at a steady speed is two-peaked along an axis too, but its speed ignores its heading.
    """
    steady = _running_median(velocity)
    size, speed = np.abs(directions(2) @ steady), np.linalg.norm(steady, axis=-2, keepdims=True)
    size, speed = (values - values.mean(axis=-1, keepdims=True) for values in (size, speed))
    following = np.vecdot(size, speed).clip(0) ** 2 / (np.vecdot(size, size) * np.vecdot(speed, speed) + TINY)
    return following * _split(steady)


def activity(series: Array) -> Array:
    """Per cell, the ranks of the squared second differences, with a mean of 0 and a variance of 1."""
    squares = np.diff(series, 2) ** 2
    order = _ranks(np.sum(squares / (squares.mean(axis=-1, keepdims=True) + TINY), axis=-2))
    frames = order.shape[-1]
    return (order - (frames - 1) / 2) / np.sqrt((frames**2 - 1) / 12)


def activity_memory(centred: Array) -> Array:
    """Per cell, the autocorrelation of its `activity`, averaged over `ACTIVITY_LAGS`."""
    frames = centred.shape[-1]
    lags = [lag for lag in ACTIVITY_LAGS if lag < frames]
    products = reduce(np.add, (np.vecdot(centred[..., lag:], centred[..., :-lag]) for lag in lags))
    return products / sum(frames - lag for lag in lags)


def normal_scores(series: Array) -> Array:
    """Each value replaced by the Gaussian quantile of its rank, which undoes any fixed distortion of a variable."""
    frames = series.shape[-1]
    return scipy.special.ndtri((np.arange(frames) + 0.5) / frames)[_ranks(series)]


def _ranks(values: Array) -> Array:
    ranks = np.empty(values.shape, np.intp)
    np.put_along_axis(ranks, np.argsort(values), np.arange(values.shape[-1]), axis=-1)
    return ranks


def _running_median(series: Array) -> Array:
    """Over five frames. Of any four, neither the least nor the greatest can be the median."""
    a, b, c, d, e = (series[..., shift : series.shape[-1] - 4 + shift] for shift in range(5))
    low, high = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.clip(e, np.minimum(low, high), np.maximum(low, high))
