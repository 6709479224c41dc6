"""Ways of turning that no walk has, and that mislead its fit while the MSD hardly shows them."""

from dataclasses import replace

import numpy as np

from ...inference import ragged_average
from ...kinematics import squared_turning
from ...numerics import dot, ratio, sum_by
from .fit import WalkFit

TOO_SMOOTH = 0.05  # excess correlation of successive changes of step


def too_smooth(fit: WalkFit) -> bool:
    """A fit that has no noise left to give up follows such tracks by too long a time."""
    recording, walk = fit.recording, fit.walk
    if fit.imposed or not fit.noise or recording.lens.stride > 1 or not walk.is_noiseless:
        return False
    bends = np.diff(np.where(recording.joined[:, None], np.diff(recording.position, axis=0), np.nan), axis=0)
    rows = np.flatnonzero(np.isfinite(bends[1:, 0] + bends[:-1, 0]))
    first, second = bends[rows], bends[rows + 1]
    products = np.column_stack([dot(first, second), (dot(first, first) + dot(second, second)) / 2])
    product, square = sum_by(recording.cell[rows], products).T
    variance, next_, after = walk.step_covariance(np.arange(3))
    fitted = ratio(2 * next_ - variance - after, 2 * (variance - next_))
    excess = ragged_average(ratio(product, square) - fitted, square)
    return bool(excess.value > max(TOO_SMOOTH, 3 / np.sqrt(max(first.size, 1))) and not excess.low < 0)


def circling(fit: WalkFit) -> float:
    """The factor 1 + ω²τ² by which cells that turn at a rate ω spread less in the long run; 1 if none is shown."""
    recording = fit.recording
    if recording.coordinates != 2 or fit.model == "none":
        return 1.0
    ahead = 2 * replace(fit.walk, noise=0).step_covariance(1) * fit.scales**2
    squared = squared_turning(fit.without_drift(), recording.cell, recording.joined, ahead)
    return float(1 + squared.value * min(fit.walk.times[0], recording.span) ** 2) if squared.low > 0 else 1.0
