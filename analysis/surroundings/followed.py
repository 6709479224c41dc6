"""Cells followed from frame to frame through the flaws of their recording, and rearranged as chance would have them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .. import Array, Tracks, UnsuitableData
from ..cleaning import rejoined
from ..inference import Replication
from ..kinematics import BRIDGED, moments_of, pairs_within, view_of
from ..numerics import norms, run_starts
from ..quality import Diagnosis, diagnose
from .pairing import Pairing, PairOptions, kinds_of

DOUBLE = 0.5  # of the contact distance, within which a track that follows another is the same cell
SHIFTS = (0.25, 0.75)  # of a track's length
DISPLACED = (2, 4)  # contact distances
IN_TWOS = 0.9  # of the frames that have several cells
MOST_GROUPS = 200  # of the cells of a movie


@dataclass(frozen=True, kw_only=True, eq=False)
class Followed:
    """Broken tracks are joined, doubles and invented points left out, and short gaps crossed on a straight line.

    Attributes
    ----------
    tracks : of the movies that have both roles. Each movie's positions start at 0.
    responds, target : masks of the tracks, as in `Pairing`.
    cell : for each track, a number that the pieces of one cell share.
    corner : for each track, what was taken off its positions.
    measured : a mask of the rows that cross no gap.
    step : the length of the step from each row; NaN unless both of its ends were measured.
    distance : for each row, any that was given.
    """

    tracks: Tracks
    responds: Array
    target: Array
    cell: Array
    corner: Array
    measured: Array
    step: Array
    distance: Array

    @classmethod
    def of(
        cls, whole: Tracks, responds: Array, target: Array, contact_distance: float, distance: Array | None = None
    ) -> "Followed":
        """From all cells as they were recorded. Rows without a `distance` are missing."""
        diagnosis, role = diagnose(whole), responds + 2 * target
        kept, cell = _without_doubles(diagnosis, contact_distance)
        distance = np.zeros(len(kept)) if distance is None else distance
        kept = kept & (role > 0)[whole.cell_index] & ~np.isnan(distance)
        left = np.logical_or.reduceat(kept, whole.starts[:-1])
        both = np.logical_and(*(np.bincount(whole.movie_index, own & left) > 0 for own in (responds, target)))
        if not (kept := kept & both[whole.movie_index][whole.cell_index]).any():
            raise UnsuitableData("No movie has both: these cells, and what they might meet.")
        step = np.where(kept & np.roll(kept, -1), norms(diagnosis.steadied.steps), np.nan)
        joined = replace(diagnosis.steadied, columns={"row": np.arange(len(kept))})
        if diagnosis.found("broken tracks"):
            before, after = role[whole.cell_index[diagnosis.breaks]]
            joined = rejoined(joined, diagnosis.breaks[:, before == after])
        joined = joined.take_rows(kept[joined.columns["row"]])
        origin, movie = whole.cell_index[joined.columns["row"][joined.starts[:-1]]], joined.movie_index
        corners = view_of(joined)[0]

        span = np.diff(joined.frame, append=0)
        span[joined.starts[1:] - 1] = span[span > BRIDGED + 1] = 1
        ends, before = np.append(0, np.cumsum(span)), np.repeat(np.arange(len(span)), span)
        since, row = np.arange(len(before)) - ends[before], joined.columns["row"]
        values = np.column_stack([joined.position - corners[movie[joined.cell_index]], distance[row]])
        crossed, filled = np.flatnonzero(since), values[before]
        filled[crossed] += (values[before[crossed] + 1] - filled[crossed]) * (since / span[before])[crossed, None]
        frame, starts = joined.frame[before] + since, ends[joined.starts]
        return cls(
            tracks=replace(joined, position=filled[:, :-1].copy(), frame=frame, starts=starts, columns={}),
            responds=responds[origin],
            target=target[origin],
            cell=np.unique(cell[origin], return_inverse=True)[1],
            corner=corners[movie],
            measured=since == 0,
            step=np.where(since == 0, step[row[before]], np.nan),
            distance=filled[:, -1].copy(),
        )

    @cached_property
    def moment(self) -> Array:
        return moments_of(self.tracks)

    @property
    def in_twos(self) -> bool:
        """Whether the movies show two cells each."""
        return _in_twos(self.moment)

    @cached_property
    def mean_step(self) -> float:
        return float(np.nansum(self.step) / max(np.count_nonzero(~np.isnan(self.step)), 1))

    @cached_property
    def linked(self) -> Array:
        """For each row and one more, whether it continues the row before."""
        return np.append(False, self.tracks.has_step)

    @cached_property
    def stretch(self) -> Array:
        """For each row, the number of its unbroken stretch."""
        return np.cumsum(~self.linked[:-1]) - 1

    @cached_property
    def replication(self) -> Replication:
        """That of the cells which respond. The entries of other tracks mean nothing."""
        own = self.tracks if self.responds.all() else self.tracks.take_cells(self.responds)
        return Replication.of(own, self.cell[self.responds]).take((np.cumsum(self.responds) - 1).clip(0))

    @cached_property
    def group(self) -> Array:
        """For each track that responds, a number from 0 for its cell or, of very many, for a few cells of its unit."""
        joins, movie = self.replication.level != "cells", self.tracks.movie_index
        key = (self.replication.unit * joins * len(movie) + movie) * MOST_GROUPS + self.cell % MOST_GROUPS
        return np.searchsorted(np.unique(key[self.responds]), key) * self.responds

    def per_group(self, of_tracks: Array) -> Array:
        """A value that the tracks of each group share."""
        return of_tracks[self.responds][np.unique(self.group[self.responds], return_index=True)[1]]

    @property
    def units_of_groups(self) -> Array | None:
        """Each group's unit of replication; None if those are cells."""
        return None if self.replication.level == "cells" else self.per_group(self.replication.unit)

    def owner(self, own: Array, other: Array) -> Array:
        """The track to which a pair of tracks counts. Where it comes both ways, each track gets about half."""
        twice = self.responds[other] & self.target[own]
        return np.where(twice & (((own + other) % 2 == 0) == (own > other)), other, own)

    def rows_of(self, tracks: Array) -> Array:
        """Those of a mask of tracks, frame by frame."""
        rows = np.flatnonzero(tracks[self.tracks.cell_index])
        return rows[np.argsort(self.moment[rows], kind="stable")]

    def shifted(self, copies: int, rng: np.random.Generator, parts: int = 1) -> list[Array]:
        """For each row, the one whose place it takes when its stretch is shifted round, within `parts` of its movie."""
        moment, movie = self.moment, self.tracks.movie_index[self.tracks.cell_index]
        ends = np.zeros(movie.max() + 2, int)
        np.maximum.at(ends, self.tracks.movie_index + 1, moment[self.tracks.starts[1:] - 1] + 1)
        starts = run_starts(self.stretch, parts * (moment - ends[movie]) // np.diff(ends)[movie])
        sizes, phase = np.diff(starts), rng.random(len(starts) - 1)
        rows, size, stop, found = np.arange(len(moment)), np.repeat(sizes, sizes), np.repeat(starts[1:], sizes), []
        for copy in range(copies):
            share = np.interp((phase + copy / copies) % 1, (0, 1), SHIFTS)
            source = rows + np.repeat(np.rint(sizes * share).astype(int), sizes)
            found.append(source - size * (source >= stop))
        return found

    def displaced(self, rows: Array, length: float, rng: np.random.Generator) -> Array:
        """Their positions with each track moved a few `length`s in the xy plane, and folded back into the field."""
        tracks, count = self.tracks, len(self.tracks.cells)
        shift = length * rng.uniform(*DISPLACED, count) * np.exp(2j * np.pi * rng.random(count))
        places, track = tracks.position.take(rows, axis=0), tracks.cell_index[rows]
        for along, moved, sides in zip(places.T, (shift.real, shift.imag), self._field.T, strict=False):
            side, free = sides[track], along + moved[track]
            along[:] = np.abs(free - 2 * side * np.rint(free / (2 * side)))
        return places

    @cached_property
    def _field(self) -> Array:
        """For each track, the sides of the box that its movie's points fill."""
        return view_of(self.tracks)[1].clip(1e-100)[self.tracks.movie_index]


def follow_pairing(tracks: Tracks, options: PairOptions) -> tuple[Followed, Pairing]:
    """The cells that the options ask about."""
    pairing, (whole, members) = Pairing.of(tracks, options), tracks.among or (tracks, True)
    responds, target = kinds_of(whole, pairing.names, options.kinds_from)
    # Each movie of two was made to show a pair.
    limit = 0 if _in_twos(moments_of(whole)) else pairing.contact_distance
    return Followed.of(whole, responds & members, target, limit), pairing


def _in_twos(moment: Array) -> bool:
    crowd = np.bincount(moment)
    return bool(np.count_nonzero(crowd == 2) > IN_TWOS * np.count_nonzero(crowd > 1))


def _without_doubles(diagnosis: Diagnosis, contact_distance: float) -> tuple[Array, Array]:
    """`measured` and `cell`, but for cells that move as one because they stick together, which look like doubles."""
    tracks, doubled = diagnosis.tracks, diagnosis.doubled
    if not doubled.any() or np.isinf(contact_distance):
        return diagnosis.measured, diagnosis.cell
    cell = diagnosis.cell[tracks.cell_index]
    rows, close = np.flatnonzero(np.isin(cell, cell[doubled])), np.zeros(len(cell), bool)
    together = moments_of(tracks)[rows] * len(tracks.cells) + cell[rows]
    close[rows[pairs_within(tracks.position[rows], together, DOUBLE * contact_distance)]] = True
    apart = np.bincount(tracks.cell_index, doubled * (1 - 2 * close)) > 0
    real = doubled & apart[tracks.cell_index] & ~diagnosis.filled & ~diagnosis.stray
    alone = np.isin(diagnosis.cell, diagnosis.cell[apart])
    return diagnosis.measured | real, np.where(alone, len(apart) + np.arange(len(apart)), diagnosis.cell)
