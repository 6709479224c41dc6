"""The one piece of code that films a simulation as the data were filmed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import Array, Tracks
from .axes import Axes, track_directions
from .filters import Filter
from .footage import Footage
from .unevenness import Unevenness


@dataclass(frozen=True, kw_only=True, eq=False)
class Filming:
    """What the recording of `tracks` did to the cells' paths. What is None did not happen, or is to be left out:
    `replace(filming, filters=None)` is for a model whose own numbers already include the smoothing.

    Attributes
    ----------
    axes, filters : one per movie, in the order of `tracks.movie_index`; a filter is None if that movie has none.
    uneven : what all cells of a frame share in the size and the noise of their steps.
    jolts : (rows, dimensions), the stage's position.
    grid : (movies, dimensions), the spacing to which positions were rounded, or 0.
    filled : a mask of the rows that were drawn on a straight line, or repeat the row before.
    """

    tracks: Tracks
    axes: Sequence[Axes] | None = None
    filters: Sequence[Filter | None] | None = None
    uneven: Sequence[Unevenness] | None = None
    jolts: Array | None = None
    grid: Array | None = None
    filled: Array | None = None

    def film(self, path: Array, rng: np.random.Generator) -> Array:
        """The positions that would have been recorded of a `path`, which includes the localisation noise.

        It has a point for each row of `tracks`, and so has their gaps. Each track starts where its original does.
        """
        tracks, first = self.tracks, self.tracks.starts[:-1]
        path = path - np.repeat(path[first], tracks.lengths, axis=0)
        for movie, rows in enumerate(self._footage.by_movie if self.axes or self.filters else ()):
            smoothing = self.filters[movie] if self.filters else None
            if self.axes and self.axes[movie].moving < tracks.dimensions:
                path[rows] = self._flattened(path[rows], movie, smoothing, rng)
                if self.axes[movie].per_track:
                    path[rows] = np.vecmat(path[rows], self._directions[tracks.cell_index[rows]])
            if smoothing:
                path[rows] = self._smoothed(path[rows], rows, smoothing.weights)
        for uneven in self._unevenness:
            path = uneven(path)
        if self.jolts is not None:
            path += self.jolts
        path += np.repeat(tracks.position[first] - path[first], tracks.lengths, axis=0)
        if self.grid is not None:
            grid = self.grid[self._footage.movie]
            spacing = np.where(grid > 0, grid, 1)
            # A cell does not start in the middle of a pixel.
            within = rng.uniform(-0.5, 0.5, (len(first), tracks.dimensions))[tracks.cell_index]
            origin = tracks.position[first][tracks.cell_index]
            path = np.where(grid > 0, origin + np.rint((path - origin) / spacing + within) * spacing, path)
        if self.filled is not None:
            clock, seen = self._clock, ~self.filled
            path = np.column_stack([np.interp(clock, clock[seen], values[seen]) for values in path.T])
            repeats = self.filled & ~np.diff(tracks.position, axis=0, prepend=np.nan).any(axis=1)
            path = path[np.maximum.accumulate(np.arange(len(path)) * ~repeats)]
        return path

    @cached_property
    def _unevenness(self) -> list[Callable[[Array], Array]]:
        return [shared.on(self.tracks) for shared in self.uneven or ()]

    @cached_property
    def _footage(self) -> Footage:
        return Footage.of(self.tracks)

    @cached_property
    def _directions(self) -> Array:
        return track_directions(self.tracks)

    @cached_property
    def _clock(self) -> Array:
        """A time that runs through all tracks in turn."""
        return self.tracks.age + np.repeat(np.cumsum(self.tracks.spans + 1) - self.tracks.spans, self.tracks.lengths)

    def _flattened(self, path: Array, movie: int, smoothing: Filter | None, rng: np.random.Generator) -> Array:
        assert self.axes
        axes = self.axes[movie]
        still, variance = axes.directions[axes.moving :], axes.across**2
        if self.grid is not None:
            variance = (variance - still**2 @ self.grid[movie] ** 2 / 12).clip(0)
        if smoothing:
            variance = variance * 2 / np.sum(np.convolve(smoothing.weights, [1, -1]) ** 2)
        return path @ axes.along.T @ axes.along + rng.normal(0, np.sqrt(variance), (len(path), len(still))) @ still

    def _smoothed(self, path: Array, rows: Array, weights: Array) -> Array:
        """Across gaps the path is taken as straight, and beyond its ends as mirrored through them."""
        clock, cell = self._clock[rows], self.tracks.cell_index[rows]
        first, last = self._clock[self.tracks.starts[cell]], self._clock[self.tracks.starts[cell + 1] - 1]
        size, centre = len(weights), round(float(np.arange(len(weights)) @ weights))
        # The times that each row's window adds to those before, so that windows lie side by side however long a gap.
        added = np.where(clock == first, size, np.diff(clock, prepend=0).clip(max=size))
        stops, row = added.cumsum(), np.repeat(np.arange(len(rows)), added)
        time, first, last = (clock + size - centre - stops)[row] + np.arange(len(row)), first[row], last[row]
        end = np.clip(time, first, last)
        mirrored = np.clip(2 * end - time, first, last)
        extended = (2 * np.interp(end, clock, values) - np.interp(mirrored, clock, values) for values in path.T)
        return np.column_stack([np.correlate(values, weights)[stops - size] for values in extended])
