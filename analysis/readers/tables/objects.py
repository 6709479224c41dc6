"""What MATLAB and R keep in their files, as tables: matrices, data frames, lists of tracks, and arrays of positions."""

import re
from collections.abc import Mapping
from itertools import permutations

import numpy as np
import pandas as pd

from ... import AXES, Array, InputError, UnknownAxes
from ..names import ANY_AXES, TRACK, on_axis, parse_name
from ..options import ReadOptions
from .header import Header
from .sheets import frame_grid
from .table import Body, Grid

_DEEPEST = 4  # lists within lists
_SAMPLE = 30
_FEWEST = 5  # entries along an axis
_CLEARLY_LESS = 3
_NOUNS = {"T": "frames", "P": "coordinates", "N": "cells", "M": "movies"}
_ASK_AXES = (
    "Give a letter for each axis, in this order (--axes): T for time, P for the position (x, y and perhaps z), "
    "N for cells and M for movies, as in NPT."
)


def object_grids(name: str, value: object, options: ReadOptions, depth: int = 0) -> list[Grid]:
    """The tables in a value. Lists are dicts here, and a matrix whose columns have names is a DataFrame."""
    if isinstance(value, dict):
        items = {key: own for key, own in value.items() if np.size(own) or isinstance(own, dict)}
        if depth and (table := _as_one_table(items)) is not None:
            return [frame_grid(name, table, options)]
        items = _with_coordinates_stacked(items)
        names = {key: f"{name}{'.' if depth else ':'}{key}" for key in items if depth < _DEEPEST}
        return [grid for key, own in names.items() for grid in object_grids(own, items[key], options, depth + 1)]
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        if np.squeeze(value).ndim > 2 and {2, 3} & set(value.shape):
            return [_array_grid(name, value, options)]
        value = _matrix(value)
    return [frame_grid(name, value, options)] if isinstance(value, pd.DataFrame) and len(value) > 1 else []


def _with_coordinates_stacked(items: dict[str, object]) -> dict[str, object]:
    """Matrices of one size that are named as x, y and perhaps z make one array, whose last axis is the position."""
    arrays = {key: own for key, own in items.items() if isinstance(own, np.ndarray) and own.dtype.kind in "iuf"}
    for x, first in arrays.items():
        if first.ndim == 2 and min(first.shape) > 1 and re.fullmatch("|".join(ANY_AXES["x"]), parse_name(x).key):
            y, z = ([key for key in on_axis(x, axis) if np.shape(arrays.get(key, 0)) == first.shape] for axis in "yz")
            if y:
                keys = [x, y[0], *z[:1]]
                others = {key: own for key, own in items.items() if key not in keys}
                return {"+".join(keys): np.stack([arrays[key] for key in keys], axis=-1), **others}
    return items


def _matrix(value: object) -> pd.DataFrame | None:
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and value.ndim == 2 and 1 < value.shape[1] <= 100:
        return pd.DataFrame(value)
    return value if isinstance(value, pd.DataFrame) else None


def _as_one_table(items: Mapping[str, object]) -> pd.DataFrame | None:
    """Vectors of one length are columns, and matrices with the same columns are tracks."""
    vectors = {key: own.ravel() for key, own in items.items() if isinstance(own, np.ndarray) and own.size in own.shape}
    if len(vectors) == len(items) > 2 and len(set(map(len, vectors.values()))) == 1 and not "".join(items).isdigit():
        return pd.DataFrame(vectors)
    tracks = {key: _as_one_table(own) if isinstance(own, dict) else _matrix(own) for key, own in items.items()}
    tables = [table for table in tracks.values() if table is not None]
    if not tables or len(tables) < len(tracks) or len({tuple(table.columns) for table in tables}) > 1:
        return None
    named = isinstance(tables[0].columns[0], str)
    if any(re.fullmatch("|".join(TRACK), parse_name(str(column)).key) for column in tables[0]):
        return None  # each has its own tracks, and so is a movie
    table = pd.concat(tracks, names=["track"]).reset_index("track")
    return table if named else table.set_axis(range(table.shape[1]), axis=1)


