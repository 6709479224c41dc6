"""Why tracks end before their movie does: they go on under another name, or their cell leaves the field."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from ..data import Array
from .evidence import Evidence, weigh_counts
from .footage import Footage

BROKEN_MATTERS = 0.1  # share of the tracks
BORDER_MATTERS = 0.25  # the same
GAPS = (1, 2, 3)  # frames from an end to the start that may continue it
REACH = 2.5  # root-mean-square steps, within which it lies after one frame
SAMPLED = 4000
BORDER = 1.5  # steps' SD along the axis


@dataclass(frozen=True, eq=False)
class Ends:
    """The ends of all tracks of `footage`. `step_variance` is (movies, axes)."""

    footage: Footage
    step_variance: Array

    @cached_property
    def movie(self) -> Array:
        return self.footage.tracks.movie_index

    @cached_property
    def inner(self) -> tuple[Array, Array]:
        """The tracks that start after their movie does, and those that end before it."""
        tracks = self.footage.tracks
        first, last = tracks.frame[tracks.starts[:-1]], tracks.frame[tracks.starts[1:] - 1]
        late, early = (
            first > self.over_movie(np.minimum, first)[self.movie],
            last < self.over_movie(np.maximum, last)[self.movie],
        )
        return np.flatnonzero(late), np.flatnonzero(early)

    def over_movie(self, extreme: np.ufunc, values: Array) -> Array:
        order = np.argsort(self.movie, kind="stable")
        return extreme.reduceat(values[order], np.searchsorted(self.movie[order], np.arange(self.footage.movies)))

    def count(self, cells: Array | slice) -> Array:
        return np.bincount(self.movie[cells], minlength=self.footage.movies)

    def successors(self, ends: Array, gaps: tuple[int, ...]) -> tuple[Array, Array]:
        """For each of the tracks `ends`, the two best that start nearby, one of `gaps` later; and their costs."""
        tracks, starts = self.footage.tracks, self.inner[0]
        found, cost = np.full((len(ends), 2), -1), np.full((len(ends), 2), np.inf)
        if not len(starts) or not len(ends) or not tracks.provenance.shared_clock:
            return found, cost
        last, scale = tracks.starts[ends + 1] - 1, np.sqrt(self.step_variance.sum(axis=1)).clip(1e-100)
        heading = (tracks.position[last] - tracks.position[last - 1]) * tracks.has_step[last - 1, None] / 2
        for gap in gaps:
            place = self._place(last, tracks.position[last] + heading * (gap > 0), scale, gap)
            distance, index = self._tree.query(place, 2, distance_upper_bound=REACH * abs(gap) ** 0.5)
            own = np.append(starts, -1)[index]
            price = np.where(own == ends[:, None], np.inf, distance**2 / abs(gap) + abs(gap))
            found, cost = np.hstack([found, own]), np.hstack([cost, price])
        best = np.argsort(cost, axis=1, kind="stable")[:, :2]
        return np.take_along_axis(found, best, 1), np.take_along_axis(cost, best, 1)

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        first, scale = self.footage.tracks.starts[self.inner[0]], np.sqrt(self.step_variance.sum(axis=1)).clip(1e-100)
        return scipy.spatial.KDTree(
            self._place(first, self.footage.tracks.position[first], scale, 0), balanced_tree=False
        )

    def _place(self, rows: Array, position: Array, scale: Array, later: int) -> Array:
        """In steps, with movies and frames out of each other's reach."""
        movie, apart = self.footage.movie[rows], 4 * REACH
        return np.column_stack(
            [position / scale[movie, None], apart * (self.footage.tracks.frame[rows] + later), apart * movie]
        )


def broken_tracks(ends: Ends) -> Evidence:
    """The size is the share of tracks that continue another. Chance is a start as near, but before the end."""
    stride = len(ends.inner[1]) // SAMPLED + 1
    early, tracks = ends.inner[1][::stride], ends.footage.tracks
    counts = []
    for gaps in (GAPS, tuple(-gap for gap in GAPS)):
        found, cost = ends.successors(early, gaps)
        born = tracks.frame[tracks.starts[:-1][found]]
        divides = (
            np.isfinite(cost[:, 1])
            & (born[:, 0] == born[:, 1])
            & (np.abs(born[:, 0] - tracks.frame[tracks.starts[early + 1] - 1]) == 1)
        )
        counts.append(ends.count(early[np.isfinite(cost[:, 0]) & ~divides]))
    return weigh_counts(counts[0], counts[1], ends.count(slice(None)) / stride, BROKEN_MATTERS)


def continuations(ends: Ends) -> Array:
    """The pairs (2, n) of a track and the one that continues it. Each start goes to the end that suits it best."""
    early = ends.inner[1]
    found, cost = ends.successors(early, GAPS)
    pairs = np.zeros((2, 0), int)
    for choice in range(2):
        free = np.flatnonzero(
            np.isfinite(cost[:, choice]) & ~np.isin(early, pairs[0]) & ~np.isin(found[:, choice], pairs[1])
        )
        free = free[np.argsort(cost[free, choice], kind="stable")]
        best = free[np.unique(found[free, choice], return_index=True)[1]]
        pairs = np.hstack([pairs, [early[best], found[best, choice]]])
    return pairs


def border(ends: Ends) -> Evidence:
    """The size is the share of tracks that begin or end at the edge of what their movie covers, beyond chance."""
    footage, (late, early) = ends.footage, ends.inner
    tracks, total = footage.tracks, ends.count(slice(None))
    if not tracks.provenance.shared_clock or not len(late) + len(early):
        return weigh_counts(0 * total, 0 * total, total, BORDER_MATTERS)
    low, high = (
        ends.over_movie(extreme, extreme.reduceat(tracks.position, tracks.starts[:-1]))
        for extreme in (np.minimum, np.maximum)
    )
    margin = BORDER * np.sqrt(ends.step_variance)
    margin = np.where(high - low > 4 * margin, margin, -1)

    def at_edge(rows: Array) -> Array:
        movie = footage.movie[rows]
        return (
            np.minimum(tracks.position[rows] - low[movie], high[movie] - tracks.position[rows]) < margin[movie]
        ).any(axis=1)

    rows = np.arange(0, len(tracks.frame), len(tracks.frame) // (SAMPLED + 100 * footage.movies) + 1)
    usual = (footage.count(rows[at_edge(rows)]) / np.maximum(footage.count(rows), 1))[ends.movie]
    cut = np.union1d(late[at_edge(tracks.starts[late])], early[at_edge(tracks.starts[early + 1] - 1)])
    chances = np.bincount(np.append(late, early), minlength=len(usual))
    # A track's end is often its farthest point, and the edge is drawn through some track's farthest point.
    chance = np.bincount(ends.movie, 1 - (1 - usual) ** chances) + tracks.dimensions * (total > 0)
    return weigh_counts(ends.count(cut), chance, total, BORDER_MATTERS)
