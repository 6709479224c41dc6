"""Rows that belong together, by a code that they share."""

from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def sum_by(codes: Array, values: Array, size: int = 0) -> Array:
    """Sums of the rows of `values` (rows, columns) that share a code."""
    return np.array([np.bincount(codes, column, size) for column in values.T], float).T


def run_starts(*arrays: Array) -> Array:
    """The rows at which any of the arrays changes, from 0 and closed by their length."""
    changes = np.ones(len(arrays[0]) + 1, bool)
    changes[1:-1] = reduce(np.logical_or, (values[1:] != values[:-1] for values in arrays))
    return np.flatnonzero(changes)


def norms(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def ratio(top: Array, bottom: Array) -> Array:
    """`top / bottom`, and NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)