def _array_grid(name: str, array: Array, options: ReadOptions) -> Grid:
    """Positions by time and cell. Nothing in the file says which axis is which, so the user must."""
    axes = (options.axes or "").upper()
    size = " × ".join(map(str, array.shape))
    if len(axes) != array.ndim:
        array = np.squeeze(array)  # axes of size 1 may be left unnamed
    fits = len(axes) == array.ndim and re.fullmatch("M*N*PT", "".join(sorted(axes)))
    if not fits or array.shape[axes.index("P")] not in (2, 3):
        finding = f"{name} is an array of size {size}, and its axes are not known."
        return _refused(name, UnknownAxes(finding, _ASK_AXES, _readings(np.squeeze(array))))
    positions = np.moveaxis(array, [axes.index("T"), axes.index("P")], [-2, -1])
    if _jumps_in_time(positions):
        finding = f"{name}, of size {size}: as {axes}, positions differ far more between frames than between cells."
        return _refused(name, InputError(f"{finding} Time is probably another axis. {_ASK_AXES}"))
    *owner, frame = places = np.nonzero(np.isfinite(positions).any(axis=-1))
    table = pd.DataFrame(positions[places], columns=AXES[: positions.shape[-1]]).assign(frame=frame, track=1)
    for letter, label in (("N", "track"), ("M", "movie")):
        if own := [at for at, axis in enumerate(re.sub("[TP]", "", axes)) if axis == letter]:
            # Counted from 1 with the first axis running fastest, as MATLAB and R count.
            sizes = [positions.shape[at] for at in own]
            table[label] = np.ravel_multi_index([owner[at] for at in own], sizes, order="F") + 1
    return frame_grid(name, table, options)


def _readings(array: Array) -> dict[str, str]:
    """The axes that would be accepted, the likeliest first, to be offered for confirmation."""
    found = []
    for time, position in permutations(range(array.ndim if array.ndim <= 4 else 0), 2):
        if array.shape[position] not in (2, 3):
            continue
        if _jumps_in_time(positions := np.moveaxis(array, [time, position], [-2, -1])):
            continue
        axes = "".join({time: "T", position: "P"}.get(at, "N") for at in range(array.ndim))
        # Partners taken for coordinates would put every point near the diagonal.
        likely = (array.shape[time], _spacing(array[..., None], position))
        if len(cells := [at for at, axis in enumerate(axes) if axis == "N"]) == 2:
            # The cells of one movie lie nearer to each other than those of different movies do.
            movies = cells[np.argmax([_spacing(positions, axis) for axis in (0, 1)])]
            found.append((likely, f"{axes[:movies]}M{axes[movies + 1 :]}"))
        found.append((likely, axes))
    return {
        axes: " × ".join(f"{size:,} {_NOUNS[axis]}" for size, axis in zip(array.shape, axes, strict=True))
        for (frames, _), axes in sorted(found, key=lambda own: own[0], reverse=True)
        if frames >= min(_FEWEST, max(likely[0] for likely, _ in found))
    }


def _jumps_in_time(positions: Array) -> bool:
    *across, in_time = (_typical_change(positions, axis) for axis in range(positions.ndim - 1))
    return any(_CLEARLY_LESS * change < in_time for change in across)


def _typical_change(positions: Array, axis: int) -> float:
    """NaN if the axis has too few entries to tell."""
    return (_spacing(positions, axis) or np.nan) if positions.shape[axis] >= _FEWEST else np.nan


def _spacing(positions: Array, axis: int) -> float:
    """The median distance between neighbours along an axis, or 0. Padding does not count."""
    sample = np.moveaxis(positions, axis, 0)[:_SAMPLE].astype(float)
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.linalg.norm(np.diff(sample, axis=0), axis=-1)
    distances = distances[distances > 0]
    return float(np.median(distances)) if len(distances) else 0.0


def _refused(name: str, error: InputError) -> Grid:
    """It fails on loading, so that the file's other variables are still read."""

    def refuse(*_: object) -> Body:
        raise error

    return Grid(name, [], refuse, Header.of(("track", "frame", "x", "y")))
