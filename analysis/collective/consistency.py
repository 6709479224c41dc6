"""The consistency test (Agliari et al., Fig. S3): a moment that the fit never saw, in the data and in the model."""

import numpy as np

from ..data import AXES, Array
from ..inference import jackknife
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

    without = np.empty((0, len(fit.H)))
    if len(middle) >= 2 * BLOCKS:
        runs = np.array_split(np.arange(len(terms)), BLOCKS)
        without = connected(np.array([np.delete(terms, run, axis=0).mean(axis=0) for run in runs]))
    data, predicted = jackknife(connected(terms.mean(axis=0)), without), moments(n, fit.J, fit.H).covariance[0, 1:]
    return [{"component": AXES[k], **data.take(k).columns("data"), "model": model} for k, model in enumerate(predicted)]
