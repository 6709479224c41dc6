"""Intervals from refitting without each group of cells in turn."""

from typing import Any

import numpy as np

from .. import Array
from .estimate import Estimate
from .replication import Replication

MOST_GROUPS = 20
FEWEST_DEGREES = 5


def deal(sizes: Array, groups: int = MOST_GROUPS, replication: Replication | None = None) -> Array:
    """Each track's group. Dealing by size makes the groups weigh alike.

    The tracks of one unit of `replication` stay together, so there may be fewer groups. None of them is then empty.
    """
    if replication:
        of_units = np.bincount(replication.unit, sizes)
        return deal(of_units, int(np.clip(np.count_nonzero(of_units), 1, groups)))[replication.unit]
    return np.argsort(np.argsort(-sizes, kind="stable")) % groups


def uneven_freedom(weights: Array) -> float:
    """Degrees of freedom of groups with these weights. Where a few outweigh the rest, a spread rests on those few."""
    return max((weights**2).sum() ** 2 / (weights**4).sum() - 1, min(FEWEST_DEGREES, len(weights) - 1))


def jackknife(value: Any, refits: Array, freedom: float | None = None) -> Estimate:
    """`refits` has the value without each group, along axis 0. With a single group there is no interval."""
    groups = len(refits)
    with np.errstate(invalid="ignore"):
        error = np.sqrt((groups - 1) * np.var(refits, axis=0)) if groups > 1 else np.nan
    return Estimate.of(value, error, groups - 1 if freedom is None else freedom, groups)
