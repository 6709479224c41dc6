"""The displacements that the likelihood sees, and the independent pieces that its tests and intervals rest on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ... import Array, Tracks
from ...inference import deal, typical_span
from ...kinematics import SECTOR_AXES
from ...numerics import sum_by

BEGIN, END, CELL, MOVIE, GROUP = range(5)
# With fewer tracks than this, their spread says too little, and stretches of track stand in for them.
FEWEST_TRACKS = 5
STRETCHES = 12
SHORTEST_STRETCH = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Moves:
    """Displacements from each point to the next of its track, also across gaps, along one or two axes.

    Attributes
    ----------
    values : (moves, 2), less the plain mean velocity of the movie. With one axis, the second column is 0.
    gaps, gap_code : the distinct durations in frames, and which of them each move has.
    pieces : a row (BEGIN, END, CELL, MOVIE, GROUP) per track with a move, or per stretch of very few tracks,
        ordered by movie. Groups are those of the jackknife.
    mean_velocity : (movies, coordinates), what was subtracted.
    movie : (cells,), each cell's row of `mean_velocity`.
    counts, spans : (cells,), the number of moves, and the frames from first to last point.
    """

    values: Array
    gaps: Array
    gap_code: Array
    pieces: Array
    mean_velocity: Array
    movie: Array
    counts: Array
    spans: Array

    @classmethod
    def of(cls, tracks: Tracks, m: int) -> "Moves":
        position = tracks.position[:, SECTOR_AXES[m]]
        first, last = tracks.starts[:-1], tracks.starts[1:] - 1
        movie, names = pd.factorize(tracks.cells["movie"])
        spans, counts = tracks.frame[last] - tracks.frame[first], tracks.lengths - 1
        travelled = sum_by(movie, position[last] - position[first], len(names))
        mean_velocity = travelled / np.maximum(np.bincount(movie, spans), 1)[:, None]
        gap = np.delete(np.diff(tracks.frame), last[:-1])
        values = np.zeros((len(gap), 2))
        for axis, (coordinate, velocity) in enumerate(zip(position.T, mean_velocity.T, strict=True)):
            values[:, axis] = np.delete(np.diff(coordinate), last[:-1]) - np.repeat(velocity[movie], counts) * gap
        gap_code, gaps = pd.factorize(gap)
        return cls(
            values=values,
            gaps=gaps.astype(float),
            gap_code=gap_code,
            pieces=_pieces(counts, movie),
            mean_velocity=mean_velocity,
            movie=movie,
            counts=counts,
            spans=spans,
        )

    @property
    def coordinates(self) -> int:
        return self.mean_velocity.shape[1]

    @property
    def sizes(self) -> Array:
        """Moves per piece."""
        return self.pieces[:, END] - self.pieces[:, BEGIN]

    @property
    def typical_span(self) -> float:
        return typical_span(self.spans[self.pieces[:, CELL]], self.sizes)

    def thinned(self, most: int) -> "Moves":
        """About `most` of the moves, from evenly spaced pieces: enough to find where to start a search."""
        pieces = self.pieces[:: -(-self.sizes.sum() // most)].copy()
        pieces[:, END] = np.minimum(pieces[:, END], pieces[:, BEGIN] + max(most // len(pieces), 1000))
        return replace(self, pieces=pieces)


def _pieces(counts: Array, movie: Array) -> Array:
    parts = np.minimum(counts, 1)
    if 0 < parts.sum() < FEWEST_TRACKS:
        parts = np.maximum(parts, counts // max(counts.sum() // STRETCHES, SHORTEST_STRETCH))
    cell = np.repeat(np.arange(len(counts)), parts)
    part = np.arange(len(cell)) - (np.cumsum(parts) - parts)[cell]
    begin = (np.cumsum(counts) - counts)[cell] + part * counts[cell] // parts[cell]
    end = np.append(begin, counts.sum())[1:]
    return np.column_stack([begin, end, cell, movie[cell], deal(end - begin)])[np.argsort(movie[cell], kind="stable")]
