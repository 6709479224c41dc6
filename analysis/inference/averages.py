"""Weighted means over cells, with their intervals."""

import math

import numpy as np
import scipy

from ..numerics import ratio
from .estimate import Estimate
from .replication import Replication

# Kish's design effect, n Σw² / (Σw)², up to which weights count as alike. The paper's ten cells have 1.10.
ALIKE = 1.15
POWER_SUMS = 7  # the length of what `power_sums` returns
MOST_UNITS = 200  # more are joined, which bounds the memory and costs an interval next to nothing


def power_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """All that `average_from_sums` needs of real `values` (cells, ...). The sums of batches of cells add up."""
    values, weights = _usable(values, weights)
    weighted = weights * values
    products = ((weighted, values), (weights, weights), (weights, weighted), (weighted, weighted))
    plain = [part.sum(axis=0) for part in (weights > 0, weights, weighted)]
    return np.array(plain + [np.einsum("c...,c...->...", *pair) for pair in products])


def average_from_sums(sums: np.ndarray) -> Estimate:
    """The weighted mean over cells, with a t interval that holds however unequal the weights are.

    Low's standard error assumes that a cell's variance is inversely proportional to its weight. That fails when
    cells differ, or tracks are shorter than their memory, and matters once the weights are unequal. Then the
    sandwich error takes its place, with Kish's effective number of cells.
    """
    cells, w, wy, wyy, ww, wwy, wwyy = sums
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, effective = wy / w, w**2 / ww
        alike = cells <= ALIKE * effective
        freedom = np.where(cells > 1, np.maximum(np.where(alike, cells, effective) - 1, 1), np.nan)
        low_variance = (wyy / w - mean**2) / freedom
        sandwich = (wwyy - 2 * mean * wwy + mean**2 * ww) / (w**2 - ww)
        error = np.where(cells > 1, np.sqrt(np.maximum(np.where(alike, low_variance, sandwich), 0)), np.nan)
    return Estimate.of(mean, error, freedom, cells.astype(int))


class RunningAverage:
    """The weighted mean over tracks that come in batches, with an interval that rests on their `replication`.

    That is the interval over its units or, if wider, that over tracks: three repeats can agree closely by luck.
    `n` counts tracks.
    """

    def __init__(self, shape: tuple[int, ...], replication: Replication | None = None) -> None:
        self.sums = np.zeros((POWER_SUMS, *shape))
        self._group = None
        if replication and replication.joins_tracks:
            self._group = np.unique(replication.unit, return_inverse=True)[1] % MOST_UNITS
            self._weights, self._totals = np.zeros((2, self._group.max() + 1, *shape))

    def add(self, values: np.ndarray, weights: np.ndarray, tracks: np.ndarray | slice = slice(None)) -> None:
        """`values` is (tracks, ...), and may stop short of `shape`, as the lags of short tracks do."""
        reached = (slice(None), *map(slice, values.shape[1:]))
        self.sums[reached] += power_sums(values, weights)
        if self._group is not None:
            values, weights = _usable(values, weights)
            member = scipy.sparse.csc_array(
                (np.ones(len(values)), self._group[tracks], np.arange(len(values) + 1)),
                shape=(len(self._weights), len(values)),
            )
            for sums, part in ((self._weights, weights), (self._totals, weights * values)):
                flat = part.reshape(len(part), math.prod(part.shape[1:]))
                sums[reached] += (member @ flat).reshape(len(sums), *part.shape[1:])

    @property
    def average(self) -> Estimate:
        of_tracks = average_from_sums(self.sums)
        if self._group is None:
            return of_tracks
        return of_tracks.widened(average_from_sums(power_sums(ratio(self._totals, self._weights), self._weights)))


def ragged_average(values: np.ndarray, weights: np.ndarray, replication: Replication | None = None) -> Estimate:
    """The weighted mean along axis 0 of real `values` (tracks, ...), with one weight per track or per value.

    For independent tracks whose weights are alike, its test is Low's weighted t-test. NaN values are left out. With
    fewer than two units there is a mean, but no interval and no p.
    """
    running = RunningAverage(values.shape[1:], replication)
    running.add(values, weights)
    return running.average


def _usable(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both in the shape of `values`, and zero where either is missing."""
    weights = np.reshape(weights, np.shape(weights) + (1,) * (values.ndim - np.ndim(weights)))
    weights = np.where(np.isfinite(values), weights, 0.0)
    return np.where(weights > 0, values, 0.0), weights
