"""Tests of sums whose independent parts are as likely to have one sign as the other."""

from collections.abc import Callable

import numpy as np

from .. import Array
from ..numerics import sum_by
from .replication import FEWEST_UNITS, Replication

FLIPS = 1999
FEWEST_FLIPPED = 12  # fewer units have too few patterns of signs for a small p
MOST_FLIPPED = 300  # more are joined


def largest_z(z: Array) -> Array:
    return np.abs(z).max(axis=-1)


def sign_flip_test(
    scores: Array,
    replication: Replication,
    seed: int,
    statistic: Callable[[Array], Array] = largest_z,
    bias: Array | float = 0.0,
) -> float:
    """The p of the sums of `scores` (tracks, terms) being zero. NaN if fewer than three cells have any.

    Each sum is divided by the root of its units' squares, and `statistic` turns these z (..., terms) into a number
    that is large if they are not zero. The p is that over the replication's units or, if larger, that over cells.
    A few units are rotated into each other instead of flipped, which for one term is Student's test.
    `bias` is the SD of an error that all the sums may share, and that more cells do not reduce.
    """
    levels = [(replication.cell, bias)] + [(replication.unit, 0.0)] * (replication.level != "cells")
    found = [_p(sum_by(codes, scores), np.random.default_rng(seed), statistic, own) for codes, own in levels]
    return float(np.max(found))


def _p(sums: Array, rng: np.random.Generator, statistic: Callable[[Array], Array], bias: Array | float) -> float:
    sums = sums[sums.any(axis=1)]
    if len(sums) < FEWEST_UNITS:
        return np.nan
    sums = sum_by(np.arange(len(sums)) % MOST_FLIPPED, sums)
    scale = np.sqrt(np.sum(sums**2, axis=0) + bias**2).clip(1e-300)
    if len(sums) < FEWEST_FLIPPED:
        signs = rng.standard_normal((FLIPS, len(sums)))
        signs /= np.sqrt(np.mean(signs**2, axis=1, keepdims=True))
    else:
        signs = 2.0 * rng.integers(0, 2, (FLIPS, len(sums)), bool) - 1
    by_chance = signs @ sums + bias * rng.standard_normal((FLIPS, 1))
    reached = statistic(by_chance / scale) >= statistic(sums.sum(axis=0) / scale) - 1e-12
    return (1 + np.count_nonzero(reached)) / (1 + FLIPS)
