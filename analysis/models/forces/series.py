"""The points that a force is fitted to, in the order in which the filter meets them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ... import Array, UnsuitableData
from ...inference import MOST_GROUPS, Replication, deal
from ...quality.axes import track_directions
from ...structures import Structure
from ..sampling import sampled_rows
from ..walk import Recording
from .landscape import Landscape

MOST_FITTED = 120_000  # points times axes; by then chance errors are as small as the method's own
MOST_TESTED = 2_000_000  # a test gains from every cell, so only its memory limits it
FEWEST_POINTS = 100
LONGEST_GAP = 2  # strides; after a longer one the filter starts afresh
AT_EDGE, CLEAR_OF_EDGE = 1.0, 2.5  # typical steps
FEWEST_GROUPS = 3
DASH = 5.0  # typical steps per axis
FOLLOWS_PACE = 0.25  # the share of the spread around an anchor that grows with the last step
# By the number of axes: the distance, over a cell's mean one, that Gaussian errors pass once in 5,000 points.
SPIKE = {1: 4.7, 2: 3.3, 3: 2.8}
PRIOR_POINTS = 10  # the weight of all cells in one cell's mean


@dataclass(frozen=True, kw_only=True, eq=False)
class Series:
    """Each of `rows` of the landscape's tracks stands for the way that leads to it, from the one before.

    Smoothed or coarsely rounded tracks are fitted on points a `stride` apart, once from each possible start.

    Attributes
    ----------
    gap : the strides since the row before; 0 where the filter starts afresh, and −1 on a new cell.
    group : the group of the jackknife, in ascending order.
    """

    landscape: Landscape
    rows: Array
    gap: Array
    group: Array
    stride: int
    smoothed: bool
    replication: Replication
    sampled: bool

    @classmethod
    def of(cls, recording: Recording, structure: Structure | None, overlay: bool, seed: int, most: int) -> "Series":
        diagnosis, tracks = recording.diagnosis, recording.tracks
        landscape = Landscape(diagnosis.steadied, _directions(recording), structure, overlay)
        stride, usable = recording.lens.stride, np.arange(len(tracks.frame))[recording.rows]
        rows = usable[sampled_rows(tracks, most // landscape.axes, seed)[usable]]
        sampled = len(rows) < len(usable)
        rows = rows[~_spikes(landscape, rows)] if stride == 1 else rows
        cell, frame = tracks.cell_index[rows], tracks.frame[rows]
        replication = diagnosis.replication
        group = deal(np.bincount(cell, minlength=len(tracks.cells)), MOST_GROUPS, replication)[cell]
        if len(np.unique(group)) < FEWEST_GROUPS:  # the errors of one cell's stretches are unrelated
            group = np.arange(len(rows)) * MOST_GROUPS // max(len(rows), 1)
        order = np.lexsort((frame, frame % stride, cell, group))
        gap, phase = np.divmod(np.diff(frame[order], prepend=0), stride)
        gap[gap > LONGEST_GAP] = 0
        gap[(np.diff(cell[order], prepend=-1) != 0) | (phase != 0) | (gap < 0)] = -1
        _require(int(np.sum((gap[1:] > 0) & (gap[:-1] > 0))) // stride, stride)
        series = cls(
            landscape=landscape,
            rows=rows[order],
            gap=gap,
            group=group[order],
            stride=stride,
            smoothed=recording.lens.smooths,
            replication=replication.counting(np.unique(cell)),
            sampled=sampled,
        )
        if not series.length:
            raise UnsuitableData("These cells never move, so no force on them can be seen.")
        _require(int(series.counted.sum()) // stride, stride)
        return series

    @cached_property
    def length(self) -> float:
        """A typical step along one axis: the unit of `position`, `anchor` and all that is fitted."""
        return float(np.sqrt(np.mean(self._fitted_steps**2)))

    @cached_property
    def position(self) -> Array:
        return self.landscape.fitted(self._lab, self.rows) / self.length

    @cached_property
    def step_variance(self) -> Array:
        return np.mean(self._fitted_steps**2, axis=0) / self.length**2

    @cached_property
    def speeds(self) -> Array:
        return np.linalg.norm(self._fitted_steps, axis=1) / self.length

    @cached_property
    def persistence(self) -> float:
        """The correlation of successive steps."""
        both = np.flatnonzero((self.gap[1:] == 1) & (self.gap[:-1] == 1))
        before, after = self._steps[both], self._steps[both + 1]
        return float(2 * np.sum(before * after) / max(np.sum(before**2 + after**2), 1e-300))

    @cached_property
    def anchor(self) -> Array:
        """Where the cell is expected halfway to each row, from earlier points alone."""
        return self.landscape.fitted(self._expected(0.5), self.rows) / self.length

    @cached_property
    def reach(self) -> Array:
        """(rows, axes): how far from the anchor the force is probed, so that its mean is that over the cell's way."""
        # A third of a straight step's variance, more where the way is crooked, and less what the anchor foresees.
        share = 1 / 3 + (1 - self.persistence) / 12 - self.persistence**2 / 4 * (np.roll(self.gap, 1) > 0)
        variance = self.step_variance * share[:, None]
        last = np.where(self.gap == 1, np.mean(self.landscape.fitted(self._steps, self.rows) ** 2, axis=1), np.nan)
        pace = 1 + FOLLOWS_PACE * (np.nan_to_num(last[self._before] / self.length**2, nan=1) - 1)
        return np.sqrt(self.landscape.axes * variance.clip(1e-6) * (pace * self.gap.clip(1) ** 1.5)[:, None])

    @cached_property
    def probes(self) -> tuple[Array, Array | None]:
        """The landscape on either side of the anchor along each axis, as (2, axes, rows, ...)."""
        offsets = self.length * self.reach * np.eye(self.landscape.axes)[:, None]
        offsets = self.landscape.in_lab(np.stack([offsets, -offsets]), self.rows)
        return self.landscape.locate(self._expected(0.5) + offsets, self.rows[self._before])

    @cached_property
    def coordinates(self) -> Array:
        """The landscape's, of each point."""
        return self.landscape.locate(self._lab, self.rows)[0]

    @cached_property
    def counted(self) -> Array:
        """A mask of the rows whose errors count: `clear`, with two points before them, and any structure in sight.

        Nor do the two after a dash count: the force along so long a way is not that around its anchor.
        """
        calm = np.sum(self._steps**2, axis=1) < self.landscape.axes * (DASH * self.length) ** 2
        known = np.isfinite(self.probes[0]).all(axis=(0, 1, 3)) & np.isfinite(self.coordinates[self._before, 0])
        return (self.gap > 0) & (np.roll(self.gap, 1) > 0) & known & self.clear & np.roll(calm, 1) & np.roll(calm, 2)

    @cached_property
    def clear(self) -> Array:
        """A mask of the rows that were not expected near an edge at which tracks are lost.

        There only the cells that turn back are seen, as if a wall had turned them.
        """
        clear = np.ones(len(self.gap), bool)
        tracks = self.landscape.tracks
        movie, frame = tracks.movie_index[tracks.cell_index[self.rows]], tracks.frame[self.rows]
        goes_on = frame + self.stride <= pd.Series(frame).groupby(movie).transform("max").to_numpy()
        lost = np.roll(self.gap, -1) != 1
        seen, expected = self._lab, self._expected(1)
        step = np.sqrt(np.mean(self._steps[self.gap == 1] ** 2, axis=0))
        if self.landscape.by_distance:
            seen, step = np.hstack([seen, self.coordinates]), np.append(step, self.length)
            expected = np.hstack([expected, 2 * self.probes[0].mean(axis=(0, 1)) - self.coordinates[self._before]])
        for side in (1, -1):
            edge = pd.DataFrame(side * seen).groupby(movie).transform("max").to_numpy()
            for axis, near in enumerate((edge - side * seen < AT_EDGE * step).T):
                if _loses_tracks(lost[goes_on & near], lost[goes_on & ~near]):
                    clear &= edge[:, axis] - side * expected[:, axis] > CLEAR_OF_EDGE * step[axis] * self.gap
        return clear

    @cached_property
    def visited(self) -> Array:
        """The coordinates from which counted steps set out."""
        return self.coordinates[np.roll(self.counted, -1)]

    @cached_property
    def _lab(self) -> Array:
        return self.landscape.tracks.position[self.rows]

    @cached_property
    def _before(self) -> Array:
        return np.arange(len(self.gap)) - (self.gap > 0)

    @cached_property
    def _steps(self) -> Array:
        return (self._lab - self._lab[self._before]) / self.gap.clip(1)[:, None]

    @cached_property
    def _fitted_steps(self) -> Array:
        return self.landscape.fitted(self._steps, self.rows)[self.gap == 1]

    def _expected(self, share: float) -> Array:
        lead = share * self.persistence * np.sqrt(self.gap.clip(0))
        return self._lab[self._before] + lead[:, None] * self._steps[self._before]


