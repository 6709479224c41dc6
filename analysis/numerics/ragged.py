"""Averages within and over tracks of very different lengths."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .groups import run_starts

CACHED_ROWS = 2**15  # worked on at once: few enough to stay in the processor's cache


def row_blocks(*arrays: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """Some rows at a time, and a copy of the arrays' columns there side by side. A copy of all would be too large."""
    for first in range(0, len(arrays[0]), CACHED_ROWS):
        rows = slice(first, first + CACHED_ROWS)
        yield rows, np.concatenate([array[rows] for array in arrays], axis=1)


def cell_counts(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """How many of each cell's `values` (rows, ...) are not NaN."""
    return np.add.reduceat(~np.isnan(values), starts[:-1], axis=0, dtype=np.int64)


def cell_sums(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each cell's sum of the `values` (rows, ...) that are not NaN."""
    return np.add.reduceat(np.where(np.isnan(values), 0, values), starts[:-1], axis=0)


def cell_means(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each cell's mean of `values` (rows, ...) over the rows that are not NaN; NaN if it has none."""
    sums, counts = _sums_and_counts(values, starts)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def about_cell_means(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """`values` less each cell's own mean. A constant becomes exactly zero, not rounding error."""
    means = np.repeat(cell_means(values, starts), np.diff(starts), axis=0)
    deviations = values - means
    deviations[np.abs(deviations) < 1e-13 * np.abs(means)] = 0
    return deviations


def group_means(values: np.ndarray, starts: np.ndarray, group: np.ndarray) -> np.ndarray:
    """For each cell, the mean of `values` (rows, columns) over all rows of its `group`, a number from 0."""
    sums, counts = np.zeros((2, group.max() + 1, values.shape[1]), values.dtype)
    for total, per_cell in zip((sums, counts), _sums_and_counts(values, starts), strict=True):
        np.add.at(total, group, per_cell)
    return (sums / np.maximum(counts.real, 1))[group]


def about_group_means(values: np.ndarray, starts: np.ndarray, group: np.ndarray) -> np.ndarray:
    means = np.repeat(group_means(values, starts, group), np.diff(starts), axis=0)
    return np.subtract(values, means, out=means)


def _sums_and_counts(values: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sums, counts = [], []
    for first, stop in pairwise(run_starts(starts[:-1] // CACHED_ROWS).tolist()):
        part, own_starts = values[starts[first] : starts[stop]], starts[first : stop + 1] - starts[first]
        sums.append(cell_sums(part, own_starts))
        counts.append(cell_counts(part, own_starts))
    return np.concatenate(sums), np.concatenate(counts)
