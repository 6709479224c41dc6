"""Rows that belong together, by a code that they share, and rows as vectors."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]


def sum_by(codes: Array, values: Array, size: int = 0) -> Array:
    """Sums of the rows of `values` (rows, columns) that share a code."""
    return np.array([np.bincount(codes, column, size) for column in values.T], float).T


def means_by(codes: Array, values: Array) -> Array:
    """Their means. Codes are 0, 1, ... with none missing."""
    return sum_by(codes, values) / np.bincount(codes)[:, None]


def centred_by(codes: Array, values: Array) -> Array:
    return values - means_by(codes, values)[codes]


def frame_ranks(frame: Array, movie: Array | None = None) -> Array:
    """For each row, the rank of its frame among those that occur. Given their numbers, movie follows movie."""
    rank, frames = pd.factorize(frame, sort=True)
    return rank if movie is None or not movie.any() else pd.factorize(movie * len(frames) + rank, sort=True)[0]


def run_starts(*arrays: Array) -> Array:
    """The rows at which any of the arrays changes, from 0 and closed by their length."""
    changes = np.ones(len(arrays[0]) + 1, bool)
    changes[1:-1] = reduce(np.logical_or, (values[1:] != values[:-1] for values in arrays))
    return np.flatnonzero(changes)


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...d,...d->...", first, second)


def norms(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def unit_vectors(vectors: Array) -> Array:
    """NaN for a vector of length zero."""
    return ratio(vectors, norms(vectors)[..., None])


def ratio(top: Array, bottom: Array) -> Array:
    """`top / bottom`, and NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def evenly(total: int, most: int) -> Array:
    """At most so many of `total` rows, evenly spaced from the first to the last."""
    return np.linspace(0, total - 1, min(total, most)).astype(np.int64)


def end_to_end(curves: Array) -> Array:
    """(curves, points, ...) as one line, which a NaN breaks after each curve."""
    return np.insert(curves.astype(float), curves.shape[1], np.nan, axis=1).reshape(-1, *curves.shape[2:])
