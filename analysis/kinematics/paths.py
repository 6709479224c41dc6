"""Tracks thinned for drawing."""

import numpy as np
import pandas as pd

from ..data import AXES, Array, Tracks
from ..numerics import window_starts


def thinned_paths(tracks: Tracks, chosen: Array, most_points: int) -> pd.DataFrame:
    """The `chosen` cells' tracks, thinned to about so many points in all, with both ends of each kept.

    `track` is the cell's number, and `stride` says that every n-th point was kept.
    """
    stride = -(-int(tracks.lengths[chosen].sum()) // most_points)
    first, lengths = tracks.starts[chosen], tracks.lengths[chosen]
    kept = -(-(lengths - 1) // stride) + 1
    rows = np.minimum(window_starts(first, kept * stride, stride, stride), np.repeat(first + lengths - 1, kept))
    coordinates = dict(zip(AXES, tracks.position[rows].T, strict=False))
    return pd.DataFrame({"track": np.repeat(chosen, kept), **coordinates, "stride": stride})
