"""Steps from one frame to the next. `Tracks.steps` has one per row, NaN where there is none; `Steps` lists them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .. import Array, Tracks, Units, UnsuitableData
from ..numerics import cell_sums, dot, frame_ranks, means_by, norms, ratio, unit_vectors


@dataclass(frozen=True, eq=False)
class Steps:
    """Moves from one frame to the next, cell after cell in frame order. `frame` is where a step starts.

    Where only some cells are asked about, `focal` marks their steps, and the rest are their neighbours.
    """

    cell: Array
    frame: Array
    start: Array
    end: Array
    focal: Array | None = None

    @classmethod
    def of(cls, movie: Tracks, inside: Array | None = None, focal: Array | None = None) -> "Steps":
        """All steps of one movie, or those that start on the rows `inside`. `focal` is a mask on its rows too."""
        rows = np.flatnonzero(movie.has_step if inside is None else movie.has_step & inside)
        focal = None if focal is None else focal[rows]
        return cls(movie.cell_index[rows], movie.frame[rows], movie.position[rows], movie.position[rows + 1], focal)

    def __len__(self) -> int:
        return len(self.cell)

    def take(self, keep: Array) -> "Steps":
        focal = None if self.focal is None else self.focal[keep]
        return Steps(self.cell[keep], self.frame[keep], self.start[keep], self.end[keep], focal)

    @property
    def of_focal(self) -> "Steps":
        return self if self.focal is None else self.take(self.focal)

    @property
    def dimensions(self) -> int:
        return self.start.shape[1]

    @property
    def length(self) -> Array:
        return norms(self.end - self.start)

    @cached_property
    def frame_index(self) -> Array:
        """For each step, the rank of its frame among the frames that have steps."""
        return frame_ranks(self.frame)

    @cached_property
    def track_index(self) -> Array:
        """For each step, the rank of its cell among the cells that have steps."""
        return np.cumsum(np.diff(self.cell, prepend=self.cell[:1]) != 0)

    @property
    def track_count(self) -> int:
        return int(self.track_index[-1]) + 1 if len(self) else 0

    @property
    def track_centres(self) -> Array:
        return means_by(self.track_index, self.start)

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
        size = norms(moves)
        return moves / np.where(size > 0, size, 1.0)[:, None]


def require_steps(tracks: Tracks) -> None:
    if not tracks.has_step.any():
        raise UnsuitableData("No track has points in two consecutive frames, so there is no step to measure.")


def turning_angles(steps: Array) -> Array:
    """From each of `Tracks.steps` to the next, 0 to 180 degrees. NaN unless both have a direction."""
    direction = unit_vectors(steps)
    # The last row of a track has no direction, so no turn reaches into the next track.
    cosine = np.append(dot(direction[:-1], direction[1:]), np.nan)
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


def steps_ahead(tracks: Tracks) -> Array:
    """For each row, how many steps follow it before the next gap or the end of the track."""
    ends = np.flatnonzero(~tracks.has_step)
    return np.repeat(ends, np.diff(ends, prepend=-1)) - np.arange(len(tracks.frame))


def later(tracks: Tracks, values: Array, frames: int) -> Array:
    """Each row's value so many frames on; NaN if a gap or the end of the track comes first."""
    same = np.roll(tracks.cell_index, -frames) == tracks.cell_index
    return np.where(same & (np.roll(tracks.frame, -frames) == tracks.frame + frames), np.roll(values, -frames), np.nan)


def movie_range(tracks: Tracks, values: Array) -> tuple[Array, Array]:
    """For each cell, the least and the greatest of `values` (rows, ...) in its whole movie."""
    low, high = (
        pd.DataFrame(reduce.reduceat(values, tracks.starts[:-1])).groupby(tracks.movie_index).transform(name)
        for reduce, name in ((np.minimum, "min"), (np.maximum, "max"))
    )
    return low.to_numpy().reshape(-1, *values.shape[1:]), high.to_numpy().reshape(-1, *values.shape[1:])


def rose(angles: Array, petals: int) -> tuple[Array, Array]:
    """Directions in degrees, and how many `angles` lie nearest to each.

    Petals are centred on the axes, where steps on a pixel grid pile up.
    """
    petal = np.rint(angles[np.isfinite(angles)] * petals / 360).astype(int) % petals
    return np.arange(petals) * 360 / petals, np.bincount(petal, minlength=petals)


def speed_factor(units: Units) -> float:
    """From a speed in tables (per second, or per frame) to one as people quote it (per minute, or per frame)."""
    return 1.0 if units.frame_interval is None else 60.0


def whole_track_measures(tracks: Tracks) -> pd.DataFrame:
    """A row per track with what it did from its first point to its last. Its path crosses a gap in a straight line."""
    first, last = tracks.starts[:-1], tracks.starts[1:] - 1
    links = np.append(norms(np.diff(tracks.position, axis=0)), 0.0)
    links[last] = 0
    path = cell_sums(links, tracks.starts)
    displacement = np.where(last > first, norms(tracks.position[last] - tracks.position[first]), np.nan)
    return tracks.cells[["movie", "cell"]].assign(
        points=tracks.lengths,
        steps=tracks.step_counts,
        duration=tracks.spans * tracks.units.per_frame,
        path_length=path,
        displacement=displacement,
        straightness=ratio(displacement, path),
    )
