"""Why tracks end before their movie does: they go on under another name, or their cell leaves the field."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from ..data import Array
from ..numerics import dot, ratio
from .evidence import Evidence, of_rows, weigh_counts
from .footage import Footage

BROKEN_MATTERS = 0.2  # share of the tracks
BORDER_MATTERS = 0.25  # the same
GAPS = (1, 2, 3)  # frames from an end to the start that may continue it
REACH = 2.5  # root-mean-square steps, within which it lies after one frame
SISTERS = 12  # the same, within which a dividing cell's second daughter starts
LOST_MATTERS = 0.05  # share of the squared steps
FEWEST_LOST = 10
TOUCHING = 6  # tracks with a step within 2% of the longest, as in one of a thousand movies without a ceiling
OUTLIERS = 0.01  # the share of steps below which a ceiling cuts off only outliers, such as false links
SAMPLED = 4000
BLOCK = 50  # frames, and steps along x, that are sampled together
EDGE = 0.01  # share of the points that lie beyond the edge, on each side
BORDER = 1.0  # its width, in SDs of the steps along the axis


@dataclass(frozen=True, eq=False)
class Ends:
    """The ends of all tracks of `footage`. `step_variance` is (movies, axes)."""

    footage: Footage
    step_variance: Array
    stride: int = 1  # only one in so many blocks of time and space counts

    @cached_property
    def first(self) -> Array:
        """The first rows of the tracks that start after their movie does."""
        return self._inner(self.footage.tracks.starts[:-1], 1)

    @cached_property
    def last(self) -> Array:
        """The last rows of those that end before it does."""
        return self._inner(self.footage.tracks.starts[1:] - 1, -1)

    @cached_property
    def tracks_per_movie(self) -> Array:
        return np.bincount(self.footage.tracks.movie_index)

    def continued(self, last: Array, later: int = 1) -> Array:
        """Pairs (2, n) of one of the rows `last` and the first row that continues it. With `later` = −1 the start
        comes before the end, as it does by chance. A cell that ends where two unexplained ones start has divided."""
        tracks = self.footage.tracks
        if not len(last) or not len(self.first):
            return np.zeros((2, 0), int)
        heading = (tracks.position[last] - tracks.position[last - 1]) * tracks.has_step[last - 1, None] / 2
        found, cost = [], []
        for gap in GAPS:
            distance, rows = self._starts_near(last, heading * (later > 0), later * gap, REACH * gap**0.5, 2)
            found.append(rows)
            cost.append(
                np.where(tracks.cell_index[rows] == tracks.cell_index[last, None], np.inf, distance**2 / gap + gap)
            )
        costs = np.hstack(cost).ravel()
        order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
        offers = np.stack([np.repeat(last, 2 * len(GAPS)), np.hstack(found).ravel()])[:, order]
        pairs = offers[:, :0]
        while offers.size:
            best = np.intersect1d(
                np.unique(offers[0], return_index=True)[1], np.unique(offers[1], return_index=True)[1]
            )
            pairs = np.hstack([pairs, offers[:, best]])
            offers = offers[:, ~np.isin(offers[0], pairs[0]) & ~np.isin(offers[1], pairs[1])]
        distance, others = self._starts_near(pairs[1], 0, 0, SISTERS, 3)
        return pairs[:, ~(np.isfinite(distance) & ~np.isin(others, pairs[1])).any(axis=1)]

    def at_edge(self, rows: Array) -> Array:
        """A mask of those `rows` that lie at the edge of what their movie covers."""
        low, high = (limit[self.footage.movie[rows]] for limit in self._inside)
        position = self.footage.tracks.position[rows]
        return ((position < low) | (position > high)).max(axis=1)

    @cached_property
    def spread_rows(self) -> Array:
        """A sample of the rows, from all parts of each movie."""
        total = len(self.footage.movie)
        wanted = SAMPLED + 100 * self.footage.movies
        return np.arange(total) if total <= wanted else (np.arange(wanted) * (5**0.5 - 1) / 2 % 1 * total).astype(int)

    @cached_property
    def _inside(self) -> tuple[Array, Array]:
        """An axis that is only a few steps deep has no inside, and so no edge."""
        rows = self.spread_rows
        points = pd.DataFrame(self.footage.tracks.position[rows]).groupby(self.footage.movie[rows])
        low, high = (points.quantile(q).reindex(range(self.footage.movies)).to_numpy() for q in (EDGE, 1 - EDGE))
        width = BORDER * np.sqrt(self.step_variance)
        width = np.where(high - low > 6 * width, width, -np.inf)
        return low + width, high - width

    def _inner(self, rows: Array, sign: int) -> Array:
        tracks = self.footage.tracks
        time, earliest = sign * tracks.frame[rows], np.full(self.footage.movies, np.iinfo(np.int64).max)
        np.minimum.at(earliest, tracks.movie_index, time)
        rows = rows[(time > earliest[tracks.movie_index]) & tracks.provenance.shared_clock]
        if self.stride == 1:
            return rows
        movie = self.footage.movie[rows]
        strip = tracks.position[rows, 0] / self._step[movie] // BLOCK
        return rows[(strip + tracks.frame[rows] // BLOCK + movie) % self.stride == 0]

    @property
    def _step(self) -> Array:
        return np.sqrt(self.step_variance.sum(axis=1)).clip(1e-100)

    def _starts_near(
        self, rows: Array, shift: Array | int, later: int, reach: float, count: int
    ) -> tuple[Array, Array]:
        """The distances, infinite beyond `reach`, and first rows of the nearest tracks that start `later`."""
        distance, index = self._tree.query(self._place(rows, shift, later), count, distance_upper_bound=reach)
        return distance, np.append(self.first, 0)[index]

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return scipy.spatial.KDTree(self._place(self.first, 0, 0), balanced_tree=False)

    def _place(self, rows: Array, shift: Array | int, later: int) -> Array:
        """In steps, with movies and frames out of each other's reach."""
        tracks, movie, apart = self.footage.tracks, self.footage.movie[rows], 2 * SISTERS
        step = self._step[movie, None]
        return np.column_stack(
            [(tracks.position[rows] + shift) / step, apart * (tracks.frame[rows] + later), apart * movie]
        )


