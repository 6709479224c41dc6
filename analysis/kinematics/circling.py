"""Whether cells keep turning one way, be it left for some and right for others."""

import numpy as np

from .. import Array
from ..inference import Estimate, ragged_average
from ..numerics import ratio


def squared_turning(position: Array, cell: Array, joined: Array, ahead: Array) -> Estimate:
    """The mean ω² per frame². A walk's turns in the two halves of a track are unrelated, so it is their product.

    `position` is in a plane, `joined` says if each row but the last steps to the next, and `ahead` is each cell's
    product of successive steps.
    """
    rows, cells = np.flatnonzero(joined[1:] & joined[:-1]), len(ahead)
    x, y = np.diff(position, axis=0).T
    counts = np.bincount(cell[rows], minlength=cells)
    half = 2 * cell[rows] + (np.arange(len(rows)) >= (counts.cumsum() - counts / 2)[cell[rows]])
    crossed, pairs = (
        np.bincount(half, own, 2 * cells).reshape(cells, 2)
        for own in (x[rows] * y[rows + 1] - y[rows] * x[rows + 1], None)
    )
    return ragged_average(ratio(crossed, pairs * ahead[:, None]).prod(axis=1), pairs.min(axis=1))
