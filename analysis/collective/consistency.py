"""The consistency test (Agliari et al., Fig. S3): a moment that the fit never saw, in the data and in the model."""

import math

import numpy as np
import scipy

from ..data import AXES, Array
from ..models.maxent import MaxentFit, Snapshots, moments
from ..parts import Row

BLOCKS = 10


def consistency_rows(snapshots: Snapshots, tight: bool, n: int, fit: MaxentFit) -> list[Row]:
    """<CM> - <C><M> along each axis: the data's, and the fitted model's.

    The data's value takes each frame's C and M at the middle of its bounds, which to first order is the middle of the
    range that undefined steps allow. `low` and `high` are its sampling error: a jackknife over ten runs of frames.
    """
    if fit.status != "ok" or len(snapshots) < 2:
        return []
    middle = np.mean(snapshots.limits(tight), axis=0)
    middle -= middle.mean(axis=0)

    terms = np.hstack([middle, middle[:, :1] * middle[:, 1:]])

    def connected(means: Array) -> Array:
        return means[..., middle.shape[1] :] - means[..., :1] * means[..., 1 : middle.shape[1]]

    margin = np.full(len(fit.H), math.nan)
    if len(middle) >= 2 * BLOCKS:
        sizes = len(middle) // BLOCKS + (np.arange(BLOCKS) < len(middle) % BLOCKS)
        others = terms.sum(axis=0) - np.add.reduceat(terms, np.cumsum(sizes) - sizes)
        without = connected(others / (len(middle) - sizes)[:, None])
        margin = scipy.special.stdtrit(BLOCKS - 1, 0.975) * math.sqrt(BLOCKS - 1) * np.std(without, axis=0)
    predicted = moments(n, fit.J, fit.H).covariance[0, 1:]
    return [
        {"component": axis, "data": data, "low": data - error, "high": data + error, "model": model}
        for axis, data, error, model in zip(AXES, connected(terms.mean(axis=0)), margin, predicted, strict=False)
    ]
