"""The span of a track: the largest distance between two of its points."""

import numpy as np
import scipy

from ..data import Array, Tracks
from ..numerics import norms

BLOCK = 1_000_000  # distances held at once


def span(points: Array) -> float:
    """The exact span of (points, dimensions), without visiting every pair."""
    radius = norms(points - (points.min(axis=0) + points.max(axis=0)) / 2)
    longest = float(norms(points - points[radius.argmax()]).max())
    # Two points are at most the sum of their radii apart, so only the outermost can beat `longest`.
    outer = np.unique(points[radius + radius.max() > longest], axis=0)
    rows = max(BLOCK // max(len(outer), 1), 1)
    for first in range(0, len(outer), rows):
        longest = max(longest, scipy.spatial.distance.cdist(outer[first : first + rows], outer[first:]).max())
    return longest


def spans_at_least(tracks: Tracks, length: float) -> Array:
    """For each cell, whether its span reaches `length`. The bounding box settles most cells."""
    first = tracks.starts[:-1]
    box = np.maximum.reduceat(tracks.position, first) - np.minimum.reduceat(tracks.position, first)
    reached = box.max(axis=1) >= length
    for cell in np.flatnonzero(~reached & (norms(box) >= length)):
        reached[cell] = span(tracks.position[tracks.starts[cell] : tracks.starts[cell + 1]]) >= length
    return reached
