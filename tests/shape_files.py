"""Boundaries through time, written as the files that a lab would have: label movies, meshes and outline tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
import trimesh
from skimage.draw import polygon

from amoeboid.analysis.data import AXES, Array
from amoeboid.analysis.simulate.surfaces import Crawl


def write_label_movie(path: Path, cells: Sequence[Crawl], spacing: Sequence[float], frame_interval: float) -> None:
    """An ImageJ TIFF with the labels 1, 2, ... and voxels of `spacing` (x, y[, z]) µm. Coordinates must be positive."""
    far_corner = np.max([cell.vertices.max(axis=(0, 1)) for cell in cells], axis=0)
    shape, frames = tuple((far_corner / spacing).astype(int)[::-1] + 3), len(cells[0].vertices)

    def planes() -> Iterator[Array]:
        for frame in range(frames):
            image = np.zeros(shape, np.uint16)
            for label, cell in enumerate(cells, start=1):
                image[_covered_voxels(cell.vertices[frame] / spacing, cell.faces)] = label
            yield from image.reshape(-1, *shape[-2:])

    depth = {"axes": "TZYX", "spacing": spacing[2]} if len(shape) == 3 else {"axes": "TYX"}
    tifffile.imwrite(
        path,
        planes(),
        shape=(frames, *shape),
        dtype=np.uint16,
        imagej=True,
        compression="zlib",
        resolution=(1 / spacing[0], 1 / spacing[1]),
        metadata={**depth, "unit": "um", "finterval": frame_interval},
    )


def write_meshes(folder: Path, cells: Sequence[Crawl], suffix: str = "ply") -> None:
    """A folder for each cell, named 1, 2, ..., with a file per frame."""
    for number, cell in enumerate(cells, start=1):
        (folder / str(number)).mkdir(parents=True)
        for frame, vertices in enumerate(cell.vertices):
            trimesh.Trimesh(vertices, cell.faces, process=False).export(folder / str(number) / f"t{frame:04d}.{suffix}")


def outline_table(cells: Sequence[Crawl]) -> pd.DataFrame:
    """`cell, frame, vertex, x, y`."""
    return _long_table(np.array([cell.vertices for cell in cells]), ["cell", "frame", "vertex"])


def uropod_table(cells: Sequence[Crawl]) -> pd.DataFrame:
    """`cell, frame, x, y[, z]`."""
    return _long_table(np.array([cell.uropods for cell in cells]), ["cell", "frame"])


def _long_table(points: Array, levels: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([range(1, len(points) + 1), *map(range, points.shape[1:-1])], names=levels)
    return pd.DataFrame(points.reshape(len(index), -1), index, AXES[: points.shape[-1]]).reset_index()


def _covered_voxels(vertices: Array, faces: Array | None) -> tuple[Array, ...]:
    """Indices ([z,] y, x) of the voxels whose centres lie inside a boundary, which is given in voxels."""
    if faces is None:
        return polygon(vertices[:, 1], vertices[:, 0])
    # A voxel is inside if the surface crosses the column below it an odd number of times.
    low = vertices.min(axis=0).astype(int)
    corners = (vertices - low)[faces]
    reach = int(np.ptp(corners[..., :2], axis=1).max()) + 1
    columns = np.ceil(corners[..., :2].min(axis=1))[:, None] + np.indices((reach, reach)).reshape(2, -1).T
    rays = corners[:, None, :, :2] - columns[:, :, None]
    following, previous = np.roll(rays, -1, axis=2), np.roll(rays, 1, axis=2)
    weights = following[..., 0] * previous[..., 1] - following[..., 1] * previous[..., 0]
    face, column = np.nonzero((weights > 0).all(axis=2) | (weights < 0).all(axis=2))
    heights = np.average(corners[face, :, 2], axis=1, weights=weights[face, column])
    crossings = np.zeros(corners.max(axis=(0, 1)).astype(int)[::-1] + 2, np.uint8)
    np.add.at(crossings, (np.ceil(heights).astype(int), *columns[face, column].astype(int).T[::-1]), 1)
    return tuple((np.argwhere(crossings.cumsum(axis=0) % 2) + low[::-1]).T)
