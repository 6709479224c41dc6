"""Ratios of two sums over groups of cells, with the jackknife's intervals."""

from collections.abc import Callable

import numpy as np

from .. import Array
from ..numerics import ratio, sum_by
from .estimate import Estimate
from .jackknife import uneven_freedom


def over_groups(statistic: Callable[[Array], Array], sums: Array, weights: Array, unit: Array | None) -> Estimate:
    """A `statistic` (..., quantities) of the total of `sums` (groups, ...), by leaving out each group in turn.

    `weights` (groups, quantities) say how much each holds. Given each group's `unit` of replication, the interval is
    that over units, if it is wider. `n` counts the groups that hold anything.
    """
    total, used = sums.sum(axis=0), np.count_nonzero(weights, axis=0)
    value, refits = statistic(total), statistic(total - sums)
    spread = np.where(weights > 0, refits - value, 0)
    squares = np.sum(spread**2, axis=0) - ratio(spread.sum(axis=0) ** 2, used)
    error = np.sqrt(ratio(used - 1, used * (used > 1)) * squares.clip(0))
    freedom = [uneven_freedom(np.sqrt(own[own > 0])) if own.any() else np.nan for own in weights.T.clip(0)]
    found = Estimate.of(value, error, np.array(freedom), used)
    if unit is None:
        return found
    of_units = sum_by(unit, sums.reshape(len(sums), -1)).reshape(-1, *total.shape)
    return found.widened(over_groups(statistic, of_units, sum_by(unit, weights), None))


def ratio_of_sums(sums: Array, unit: Array | None) -> Estimate:
    """Of `sums` (groups, quantities, 2), which are not negative. The interval is symmetric in the logarithm."""
    found = over_groups(lambda own: ratio(own[..., 0], own[..., 1]), sums, sums[..., 1], unit)
    factor = np.exp(ratio(found.high - found.value, found.value).clip(max=50))
    return Estimate(found.value, found.value / factor, found.value * factor, n=found.n)
