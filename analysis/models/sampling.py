"""A random part of many tracks, for work whose answer more points would not change."""

import numpy as np

from .. import Array, Tracks


def sampled_rows(tracks: Tracks, most: int, seed: int) -> Array:
    """A mask of whole tracks, taken in random order until they hold `most` points. The last one is cut short."""
    order = np.random.default_rng([seed, 0]).permutation(len(tracks.cells))
    before = np.empty(len(order), np.int64)
    before[order] = np.cumsum(tracks.lengths[order]) - tracks.lengths[order]
    return np.arange(len(tracks.frame)) + np.repeat(before - tracks.starts[:-1], tracks.lengths) < most
