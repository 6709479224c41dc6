"""When a fitted time counts as resolved. Times are in frames."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import Array

SHORTEST_RESOLVED = 0.5
CONVINCING = 3.0  # the advantage that a further time scale must have


def typical_span(spans: Array, sizes: Array) -> float:
    """The span of the track that holds the median step or point, when tracks are sorted by span."""
    return float(np.quantile(spans, 0.5, weights=sizes, method="inverted_cdf"))


def within_reach(time: Any, span: Any, shortest: float = SHORTEST_RESOLVED) -> Any:
    """Whether frames are frequent enough, and tracks long enough, to show such a time."""
    return (time > shortest) & (time < span)


def is_resolved(time: Any, span: Any, rejects: Callable[[Any], Any], shortest: float = SHORTEST_RESOLVED) -> Any:
    """A time is resolved if it is within reach, and the data reject both ends of that reach as its value."""
    resolved = within_reach(time, span, shortest)
    for end in (shortest, span):
        if np.any(resolved):  # a rejection may cost a refit
            resolved = resolved & rejects(end)
    return resolved
