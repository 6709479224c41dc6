"""The filters with which tracks are commonly smoothed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np

from .. import Array, Tracks

NEGLIGIBLE = 0.05  # correlation between two points' errors


@dataclass(frozen=True, eq=False)
class Filter:
    """A smoothed point is the sum of consecutive measured ones times `weights`, which add up to 1.

    Tracks do not show whether the filter was centred, nor always tell it from one of nearly the same shape.
    """

    name: str
    weights: Array

    @property
    def overlap(self) -> Array:
        """The weights' autocorrelation, from lag 1 − n to n − 1. Smoothing convolves any covariance with it."""
        return np.correlate(self.weights, self.weights, "full")

    @property
    def reach(self) -> int:
        """The most frames by which two points can be apart and still share their noise: 2 for a 3-point average."""
        overlap = self.overlap[len(self.weights) - 1 :]
        return int(np.flatnonzero(np.abs(overlap) > NEGLIGIBLE * overlap[0])[-1])

    def leaves(self, covariance: Array) -> float:
        """The share of its variance that a series keeps, given its covariance at the lags 0, 1, and so on."""
        overlap = self.overlap[len(self.weights) - 1 :][: len(covariance)]
        return max(2 * overlap @ covariance[: len(overlap)] / covariance[0] - overlap[0], 1e-6)


@cache
def known_filters() -> tuple[Filter, ...]:
    shapes: dict[str, Array] = {f"a {width}-point moving average": np.ones(width) for width in range(2, 16)}
    for width in (3, 5):
        shapes[f"a {width}-point weighted average"] = np.array([comb(width - 1, k) for k in range(width)])
    for sigma in (0.5, 0.6, 0.7, 0.85, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5):
        lags = np.arange(-np.ceil(4 * sigma), np.ceil(4 * sigma) + 1)
        shapes[f"a Gaussian filter with σ = {sigma} frames"] = np.exp(-((lags / sigma) ** 2) / 2)
    for order in (2, 4):
        for width in range(order + 3, 17, 2):
            powers = np.vander(np.arange(width) - width // 2, order + 1)
            shapes[f"a {width}-point Savitzky-Golay filter of order {order}"] = np.linalg.pinv(powers)[-1]
    lagging = map(exponential_filter, (0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6))
    return (*(Filter(name, shape / shape.sum()) for name, shape in shapes.items()), *lagging)


def exponential_filter(weight: float) -> Filter:
    """Each point is `weight` times the measured one, and the rest the point before."""
    shape = (1 - weight) ** np.arange(round(6 / weight))[::-1]
    return Filter(f"an exponential average with weight {weight:.2g}", shape / shape.sum())


def away_from_ends(tracks: Tracks, filters: Sequence[Filter | None]) -> Array:
    """A mask without the ends of tracks, which each movie's filter has to treat in some way of its own."""
    if not any(filters):
        return np.ones(len(tracks.frame), bool)
    reach = np.array([own.reach if own else 0 for own in filters])[tracks.movie_index[tracks.cell_index]]
    return (tracks.age >= reach) & (tracks.spans[tracks.cell_index] - tracks.age >= reach / 2)
