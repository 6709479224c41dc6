"""What the distances from cells to their nearest tell of their size."""

import numpy as np

from .. import Array

CLOSE_SHARES = np.array([0.02, 0.1])  # of the distances, from which the closest approach is read
SHELLS = 1.06 ** np.arange(21)  # in closest approaches
PEAK_SHELLS = 13  # that a pile may lie in
BEYOND = np.arange(4, 8)  # shells past the peak
PILED = 1.5  # times the density beyond
WIDEST_PILE = 1.4  # times the distance of its peak
BLUR = 2  # steps


def closest_approach(spacing: Array, dimensions: int) -> float:
    """0 if cells overlap. Among scattered bodies, the volume up to the nearest is a body's plus an exponential one."""
    volumes, expected = np.quantile(spacing, CLOSE_SHARES) ** dimensions, -np.log1p(-CLOSE_SHARES)
    body = volumes[0] - expected[0] * np.diff(volumes)[0] / np.diff(expected)[0]
    return float(body ** (1 / dimensions)) if body > volumes[0] / 2 else 0.0


def pressed_within(spacing: Array, dimensions: int, step: float) -> float:
    """The distance up to which cells that press on each other are measured to be, or 0 if none pile up so.

    Noise spreads the pile as far outwards from its peak as inwards, where it ends at the closest approach. A peak
    that is wider than a few of the cells' root-mean-square `step` is that of their sizes, as in a monolayer.
    """
    if not (closest := closest_approach(spacing, dimensions)):
        return 0.0
    found = np.histogram(spacing, closest * SHELLS)[0]
    searched = np.diff(SHELLS**dimensions) * (np.count_nonzero(spacing >= closest) - found.cumsum() + found / 2 + 1)
    peak = int(np.argmax((found / searched)[:PEAK_SHELLS]))
    if found[peak] / searched[peak] < PILED * found[peak + BEYOND].sum() / searched[peak + BEYOND].sum():
        return 0.0
    at = SHELLS[peak : peak + 2].mean()
    return float(closest * min(2 * at - 1, WIDEST_PILE * at)) if closest * (at - 1) <= BLUR * step else 0.0
