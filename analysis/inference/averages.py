"""Weighted means over cells, with their intervals."""

import numpy as np

from .estimate import Estimate

# Kish's design effect, n Σw² / (Σw)², up to which weights count as alike. The paper's ten cells have 1.10.
ALIKE = 1.15
POWER_SUMS = 7  # the length of what `power_sums` returns


def power_sums(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """All that `average_from_sums` needs of real `values` (cells, ...). The sums of batches of cells add up."""
    weights = np.reshape(weights, np.shape(weights) + (1,) * (values.ndim - np.ndim(weights)))
    weights = np.where(np.isfinite(values), weights, 0.0)
    values = np.where(weights > 0, values, 0.0)
    weighted = weights * values
    products = ((weighted, values), (weights, weights), (weights, weighted), (weighted, weighted))
    plain = [part.sum(axis=0) for part in (weights > 0, weights, weighted)]
    return np.array(plain + [np.einsum("c...,c...->...", *pair) for pair in products])


def average_from_sums(sums: np.ndarray) -> Estimate:
    """The weighted mean over cells, with a t interval that holds however unequal the weights are.

    Low's standard error assumes that a cell's variance is inversely proportional to its weight. That fails when
    cells differ, or tracks are shorter than their memory, and matters once the weights are unequal. Then the
    sandwich error takes its place, with Kish's effective number of cells.
    """
    cells, w, wy, wyy, ww, wwy, wwyy = sums
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, effective = wy / w, w**2 / ww
        alike = cells <= ALIKE * effective
        freedom = np.where(cells > 1, np.maximum(np.where(alike, cells, effective) - 1, 1), np.nan)
        low_variance = (wyy / w - mean**2) / freedom
        sandwich = (wwyy - 2 * mean * wwy + mean**2 * ww) / (w**2 - ww)
        error = np.where(cells > 1, np.sqrt(np.maximum(np.where(alike, low_variance, sandwich), 0)), np.nan)
    return Estimate.of(mean, error, freedom, cells.astype(int))


def ragged_average(values: np.ndarray, weights: np.ndarray) -> Estimate:
    """The weighted mean along axis 0 of real `values` (cells, ...), with one weight per cell or per value.

    For weights that are alike, its test is Low's weighted t-test. NaN values are left out. With fewer than two cells
    there is a mean, but no interval and no p.
    """
    return average_from_sums(power_sums(values, weights))
