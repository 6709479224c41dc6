"""Structures that are saved with the tracks. Each adds the distance to it as a measurement."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .. import Array, InputError, Tracks
from ..kinematics import DISTANCE
from .shapes import DRAWN, Column, Drawn, Shape, shape_of
from .structure import EVERY_MOVIE, structure_of, typed_shape

Saved = Mapping[str, Mapping[str, Any]]  # by name, and then by movie
MOST_SAVED, LONGEST_NAME = 12, 60
SIGNS = "=<>≤≥(),;"


def with_structures(tracks: Tracks, saved: Saved) -> Tracks:
    """With these structures, and for each the measurement `distance_to_NAME`."""
    if len(saved) > MOST_SAVED:
        raise InputError(f"A dataset can have {MOST_SAVED} structures. Each may have many copies, in many movies.")
    for name, shapes in saved.items():
        _check_name(tracks, name)
        tracks = replace(tracks, structures={**tracks.structures, name: shapes})
        try:
            structure = structure_of(tracks, name)
            for shape in structure.shapes.values():
                _check_column(tracks, shape)
            tracks = with_distance(tracks, name, structure.of_others(tracks).distance, structure.unit)
        except InputError as error:
            raise InputError(f"The structure {name!r} cannot be measured. {error}") from None
    return tracks


def with_distance(tracks: Tracks, name: str, distance: Array, unit: str) -> Tracks:
    units = {**tracks.measurement_units, **({DISTANCE + name: unit} if unit else {})}
    return replace(tracks, columns={**tracks.columns, DISTANCE + name: distance}, measurement_units=units)


def with_shapes(before: Mapping[str, Any], shapes: Mapping[str, Shape], adding: bool = False) -> dict[str, Any]:
    """One structure's stored shapes, with these in their movies. One for every movie takes the place of all.

    When `adding`, drawn copies join those that the movie has.
    """
    after = {} if EVERY_MOVIE in shapes and not adding else dict(before)
    for movie, shape in shapes.items():
        if adding and (stored := before.get(movie, before.get(EVERY_MOVIE))):
            old = shape_of(stored)
            if not (isinstance(old, Drawn) and isinstance(shape, DRAWN[old.kind]) and old.dimensions == 2):
                raise InputError(f"A {shape.kind} cannot be added to that structure. Choose another name.")
            shape = replace(old, copies=[*old.copies, *(copy for copy in shape.copies if copy not in old.copies)])
        after[movie] = shape.stored
    return after


def _check_name(tracks: Tracks, name: str) -> None:
    if not 0 < len(name) <= LONGEST_NAME or name != name.strip() or set(name) & set(SIGNS):
        raise InputError(f"Give the structure a name of at most {LONGEST_NAME} characters, without any of {SIGNS}")
    taken = name in tracks.columns or (DISTANCE + name in tracks.columns and name not in tracks.structures)
    if taken or typed_shape(name).stored != Column(column=name).stored:
        raise InputError(f"A structure cannot be called {name!r}: that already names a column or a shape.")


def _check_column(tracks: Tracks, shape: Shape) -> None:
    if isinstance(shape, Column) and shape.column not in tracks.measurements:
        raise InputError(f"{shape.column!r} is neither a shape nor a column of these data.")
    if isinstance(shape, Column) and not shape.factor:
        raise InputError(f"Give the scale of {shape.column}: how many {tracks.length_unit} one of its units is.")
