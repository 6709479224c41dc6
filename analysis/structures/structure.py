"""A structure among the cells: how an option names one, and how far places are from it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import Array, InputError, Tracks, UnsuitableData, option
from ..kinematics import outcome
from ..numerics import unit_vectors
from .geometry import Nearest, nearest_moving
from .shapes import DRAWN, Cells, Column, Drawn, Fixed, Shape, shape_of

EVERY_MOVIE = ""
EXAMPLES = "'point 120,80 radius 15', 'point 0,0; 90,0', 'line 0,0 0,500', 'polygon 0,0 90,0 40,70' or 'type = tumour'"
_RADIUS = re.compile(r"(.*\S)\s+radius\s+(\S+)", re.DOTALL | re.IGNORECASE)
_DRAWN = re.compile(rf"({'|'.join(DRAWN)})s?[\s:]+([-+−.\d(].*)", re.DOTALL | re.IGNORECASE)


def structure_option(purpose: str, *, needs_direction: bool = False) -> Any:
    """Declares the field `structure: str | None` of an options class, whose value `structure_of` takes."""
    column = "" if needs_direction else " a column of distances,"
    return option(None, "Structure", f"{purpose} A saved one,{column} or as in {EXAMPLES}.")


@dataclass(frozen=True, eq=False)
class Structure:
    """Its shape in each movie, with that under `EVERY_MOVIE` for the rest. `tracks` are all the cells filmed."""

    name: str
    shapes: Mapping[str, Shape]
    tracks: Tracks

    def shape_in(self, movie: str) -> Shape | None:
        return self.shapes.get(movie, self.shapes.get(EVERY_MOVIE))

    @property
    def has_direction(self) -> bool:
        """False for an exported distance, which only `of_rows` can give."""
        return not any(isinstance(shape, Column) for shape in self.shapes.values())

    def require_direction(self) -> None:
        if not self.has_direction:
            raise UnsuitableData(f"{self.name} tells how far the structure is, but not where. Draw it, or upload it.")

    @property
    def moves(self) -> bool:
        return any(isinstance(shape, Cells) for shape in self.shapes.values())

    @property
    def unit(self) -> str:
        """Of its distances; empty if an exported column states none."""
        own = [shape.column for shape in self.shapes.values() if isinstance(shape, Column) and not shape.factor]
        return self.tracks.measurement_units.get(own[0], "") if own else self.tracks.length_unit

    @cached_property
    def members(self) -> Array:
        """For each cell of `tracks`, whether it is part of the structure."""
        shapes = [self.shape_in(movie) for movie in self.tracks.cells["movie"].unique()]
        which = np.array([shape.which if isinstance(shape, Cells) else "" for shape in shapes])[self.tracks.movie_index]
        members = np.zeros(len(which), bool)
        for rule in set(which) - {""}:
            try:
                found = outcome(self.tracks, str(rule))
            except InputError as error:  # another condition may have such cells
                raise UnsuitableData(str(error)) from None
            if not found.is_yes_or_no:
                raise InputError(f"{found.words} does not say which cells are meant. Write it as in 'type = tumour'.")
            members |= (which == rule) & (found.per_track > 0.5)
        return members

    def cell_numbers(self, tracks: Tracks) -> Array:
        """For each cell of some of its `tracks`, the row in their `cells`."""
        if tracks is self.tracks:
            return np.arange(len(tracks.cells))
        return self._cell_names.get_indexer(pd.MultiIndex.from_frame(tracks.cells[["movie", "cell"]]))

    @cached_property
    def _cell_names(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.tracks.cells[["movie", "cell"]])

    def nearest(self, movie: str, places: Array, frame: Array, cell: Array | None = None) -> Nearest:
        """For any finite `places` (places, dimensions) of a movie, each in its `frame`.

        `cell` gives the `cell_numbers` of the cells that are at those places, so that none is its own nearest.
        """
        shape, found = self.shape_in(movie), Nearest.absent(*places.shape)
        if isinstance(shape, Column):
            self.require_direction()
        if isinstance(shape, Cells):
            rows, own = self._member_rows.get(movie, np.empty(0, int)), self.tracks
            found = nearest_moving(own.position[rows], own.frame[rows], own.cell_index[rows], places, frame, cell)
        elif isinstance(shape, Fixed):
            flat = shape.nearest(places[:, : shape.dimensions])
            depth = places[:, shape.dimensions :]
            direction, centre = np.hstack([flat.direction, np.zeros_like(depth)]), np.hstack([flat.centre, depth])
            found = flat._replace(direction=direction, centre=centre)
        return found._replace(distance=found.distance - shape.radius) if shape else found

    def of_rows(self, tracks: Tracks, places: Array | None = None) -> Nearest:
        """For each row of any of its tracks: from the cell, or from another place per row, which may be NaN."""
        found, numbers = Nearest.absent(*tracks.position.shape), self.cell_numbers(tracks) if self.moves else None
        at = tracks.position if places is None else places
        for movie, rows in _rows_by_movie(tracks, np.isfinite(at.sum(axis=1))).items():
            if isinstance(shape := self.shape_in(movie), Column) and places is None:
                distance = tracks.columns[shape.column][rows]
                found.distance[rows] = np.where(np.isfinite(distance), distance * (shape.factor or 1), np.nan)
                found.distance[rows] -= shape.radius
                found.copy[rows] = np.where(np.isfinite(distance), 1, -1)
            else:
                cell = None if numbers is None else numbers[tracks.cell_index[rows]]
                found.put(rows, self.nearest(movie, at[rows], tracks.frame[rows], cell))
        return found

    def of_others(self, tracks: Tracks, places: Array | None = None) -> Nearest:
        """As `of_rows`, but absent for the structure's own cells, unless all cells are."""
        if not self.moves or self.members.all():
            return self.of_rows(tracks, places)
        own = self.members[self.cell_numbers(tracks)][tracks.cell_index, None]
        return self.of_rows(tracks, np.where(own, np.nan, tracks.position if places is None else places))

    def of_steps(self, tracks: Tracks) -> Nearest:
        """As `of_others`, from the middle of the step that starts on each row.

        Seen from its start, a step leads away from a wall and from the edge of the view, since others are not made or
        not seen. Seen from the middle, a step and its reverse cancel.
        """
        if not self.has_direction:
            found = self.of_rows(tracks)
            return found._replace(distance=halfway(tracks, found.distance))
        found = self.of_others(tracks, middle := tracks.position + tracks.steps / 2)
        if not self.moves:
            return found
        later = self.of_others(tracks, np.roll(middle, 1, axis=0)).take(np.roll(np.arange(len(middle)), -1))
        distance, direction = (found.distance + later.distance) / 2, unit_vectors(found.direction + later.direction)
        return found._replace(distance=distance, direction=direction)

    @cached_property
    def _member_rows(self) -> dict[str, Array]:
        return _rows_by_movie(self.tracks, self.members[self.tracks.cell_index])


