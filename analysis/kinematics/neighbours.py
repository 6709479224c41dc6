"""Who is near whom within a frame, and sums over neighbours with their z-scores."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from .. import Array, Tracks
from ..numerics import frame_ranks, run_starts, usable_cores
from .steps import Steps

NEIGHBOURS = 24
QUERIES_AT_ONCE = 50_000
POINTS_PER_TREE = 4_000  # whole frames are joined up to about this, so that the time per point stays the same


class Neighbourhoods(NamedTuple):
    """The steps `rows`, and for each the numbers of other cells' steps (rows, NEIGHBOURS), the nearest first."""

    rows: Array
    neighbours: Array


class FrameTree:
    """A k-d tree of one place per step. Frames lie far apart along an extra axis, so a search stays within one."""

    def __init__(self, steps: Steps, places: Array) -> None:
        self._separation = 4 * (max(steps.start.max(), steps.end.max()) - min(steps.start.min(), steps.end.min()))
        points = np.column_stack([places, steps.frame_index * self._separation])
        self._tree = scipy.spatial.KDTree(points, leafsize=32, balanced_tree=False)

    def nearest(self, places: Array, frame_index: Array, count: int) -> Array:
        """The numbers of the `count` nearest steps. Those of other frames come only when a frame has too few."""
        found = np.empty((len(places), min(count, self._tree.n)), np.int32)
        by_frame = np.argsort(frame_index, kind="stable")  # keeps one frame's part of the tree in the cache
        workers = usable_cores() if len(places) > QUERIES_AT_ONCE else 1
        for first in range(0, len(places), QUERIES_AT_ONCE):
            chunk = by_frame[first : first + QUERIES_AT_ONCE]
            points = np.column_stack([places[chunk], frame_index[chunk] * self._separation])
            found[chunk] = self._tree.query(points, found.shape[1], workers=workers)[1]
        return found


def moments_of(tracks: Tracks) -> Array:
    """For each row, a number that the rows of one frame of one movie share. It rises with the frame."""
    return frame_ranks(tracks.frame, tracks.movie_index[tracks.cell_index])


def nearest_distances(position: Array, moment: Array) -> Array:
    """From each row to the nearest other of its `moment`; infinite if it is alone."""
    found, span, order = np.empty(len(moment)), 2 * float(np.ptp(position)) + 1, np.argsort(moment, kind="stable")
    starts = run_starts(moment[order])
    rank = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    for first, stop in pairwise(starts[run_starts(starts[:-1] // POINTS_PER_TREE)]):
        rows = order[first:stop]
        points = np.column_stack([position[rows], 2 * span * (rank[first:stop] - rank[first])])
        tree = scipy.spatial.KDTree(points, balanced_tree=False)
        found[rows] = tree.query(points, [2], distance_upper_bound=span)[0][:, 0]
    return found


def view_of(tracks: Tracks) -> Array:
    """(2, movies, dimensions): the lower and upper corner of the box that each movie's points fill."""
    corners = np.full((2, tracks.movie_index.max() + 1, tracks.dimensions), np.inf)
    for corner, sign in zip(corners, (1, -1), strict=True):
        np.minimum.at(corner, tracks.movie_index, np.minimum.reduceat(sign * tracks.position, tracks.starts[:-1]))
        corner *= sign
    return corners


def in_spatial_order(steps: Steps) -> Steps:
    """The tracks reordered so that neighbours in space lie close in memory, which keeps large movies in the cache."""
    rank = np.argsort(scipy.spatial.KDTree(steps.track_centres, leafsize=4).indices)
    return steps.take(np.argsort(rank[steps.track_index], kind="stable"))


def neighbourhoods(steps: Steps, ends: FrameTree, rows: Array, earlier: int) -> Neighbourhoods:
    """Other cells' steps of `earlier` frames before, which ended nearest to where each of `rows` starts.

    With `earlier` = 1 these are the cell's present neighbours. Rows without enough of them are left out.
    """
    frames, wanted = np.unique(steps.frame), steps.frame[rows] - earlier
    rank = np.searchsorted(frames, wanted).clip(max=len(frames) - 1)
    possible = (frames[rank] == wanted) & (steps.crowd[rank] > NEIGHBOURS)
    rows = rows[possible]
    found = ends.nearest(steps.start[rows], rank[possible], NEIGHBOURS + 1)
    other = steps.cell[found] != steps.cell[rows, None]
    other[other.all(axis=1), -1] = False
    return Neighbourhoods(rows, found[other].reshape(-1, NEIGHBOURS))


def pair_sums(steps: Steps, near: Neighbourhoods, own: Array, theirs: Array, weights: Array) -> "scipy.sparse.sparray":
    """U[i, j], the sum over time of weight * own_i · theirs_j. `own` and `theirs` hold a vector per step."""
    from .neighbour_kernels import sum_by_pair, weighted_overlaps

    terms = weighted_overlaps(own[near.rows], theirs, near.neighbours, np.atleast_2d(weights))
    track, tracks = steps.track_index, steps.track_count
    parts = sum_by_pair(track[near.rows], near.neighbours, track, terms, tracks)
    return scipy.sparse.csr_array(parts, shape=(tracks, tracks))


def z_score(sums: "scipy.sparse.sparray") -> float:
    """The total over its standard error, with each pair of cells as one observation. NaN without any."""
    pairs = (sums + sums.T).data
    spread = math.sqrt(pairs @ pairs / 2)
    return float(sums.data.sum()) / spread if spread > 1e-9 else math.nan
