"""Intervals for means over unequal cells, which a few fast ones dominate."""

import numpy as np

from .estimate import Estimate

# The second-order term of a t statistic's 97.5% point, (2z² + 1) / 2, for a skewness of three times the spread.
SECOND_ORDER = 4.34


def skew_allowance(relative_error: np.ndarray) -> np.ndarray:
    """The factor on an upper limit. A sample that lacks the rare fast cells has a low mean and also a low spread."""
    return np.exp(SECOND_ORDER * relative_error**2)


def skewed_interval(average: Estimate) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a positive mean: on the log scale, with that allowance."""
    scale = np.where(average.value > 0, average.value, 1)
    factor = np.exp((average.high - average.value) / scale)
    return average.value / factor, average.value * factor * skew_allowance(average.error / scale)


def skewed(average: Estimate) -> Estimate:
    """The same mean, with that interval."""
    low, high = skewed_interval(average)
    return average._replace(low=low, high=high)
