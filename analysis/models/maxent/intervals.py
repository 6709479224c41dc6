"""Sampling intervals for J and H, by blocks of time. The paper's bounds allow for rounding alone."""

import numpy as np

from ... import Array
from ...inference import Estimate, critical_t, time_blocks
from ...numerics import means_by
from .forward import moments
from .inverse import MaxentFit
from .snapshots import Snapshots

FEWEST_FRAMES = 9


def multiplier_intervals(snapshots: Snapshots, tight: bool, fit: MaxentFit) -> Estimate:
    """J and the components of H, each with the number of its blocks as `n`.

    To first order, a multiplier is the value nearest to zero between those that its lower and its upper bound would
    give. Each of these is a mean over frames and has a t interval, also where the multiplier itself is exactly 0.
    """
    value = np.append(fit.J, fit.H)
    ends, blocks = np.full((2, len(value)), np.nan), np.zeros(len(value), int)
    if fit.status != "ok" or len(snapshots) < FEWEST_FRAMES:
        return Estimate(value, ends[0], ends[1], n=blocks)
    n = snapshots.box(tight).n
    least, most = (limit - np.append(fit.C, fit.M) for limit in snapshots.limits(tight))
    slope, active = n * moments(n, fit.J, fit.H).covariance, np.where(value < 0, most, least)
    slowest = min(map(time_blocks, (least + most).T), key=np.max)
    # The error of <M> adds to |M|² on average, which hides as much of C's excess over it.
    hidden = np.sum(_error((least + most)[:, 1:] / 2, slowest) ** 2)
    for k, own in enumerate(np.eye(len(value), dtype=bool)):
        held = own | (value != 0)
        gradient = np.linalg.pinv(slope[np.ix_(held, held)], hermitian=True)[own[held]][0]
        lower, upper = (value[k] + np.where(own, bound, active)[:, held] @ gradient for bound in (least, most))
        block = min(time_blocks(upper if value[k] < 0 else lower), slowest, key=np.max)
        bias = np.sort([0, held[0] * gradient[0] * hidden])
        margins = critical_t(block[-1]) * _error(np.column_stack([lower, upper]), block)
        below, above = np.array([[lower.mean()], [upper.mean()]]) + np.outer(margins, [-1, 1]) + bias
        ends[:, k], blocks[k] = np.maximum(below, 0) + np.minimum(above, 0), block[-1] + 1
    return Estimate(value, ends[0], ends[1], n=blocks)


def _error(series: Array, block: Array) -> Array:
    """Of each column's mean."""
    return means_by(block, series).std(axis=0, ddof=1) / np.sqrt(block[-1] + 1)