def _directions(recording: Recording) -> Array:
    """Of each cell: those along which it moves, without z if its slices are too coarse to be fitted with x and y."""
    tracks = recording.tracks
    if recording.flattened:
        along = recording.along[tracks.movie_index]
        turned = np.array([own.per_track for own in recording.diagnosis.axes])[tracks.movie_index]
        return np.where(turned[:, None, None], along @ track_directions(tracks), along) if turned.any() else along
    moves = np.abs(np.nan_to_num(tracks.steps)).sum(axis=0) > 0
    if tracks.dimensions == 3 and moves[:2].any():
        moves[2] &= replace(recording, m=0).lens.stride <= recording.lens.stride
    return np.tile(np.eye(tracks.dimensions)[moves | ~moves.any()], (len(tracks.cells), 1, 1))


def _spikes(landscape: Landscape, rows: Array) -> Array:
    """A mask of the points that lie far off the curve through two neighbours on each side.

    Too few to be a flaw of the recording, each would still pass for a fast cell that is stopped short.
    """
    tracks, off = landscape.tracks, np.full(len(rows), np.nan)
    cell, frame, position = tracks.cell_index[rows], tracks.frame[rows], landscape.fitted(tracks.position[rows], rows)
    inner = np.flatnonzero((cell[4:] == cell[:-4]) & (frame[4:] - frame[:-4] == 4))
    if not len(inner):
        return np.zeros(len(rows), bool)
    squares = np.diff(position, 4, axis=0)[inner] ** 2
    owner, counts = cell[inner], np.bincount(cell[inner])
    squares = np.sum(squares / squares.mean(axis=0).clip(1e-300), axis=1)
    usual = (np.bincount(owner, np.sqrt(squares)) + PRIOR_POINTS * np.sqrt(squares).mean()) / (counts + PRIOR_POINTS)
    off[inner + 2] = np.sqrt(squares) / usual[owner].clip(1e-300)
    return (off > SPIKE[landscape.axes]) & ~(off < np.roll(off, 1)) & ~(off < np.roll(off, -1))


def _loses_tracks(near: Array, far: Array) -> bool:
    """Whether more tracks end near an edge than elsewhere, by three standard errors."""
    chance = len(near) * (far.sum() + 1) / (len(far) + 1)
    return bool(near.sum() > chance + 3 * np.sqrt(chance) + 1)


def _require(points: int, stride: int) -> None:
    if points < FEWEST_POINTS:
        apart = f" These tracks are smoothed or coarsely rounded, so only points {stride} frames apart count."
        raise UnsuitableData(
            f"Fitting a force needs {FEWEST_POINTS} points that each follow two others, away from edges at which "
            f"tracks are lost. There are {points}.{apart * (stride > 1)}"
        )
