"""One movie of a dataset, and what can be told of each of its points."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import SAME_INTERVAL, Array, InputError, Settings, Tracks, UnsuitableData, option
from ..numerics import norms
from ..structures import Cells, Fixed, structure_of
from ..surfaces import Likeness, likeness
from .outlines import Polygons, outlines_of

MOST_POINTS = 5_000_000  # in one movie; the browser holds them all
_ROW = "row as read"


@dataclass(frozen=True, kw_only=True)
class ViewerOptions(Settings):
    movie: str = option("", "Movie", "")
    colour: str = option("frame:speed", "Colour by", "One scale serves all movies.")
    cell: str | None = option(None, "Cell", "Click one, or type its name.")
    tail: int | None = option(20, "Tail", "In frames. If empty: whole tracks.", low=0, high=2**31)
    rate: float = option(10.0, "Frames a second", "Of the exported movie too.", low=0.5, high=60)
    outlines: bool = option(True, "Outlines", "")
    images: bool = option(True, "Images", "")
    channel: int = option(1, "Channel", "", low=1)
    as_read: bool = option(False, "Before cleaning", "The tracks as they were read.")


@dataclass(frozen=True, eq=False)
class Movie:
    name: str
    tracks: Tracks
    rows: Array  # those of the whole dataset that are this movie's
    zero_frame: int  # that of the whole dataset

    @classmethod
    def of(cls, tracks: Tracks, name: str) -> "Movie":
        """The first, if none is named."""
        name = name or tracks.cells["movie"].iloc[0]
        rows = np.flatnonzero(np.repeat((tracks.cells["movie"] == name).to_numpy(), tracks.lengths))
        if not len(rows):
            raise InputError(f"There is no movie {name!r} in these tracks. Choose another.")
        if len(rows) > MOST_POINTS:
            raise UnsuitableData(
                f"This movie has {len(rows):,} points, and the viewer shows up to {MOST_POINTS:,}. Under Clean, keep "
                "a stretch of time, a region, or every n-th frame."
            )
        return cls(name, tracks if len(rows) == len(tracks.frame) else tracks.take_rows(rows), rows, tracks.zero_frame)

    @cached_property
    def frames(self) -> Array:
        """Those that hold a point."""
        return np.unique(self.tracks.frame)

    @cached_property
    def centre(self) -> Array:
        """Positions are drawn from here, so that single precision suffices far from the stage's origin."""
        return (self.tracks.position.min(axis=0) + self.tracks.position.max(axis=0)) / 2

    @cached_property
    def likeness(self) -> Likeness | None:
        with suppress(UnsuitableData):
            found = likeness(self.tracks)
            return found if np.isfinite(found.previews[:, 0, 0]).any() else None
        return None

    def outlines(self, frame: int) -> Polygons | None:
        rows = np.flatnonzero(self.tracks.frame == frame)
        return self.likeness and outlines_of(self.likeness, self.tracks.position, rows)

    def structures(self) -> list[dict[str, Any]]:
        """For each one here, its `lines` as flat arrays from the `centre`, or its `cells` and their `radius`."""
        found: list[dict[str, Any]] = []
        for name in self.tracks.structures:
            structure, axes = structure_of(self.tracks, name), self.tracks.dimensions
            if isinstance(shape := structure.shape_in(self.name), Fixed):
                lines = [line[:, :axes] - self.centre[: line.shape[1]] for line in shape.outlines()]
                lines = [np.pad(line, [(0, 0), (0, axes - line.shape[1])]).ravel() for line in lines]
                found.append({"name": name, "lines": lines})
            elif isinstance(shape, Cells):
                with suppress(UnsuitableData):  # this movie has none
                    found.append({"name": name, "cells": np.flatnonzero(structure.members), "radius": shape.radius})
        return found

    def cell(self, name: str | None) -> Tracks | None:
        found = (self.tracks.cells["cell"] == name).to_numpy()
        return self.tracks.take_cells(found) if found.any() else None


def filmed_like(tracks: Tracks, movie: Movie) -> Tracks:
    """The movies with this one's frame interval. The steps of others do not compare with its own."""
    own = movie.tracks.units.frame_interval or np.nan
    alike = np.isclose(tracks.cells["frame_interval"], own, rtol=SAME_INTERVAL / 2, atol=0, equal_nan=True)
    return tracks if alike.all() else tracks.take_cells(alike)


def distance_from_start(tracks: Tracks) -> Array:
    return norms(tracks.position - tracks.position[tracks.starts[tracks.cell_index]])


def registration(imported: Tracks, revise: Callable[[Tracks], Tracks], movie: str) -> pd.DataFrame:
    """What cleaning did to each frame of a movie: the `frame` that it was as read, and its shift in `x` and `y`.

    Thinning renumbers frames, and removing drift moves them. Images must follow, or they would show other cells.
    """
    numbered = replace(imported, columns={**imported.columns, _ROW: np.arange(len(imported.frame), dtype=float)})
    cleaned = Movie.of(revise(numbered), movie).tracks
    rows = cleaned.columns[_ROW].astype(np.int64)
    x, y = (cleaned.position[:, :2] - imported.position[rows, :2]).T
    return pd.DataFrame({"frame": imported.frame[rows], "x": x, "y": y}).groupby(cleaned.frame).median()
