"""What each link's nearest neighbour tells: that the two may have been confused, or that they are one cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data import Array
from ..kinematics import FrameTree, Steps
from ..numerics import dot, norms, ratio, sum_by
from .evidence import Evidence, either, weigh_counts
from .footage import Footage

LINKS_MATTER = 0.02  # share of the links
DOUBLES_MATTER = 0.02  # share of the points
NO_CROSSINGS = 0.15  # of those expected, below which a tracker has been linking by distance
PLAUSIBLE = 3.0  # a swap is worth a cut down to this log-likelihood below the links as they are
TOGETHER = 8  # links that two tracks must share to be one cell


@dataclass(frozen=True, eq=False)
class Encounters:
    """The links that start at `rows` and have a step before and after. Each has a `nearest` other link in its frame,
    and a `further` one, by their place in `rows`; -1 if there is none."""

    footage: Footage
    rows: Array
    nearest: Array
    further: Array

    @classmethod
    def of(cls, footage: Footage) -> "Encounters":
        tracks = footage.tracks
        rows = footage.runs(3) + 1 if tracks.provenance.shared_clock else np.arange(0)
        rows = rows[np.bincount(footage.moment[rows], minlength=1)[footage.moment[rows]] > 1]
        if len(rows) < 3 or not footage.step_variance.any():
            return cls(footage, *np.zeros((3, 0), int))
        links = Steps(tracks.cell_index[rows], footage.moment[rows], tracks.position[rows], tracks.position[rows + 1])
        middle, own = (links.start + links.end) / 2, np.arange(len(rows))
        found = FrameTree(links, middle).nearest(middle, links.frame_index, 3)
        nearest = np.where(found[:, 1] == own, found[:, 0], found[:, 1])  # an exact copy may come first
        further = np.where((links.frame[found[:, 2]] == links.frame) & (found[:, 2] != own), found[:, 2], -1)
        return cls(footage, rows, nearest, further)

    @cached_property
    def steps(self) -> Array:
        """(3, links, axes): before, along and after each link, less the movie's drift."""
        return self.footage.own_steps.take(self.rows + np.arange(-1, 2)[:, None], axis=0)

    @cached_property
    def middle(self) -> Array:
        return self.footage.tracks.position[self.rows] + self.footage.steps[self.rows] / 2

    @cached_property
    def apart(self) -> Array:
        """From each link's middle to its neighbour's."""
        return self.middle[self.nearest] - self.middle

    @cached_property
    def twinned(self) -> Array:
        """A mask of the links that keep their distance to their neighbour, while both move and no third follows."""
        tracks, near, far = self.footage.tracks, self.nearest, self.further
        cell, travel = tracks.cell_index[self.rows], self.steps.sum(axis=0)
        measured = tracks.position[self.rows + 2] - tracks.position[self.rows - 1]
        own = np.minimum(dot(travel, travel), dot(measured, measured))
        pairs, pair, shared = np.unique(cell * len(tracks.cells) + cell[near], return_inverse=True, return_counts=True)
        slip, other_slip, gap, other_gap = (
            dot(change, change)
            for values in (travel, self.middle)
            for change in (values.take(near, axis=0) - values, values.take(far, axis=0) - values)
        )
        other_slip, other_gap = np.where(far < 0, np.inf, other_slip), np.where(far < 0, 4 * own, other_gap)
        identical = gap + slip < 1e-4 * own
        values = np.column_stack([own + own[near], slip, other_slip, gap, other_gap, self.apart])
        own, slip, other_slip, gap, other_gap, *offset = sum_by(pair, values).T / shared
        wander = gap - np.sum(np.square(offset), axis=0)
        links = np.bincount(cell, minlength=len(tracks.cells))
        shorter = np.minimum(*(links[part] for part in np.divmod(pairs, len(tracks.cells))))
        twins = (shared >= np.clip(0.6 * shorter, TOGETHER, 3 * TOGETHER)) & (
            slip < np.minimum(0.004 * shared, 0.2) * own
        )
        return (
            identical
            | (twins & (wander < 0.75 * slip + 1e-4 * own) & (slip < other_slip / 4) & (gap < other_gap / 4))[pair]
        )

    @cached_property
    def single(self) -> Array:
        """A mask of the links of which neither side is twinned."""
        return ~self.twinned & ~self.twinned[self.nearest]

    @cached_property
    def _walk(self) -> tuple[Array, Array]:
        """Per movie, the correlation of successive steps, and the variance per axis of what is new in a step."""
        before, along, _ = self.steps
        square, product = (self.footage.count(self.rows, dot(along, other)) for other in (along, before))
        memory = np.nan_to_num(ratio(product, square)).clip(0, 0.95)
        return memory, square * (1 - memory**2) / np.maximum(self.footage.count(self.rows), 1) / along.shape[1]

    def swapped(self, apart: Array) -> tuple[Array, Array, Array]:
        """If links swapped ends with their neighbours, `apart` from them: those near enough to ask, the gain in the
        log-likelihood of a persistent walk, and whether the two get shorter, both in sum and the shorter of them."""
        movie, slip = self.footage.movie[self.rows], self.steps[1] - self.steps[1].take(self.nearest, axis=0)
        reach = dot(slip, slip) + 2 * self.footage.step_variance.sum(axis=1)[movie]
        links = np.flatnonzero(self.single & (dot(apart, apart) < reach))
        (before, own, after), (their_before, theirs, their_after) = (
            self.steps[:, links],
            self.steps[:, self.nearest[links]],
        )
        memory, kick = (values[movie[links]] for values in self._walk)
        first, second = (own + theirs) / 2 + apart[links], (own + theirs) / 2 - apart[links]

        def cost(before: Array, link: Array, after: Array) -> Array:
            return (1 + memory**2) * dot(link, link) - 2 * memory * dot(link, before + after)

        gain = cost(before, own, after) + cost(their_before, theirs, their_after)
        gain -= cost(before, first, their_after) + cost(their_before, second, after)
        drift = self.footage.steps[self.rows[links]] - own
        old, new = norms(np.array([[own, theirs], [first, second]]) + drift) ** 2
        shorter = (new.sum(axis=0) < old.sum(axis=0)) & (new.min(axis=0) < old.min(axis=0))
        return links, gain / (2 * kick.clip(1e-300)), shorter


