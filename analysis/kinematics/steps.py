"""The steps of one movie: what every collective analysis works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..numerics import sum_by


@dataclass(frozen=True, eq=False)
class Steps:
    """Moves from one frame to the next, cell after cell in frame order. `frame` is where a step starts."""

    cell: Array
    frame: Array
    start: Array
    end: Array

    @classmethod
    def of(cls, movie: Tracks) -> "Steps":
        rows = np.flatnonzero(movie.has_step)
        return cls(movie.cell_index[rows], movie.frame[rows], movie.position[rows], movie.position[rows + 1])

    def __len__(self) -> int:
        return len(self.cell)

    def take(self, keep: Array) -> "Steps":
        return Steps(self.cell[keep], self.frame[keep], self.start[keep], self.end[keep])

    @property
    def dimensions(self) -> int:
        return self.start.shape[1]

    @property
    def length(self) -> Array:
        return norm(self.end - self.start)

    @cached_property
    def frame_index(self) -> Array:
        """For each step, the rank of its frame among the frames that have steps."""
        return pd.factorize(self.frame, sort=True)[0]

    @cached_property
    def track_index(self) -> Array:
        """For each step, the rank of its cell among the cells that have steps."""
        return np.cumsum(np.diff(self.cell, prepend=self.cell[:1]) != 0)

    @property
    def track_count(self) -> int:
        return int(self.track_index[-1]) + 1 if len(self) else 0

    @property
    def track_centres(self) -> Array:
        return sum_by(self.track_index, self.start) / np.bincount(self.track_index)[:, None]

    @cached_property
    def crowd(self) -> Array:
        """Steps per frame, by `frame_index`."""
        return np.bincount(self.frame_index)

    @cached_property
    def previous(self) -> Array:
        """For each step, the number of the same cell's step one frame earlier, or -1."""
        joined = np.zeros(len(self), bool)
        joined[1:] = (np.diff(self.cell) == 0) & (np.diff(self.frame) == 1)
        return np.where(joined, np.arange(len(self)) - 1, -1)

    def directions(self, sigma: float = 0.0) -> Array:
        """Unit vectors along the steps, after rounding positions to multiples of `sigma` (Eq. S39). 0 if undefined."""
        moves = np.rint(self.end / sigma) - np.rint(self.start / sigma) if sigma else self.end - self.start
        size = norm(moves)
        return moves / np.where(size > 0, size, 1.0)[:, None]


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...d,...d->...", first, second)


def norm(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))


def centred_by(group: Array, vectors: Array) -> Array:
    """Each vector less the mean of its group. Groups are numbered 0, 1, ... with none empty."""
    return vectors - (sum_by(group, vectors) / np.bincount(group)[:, None])[group]
