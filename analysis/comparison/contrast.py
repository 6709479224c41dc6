"""The difference between two conditions, judged by the spread between their replicates."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import scipy

from ..data import Array

# Replicates that agree to this share of their size differ by rounding alone, and give no estimate of spread.
ROUNDING = 1e-9
SMALLEST_P = 1e-100


class Contrast(NamedTuple):
    """Second minus first, with its 95% interval and two-sided p; those are NaN when `test` is "none"."""

    difference: float
    low: float
    high: float
    p: float
    test: str
    n_first: int
    n_second: int
    mean_first: float
    mean_second: float


def contrast(first: Mapping[Hashable, float], second: Mapping[Hashable, float], pair: bool) -> Contrast:
    """Compare one value per replicate, keyed by its label. NaN values are left out.

    With `pair` and at least two labels in common, this is the paired t-test on those. Otherwise it is Welch's
    test for groups of one size, and Cochran and Cox's for others.
    """
    from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

    known = [{label: v for label, v in values.items() if not math.isnan(v)} for values in (first, second)]
    shared = [label for label in known[0] if label in known[1]] if pair else []
    paired = len(shared) > 1
    a, b = (np.array([values[label] for label in (shared if paired else values)]) for values in known)
    means = [float(values.mean()) if len(values) else np.nan for values in (a, b)]
    test, low, high, p = "none", np.nan, np.nan, np.nan
    if min(len(a), len(b)) > 1:
        spread = np.ptp(b - a) if paired else max(np.ptp(a), np.ptp(b))
        varies = spread > ROUNDING * max(np.abs(a).max(), np.abs(b).max())
        if varies and paired:
            changes = DescrStatsW(b - a)
            test, (low, high), p = "paired", changes.tconfint_mean(), changes.ttest_mean()[1]
        elif varies and len(a) == len(b):
            groups = CompareMeans.from_data(b, a)
            test, (low, high) = "unpaired", groups.tconfint_diff(usevar="unequal")
            p = groups.ttest_ind(usevar="unequal")[1]
        elif varies:
            test, (low, high, p) = "unpaired", _cochran_cox(a, b)
    return Contrast(means[1] - means[0], low, high, p, test, len(a), len(b), means[0], means[1])


def _cochran_cox(a: Array, b: Array) -> tuple[float, float, float]:
    """Low, high and p. The critical t is the mean of the two groups' own, weighted by their squared errors.

    Welch's test takes the larger group's degrees of freedom whenever the few values of the smaller lie close by chance.
    """
    squared_errors, freedom = np.array([(own.var(ddof=1) / len(own), len(own) - 1) for own in (a, b)]).T
    difference, error = b.mean() - a.mean(), np.sqrt(squared_errors.sum())

    def margin(level: float) -> float:
        return float(squared_errors @ -scipy.special.stdtrit(freedom, level / 2) / error)

    def excess(log_level: float) -> float:
        return margin(np.exp(log_level)) - abs(difference)

    log_p = np.log(SMALLEST_P)
    if excess(log_p) > 0:
        log_p = scipy.optimize.brentq(excess, log_p, 0) if excess(0) < 0 else 0
    return difference - margin(0.05), difference + margin(0.05), float(np.exp(log_p))
