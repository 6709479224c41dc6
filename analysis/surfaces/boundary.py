"""One cell's boundary in one frame: a closed triangle mesh or a polygon, checked and free of pixel staircases."""

from dataclasses import dataclass
from functools import cache
from types import ModuleType

import numpy as np
import scipy

from .. import Array

# Taubin's smoothing: a round moves each vertex towards its neighbours' mean, then slightly further back.
TAUBIN_STEPS, TAUBIN_ROUNDS = (0.5, -0.53), 50
_TAUBIN_RATES = np.tile(TAUBIN_STEPS, TAUBIN_ROUNDS)
# Specks beside the cell are ignored; more than this share outside the largest piece is a cell that fell apart.
LARGEST_PIECE = 0.9
IN_PIECES = "cell in several pieces"


class Unusable(Exception):
    """This boundary gives no shape. The message is the reason under which the frame is counted."""


@dataclass(frozen=True, eq=False)
class Boundary:
    """`vertices` (n, 3) with `faces` (m, 3), or the `vertices` (n, 2) of a polygon in order."""

    vertices: Array
    faces: Array | None = None
    smoothed: bool = False  # whether a staircase was found in the user's own mesh or outline, and removed


def closed_surface(vertices: Array, faces: Array) -> Boundary:
    """Check a mesh as it came from a file. The winding of its faces does not matter."""
    if len(faces) == 0:
        raise Unusable("empty surface")
    if faces.min() < 0 or faces.max() >= len(vertices) or not np.isfinite(vertices[faces]).all():
        raise Unusable("degenerate surface")
    # STL repeats each vertex for every face, and OBJ along texture seams.
    vertices, merged = _distinct_rows(vertices)
    faces = merged[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    if len(faces) < 4:
        raise Unusable("degenerate surface")
    vertices, faces = _largest_piece(vertices, faces)
    ends = np.sort([faces.ravel(), np.roll(faces, 1, axis=1).ravel()], axis=0)
    if (np.unique(ends[0] * len(vertices) + ends[1], return_counts=True)[1] % 2).any():
        raise Unusable("open surface")
    spread = np.linalg.eigvalsh(np.cov(vertices.T))
    if spread[0] <= 1e-8 * spread[2] or 2 * len(_distinct_rows(np.sort(faces, axis=1))[0]) <= len(faces):
        raise Unusable("degenerate surface")
    if _is_voxel_staircase(vertices):
        return Boundary(smooth_surface(vertices, faces), faces, smoothed=True)
    return Boundary(vertices, faces)


def closed_outline(vertices: Array) -> Boundary:
    """Check a polygon as it came from a table. It may run either way round, and may repeat its first vertex."""
    vertices, degenerate, crossing, pixels = kernels().examine(np.ascontiguousarray(vertices, float))
    if degenerate:
        raise Unusable("degenerate outline")
    if crossing:
        raise Unusable("outline crosses itself")
    return Boundary(smooth_outline(resample_outline(vertices, pixels)), smoothed=True) if pixels else Boundary(vertices)


@cache
def kernels() -> ModuleType:
    """`outline_kernels`, which loads numba. An import statement for each outline would take longer than its kernel."""
    from . import outline_kernels

    return outline_kernels


def smooth_surface(vertices: Array, faces: Array) -> Array:
    """Remove the staircase of marching cubes, which would add 8-15% to the area, without shrinking the cell."""
    neighbours = _adjacency(len(vertices), faces)
    mean = scipy.sparse.diags_array(1 / neighbours.sum(axis=1)) @ neighbours
    identity = scipy.sparse.eye_array(len(vertices))
    for step in [((1 - rate) * identity + rate * mean).tocsr() for rate in TAUBIN_STEPS] * TAUBIN_ROUNDS:
        vertices = step @ vertices
    return vertices


def smooth_outline(vertices: Array) -> Array:
    """The same smoothing for a polygon."""
    return kernels().relax(vertices, _TAUBIN_RATES)


def resample_outline(vertices: Array, count: int) -> Array:
    """`count` points at equal distances along a polygon."""
    return kernels().resample(np.ascontiguousarray(vertices), count)


def face_areas(vertices: Array, faces: Array) -> Array:
    a, b, c = vertices[faces.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def _adjacency(count: int, faces: Array) -> "scipy.sparse.csr_array":
    edges = scipy.sparse.coo_array((np.ones(faces.size), (faces.ravel(), np.roll(faces, 1, 1).ravel())), (count, count))
    return (edges + edges.T).tocsr().sign()


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """`np.unique(rows, axis=0, return_inverse=True)`, several times faster."""
    order = np.lexsort(rows.T)
    new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    inverse = np.empty(len(rows), np.int64)
    inverse[order] = np.cumsum(new) - 1
    return rows[order[new]], inverse


def _largest_piece(vertices: Array, faces: Array) -> tuple[Array, Array]:
    _, piece = scipy.sparse.csgraph.connected_components(_adjacency(len(vertices), faces), directed=False)
    areas = np.bincount(piece[faces[:, 0]], face_areas(vertices, faces))
    if areas.max() < LARGEST_PIECE * areas.sum():
        raise Unusable(IN_PIECES)
    kept = piece == areas.argmax()
    return vertices[kept], (np.cumsum(kept) - 1)[faces[kept[faces[:, 0]]]]


def _is_voxel_staircase(vertices: Array) -> bool:
    """Marching cubes on a mask leaves each vertex halfway between voxel centres along exactly one axis."""
    levels = [np.unique(coordinate, return_inverse=True) for coordinate in vertices.T]
    if len(vertices) < 100 or any(len(values) > len(vertices) / 4 for values, _ in levels):
        return False
    halfway = [np.round((values - values[0]) / np.diff(values).min())[which] % 2 == 0 for values, which in levels]
    return bool((np.sum(halfway, axis=0) == 1).all())
