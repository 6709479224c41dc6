"""An index of fixed points, which finds their neighbours at a cost that is only that of the places asked about."""

from itertools import product

import numpy as np

from .. import Array, UnsuitableData

MOST_PAIRS = 50_000_000
BINS_PER_POINT = 8  # at most, which bounds the memory
AT_ONCE = 4_000  # places, whose candidates stay in the processor's cache
OUTLYING = 0.01  # of the points on each side, which share the outermost bins
SAMPLED = 5_000


class Bins:
    """Points sorted by their moment, and then into cubes whose side is `reach` or more."""

    def __init__(self, position: Array, moment: Array, moments: int, reach: float) -> None:
        sample = position[:: len(position) // SAMPLED + 1]
        self._low, high = np.quantile(sample, [OUTLYING, 1 - OUTLYING], axis=0)
        self._side, self._reach = reach or 1.0, reach
        while np.prod((high - self._low) // self._side + 1) > max(BINS_PER_POINT * len(position) / moments, 1):
            self._side *= 1.1
        self._last = ((high - self._low) // self._side).astype(int)
        sizes = self._last + 3  # with an empty bin at each end
        self._strides = np.cumprod([1, *sizes])
        self._rows_of_bins = np.array(list(product((-1, 0, 1), repeat=len(sizes) - 1))) @ self._strides[1:-1]
        keys = self._keys(position, moment)
        self._order = np.argsort(keys, kind="stable")
        self._position = position[self._order].T.copy()
        self._starts = np.cumsum(np.bincount(keys + 1, minlength=moments * self._strides[-1] + 1), dtype=np.int32)

    def near(self, places: Array, moment: Array) -> tuple[Array, Array, Array]:
        """For each point and place of one moment that lie within reach: their numbers, and their distance."""
        found, total = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))], 0
        for first in range(0, len(places), AT_ONCE):
            chunk = slice(first, first + AT_ONCE)
            middle = (self._keys(places[chunk], moment[chunk])[:, None] + self._rows_of_bins).ravel()
            start = self._starts[middle - 1]
            count = self._starts[middle + 2] - start
            if (total := total + count.sum()) > 4 * MOST_PAIRS or count.sum() > MOST_PAIRS:
                raise UnsuitableData(
                    f"Too many cells lie within {self._reach:.3g} of each other. "
                    "Give a shorter distance, in the unit of the tracks."
                )
            some = np.flatnonzero(count)
            start, count = start[some], count[some]
            place = np.repeat(some // len(self._rows_of_bins), count)
            point = np.arange(len(place)) + np.repeat(start + count - np.cumsum(count), count)
            square = np.zeros(len(place))
            for own, theirs in zip(self._position, places[chunk].T, strict=True):
                square += (own[point] - theirs[place]) ** 2
            near = np.flatnonzero(square <= self._reach**2)
            found.append((self._order[point[near]], first + place[near], np.sqrt(square[near])))
        point, place, distance = map(np.concatenate, zip(*found, strict=True))
        return point, place, distance

    def _keys(self, position: Array, moment: Array) -> Array:
        keys = moment * self._strides[-1]
        for along, low, last, stride in zip(position.T, self._low, self._last, self._strides, strict=False):
            keys += stride * (((along - low) / self._side).clip(0, last).astype(int) + 1)
        return keys


def pairs_within(position: Array, moment: Array, distance: float) -> Array:
    """The pairs (2, n) of rows that share a `moment` and lie within `distance`. Each comes once, lower row first."""
    moments, rank = np.unique(moment, return_inverse=True)
    pairs = np.array(Bins(position, rank, len(moments), distance).near(position, rank)[:2])
    return pairs[:, pairs[0] < pairs[1]]
