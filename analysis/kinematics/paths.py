"""Tracks thinned for drawing."""

import numpy as np
import pandas as pd

from ..data import AXES, Array, Tracks


def thinned_paths(tracks: Tracks, chosen: Array, most_points: int) -> pd.DataFrame:
    """The `chosen` cells' tracks, thinned to about so many points in all, with both ends of each kept.

    `track` is the cell's number, and `stride` says that every n-th point was kept.
    """
    stride = -(-int(tracks.lengths[chosen].sum()) // most_points)
    ends = zip(tracks.starts[chosen], tracks.starts[chosen + 1] - 1, strict=True)
    rows = [np.append(np.arange(first, last, stride), last) for first, last in ends]
    coordinates = dict(zip(AXES, tracks.position[np.concatenate(rows)].T, strict=False))
    return pd.DataFrame({"track": np.repeat(chosen, [len(own) for own in rows]), **coordinates, "stride": stride})
