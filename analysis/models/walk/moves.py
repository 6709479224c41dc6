"""The displacements that the likelihood sees, and the independent units that its tests and intervals rest on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data import Array
from ...inference import deal
from ...numerics import sum_by
from .lens import Lens
from .recording import Recording

BEGIN, END, SERIES, REEL, GROUP, UNIT = range(6)
# With fewer cells than this, their spread says too little, and stretches of track stand in for them.
FEWEST_TRACKS = 5
STRETCHES = 12
SHORTEST_STRETCH = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Moves:
    """Displacements from each point to the next of its series, also across gaps, along one or two axes.

    With a stride of k, a track is k interleaved *series* and a movie k *reels*, numbered k · track or movie + phase.
    The likelihood multiplies them as if they were independent. Tests and intervals do not: they rest on whole units.

    Attributes
    ----------
    values : (moves, 2), less the plain mean velocity of the movie. With one axis, the second column is 0.
    gaps, gap_code : the distinct durations in frames, and which of them each move has.
    pieces : a row (BEGIN, END, SERIES, REEL, GROUP, UNIT) per series with a move, or per stretch of very few, ordered
        by reel. A unit is a cell with all its tracks, or a stretch. Groups, for the jackknife, hold whole repeats,
        movies or units.
    mean_velocity : (movies, coordinates), what was subtracted.
    movie : (cells,), each cell's row of `mean_velocity`.
    counts : (cells,), the number of moves.
    in_stretches : whether there are so few cells that the units are stretches.
    """

    values: Array
    gaps: Array
    gap_code: Array
    pieces: Array
    mean_velocity: Array
    movie: Array
    counts: Array
    in_stretches: bool
    lens: Lens

    @classmethod
    def of(cls, recording: Recording) -> "Moves":
        movie, stride = recording.tracks.movie_index, recording.lens.stride
        position, frame, series = recording.position, recording.frame, recording.cell
        if stride > 1:
            series = series * stride + frame % stride
            order = np.argsort(series, kind="stable")
            position, frame, series = position[order], frame[order], series[order]
        joined = np.flatnonzero(series[1:] == series[:-1])
        series, gap, moved = series[joined], np.diff(frame)[joined], np.diff(position, axis=0).take(joined, axis=0)
        owner, movies = movie[series // stride], movie.max() + 1
        mean_velocity = sum_by(owner, moved, movies) / np.maximum(np.bincount(owner, gap, movies), 1)[:, None]
        values = np.zeros((len(gap), 2))
        values[:, : recording.coordinates] = moved - mean_velocity.take(owner, axis=0) * gap[:, None]
        gap_code, gaps = pd.factorize(gap)
        counts = np.bincount(series, minlength=len(movie) * stride).reshape(-1, stride)
        few = 0 < len(np.unique(recording.diagnosis.cell[counts.any(axis=1)])) < FEWEST_TRACKS
        return cls(
            values=values,
            gaps=gaps.astype(float),
            gap_code=gap_code,
            pieces=_pieces(counts, recording, few),
            mean_velocity=mean_velocity,
            movie=movie,
            counts=counts.sum(axis=1),
            in_stretches=few,
            lens=recording.lens,
        )

    @property
    def coordinates(self) -> int:
        return self.mean_velocity.shape[1]

    @property
    def sizes(self) -> Array:
        """Moves per piece."""
        return self.pieces[:, END] - self.pieces[:, BEGIN]

    @property
    def cell(self) -> Array:
        """The track of each piece."""
        return self.pieces[:, SERIES] // self.lens.stride

    @property
    def crowded(self) -> Array:
        """For each cell, whether its movie has enough of them. The drift of a few is mostly their own motion."""
        return np.bincount(self.movie, self.counts > 0)[self.movie] >= FEWEST_TRACKS

    @property
    def by_cells(self) -> "Moves":
        """With groups of units, whatever their movie or repeat."""
        pieces = self.pieces.copy()
        pieces[:, GROUP] = _dealt(pieces[:, UNIT], self.sizes)
        return replace(self, pieces=pieces)

    def thinned(self, most: int) -> "Moves":
        """About `most` of the moves, from evenly spaced pieces: enough to find where to start a search."""
        pieces = self.pieces[:: -(-self.sizes.sum() // most)].copy()
        pieces[:, END] = np.minimum(pieces[:, END], pieces[:, BEGIN] + max(most // len(pieces), 1000))
        return replace(self, pieces=pieces)


def _pieces(counts: Array, recording: Recording, few: bool) -> Array:
    """`counts` has the moves of each series, as (tracks, stride)."""
    stride, replication = counts.shape[1], recording.diagnosis.replication
    parts = np.minimum(counts, 1)
    if few:
        length = max(counts.sum() // stride // STRETCHES, SHORTEST_STRETCH)
        parts *= np.maximum(counts.min(axis=1, keepdims=True) // length, 1)
    counts, parts = counts.ravel(), parts.ravel()
    series = np.repeat(np.arange(len(counts)), parts)
    part, track = np.arange(len(series)) - (np.cumsum(parts) - parts)[series], series // stride
    begin = (np.cumsum(counts) - counts)[series] + part * counts[series] // parts[series]
    end = np.append(begin, counts.sum())[1:]
    unit = pd.factorize(track * len(part) + part if few else replication.cell[track])[0]
    if few or not len(track):
        group = _dealt(unit, end - begin)
    else:
        group = deal(end - begin, replication=replication.take(track))
    reel = recording.tracks.movie_index[track] * stride + series % stride
    return np.column_stack([begin, end, series, reel, group, unit])[np.argsort(reel, kind="stable")]


def _dealt(unit: Array, sizes: Array) -> Array:
    return deal(np.bincount(unit, sizes))[unit]
