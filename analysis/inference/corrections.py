"""What an average over cells reports, and corrections for multiple tests."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def confirmed_p(p: Any, estimate: Any, check_p: Any, check_estimate: Any) -> NDArray[Any]:
    """The p of a finding that must also show in a check, with the same sign."""
    return np.maximum(p, np.where(check_estimate * estimate > 0, check_p, 1))


def adjust_p(p: NDArray[Any], correction: str) -> NDArray[Any]:
    """Holm's or Hochberg's adjusted p-values of one family. A NaN is no test: it stays NaN and is not counted.

    statsmodels' `multipletests` collects garbage on every call, which is too slow behind a slider.
    """
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * np.arange(len(order), 0, -1)
    monotone = np.maximum.accumulate(scaled) if correction == "holm" else np.minimum.accumulate(scaled[::-1])[::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(monotone, 1.0)
    return adjusted
