"""Tests between groups of few replicates, each of which learns about its variance from all the others.

No form is assumed for how the groups' true variances are distributed, so a few erratic groups, or two kinds, get
their own place. The p of a difference is averaged over what its two groups' variances can then be: Ignatiadis and
Sen (2025), Empirical partially Bayes multiple testing and compound χ² decisions, Annals of Statistics 53.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from ..data import Array
from .difference import ROUNDING, Bias
from .estimate import Estimate

STEP = 0.4  # between the candidates for ln variance
BELOW, ABOVE, FARTHEST = 3.0, 5.0, 16.0  # their reach from the typical one, at least and at most
MOST_FREEDOM = 30  # more would tell a variance more finely than the candidates are spaced
ITERATIONS = 60
FEW = 10  # groups, below which the fit is trusted less
CONTROL_OFF = 2.0  # standard errors
Z_95 = float(scipy.special.ndtri(0.975))


@dataclass(frozen=True, eq=False)
class SharedVariance:
    """`chances` (groups, candidates) are those of each of the `variances`; NaN for a group that shows no spread."""

    variances: Array
    chances: Array

    @classmethod
    def of(cls, values: Array, group: Array, groups: int, block: Array | None = None) -> "SharedVariance":
        """From values that may be NaN. With `block`, it is the variance that is left within blocks."""
        own, freedom = _sample_variances(values, group, groups, block)
        varies = own > (ROUNDING * np.nanmax(np.abs(values), initial=0)) ** 2
        if not varies.any():
            return cls(np.ones(1), np.full((groups, 1), np.nan))
        typical, known = np.median(own[varies]), freedom > 0
        logs = np.arange(-BELOW, np.clip(np.log(own[varies].max() / typical) + 2, ABOVE, FARTHEST), STEP)
        relative = np.maximum(own[known, None] / typical, np.exp(-BELOW - 4)) / np.exp(logs)
        log_likelihood = np.minimum(freedom[known, None], MOST_FREEDOM) / 2 * (np.log(relative) - relative)
        likelihood = scipy.special.softmax(log_likelihood, axis=1)
        prior = np.full(len(logs), 1 / len(logs))
        for _ in range(ITERATIONS):
            prior *= np.mean(likelihood / (likelihood @ prior)[:, None], axis=0)
        # The fit is itself uncertain: blur it by the error of a pooled variance, and let a further group be anywhere.
        blur = scipy.special.softmax(-(np.subtract.outer(logs, logs) ** 2) * freedom.sum() / 8, axis=1)
        chances = np.full((groups, len(logs)), np.nan)
        chances[known] = likelihood * (known.sum() * prior @ blur + (1 + (FEW / known.sum()) ** 2) / len(logs))
        return cls(typical * np.exp(logs), chances / chances.sum(axis=1, keepdims=True))

    def test(self, difference: Array, groups: Array, sizes: Array, bias: Bias) -> Estimate:
        """Of differences between means. `groups` and `sizes` are (2, differences): whose means, and of how many.

        If all have one first group, its error is in each of them, and its few values may hide that it is erratic.
        So the difference that most groups show counts as bias, up to two standard errors.
        """
        first, second = self.variances / sizes[..., None]
        errors = np.sqrt(first[:, :, None] + second[:, None, :])
        chances = self.chances[groups[0], :, None] * self.chances[groups[1], None, :]

        def p_of(distance: Array) -> Array:
            tails = scipy.special.ndtr(-distance[:, None, None] / errors)
            return np.minimum(2 * np.einsum("dij,dij->d", chances, tails), 1)

        error = np.einsum("dij,dij->d", chances, errors)
        if not np.ptp(groups[0]):
            common = np.clip(np.median(np.append(difference, 0)), -CONTROL_OFF * error, CONTROL_OFF * error)
            bias = Bias(bias.low + np.minimum(common, 0), bias.high + np.maximum(common, 0))
        margin, power = Z_95 * error, np.ones(len(error))
        z = -scipy.special.ndtri(p_of(margin) / 2)
        for _ in range(3):  # secants, on the logarithms
            step, before = np.log(Z_95 / z) / power, z
            margin = margin * np.exp(step)
            z = -scipy.special.ndtri(p_of(margin) / 2)
            power = np.divide(np.log(z / before), step, out=power, where=np.abs(step) > 1e-9).clip(0.2, 1)
        return bias.judged(difference, margin, p_of, error, sizes.min(axis=0))


def _sample_variances(values: Array, group: Array, groups: int, block: Array | None) -> tuple[Array, Array]:
    """Each group's, with its degrees of freedom."""
    used = np.isfinite(values)
    if block is not None:
        used &= np.bincount(block, used)[block] > 1
        block = block[used]
    values, group = values[used], group[used]

    def centred(values: Array, by: Array) -> Array:
        return values - np.bincount(by, values)[by] / np.bincount(by)[by]

    residuals = centred(values, group)
    if block is not None and len(block):
        for _ in range(ITERATIONS):  # the two-way fit, which takes several rounds where blocks are incomplete
            residuals = centred(centred(residuals, block), group)
        residuals = residuals / np.sqrt(1 - 1 / np.bincount(block)[block])
    freedom = np.maximum(np.bincount(group, minlength=groups) - 1, 0)
    return np.bincount(group, residuals**2, groups) / np.maximum(freedom, 1), freedom
