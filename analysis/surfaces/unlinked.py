"""Masks or ROIs that were never tracked, matched by place to the points of tracks that were."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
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
# To measure the scale between tracks and boundaries: so many points vote, and votes this close agree.
VOTERS, SAME_SCALE = 100, 0.01
FEWEST_TRACKS = 3  # some scale puts one still cell on any boundary in its direction


class Match(NamedTuple):
    """One way to lay the boundaries on some tracks."""

    distance: float  # of a sample of points from their boundary's centroid: the mean, in radii, each counted up to 1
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
        if not any(row.measured and len(row.measured.centroid) == tracks.dimensions for row in self.collection.rows):
            return None
        rows = evenly(len(frame), SAMPLE)
        frame, places, timings = frame[rows], tracks.position[rows], list(product(range(len(self.clocks)), (0, -1, 1)))

        def best(ways: Iterable[tuple[int, int, float]], farthest: float) -> Match | None:
            found = []
            for clock, offset, scale in ways:
                apart = self._nearest(clock, frame + offset, places / scale)[1]
                found.append((Match(apart.clip(max=1).mean(), clock, offset, scale), np.median(apart) < farthest))
            match, fits = min(found, key=lambda own: own[0].distance)
            return match if fits else None

        match = best(((*timing, scale) for timing in timings for scale in self.scales), FARTHEST)
        if match or len(tracks.cells) < FEWEST_TRACKS:
            return match
        # Trackers often give µm where the masks state no pixel size. A scale that was fitted must fit more closely.
        return best(((n, k, self._voted_scale(n, frame + k, places)) for n, k in timings), FARTHEST / 2)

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
        reach, tree = self._radii.max(), self._trees[clock]
        distance, nearest = tree.query(np.column_stack([places, frame * 2 * reach]), distance_upper_bound=reach)
        nearest[nearest == tree.n] = 0
        return nearest, distance / self._radii[nearest]

    def _voted_scale(self, clock: int, frame: Array, places: Array) -> float:
        """Each boundary in line with a point and the origin votes for the ratio of their distances from it."""
        votes = []
        for row in evenly(len(frame), VOTERS):
            own, length = np.flatnonzero(self.clocks[clock] == frame[row]), np.linalg.norm(places[row])
            along = self._centroids[own] @ places[row] / (length or np.inf)
            in_line = (self._centroids[own] ** 2).sum(axis=1) - along**2 < (FARTHEST * self._radii[own]) ** 2
            votes += (length / along[in_line & (along > 0)]).tolist()
        if not len(ratios := np.sort(votes)):
            return 1.0
        ends = np.searchsorted(ratios, ratios * (1 + SAME_SCALE))
        first = (ends - np.arange(len(ends))).argmax()
        return float(np.median(ratios[first : ends[first]]))

    @cached_property
    def _centroids(self) -> Array:
        return np.array([row.mask_centroid for row in self.collection.rows])

    @cached_property
    def _radii(self) -> Array:
        areas = np.array([row.measured.area if row.measured else np.nan for row in self.collection.rows])
        return cell_radius(np.where(np.isnan(areas), np.nanmedian(areas), areas), self._centroids.shape[1])

    @cached_property
    def _trees(self) -> "list[scipy.spatial.KDTree]":
        apart = 2 * self._radii.max()  # so that no other frame is within a radius
        return [scipy.spatial.KDTree(np.column_stack([self._centroids, clock * apart])) for clock in self.clocks]


def _scaled(measured: Measured | None, scale: float) -> Measured | None:
    return measured and measured._replace(area=measured.area * scale**2, centroid=measured.centroid * scale)
