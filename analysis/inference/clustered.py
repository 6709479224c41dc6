"""Means over steps, with errors that allow for what the steps of a cell, of a frame and of a movie have in common."""

from typing import NamedTuple

import numpy as np
import scipy

from .. import Array, Tracks
from ..numerics import frame_ranks, sum_by
from .estimate import Estimate

FEWEST_CELLS = 3
CROWD = 10  # cells that a frame needs for their mean step to stand for the stage


class Clusters(NamedTuple):
    """For each row, the number of its cell, of its frame (distinct between movies) and of its movie."""

    cell: Array
    frame: Array
    movie: Array
    movies: int

    @classmethod
    def of(cls, tracks: Tracks) -> "Clusters":
        movie = tracks.movie_index[tracks.cell_index]
        return cls(tracks.cell_index, frame_ranks(tracks.frame, movie), movie, int(movie.max()) + 1)

    def take(self, rows: Array) -> "Clusters":
        return Clusters(self.cell[rows], self.frame[rows], self.movie[rows], self.movies)


def clustered_mean(values: Array, clusters: Clusters, by_movie: bool = False) -> Estimate:
    """The mean of the finite rows of `values` (rows, components), with Hotelling's test of its being zero.

    The estimate has a row per movie, or one for all, and a column per component; `p` and `n` are those of a row.

    The variance is that between cells, plus what cells of one frame share, plus what movies differ by beyond both.
    Each part brings its own degrees of freedom, which are combined as by Satterthwaite. There is no test with fewer
    than three cells, or with a single frame.
    """
    finite = np.flatnonzero(np.isfinite(values @ np.ones(values.shape[1])))
    values, clusters, size = values.take(finite, axis=0), clusters.take(finite), values.shape[1]
    owner, sets = (clusters.movie, clusters.movies) if by_movie else (np.zeros(len(values), int), 1)
    total = np.bincount(owner, minlength=sets)
    mean = sum_by(owner, values, sets) / np.where(total > 0, total, np.nan)[:, None]
    residual = (values - mean[owner]) / total[owner, None]

    def between(codes: Array) -> tuple[Array, Array, Array]:
        """The variance of the mean if these clusters are independent, its degrees of freedom, and their number."""
        count = np.bincount(codes)
        home, used = np.zeros(len(count), int), count > 0
        home[codes] = owner
        home, share = home[used], count[used] / total[home[used]]
        sums = sum_by(codes, residual).T.compress(used, axis=1) / np.sqrt(np.where(share < 1, 1 - share, np.inf))
        variance = sum_by(home, (sums[:, None] * sums).reshape(size**2, len(home)).T, sets)
        evenness = 1 / np.maximum(np.bincount(home, share**2, sets), 1e-300)
        return variance.reshape(sets, size, size), np.maximum(evenness - 1, 1), np.bincount(home, minlength=sets)

    of_cells, cell_freedom, cells = between(clusters.cell)
    of_frames, frame_freedom, frames = between(clusters.frame)
    of_movies, movie_freedom, _ = between(clusters.movie)
    of_steps, _, _ = between(np.arange(len(values)))
    # Subtracting the mean took a part of the cells' memory out of every frame's sum; the last term puts it back.
    shared = _positive_part(of_frames - of_steps + (of_cells - of_steps) / frame_freedom[:, None, None])
    beyond = _positive_part(of_movies - of_cells - shared)
    variance = of_cells + shared + beyond
    testable = (cells >= FEWEST_CELLS) & (frames > 1) & (np.linalg.trace(variance) > 0)
    # The shared part is a difference, and as uncertain as the frames' whole spread, though no more than the total.
    sizes = np.linalg.trace(np.stack([of_cells, of_frames, beyond]))
    shares = np.minimum(sizes / np.where(testable, np.linalg.trace(variance), np.nan), 1)
    freedom = np.maximum(1 / (shares**2 / [cell_freedom, frame_freedom, movie_freedom]).sum(axis=0), size)
    distance = np.vecdot(mean, np.matvec(np.linalg.pinv(variance, hermitian=True), np.nan_to_num(mean)))
    p = scipy.special.fdtrc(size, freedom - size + 1, distance * (freedom - size + 1) / (size * freedom))
    error = np.sqrt(np.diagonal(variance, axis1=1, axis2=2))
    return Estimate.of(mean, error, freedom[:, None], cells)._replace(p=p)


def _positive_part(matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * np.maximum(values, 0)[:, None]) @ vectors.mT
