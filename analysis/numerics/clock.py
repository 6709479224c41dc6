"""Finding the row that lies some frames from another, in ragged series with gaps."""

from typing import NamedTuple

import numpy as np

from .groups import Array


class Clock(NamedTuple):
    """One time for all rows, on which different series, like frames across a long gap, are beyond reach."""

    time: Array

    @classmethod
    def of(cls, frame: Array, series: Array, reach: int) -> "Clock":
        """`series` numbers each row's, and `reach` is the longest lag that will be asked for."""
        ticks = np.where(np.diff(series) == 0, np.diff(frame).clip(max=reach + 1), reach + 1)
        return cls(np.append(0, ticks.cumsum()))

    def after(self, lag: Array | int, rows: Array | slice = slice(None)) -> tuple[Array, Array]:
        """For each of `rows`, the row `lag` frames on, and whether there is one."""
        wanted = self.time[rows] + lag
        found = np.searchsorted(self.time, wanted).clip(max=len(self.time) - 1)
        return found, self.time[found] == wanted
