"""The difference between two groups of replicates, judged by the spread within them."""

import numpy as np
import scipy

from ..data import Array
from .estimate import Estimate

# Replicates that agree to this share of their size differ by rounding alone, and give no estimate of spread.
ROUNDING = 1e-9
SMALLEST_P = 1e-100


def difference_of_means(first: Array, second: Array, paired: bool = False) -> Estimate:
    """Second minus first: the paired t-test, Welch's for groups of one size, and Cochran and Cox's for others.

    There is no interval and no p with fewer than two values in either group, or if they do not vary.
    """
    n = min(len(first), len(second))
    difference = second.mean() - first.mean() if n else np.nan
    groups = [second - first] if paired else [first, second]
    if n < 2 or max(map(np.ptp, groups)) <= ROUNDING * np.abs(np.append(first, second)).max():
        return Estimate(difference, np.nan, np.nan, n=n)
    squared_errors, freedom = np.array([(own.var(ddof=1) / len(own), len(own) - 1) for own in groups]).T
    error = np.sqrt(squared_errors.sum())
    if len(first) == len(second):
        return Estimate.of(difference, error, error**4 / (squared_errors**2 / freedom).sum(), n)

    # Welch's test takes the larger group's degrees of freedom whenever the few values of the smaller lie close by
    # chance. Here the critical t is the mean of the two groups' own, weighted by their squared errors.
    def margin(level: float) -> float:
        return float(squared_errors @ -scipy.special.stdtrit(freedom, level / 2) / error)

    def excess(log_level: float) -> float:
        return margin(np.exp(log_level)) - abs(difference)

    log_p = np.log(SMALLEST_P)
    if excess(log_p) > 0:
        log_p = scipy.optimize.brentq(excess, log_p, 0) if excess(0) < 0 else 0
    return Estimate(difference, difference - margin(0.05), difference + margin(0.05), np.exp(log_p), error, n)
