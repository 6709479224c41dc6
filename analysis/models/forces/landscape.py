"""What the force depends on: the position, that within a pattern, or the distance to a structure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ... import Array, Tracks
from ...numerics import run_starts
from ...structures import Nearest, Structure


@dataclass(frozen=True, eq=False)
class Landscape:
    """`along` (cells, axes, dimensions) has the directions in which each cell's motion is fitted.

    With `overlay`, positions count from the centre of the structure's nearest copy.
    """

    tracks: Tracks
    along: Array
    structure: Structure | None = None
    overlay: bool = False

    @property
    def axes(self) -> int:
        return self.along.shape[1]

    @property
    def by_distance(self) -> bool:
        return self.structure is not None and not self.overlay

    def fitted(self, vectors: Array, rows: Array) -> Array:
        """(..., rows, dimensions) as (..., rows, axes)."""
        return vectors @ self.along[0].T if self._alike else np.matvec(self._along(rows), vectors)

    def in_lab(self, vectors: Array, rows: Array) -> Array:
        return vectors @ self.along[0] if self._alike else np.vecmat(vectors, self._along(rows))

    def locate(self, places: Array, rows: Array, later: int = 0) -> tuple[Array, Array | None]:
        """The coordinates of `places` (..., rows, dimensions), so many frames after those rows of the tracks.

        A distance comes with the direction in which it grows, and is NaN where the structure is absent.
        """
        if not self.by_distance:
            return self.fitted(places - self._centres[rows] if self.overlay else places, rows), None
        found = self._nearest(places.reshape(-1, places.shape[-1]), np.resize(rows, places.shape[:-1]).ravel(), later)
        outward = self.fitted(-np.nan_to_num(found.direction).reshape(places.shape), rows)
        return found.distance.reshape(*places.shape[:-1], 1), outward

    def _along(self, rows: Array) -> Array:
        return self.along[self.tracks.cell_index[rows]]

    @cached_property
    def _alike(self) -> bool:
        return bool((self.along == self.along[0]).all())

    @cached_property
    def _centres(self) -> Array:
        assert self.structure
        # A pattern that has no z spans all depths.
        centres, position = self.structure.of_rows(self.tracks).centre, self.tracks.position
        return np.where((centres == position).all(axis=0), 0, centres)

    @cached_property
    def _labels(self) -> tuple[Array, Array]:
        """For each cell, the first movie that has the same fixed shape or else its own, and its `cell_numbers`."""
        assert self.structure
        first: dict[object, str] = {}
        names = self.tracks.cells["movie"].unique()
        keys = names if self.structure.moves else map(self.structure.shape_in, names)
        movies = np.array([first.setdefault(key, name) for key, name in zip(keys, names, strict=True)])
        return movies[self.tracks.movie_index], self.structure.cell_numbers(self.tracks)

    def _nearest(self, places: Array, rows: Array, later: int) -> Nearest:
        assert self.structure
        found, cell, frame = (
            Nearest.absent(*places.shape),
            self.tracks.cell_index[rows],
            self.tracks.frame[rows] + later,
        )
        movie, number = (labels[cell] for labels in self._labels)
        order = np.argsort(movie, kind="stable")
        for own in np.split(order, run_starts(movie[order])[1:-1]):
            found.put(own, self.structure.nearest(str(movie[own[0]]), places[own], frame[own], number[own]))
        return found
