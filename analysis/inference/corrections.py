"""What an average over cells reports, and corrections for multiple tests."""

import numpy as np

from .. import Array
from .estimate import Estimate


def confirmed_p(found: Estimate, *checks: Estimate) -> Array:
    """The p of a finding that must also show in each check, with the same sign."""
    return np.max([found.p, *(np.where(check.value * found.value > 0, check.p, 1) for check in checks)], axis=0)


def adjust_p(p: Array, correction: str) -> Array:
    """Holm's or Hochberg's adjusted p-values of one family. A NaN is no test: it stays NaN and is not counted.

    statsmodels' `multipletests` collects garbage on every call, which is too slow behind a slider.
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * np.arange(len(order), 0, -1)
    monotone = np.maximum.accumulate(scaled) if correction == "holm" else np.minimum.accumulate(scaled[::-1])[::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(monotone, 1.0)
    return adjusted
