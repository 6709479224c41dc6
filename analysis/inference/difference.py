"""The difference between two groups of replicates, judged by the spread within them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..data import Array
from .estimate import Estimate

# Replicates that agree to this share of their size differ by rounding alone, and give no estimate of spread.
ROUNDING = 1e-9
SMALLEST_P = 1e-100


class Bias(NamedTuple):
    """The range of differences that would be seen if there were none. It holds zero."""

    low: Any = 0.0
    high: Any = 0.0

    def judged(self, difference: Any, margin: Any, p_of: Callable[[Any], Any], error: Any, n: Any) -> Estimate:
        """The test of the least favourable bias, from the 95% margin and the p of a distance."""
        distance = np.abs(difference - np.clip(difference, self.low, self.high))
        low, high = difference - margin - self.high, difference + margin - self.low
        return Estimate(difference, low, high, p_of(distance), error, n)


def difference_of_means(first: Array, second: Array, paired: bool = False, bias: Bias = Bias()) -> Estimate:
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
        freedom = np.full_like(freedom, error**4 / (squared_errors**2 / freedom).sum())

    # Welch's test takes the larger group's degrees of freedom whenever the few values of the smaller lie close by
    # chance. For unequal groups the critical t is the mean of the two groups' own, weighted by their squared errors.
    def margin(level: float) -> float:
        return float(squared_errors @ -scipy.special.stdtrit(freedom, level / 2) / error)

    def p_of(distance: float) -> float:
        if len(first) == len(second):
            return 2 * scipy.special.stdtr(freedom[0], -distance / error)
        if margin(SMALLEST_P) <= distance:
            return SMALLEST_P
        if margin(1) >= distance:
            return 1.0
        return np.exp(scipy.optimize.brentq(lambda log_p: margin(np.exp(log_p)) - distance, np.log(SMALLEST_P), 0))

    return bias.judged(difference, margin(0.05), p_of, error, n)
