"""What all cells of a frame share in the size and the noise of their steps: bleaching, uneven frame times, a pause.

Whatever its cause, it shows in three numbers per frame: the steps' variance, their correlation with the steps before,
and their partial correlation with those before that. A filter that changes from frame to frame gives them to a path.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from .. import Array, Tracks
from ..kinematics import SECTOR_AXES
from ..numerics import cell_means, dot, ratio, sum_by
from .footage import Footage

LEAST_VALUES = 12  # cells times axes, in a frame
BEYOND_CHANCE = 2.5  # standard errors; lenient, since a false alarm only makes a null slightly uneven
MEMORY = 12  # frames over which a frame's chance deviation may last
ORDER = 5  # of the filter
LOWEST, HIGHEST = np.array([0.01, -0.995, -0.95]), np.array([np.inf, 0.995, 0.95])


@dataclass(frozen=True, eq=False)
class Unevenness:
    """Along these `axes`, for each of the `frames` (movie, frame): its `own` numbers, and the `usual` ones.

    Both are the variance, and the partial correlations at lags 1 to `ORDER`.
    """

    axes: slice
    frames: pd.MultiIndex
    own: Array
    usual: Array

    @property
    def size(self) -> float:
        """The mean squared change of the relative variance and the correlations: about what it adds to a kurtosis."""
        change = self.own - self.usual
        change[:, 0] /= self.usual[:, 0]
        return float(np.sum(change**2) / len(change))

    def on(self, tracks: Tracks) -> Callable[[Array], Array]:
        """What gives it to any path on the rows of these tracks. Other frames than `frames` keep their steps."""
        rows = np.flatnonzero(tracks.has_step)
        movies = self.frames.levels[0].get_indexer(tracks.cells["movie"])[tracks.cell_index[rows]]
        frames = self.frames.levels[1].get_indexer(tracks.frame[rows])
        place = self.frames.get_indexer(pd.MultiIndex(self.frames.levels, [movies, frames], verify_integrity=False))
        rows, place = rows[place >= 0], place[place >= 0]
        if not len(rows):
            return lambda path: path
        count, movie = np.arange(len(rows)), tracks.movie_index[tracks.cell_index[rows]]
        earlier = count - np.maximum.accumulate(count * (np.diff(rows, prepend=-2) > 1))
        usual, own = (_whitening(numbers[place], earlier) for numbers in (self.usual, self.own))
        whiten, own = scipy.sparse.dia_array((usual, -np.arange(ORDER + 1)), (len(rows),) * 2), np.asfortranarray(own)

        def uneven(path: Array) -> Array:
            steps = np.diff(path[:, self.axes], axis=0).take(rows, axis=0)
            steps -= ratio(sum_by(movie, steps), np.bincount(movie)[:, None]).take(movie, axis=0)
            added = np.zeros((len(path), steps.shape[1]))
            added[rows + 1] = scipy.linalg.lapack.dtbtrs(own, whiten @ steps, uplo="L")[0] - steps
            added, path = added.cumsum(axis=0), path.copy()
            path[:, self.axes] += added - np.repeat(added[tracks.starts[:-1]], tracks.lengths, axis=0)
            return path

        return uneven


def unevenness(footage: Footage, usable: Array, kind: Array) -> tuple[Unevenness, ...]:
    """Of xy and of z, where two halves of the cells agree on it. `usable` is a mask of the rows.

    Movies of one `kind` are simulated alike, and so have the same usual numbers.
    """
    tracks = footage.tracks
    if not tracks.provenance.shared_clock:
        return ()
    steps = np.where((usable & np.roll(usable, -1))[:, None], footage.own_steps, np.nan)
    sectors = [SECTOR_AXES[1], SECTOR_AXES[0]][: tracks.dimensions - 1]
    return tuple(found for axes in sectors if (found := _along(footage, steps[:, axes], axes, kind)))


def _along(footage: Footage, steps: Array, axes: slice, kind: Array) -> Unevenness | None:
    tracks = footage.tracks
    # Each cell counts alike, or a frame would seem fast because a fast cell is in it.
    steps = ratio(steps, np.sqrt(cell_means(dot(steps, steps), tracks.starts))[tracks.cell_index, None])
    rows = np.flatnonzero(np.isfinite(steps[:, 0]))
    rows = rows[np.bincount(footage.moment[rows])[footage.moment[rows]] * steps.shape[1] >= LEAST_VALUES]
    _, first, moment, crowd = np.unique(
        footage.moment[rows], return_index=True, return_inverse=True, return_counts=True
    )
    if len(crowd) < 3:
        return None
    half = tracks.cell_index[rows] % 2
    halves = sum_by(2 * moment + half, _products(steps, rows), 2 * len(crowd)).reshape(len(crowd), 2, -1)
    sums, movie = halves.sum(axis=1), footage.movie[rows[first]]
    usual, weight = _numbers(sum_by(kind[movie], sums))[kind[movie]], crowd[:, None].astype(float)

    def about_movie(values: Array) -> Array:
        known = np.isfinite(values) * weight
        return np.nan_to_num(values - ratio(sum_by(movie, np.nan_to_num(values) * known), sum_by(movie, known))[movie])

    measured = _numbers(sums)
    deviation, error = about_movie(measured), about_movie(_numbers(halves[:, 0]) - _numbers(halves[:, 1]))
    error *= np.sqrt(halves[:, 0, :1] * halves[:, 1, :1] / weight)  # as of a frame with one cell
    total = np.sum(weight * deviation**2, axis=0)
    lasting = [np.sum(error[lag:] * error[: len(error) - lag], axis=0) for lag in range(min(MEMORY, len(error)))]
    by_chance = 2 * np.sqrt((2 * np.sum(ratio(np.array(lasting), lasting[0]) ** 2, axis=0) - 1) / len(error))
    if not (total > lasting[0] * np.exp(BEYOND_CHANCE * by_chance)).any():
        return None
    # Shrunk so that the frames differ by as much as they really do, which is what fourth moments feel.
    real = (total - lasting[0]).clip(0) / weight.sum()
    kept = np.sqrt(np.nan_to_num(ratio(real, real + lasting[0] / len(error) / weight)))
    own = np.where(np.isfinite(measured), measured - (1 - kept) * deviation, usual)
    names = tracks.cells["movie"].to_numpy()[tracks.cell_index[rows[first]]]
    frames = pd.MultiIndex.from_arrays([names, tracks.frame[rows[first]]])
    further = _further_partials(replace(footage, movie=kind[footage.movie]), steps)[kind[movie]]
    own, usual = (np.hstack([np.nan_to_num(numbers).clip(LOWEST, HIGHEST), further]) for numbers in (own, usual))
    return Unevenness(axes, frames, own, usual)


def _products(steps: Array, rows: Array) -> Array:
    """Of steps a, b, c, of which c starts on the row: 1 and cc; and where all three exist, their products."""
    c, b, a = steps[rows], steps[rows - 1], steps[rows - 2]
    products = np.column_stack([dot(*pair) for pair in ((a, a), (b, b), (c, c), (a, b), (b, c), (a, c))])
    products[np.isnan(products[:, 3])] = 0
    return np.column_stack([np.ones(len(rows)), dot(c, c), products])


def _numbers(sums: Array) -> Array:
    """Variance, correlation and partial correlation, from summed `_products`."""
    count, square, aa, bb, cc, ab, bc, ac = sums.T
    before, now, across = ratio(np.array([ab, bc, ac]), np.sqrt([aa * bb, bb * cc, aa * cc]))
    partial = ratio(across - before * now, np.sqrt(((1 - before**2) * (1 - now**2)).clip(0)))
    return np.column_stack([ratio(square, count), now, partial.clip(-1, 1)])


def _further_partials(footage: Footage, steps: Array) -> Array:
    """Per movie, the partial correlations from lag 3 on. With them, the filter starts from independent steps."""
    later = [np.nan_to_num(dot(steps, np.roll(steps, -lag, axis=0))) for lag in range(ORDER + 1)]
    sums = footage.mean(np.column_stack(later), footage.runs(ORDER + 1))
    matrix = np.nan_to_num(ratio(sums, sums[:, :1]))[:, scipy.linalg.toeplitz(np.arange(ORDER + 1))]
    partials = [
        np.matvec(np.linalg.pinv(matrix[:, :lag, :lag]), matrix[:, 0, 1 : lag + 1]) for lag in range(3, ORDER + 1)
    ]
    return np.column_stack([own[:, -1] for own in partials]).clip(LOWEST[-1], HIGHEST[-1])


def _whitening(numbers: Array, earlier: Array) -> Array:
    """The lower bands of the matrix that makes independent steps of steps with these numbers: a lattice filter.

    `earlier` is how many steps come before each without a gap.
    """
    forward = backward = np.eye(ORDER + 1, 1) * np.ones(len(numbers))
    for lag in range(1, ORDER + 1):
        partial, backward = numbers[:, lag] * (earlier >= lag), np.roll(backward, (1, 1), axis=(0, 1))
        forward, backward = np.array([forward - partial * backward, backward - partial * forward]) / np.sqrt(
            1 - partial**2
        )
    return np.array([np.roll(band, -lag) for lag, band in enumerate(forward)]) / np.sqrt(numbers[:, 0])
