"""Structures from what the user typed or brought: a table of vertices, ImageJ's ROIs, or a mask or label image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from .. import AXES, MICROMETRE, Array, InputError, Settings, Tracks, option, refusing_damage
from ..structures import DRAWN, EVERY_MOVIE, EXAMPLES, Column, Mask, Shape, typed_shape
from ..surfaces import AREAS, LabelTiff, is_roi, open_roi, open_tiff
from ..unit_names import PIXEL, length_unit
from .files import File, gather, name_sources
from .formats import find_inputs
from .names import ANY_AXES, FRAME, MOVIE
from .options import ReadOptions
from .study import some_of
from .tables import Table, frame_grid, recognise
from .trackers import LAYOUTS

StructureSource: TypeAlias = str | PathLike[str] | Sequence[str | PathLike[str]] | pd.DataFrame | Array
_COPY = "(copy|roi|shape|polygon|line|object|structure)(id|index|number|name)?", "id", "label", "name"
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ROI_KINDS = {"POINT": "point"} | dict.fromkeys(("LINE", "POLYLINE", "FREELINE"), "line")


@dataclass(frozen=True, kw_only=True)
class NewStructure(Settings):
    name: str = option("", "Name", "Such as tumour or wound. Its measure is then distance_to_NAME.")
    shape: str | None = option(None, "Shape", f"In place of a file: a column of distances, or as in {EXAMPLES}.")
    movie: str | None = option(None, "Movie", "If empty: every movie, or those that the files name.")
    kind: Literal["point", "line", "polygon"] | None = option(None, "Rows of a table", "What its x and y trace.")
    scale: float | None = option(
        None, "Scale", "The tracks' unit per pixel, or per unit of the table or column.", low=1e-12, high=1e12
    )
    z_scale: float | None = option(None, "z scale", "The same along z.", low=1e-12, high=1e12)
    radius: float | None = option(None, "Radius", "Thickens it, in the tracks' unit.", low=0, high=1e12)


def read_shapes(tracks: Tracks, new: NewStructure, source: StructureSource | None = None) -> dict[str, Shape]:
    """By movie, in the unit of the tracks. An array is a mask, ([z,] y, x)."""
    if (source is None) == (new.shape is None):
        raise InputError("Give a structure either its shape or a file, and not both.")
    if source is None:
        shape = typed_shape(new.shape or "", tracks.measurements)
        if new.scale and not isinstance(shape, Column):
            raise InputError("A typed shape is in the unit of the tracks. Leave the scale empty.")
        shapes = {EVERY_MOVIE: replace(shape, factor=new.scale) if isinstance(shape, Column) else shape}
    elif isinstance(source, np.ndarray):
        shapes = {EVERY_MOVIE: Mask.of(source, _scales("The mask", source.ndim, PIXEL, tracks, new))}
    elif isinstance(source, pd.DataFrame):
        shapes = _of_table(recognise(frame_grid("The DataFrame", source, ReadOptions()), LAYOUTS), tracks, new)
    else:
        paths = [Path(source)] if isinstance(source, str | PathLike) else [*map(Path, source)]
        with TemporaryDirectory(prefix="amoeboid-") as scratch:
            shapes = _of_files(gather(name_sources(paths), Path(scratch)), tracks, new)
    if new.movie and EVERY_MOVIE in shapes:
        shapes = {new.movie: shapes[EVERY_MOVIE]}
    movies = list(tracks.cells["movie"].unique())
    if unknown := [movie for movie in shapes if movie not in (EVERY_MOVIE, *movies)]:
        raise InputError(f"There is no movie {unknown[0]!r}. The movies are: {some_of(movies)}.")
    return {movie: replace(shape, radius=new.radius) if new.radius else shape for movie, shape in shapes.items()}


def _of_files(files: Sequence[File], tracks: Tracks, new: NewStructure) -> dict[str, Shape]:
    if files and all(is_roi(file.start(8)) for file in files):
        return {EVERY_MOVIE: _of_rois(files, tracks, new)}
    if files and all(file.start(4) in _TIFF for file in files):
        movies = [PurePosixPath(file.name).stem for file in files] if files[1:] else [EVERY_MOVIE]
        if len(set(movies)) < len(movies) or not set(movies) <= {EVERY_MOVIE, *tracks.cells["movie"]}:
            raise InputError(f"Name each of several masks after its movie, as {tracks.cells['movie'].iloc[0]}.tif.")
        return {movie: _of_tiff(file, tracks, new) for movie, file in zip(movies, files, strict=True)}
    found = find_inputs(files, ReadOptions()) if len(files) == 1 else []
    if len(found) == 1 and found[0].table:
        return _of_table(found[0].table, tracks, new)
    problem = f"{found[0].error} " if found and found[0].error else ""
    raise InputError(f"{problem}A structure is read from one table, from ImageJ ROIs, or from TIFF masks.")


def _of_table(table: Table, tracks: Tracks, new: NewStructure) -> dict[str, Shape]:
    axes = [column for axis in AXES if (column := table.find(*ANY_AXES[axis]))]
    if not (table.find(*ANY_AXES["x"]) and table.find(*ANY_AXES["y"])):
        raise table.no_such_column("'x' or 'y' (a structure has x, y and perhaps z, movie and copy)")
    if new.kind is None:
        raise InputError(f"Say whether the rows of {table.name} are points, or trace lines or polygons (kind).")
    keys = {"movie": table.find(*MOVIE), "copy": table.find(*_COPY) if new.kind != "point" else None}
    body = table.load([column for column in keys.values() if column])
    body.rows = body.rows[np.isfinite([body[column].numbers() for column in axes]).any(axis=0)]
    if (frame := table.find(*FRAME)) and body.rows[frame].nunique() > 1:
        raise InputError(f"{table.name} has several frames. Read what moves as tracks with a type, and name that.")
    vertices = np.column_stack([body[column].numbers() for column in axes])
    labels = {key: body[column].ids(("",)) if column else np.full(len(vertices), "") for key, column in keys.items()}
    empty = dict(zip(axes, np.isnan(vertices).T, strict=True))
    for column, missing in (empty | {keys[key]: pd.isna(own) for key, own in labels.items()}).items():
        if column and missing.any():
            raise body[column].refuse(missing, "belongs to a vertex. Fill it in, or remove the row.")
    if not len(vertices):
        raise InputError(f"{table.name} has a header but no rows of data.")
    copies, fewest = pd.DataFrame(labels), DRAWN[new.kind].fewest
    if (short := copies.groupby(list(labels)).transform("size").to_numpy() < fewest).any():
        column = keys["copy"] or keys["movie"] or axes[0]
        raise body[column].refuse(short, f"is in a {new.kind} of under {fewest} rows. Its rows share a copy.")
    stated = length_unit(table.names[axes[0]].unit) or table.names[axes[0]].unit
    # Tracks that were converted from pixels leave it open which of the two units the table is in.
    unit = stated or ("" if tracks.provenance.pixel_sizes else tracks.length_unit)
    used = min(len(axes), tracks.dimensions, 2 if new.kind == "polygon" else 3)
    vertices = vertices[:, :used] * _scales(table.name, used, unit, tracks, new)
    return {
        str(movie): DRAWN[new.kind](copies=[vertices[copy.index] for _, copy in own.groupby("copy", sort=False)])
        for movie, own in copies.groupby("movie", sort=False)
    }


def _of_rois(files: Sequence[File], tracks: Tracks, new: NewStructure) -> Shape:
    import shapely

    copies, kinds, scale = list[Array](), set[str](), _scales(files[0].name, 2, PIXEL, tracks, new)
    for file in files:
        with open_roi(file) as roi:
            kind = "polygon" if roi.roitype.name in AREAS else _ROI_KINDS.get(roi.roitype.name)
            if kind is None or roi.subtype.name in ("TEXT", "IMAGE"):
                raise InputError(f"{file.name} is no point, line or area. Leave it out.")
            # ImageJ measures areas from the first pixel's corner, but points and lines from its centre.
            parts = [np.asarray(part, float) - 0.5 * (kind == "polygon") for part in roi.coordinates(multi=True)]
            areas = [shapely.Polygon(part) for part in parts if len(parts) > 1]
            if areas and shapely.STRtree(areas).query(areas, "contains_properly").size:
                raise InputError(f"{file.name} has holes. Save it as a mask (Edit › Selection › Create Mask).")
        copies += [part * scale for part in parts]
        kinds.add(kind)
    if len(kinds) > 1:
        raise InputError(
            f"These ROIs are {' and '.join(sorted(f'{kind}s' for kind in kinds))}. Bring one kind at once."
        )
    return DRAWN[kinds.pop()](copies=copies)  # type: ignore[arg-type]


def _of_tiff(file: File, tracks: Tracks, new: NewStructure) -> Shape:
    with open_tiff(file, partial(LabelTiff, axes=None, one_frame=True)) as tiff, refusing_damage(file.name, "TIFF"):
        if tiff.frames > 1 or tiff.dimensions > tracks.dimensions:
            raise InputError(
                f"{file.name} has several frames or planes, where these tracks take one {tracks.dimensions}-D image. "
                "Save one frame, or a projection. Read labels that move as tracks with a type, and name that."
            )
        stated, image = tiff.calibration(), tiff.frame(0)
    if tracks.length_unit == MICROMETRE and not new.scale and stated.x:
        voxel = [stated.x, stated.y or stated.x, new.z_scale or stated.z or 0][: image.ndim]
        if all(voxel):
            return Mask.of(image, voxel)
    return Mask.of(image, _scales(file.name, image.ndim, PIXEL, tracks, new))


def _scales(name: str, dimensions: int, unit: str, tracks: Tracks, new: NewStructure) -> list[float]:
    """The tracks' unit per `unit` of a file, along each axis."""
    same = 1.0 if unit == tracks.length_unit else None
    in_plane, along_z = new.scale or same, new.z_scale or (None if new.scale not in (None, 1) else same)
    if in_plane is None:
        raise InputError(
            f"{name} is in {unit or 'a unit that it does not state'}, and the tracks are in {tracks.length_unit}. "
            f"Give the scale: {tracks.length_unit} per {unit or 'unit, which is 1 if they are the same'}."
        )
    if dimensions > 2 and along_z is None:
        raise InputError(f"{name} is 3-D. Give the z scale (z_scale) too: {tracks.length_unit} per step along z.")
    return [in_plane, in_plane, along_z or 1][:dimensions]