def halfway(tracks: Tracks, distance: Array) -> Array:
    """A distance at the middle of each row's step. Exported ones are often tied, and rounding must not part them."""
    middle = np.where(tracks.has_step, (distance + np.roll(distance, -1)) / 2, np.nan)
    return np.round(middle, 6 - int(np.ceil(np.log10(np.nanmax(np.abs(middle), initial=0) or 1))))


def structure_of(tracks: Tracks, text: str) -> Structure:
    """The structure that an option names: a saved one, or else as `typed_shape` reads it, the same in every movie."""
    whole, text = tracks.among.whole if tracks.among else tracks, text.strip()
    if text in whole.structures:
        return Structure(text, {movie: shape_of(own) for movie, own in whole.structures[text].items()}, whole)
    shape = typed_shape(text, whole.measurements)
    if isinstance(shape, Column) and shape.column not in whole.measurements:
        known = ", ".join([*whole.structures, *whole.measurements[:20]])
        raise InputError(
            f"These data have no structure or column called {shape.column!r}. "
            f"{f'Choose from: {known}; or give' if known else 'Draw one in the viewer, or give'} one as in {EXAMPLES}."
        )
    return Structure(typed_name(text, whole.measurements), {EVERY_MOVIE: shape}, whole)


def typed_shape(text: str, columns: Collection[str] = ()) -> Shape:
    """A kind and its vertices, with `;` between copies; a rule that picks cells; or else the name of a column.

    Any may end in `radius R`. The names of the `columns` may hold any sign.
    """
    text, radius = match.groups() if (match := _RADIUS.fullmatch(text.strip())) else (text.strip(), "0")
    if text in columns:
        return Column(column=text, radius=_number(radius))
    if drawn := _DRAWN.fullmatch(text):
        copies = re.sub(r"\s*,\s*", ",", re.sub(r"\)\s*,?|\(", " ", drawn[2])).split(";")
        vertices = [[[*map(_number, at.split(","))] for at in copy.split()] for copy in copies if copy.strip()]
        return DRAWN[drawn[1].lower()](copies=vertices, radius=_number(radius))
    if set(text) & set("=<>≤≥"):
        return Cells(which=text, radius=_number(radius))
    return Column(column=text, radius=_number(radius))


def typed_name(text: str, columns: Collection[str] = ()) -> str:
    """What a sentence calls the structure that an option names."""
    shape = typed_shape(text, columns)
    if isinstance(shape, Cells):
        return f"the {kind[1]} cells" if (kind := re.fullmatch(r"type\s*==?\s*(.+)", shape.which)) else shape.words
    return shape.column if isinstance(shape, Column) else f"the {shape.kind}"


def as_typed(shape: Shape) -> str:
    """The reverse of `typed_shape`."""
    text = shape.which if isinstance(shape, Cells) else shape.column if isinstance(shape, Column) else shape.kind
    if isinstance(shape, Drawn):
        text += " " + "; ".join(" ".join(",".join(f"{x:.11g}" for x in at) for at in copy) for copy in shape.copies)
    return text + f" radius {shape.radius:.11g}" * bool(shape.radius)


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise InputError(f"In a structure, {text!r} is no number. Write it as in {EXAMPLES}.") from None


def _rows_by_movie(tracks: Tracks, wanted: Array) -> dict[str, Array]:
    rows, names = np.flatnonzero(wanted), tracks.cells["movie"].unique()
    movie = tracks.movie_index[tracks.cell_index[rows]]
    parts = np.split(rows[np.argsort(movie, kind="stable")], np.cumsum(np.bincount(movie, minlength=len(names)))[:-1])
    return {name: own for name, own in zip(names, parts, strict=True) if len(own)}