def broken_tracks(ends: Ends) -> Evidence:
    """The size is the share of tracks that continue another."""
    footage, stride = ends.footage, len(ends.last) // SAMPLED
    sample = replace(ends, stride=stride) if stride > 1 else ends
    if len(sample.last) < SAMPLED / 10:  # too few blocks
        sample = ends
    seen, chance = (footage.count(sample.continued(sample.last, later)[0]) for later in (1, -1))
    share = np.maximum(footage.count(sample.last), 1) / np.maximum(footage.count(ends.last), 1)
    return weigh_counts(seen, chance, ends.tracks_per_movie * share, BROKEN_MATTERS)


def lost_steps(ends: Ends, measured: Array) -> Evidence:
    """The size is the share of squared steps that is missing because the tracker would link no longer ones.

    The squares then stop at a ceiling where they should tail off, and a track ends for each that is missing.
    """
    footage, ended = ends.footage, ends.footage.count(ends.last)
    if ended.max() < FEWEST_LOST:
        return of_rows(0 * ended, ends.tracks_per_movie)
    rows, ceiling = np.flatnonzero(footage.tracks.has_step & measured & np.roll(measured, -1)), np.zeros(footage.movies)
    steps = footage.tracks.steps.take(rows, axis=0)
    squares = dot(steps, steps)
    np.maximum.at(ceiling, footage.movie[rows], squares)
    height = ratio(squares, ceiling[footage.movie[rows]])
    above = [footage.count(rows[height > share]) for share in (0.6, 0.8)]
    touching = footage.count(footage.tracks.starts[np.unique(footage.tracks.cell_index[rows[height > 0.96]])])
    fading = np.nan_to_num(ratio(above[1], above[0] - above[1])).clip(1e-3, 0.7)  # over a fifth of the ceiling
    lost = above[1] * fading / (1 - fading)
    length = ceiling * (1 - 0.2 / np.log(fading))
    linked, kept = footage.count(rows), footage.count(rows, squares)
    size = 1 - ratio(kept * (linked + lost), linked * (kept + lost * length))
    abrupt = touching >= np.maximum(above[1] * fading / 12, TOUCHING)
    found = abrupt & (lost >= np.maximum(FEWEST_LOST, OUTLIERS * linked)) & (ended > lost / 4) & (size >= LOST_MATTERS)
    return Evidence(found, size * abrupt, np.sqrt(lost * abrupt))


def border(ends: Ends) -> Evidence:
    """The size is the share of tracks that begin or end at the edge of what their movie covers, beyond chance."""
    footage, total, inner = ends.footage, ends.tracks_per_movie, np.append(ends.first, ends.last)
    if not len(inner):
        return weigh_counts(0 * total, 0 * total, total, BORDER_MATTERS)
    tracks, rows = footage.tracks, ends.spread_rows
    usual = footage.count(rows[ends.at_edge(rows)]) / np.maximum(footage.count(rows), 1)
    cut = tracks.starts[np.unique(tracks.cell_index[inner[ends.at_edge(inner)]])]
    chances = np.bincount(tracks.cell_index[inner], minlength=len(tracks.cells))
    chance = np.bincount(tracks.movie_index, 1 - (1 - usual[tracks.movie_index]) ** chances)
    # The edge is drawn through some track's farthest points, which are often its ends.
    return weigh_counts(footage.count(cut), chance + tracks.dimensions, total, BORDER_MATTERS)