def wrong_links(encounters: Encounters) -> Evidence:
    """The size is the share of links that are wrong.

    Where a tracker has confused cells, a swap makes both paths smoother more often than by chance. Where it links by
    distance, paths that should cross never do. Chance is the same pair of links at another pair's distance.
    """
    footage, single = encounters.footage, np.flatnonzero(encounters.single)
    movie = footage.movie[encounters.rows[single]]
    single, movie = single[np.argsort(movie, kind="stable")], np.sort(movie)
    links = footage.count(encounters.rows[single])
    first = np.searchsorted(movie, movie)
    shuffled = encounters.apart.copy()
    shuffled[single] = encounters.apart[
        single[first + (np.arange(len(movie)) - first + links[movie] // 2) % links[movie]]
    ]
    (smoother, crossing), (smoother_by_chance, crossing_by_chance) = (
        [footage.count(encounters.rows[near[mask]]) for mask in (gain > 1, shorter)]
        for near, gain, shorter in map(encounters.swapped, (encounters.apart, shuffled))
    )
    kinks = weigh_counts(smoother, smoother_by_chance, links, LINKS_MATTER, together=2)
    avoided = np.where(crossing <= NO_CROSSINGS * crossing_by_chance, crossing_by_chance, crossing)
    bounces = weigh_counts(avoided, crossing, links, LINKS_MATTER)
    return either(kinks, bounces)


def unsafe_links(encounters: Encounters) -> Array:
    """The rows that start a link which might as well have gone to its neighbour."""
    links, gain, _ = encounters.swapped(encounters.apart)
    unsafe = links[gain > -PLAUSIBLE]
    return encounters.rows[np.union1d(unsafe, encounters.nearest[unsafe])]


def double_tracking(encounters: Encounters) -> Evidence:
    """The size is the share of points that repeat a cell which another track has."""
    footage = encounters.footage
    copies = footage.count(encounters.rows[encounters.twinned]) / 2
    size = ratio(copies, footage.count(footage.runs(3)))
    return Evidence(size >= DOUBLES_MATTER, size, np.full(footage.movies, np.nan))


def doubles(encounters: Encounters) -> tuple[Array, Array]:
    """The pairs (2, n) of tracks that follow one cell, the longer first; and a mask of the rows that are copies."""
    tracks, twinned = encounters.footage.tracks, np.flatnonzero(encounters.twinned)
    cells = tracks.cell_index[encounters.rows[np.stack([twinned, encounters.nearest[twinned]])]]
    rank = tracks.lengths * len(tracks.cells) - np.arange(len(tracks.cells))
    pairs, pair = np.unique(np.where(rank[cells[0]] > rank[cells[1]], cells, cells[::-1]), axis=1, return_inverse=True)
    farthest, copy = np.zeros(pairs.shape[1]), np.zeros(len(tracks.frame), bool)
    np.maximum.at(farthest, pair, norms(encounters.apart[twinned]))
    for both, limit in zip(pairs.T, 2 * farthest, strict=True):
        longer, shorter = (tracks.frame[tracks.starts[cell] : tracks.starts[cell + 1]] for cell in both)
        kept, twin = np.array(np.intersect1d(longer, shorter, return_indices=True)[1:]) + tracks.starts[both, None]
        copy[twin] |= norms(tracks.position[kept] - tracks.position[twin]) <= limit
    return pairs, copy
