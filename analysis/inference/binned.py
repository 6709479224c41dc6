"""A measure summed per track and class, such as a stretch of time, from which curves and tests are read."""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..numerics import ratio, sum_by
from .averages import ragged_average
from .difference import Bias
from .estimate import Estimate
from .replication import Replication


class Binned(NamedTuple):
    """Both are (tracks, bins)."""

    counts: Array
    sums: Array

    @classmethod
    def of(cls, values: Array, track: Array, bin: Array, shape: tuple[int, int]) -> "Binned":
        """From a value, a track and a bin per point. NaN is no value."""
        known = np.isfinite(values)
        slot, size = (track * shape[1] + bin)[known], shape[0] * shape[1]
        return cls(*(np.bincount(slot, own, size).astype(float).reshape(shape) for own in (None, values[known])))

    def take(self, tracks: Array) -> "Binned":
        return Binned(self.counts[tracks], self.sums[tracks])

    @property
    def mean(self) -> Array:
        """Per bin, over the cells in view."""
        return ratio(self.sums.sum(axis=0), self.counts.sum(axis=0))

    def average(self, replication: Replication, is_share: bool = False) -> Estimate:
        """`mean`, with its interval."""
        mean = ragged_average(ratio(self.sums, self.counts), self.counts, replication)
        return mean.mapped(lambda own: np.clip(own, 0, 1)) if is_share else mean

    @property
    def level(self) -> float:
        return float(ratio(self.sums.sum(), self.counts.sum()))

    @property
    def followed(self) -> Array:
        """The course that is left when each track has a level of its own, by least squares. It has the same `level`."""
        totals, crowd = np.maximum(self.counts.sum(axis=1), 1)[:, None], self.counts.sum(axis=0)
        normal = np.diag(crowd) - self.counts.T @ (self.counts / totals)
        residual = (self.sums - self.counts * self.sums.sum(axis=1, keepdims=True) / totals).sum(axis=0)
        course = np.linalg.pinv(normal, 1e-9, hermitian=True) @ residual
        return np.where(crowd > 0, course - ratio(course @ crowd, crowd.sum()) + self.level, np.nan)

    def beyond(self, bias: Bias, group: Array) -> "Binned":
        """With the mean of each bin in each `group` of tracks drawn towards 0, as far as the `bias` explains it."""
        means = np.nan_to_num(ratio(sum_by(group, self.sums), sum_by(group, self.counts)))
        return Binned(self.counts, self.sums - self.counts * means.clip(*bias)[group])

    def scores(self, shapes: Array, within: Array | None) -> Array:
        """(tracks, shapes): the sum of value times shape. Both are centred `within` tracks that share a number."""
        if within is None:
            return self.sums @ shapes
        totals = np.column_stack([self.counts.sum(axis=1), self.sums.sum(axis=1), self.counts @ shapes])
        totals = sum_by(within, totals)[within]
        means = totals[:, 1:] / np.maximum(totals[:, :1], 1)
        residual = self.sums - self.counts * means[:, :1]
        residual[np.abs(residual) <= 1e-12 * np.abs(self.sums)] = 0
        return residual @ shapes - residual.sum(axis=1, keepdims=True) * means[:, 1:]


def bins_of(time: Array, most: int) -> tuple[Array, Array]:
    """For times in frames: each one's bin, and the middle of every bin. A bin starts at time zero."""
    first, last = int(time.min()), int(time.max())
    width = -(-(last - first + 1) // most)
    starts = np.arange(first // width, last // width + 1) * width
    return time // width - first // width, (np.maximum(starts, first) + np.minimum(starts + width - 1, last)) / 2
