"""Conditions that were filmed for different times, in which cells may tire, settle or bleach."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import Array, Tracks
from ..kinematics import movie_range
from .design import Design
from .options import ReplicateOptions
from .replicates import Settings, measure_groups, weighted_means

UNSHARED = 0.1  # the share of a period that makes no difference


class Periods(NamedTuple):
    """The `time` of each row, and each condition's mean `start` and `end`, in frames."""

    time: Array
    start: Array
    end: Array

    @classmethod
    def of(cls, tracks: Tracks, condition: Array) -> "Periods":
        """Time is the frame if the conditions' movies keep to periods that overlap, and else counts from each start."""
        first, last = movie_range(tracks, tracks.frame)
        start, end = (weighted_means(own, tracks.lengths, condition) for own in (first, last))
        shortest = (end - start).min()
        if end.min() - start.max() > shortest / 2 and np.abs(first - start[condition]).max() <= UNSHARED * shortest:
            return cls(tracks.frame, start, end)
        return cls(tracks.frame - first[tracks.cell_index], 0 * start, end - start)

    def rows(self, start: float, end: float) -> Array:
        return (self.time >= np.floor(start)) & (self.time <= np.ceil(end))


def while_compared(tracks: Tracks, control: str | None) -> tuple[Tracks, tuple[str, ...]]:
    """Without the time in which only one condition was filmed, or the control was not; and a sentence on that."""
    condition, names = pd.factorize(tracks.cells["condition"])
    if len(names) < 2:
        return tracks, ()
    periods, is_control = Periods.of(tracks, condition), names == control
    start = periods.start[is_control].max(initial=np.sort(periods.start)[1])
    end = periods.end[is_control].min(initial=np.sort(periods.end)[-2])
    if end - start >= (1 - UNSHARED) * (periods.end.max() - periods.start.min()):
        return tracks, ()
    kept = tracks.take_rows(periods.rows(start, end))
    if len(kept.conditions) < len(names) or not kept.has_step.any():
        return tracks, ()
    frames = int(np.ceil(end) - np.floor(start)) + 1
    return kept, (f"Cells may change with time, so only the {frames:,} frames that conditions share are compared.",)


def in_shared_period(tracks: Tracks, design: Design, settings: Settings, options: ReplicateOptions) -> dict[str, Array]:
    """Per measure, (2, 2, pairs): the values of all frames and of the time for which both conditions were filmed.

    They are NaN for pairs that were filmed for about the same time, and there is no measure if all were.
    """
    condition = design.condition[design.replicate]
    periods, found = Periods.of(tracks, condition), dict[str, Array]()
    (first, start), (end, last) = (np.sort(own[design.pairs], axis=0) for own in (periods.start, periods.end))
    unlike = np.flatnonzero(np.maximum(end - start, 1) < (1 - UNSHARED) * (last - first))
    # Pairs whose shared periods are alike are measured together, so that a screen takes few passes.
    steps = [np.log(np.maximum(own[unlike], 1)) // UNSHARED for own in (start - periods.start.min(), end - start)]
    for own in (unlike[numbers] for numbers in pd.Series(unlike).groupby(steps).indices.values()):
        involved, sides = np.unique(design.pairs[:, own], return_inverse=True)
        whole = np.isin(condition, involved)[tracks.cell_index]
        for period, rows in enumerate((whole, whole & periods.rows(start[own].max(), max(end[own].min(), 1)))):
            group = np.searchsorted(involved, condition[np.unique(tracks.cell_index[rows])])
            for name, values in measure_groups(tracks.take_rows(rows), group, settings, options).per_group.items():
                of_pairs = found.setdefault(name, np.full((2, *design.pairs.shape), np.nan))
                of_pairs[period][:, own] = pd.Series(values).reindex(sides.ravel()).to_numpy().reshape(2, -1)
    return found
