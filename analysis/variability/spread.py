"""Do cells' values differ by more than their finite tracks explain? Eq. 67, and a test that holds its level."""

from typing import NamedTuple

import numpy as np
import scipy

from .. import Array
from ..inference import CHIRALITY
from .chance import CellMeasures, ChanceAverages, IdenticalCells, of_exponential
from .design import ComparedCells

# Eq. 14 is noisy and can even be negative, so it may lower the model's variance only this far.
LEAST_CORRECTION = 0.75
LEAST_PAPER_CORRECTION = 0.25
DECAYS_PER_WINDOW = 3  # of the slowest fluctuation that still counts as within a cell


class Spread(NamedTuple):
    """Values (cells, K), and the variances that they would have if the cells were alike."""

    values: Array
    variances: Array

    @property
    def mean(self) -> Array:
        return np.average(self.values, axis=0, weights=1 / self.variances)

    @property
    def statistic(self) -> Array:
        """V of Eq. 67."""
        return ((self.values - self.mean) ** 2 / self.variances).sum(axis=0)

    def between(self, chance: Array | float = 1.0) -> Array:
        """The variance between cells, unbiased unless `chance` scales what V would be without any."""
        weights = 1 / self.variances
        total = weights.sum(axis=0)
        return (self.statistic / chance - (len(weights) - 1)) / (total - (weights**2).sum(axis=0) / total)


class CalibratedSpread(NamedTuple):
    """V / (cells − 1) of `spread` follows F with these degrees of freedom, if the cells are alike."""

    spread: Spread
    above: Array
    below: Array

    def p(self, statistic: Array) -> Array:
        return scipy.special.fdtrc(self.above, self.below, statistic / (len(self.spread.values) - 1))


def calibrated_spread(null: IdenticalCells, cells: CellMeasures) -> CalibratedSpread:
    """An analysis of variance: the model only relates the spread between cells to that within them, from Eq. 14.

    A burst or a heavy tail raises both alike, so the test does not rest on Gaussian data or on the model's scale.
    """
    quantities, design, chance = null.quantities, null.design, null.chance
    count, classes = len(design.cells), design.classes
    variance = diagonals(chance.covariance)[classes]
    expected = diagonals(chance.within)[classes] / variance
    # A lively cell's chirality is noisier without being any more real, so each cell is judged on its own scale.
    liveliness = np.nan_to_num(quantities.scales(cells.values) / quantities.scales(chance.mean)[classes], nan=1)
    variance = variance * np.where(quantities.labels["family"] == CHIRALITY, liveliness**2, 1)
    measured = cells.within / variance
    level = expected.mean(axis=0)
    of_values, of_within, joint = chance.moments[classes].mean(axis=0)
    correction = np.maximum(measured.mean(axis=0) / level, LEAST_CORRECTION)
    # If a few cells hold most of the noise, they count as fewer cells. For an amplitude, that is the finding.
    uneven = (measured**2).mean(axis=0) / correction**2 / ((expected**2).mean(axis=0) + of_within)
    inflation = np.where(quantities.labels["amplitude"], 1, np.maximum(uneven, 1)) * null.simulation_error
    if quantities.sector.is_lab_velocity:
        # A walk has no stops or spurts. They outlast its own fluctuations, so Eq. 14 sees less of them.
        correction += np.maximum(correction - 1, 0) * np.maximum(level / _seen_if_slow(design) - 1, 0)
    return CalibratedSpread(
        Spread(comparable(null, cells, chance), correction * variance / design.sizes[:, None]),
        above=2 * (count - 1) / (np.maximum(of_values - 2 * joint / level, 2) * inflation),
        below=2 * count * level**2 / (of_within * inflation),
    )


def paper_covariance(nulls: list[IdenticalCells], scales: Array, crossed: Array) -> Array:
    """N Σ of all sectors' quantities, (classes, K, K): the model's, plus the mean excess of Eq. 14 over the model's."""
    design, chances = nulls[0].design, [null.paper_chance for null in nulls]
    shares = np.bincount(design.classes, design.sizes) / design.sizes.sum()
    expected = []
    for null, chance in zip(nulls, chances, strict=True):
        own = null.quantities.scales(chance.mean)
        expected.append(np.tensordot(shares, chance.within / (own[:, :, None] * own[:, None]), 1))
    model = np.array([scipy.linalg.block_diag(*own) for own in zip(*(c.covariance for c in chances), strict=True)])
    covariance = model + (crossed - scipy.linalg.block_diag(*expected)) * np.outer(scales, scales)
    np.einsum("cii->ci", covariance)[:] = np.maximum(diagonals(covariance), LEAST_PAPER_CORRECTION * diagonals(model))
    return covariance


def diagonals(matrices: Array) -> Array:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def _seen_if_slow(design: ComparedCells) -> float:
    """Eq. 14 over N times the variance of a cell's mean, for the slowest fluctuation, averaged over cells."""
    shares = []
    for frames, window in design.examples:
        about_mean, within = of_exponential(DECAYS_PER_WINDOW / design.window, frames, window)
        shares.append(within / (frames * (1 - about_mean)))
    return float(np.take(shares, design.classes).mean())


def comparable(null: IdenticalCells, cells: CellMeasures, chance: ChanceAverages) -> Array:
    """The cells' values, less what their lengths alone make them differ by."""
    expected = chance.mean[null.design.classes]
    shift = expected - np.average(expected, axis=0, weights=null.design.sizes)
    return cells.values - shift * null.quantities.labels["shifted"].to_numpy(bool)
