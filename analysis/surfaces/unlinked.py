"""Masks or ROIs that were never tracked, matched by place to the points of tracks that were."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from .. import Array, Tracks
from ..numerics import evenly
from .acquisition import Polarity
from .collection import Collection, Measured
from .preview import cell_radius

# In cell radii, at the median. Among cells that touch, a point that is placed at random is 0.7 from the nearest.
FARTHEST = 0.5
SAMPLE = 500


class Match(NamedTuple):
    """One way to lay the boundaries on some tracks."""

    distance: float  # of a sample of points from their boundary's centroid: the mean, in radii, each counted up to 1
    fits: bool
    clock: int  # which of `Unlinked.clocks`
    offset: int  # a boundary's frame less its point's
    scale: float  # the tracks' lengths per length of the boundaries


@dataclass(frozen=True, eq=False)
class Unlinked:
    """`clocks` are the ways to give each of the collection's rows a frame. The tracks may be in any of the `scales`."""

    collection: Collection
    clocks: Sequence[Array]
    scales: Sequence[float] = (1.0,)

    def best_match(self, tracks: Tracks, frame: Array) -> Match | None:
        """`frame` is each point's as its file numbers it, from 0 or from 1. None if no way fits."""
        rows, found = evenly(len(frame), SAMPLE), []
        if not any(row.measured and len(row.measured.centroid) == tracks.dimensions for row in self.collection.rows):
            return None
        for clock, scale in product(range(len(self.clocks)), self.scales):
            offsets = np.array([0, -1, 1])
            frames, places = np.add.outer(offsets, frame[rows]).ravel(), np.tile(tracks.position[rows] / scale, (3, 1))
            for offset, own in zip(offsets, self._nearest(clock, frames, places)[1].reshape(3, -1), strict=True):
                found.append(Match(own.clip(max=1).mean(), np.median(own) < FARTHEST, clock, int(offset), scale))
        best = min(found, key=lambda match: match.distance)
        return best if best.fits else None

    def onto(self, tracks: Tracks, frame: Array, match: Match, polarity: Polarity) -> tuple[Tracks, int]:
        """The tracks with shapes, and how many points got one. A boundary that holds two points is neither's."""
        nearest, distance = self._nearest(match.clock, frame + match.offset, tracks.position / match.scale)
        inside = distance < 1
        inside &= np.bincount(nearest, inside)[nearest] == 1
        rows = self.collection.rows
        measured = [
            _scaled(rows[n].measured, match.scale) if own else None for n, own in zip(nearest, inside, strict=True)
        ]
        return self.collection.lent(tracks, measured, polarity), sum(map(bool, measured))

    def _nearest(self, clock: int, frame: Array, places: Array) -> tuple[Array, Array]:
        """For each place, the row of the nearest boundary in its frame, and the distance in that one's radii."""
        centroids = np.array([row.mask_centroid for row in self.collection.rows])
        areas = np.array([row.measured.area if row.measured else np.nan for row in self.collection.rows])
        radii = cell_radius(np.where(np.isnan(areas), np.nanmedian(areas), areas), places.shape[1])
        apart = 2 * radii.max()  # so that no other frame is within a radius
        tree = scipy.spatial.KDTree(np.column_stack([centroids, self.clocks[clock] * apart]))
        distance, nearest = tree.query(np.column_stack([places, frame * apart]), distance_upper_bound=radii.max())
        nearest[nearest == tree.n] = 0
        return nearest, distance / radii[nearest]


def _scaled(measured: Measured | None, scale: float) -> Measured | None:
    return measured and measured._replace(area=measured.area * scale**2, centroid=measured.centroid * scale)
