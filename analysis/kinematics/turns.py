"""Each step of each track, and the turn to the next."""

from typing import NamedTuple

import numpy as np

from ..data import Array, Tracks
from ..errors import UnsuitableData
from ..numerics import norms


class RowSteps(NamedTuple):
    """Per row: the step to the next frame, and the turn from that step to the next one. NaN where there is none."""

    length: Array
    direction: Array  # unit vectors; a step of length zero has none
    turn: Array  # 0 to 180 degrees


def steps_of(tracks: Tracks) -> RowSteps:
    if not tracks.has_step.any():
        raise UnsuitableData("No track has points in two consecutive frames, so there is no step to measure.")
    direction = tracks.steps
    length = norms(direction)
    direction /= np.where(length > 0, length, np.nan)[:, None]
    # The last row of a track has no direction, so no turn reaches into the next track.
    cosine = np.append(np.einsum("ij,ij->i", direction[:-1], direction[1:]), np.nan)
    return RowSteps(length, direction, np.degrees(np.arccos(cosine.clip(-1, 1))))


def track_sums(tracks: Tracks, values: Array) -> Array:
    """Each track's sum of the per-row `values` that are not NaN."""
    return np.add.reduceat(np.where(np.isnan(values), 0.0, values), tracks.starts[:-1])


def steps_ahead(tracks: Tracks) -> Array:
    """For each row, how many steps follow it before the next gap or the end of the track."""
    ends = np.flatnonzero(~tracks.has_step)
    return np.repeat(ends, np.diff(ends, prepend=-1)) - np.arange(len(tracks.frame))
