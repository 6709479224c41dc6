"""A number with its 95% interval: the one type in which every estimate travels."""

from typing import NamedTuple

from ..data import Array


class CellAverage(NamedTuple):
    """A weighted mean over cells, its 95% interval, and the two-sided p of its being zero."""

    mean: Array
    low: Array
    high: Array
    p: Array
    error: Array
    cells: Array
