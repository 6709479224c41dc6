"""Tracks as the detectors see them, and the sample that keeps them quick."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..data import Array, Tracks
from ..numerics import frame_ranks, sum_by

SAMPLED_POINTS = 20_000
POINTS_PER_MOVIE = 300  # at least, however many movies there are
SAMPLED_CROWD = 30  # cells in a frame, below which a long movie is shortened instead


@dataclass(frozen=True, eq=False)
class Footage:
    """`movie` is each row's, in the numbers of the whole recording, which has `movies` of them."""

    tracks: Tracks
    movie: Array
    movies: int

    @classmethod
    def of(cls, tracks: Tracks) -> "Footage":
        return cls(tracks, np.repeat(tracks.movie_index, tracks.lengths), int(tracks.movie_index.max()) + 1)

    def take(self, rows: Array) -> "Footage":
        return Footage(replace(self.tracks, columns={}).take_rows(rows), self.movie[rows], self.movies)

    def moved(self, shift: Array) -> "Footage":
        return replace(self, tracks=replace(self.tracks, position=self.tracks.position + shift))

    @cached_property
    def steps(self) -> Array:
        return self.tracks.steps

    @cached_property
    def bends(self) -> Array:
        """The step from each row less the step to it; NaN where either is missing."""
        return self.steps - np.roll(self.steps, 1, axis=0)

    @cached_property
    def own_steps(self) -> Array:
        """Less the movie's drift."""
        return self.steps - self.mean(self.steps, self.runs(1))[self.movie]

    @cached_property
    def step_variance(self) -> Array:
        """(movies, axes)."""
        return self.mean(self.own_steps**2, self.runs(1))

    @cached_property
    def moment(self) -> Array:
        """For each row, a number that rises with its movie and then its frame."""
        return frame_ranks(self.tracks.frame, self.movie)

    @cached_property
    def movie_of_moment(self) -> Array:
        movie = np.zeros(self.moment.max() + 1, int)
        movie[self.moment] = self.movie
        return movie

    @cached_property
    def by_movie(self) -> list[Array]:
        """The rows of each movie."""
        return np.split(np.argsort(self.movie, kind="stable"), np.cumsum(self.count(slice(None)))[:-1])

    def runs(self, steps: int) -> Array:
        """The rows from which this many steps follow without a gap."""
        done = np.append(0, np.cumsum(self.tracks.has_step))
        return np.flatnonzero(done[steps:] - done[:-steps] == steps)

    def count(self, rows: Array | slice, weights: Array | None = None) -> Array:
        """Per movie, the number of these rows, or the sum of a weight for each of them."""
        return np.bincount(self.movie[rows], weights, self.movies)

    def mean(self, values: Array, rows: Array) -> Array:
        """Per movie, the mean of these rows of `values` (all rows, columns); 0 if it has none."""
        return (
            sum_by(self.movie[rows], values.take(rows, axis=0), self.movies) / np.maximum(self.count(rows), 1)[:, None]
        )

    def sample(self) -> Array | None:
        """The rows in the middle of each large movie, so that cells keep their neighbours. None if all are needed."""
        budget, kept = max(SAMPLED_POINTS // self.movies, POINTS_PER_MOVIE), []
        if len(self.movie) <= 1.5 * budget * self.movies:
            return None
        for rows in self.by_movie:
            frame = self.tracks.frame[rows]
            if np.ptp(frame) > budget / SAMPLED_CROWD and len(rows) > budget:
                crowd = min(len(rows) / np.ptp(frame), SAMPLED_CROWD)
                rows = rows[_middle([frame], budget / crowd / np.ptp(frame))]
            kept.append(rows[_middle([self.tracks.position[rows, axis] for axis in (0, 1)], budget / len(rows))])
        return np.sort(np.concatenate(kept))


def _middle(coordinates: list[Array], share: float) -> Array:
    """A mask of about this share of the rows: those in a square around the median."""
    stride = len(coordinates[0]) // 2000 + 1
    distance = np.max([np.abs(values - np.median(values[::stride])) for values in coordinates], axis=0)
    return distance <= np.quantile(distance[::stride], share) if share < 1 else np.ones(len(distance), bool)
