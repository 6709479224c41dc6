"""Spells for which a distance stays short."""

from typing import NamedTuple

import numpy as np

from .. import Array, Tracks
from ..numerics import run_starts

RELEASE = 0.25  # of the limit, by which the distance must exceed it to end a spell, so that noise does not
BRIDGED = 2  # missing frames


class Limits(NamedTuple):
    """A spell `begins` at or below one distance, and `ends` above another."""

    begins: float
    ends: float

    @classmethod
    def of(cls, begins: float, ends: float | None = None) -> "Limits":
        return cls(begins, begins + RELEASE * abs(begins) if ends is None else ends)


class Episodes(NamedTuple):
    """For each, places in the series: where the distance came within the outer limit, and its `first` and `last`."""

    approach: Array
    first: Array
    last: Array

    @classmethod
    def of(cls, distance: Array, follows: Array, limits: Limits) -> "Episodes":
        """One also ends before a value that `follows` none."""
        near = distance <= limits.ends
        opens = ~(follows & near & np.roll(near, 1))
        opens[:1] = True
        run, touching = np.cumsum(opens) - 1, np.flatnonzero(distance <= limits.begins)
        first, starts = touching[run_starts(run[touching])[:-1]], np.append(np.flatnonzero(opens), len(opens))
        return cls(starts[run[first]], first, starts[run[first] + 1] - 1)


def entries(tracks: Tracks, distance: Array, limit: float) -> Array:
    """For each row, 1 if an episode is seen to begin there, else 0; NaN if none could be."""
    rows = np.flatnonzero(~np.isnan(distance))
    follows = np.diff(tracks.cell_index[rows], prepend=-1) == 0
    follows &= np.diff(tracks.frame[rows], prepend=0) <= BRIDGED + 1
    episodes, entered = Episodes.of(distance[rows], follows, Limits.of(limit)), np.full(len(distance), np.nan)
    entered[rows[follows]] = 0
    entered[rows[episodes.first[follows[episodes.approach]]]] = 1
    return entered
