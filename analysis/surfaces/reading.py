"""Meshes and outlines, read a frame at a time into tracks with shape variables."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from .. import MICROMETRE, UNKNOWN_LENGTH, Array, InputError, Tracks, report_progress
from ..result import single_threaded_blas
from .acquisition import Acquisition, Source, by_frame
from .axis import READING
from .boundary import Boundary, Unusable, closed_outline, closed_surface
from .collection import Collection

MESH_SUFFIXES = (".ply", ".obj", ".stl", ".off")
LARGEST_MESH = 256 * 2**20  # bytes


@single_threaded_blas()
def read_meshes(cells: Mapping[str, Sequence[Source]], acquisition: Acquisition = Acquisition()) -> Tracks:
    """Read one movie's meshes, given as each cell's files, one per frame. An unusable mesh becomes a counted gap."""
    if (acquisition.pixel_size is None) != (acquisition.z_size is None):
        raise InputError("Meshes are 3-D: give both the pixel size and the z size, or neither.")
    scale = np.array([acquisition.pixel_size or 1, acquisition.pixel_size or 1, acquisition.z_size or 1])
    files = [(cell, frame, file) for cell, own in cells.items() for frame, file in by_frame(own).items()]
    collection = Collection("meshes")
    for done, (cell, frame, file) in enumerate(files):
        report_progress(READING * done / len(files), f"Measuring mesh {done + 1:,} of {len(files):,}")
        collection.add(cell, frame, f"{cell}/{PurePosixPath(file.name).name}", partial(_load_mesh, file, scale))
    return collection.tracks(acquisition, MICROMETRE if acquisition.pixel_size else UNKNOWN_LENGTH)


@single_threaded_blas()
def read_outlines(table: pd.DataFrame, acquisition: Acquisition = Acquisition(), name: str = "the table") -> Tracks:
    """Read one movie's outlines: `cell, frame, x, y`, a row per vertex, in order of `vertex` or else of the rows."""
    numbers = table[[c for c in ("frame", "x", "y", "vertex") if c in table]].apply(pd.to_numeric, errors="coerce")
    if table["cell"].isna().any() or (numbers["frame"] % 1 != 0).any():
        raise InputError(f"Each row of {name} needs a cell and a whole frame number.")
    if "z" in table and table["z"].nunique() > 1:
        raise InputError(f"The outlines in {name} have a z that varies. Give 3-D cells as meshes or label images.")
    rows = numbers.assign(cell=table["cell"].astype(str))
    if "vertex" in rows:
        if rows["vertex"].isna().any() or rows.duplicated(["cell", "frame", "vertex"]).any():
            raise InputError(f"In {name}, `vertex` must number the points of each outline, each number once.")
        rows = rows.sort_values("vertex", kind="stable")
    points = rows[["x", "y"]].to_numpy(float) * (acquisition.pixel_size or 1)
    outlines = rows.groupby(["cell", "frame"], sort=False).indices
    collection = Collection("outlines")
    for done, ((cell, frame), own) in enumerate(outlines.items()):
        report_progress(READING * done / len(outlines), "Measuring outlines")
        collection.add(cell, int(frame), f"{name}, cell {cell}, frame {frame:g}", partial(closed_outline, points[own]))
    return collection.tracks(acquisition, MICROMETRE if acquisition.pixel_size else UNKNOWN_LENGTH)


def _load_mesh(file: Source, scale: Array) -> Boundary:
    import trimesh

    with file.open("rb") as stream:
        if stream.seek(0, 2) > LARGEST_MESH:
            raise InputError(f"{file.name} is larger than the limit of {LARGEST_MESH // 2**20} MiB. Simplify the mesh.")
        stream.seek(0)
        kind = PurePosixPath(file.name).suffix.lower()[1:]
        try:
            mesh = trimesh.load_mesh(stream, file_type=kind, process=False, skip_materials=True)
        except Exception as error:  # the parsers raise whatever a damaged file leads them to
            raise Unusable("unreadable mesh") from error
    return closed_surface(np.asarray(mesh.vertices) * scale, np.asarray(mesh.faces))
