"""A compact likeness of a boundary, kept on each row for drawing it and for finding its rear.

It maps the unit sphere (or circle) smoothly onto the boundary, so it follows bent cells and necks, which a radius
per direction cannot. Shape variables never come from it. Its coefficients are measured from the row's position, in
units of the cell's radius.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy

from .. import SURFACE_PREFIX, Array, Tracks
from ..numerics import spread_directions
from .boundary import Boundary, face_areas, resample_outline

DEGREE = {2: 15, 3: 7}
NODES = {2: 128, 3: 400}
# The fit starts stiff, so that it cannot fold, and is let go step by step.
STIFFNESS = (3e-4, 1e-4, 3e-5, 1e-5, 3e-6, 1e-6)


@dataclass(frozen=True, eq=False)
class Template:
    """Nodes on the unit sphere or circle, the triangles or edges between them, and the basis functions there."""

    directions: Array
    faces: Array
    basis: Array
    degrees: Array

    @cached_property
    def projection(self) -> Array:
        """Takes points at the nodes to their coefficients."""
        return np.linalg.pinv(self.basis)

    @cached_property
    def spread(self) -> Array:
        """The covariance of the basis functions over the nodes."""
        return np.cov(self.basis.T)


@cache
def template(dimensions: int, nodes: int | None = None) -> Template:
    directions = spread_directions(nodes or NODES[dimensions], dimensions)
    if dimensions == 2:
        faces = np.column_stack([np.arange(len(directions)), np.roll(np.arange(len(directions)), -1)])
    else:
        faces = scipy.spatial.ConvexHull(directions).simplices.astype(np.int64)
        inward = np.linalg.det(directions[faces]) < 0
        faces[inward] = faces[inward, ::-1]
    return Template(directions, faces, *basis_at(directions))


def basis_at(directions: Array) -> tuple[Array, Array]:
    """The basis functions (directions, terms) at these unit vectors, and the degree of each term."""
    azimuth, top = np.arctan2(directions[:, 1], directions[:, 0]), DEGREE[directions.shape[1]]
    if directions.shape[1] == 2:
        degrees = np.abs(order := np.arange(-top, top + 1))
        waves = np.exp(1j * np.outer(azimuth, order))
    else:
        degrees, order = np.array([(ell, m) for ell in range(top + 1) for m in range(-ell, ell + 1)]).T
        polar = np.arccos(directions[:, 2:])
        waves = np.sqrt(4 * np.pi) * scipy.special.sph_harm_y(degrees, order, polar, azimuth[:, None])
    return np.where(order < 0, waves.imag, waves.real), degrees


def cell_radius(area: Array | float, dimensions: int) -> Array:
    """The radius of the sphere with this surface area, or of the circle that encloses this area."""
    return np.sqrt(area / (4 * np.pi if dimensions == 3 else np.pi))


def fit_preview(boundary: Boundary, origin: Array, radius: float) -> Array:
    """Coefficients (terms, dimensions) of a boundary."""
    vertices = (boundary.vertices - origin) / radius
    if boundary.faces is not None:
        return _shrink_wrap(_even_sample(vertices, boundary.faces))
    return template(2).projection @ resample_outline(vertices, NODES[2])


def as_columns(previews: Array) -> dict[str, Array]:
    """Previews (rows, terms, dimensions) as columns of `Tracks`."""
    return {f"{SURFACE_PREFIX}{number}": column for number, column in enumerate(previews.reshape(len(previews), -1).T)}


def stored_previews(tracks: Tracks) -> Array | None:
    """The inverse of `as_columns`, or None if the tracks did not come from boundaries."""
    if f"{SURFACE_PREFIX}0" not in tracks.columns:
        return None
    terms = len(template(tracks.dimensions).degrees)
    columns = [tracks.columns[f"{SURFACE_PREFIX}{number}"] for number in range(terms * tracks.dimensions)]
    return np.column_stack(columns).reshape(-1, terms, tracks.dimensions)


def _even_sample(vertices: Array, faces: Array) -> Array:
    """About 600 points of a surface of radius 1, however coarse or fine its mesh: its means in small cubes."""
    areas = face_areas(vertices, faces)
    steps = np.arange(6000) + 0.5
    chosen = faces[np.searchsorted(np.cumsum(areas), steps * areas.sum() / len(steps))]
    # A low-discrepancy sequence places the points within their triangles.
    u, v = np.sqrt(steps * 0.7548776662 % 1), steps * 0.5698402910 % 1
    points = np.einsum("cp,pcd->pd", np.array([1 - u, u * (1 - v), u * v]), vertices[chosen])
    cubes = np.floor((points - points.min(axis=0)) / 0.17).astype(np.int64)
    _, cube, counts = np.unique(cubes @ [1, 2**20, 2**40], return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(cube, coordinate) for coordinate in points.T]) / counts[:, None]


def _shrink_wrap(points: Array) -> Array:
    """From the ellipsoid of the points, pull each node to its nearest point, and each point's nearest node to it."""
    sphere = template(3)
    spread, axes = np.linalg.eigh(3 * np.cov(points.T))
    nodes = points.mean(axis=0) + sphere.directions @ (axes * np.sqrt(spread)) @ axes.T
    bending = np.diag((np.maximum(sphere.degrees * (sphere.degrees + 1) - 2, 0)) ** 2.0)
    lifted = np.vstack([-2 * points.T, (points**2).sum(axis=1), np.ones(len(points))]).astype(np.float32)
    for stiffness in STIFFNESS:
        squared = np.column_stack([nodes, np.ones(len(nodes)), (nodes**2).sum(axis=1)]).astype(np.float32) @ lifted
        nearest_node = squared.argmin(axis=0)
        weights = 1 + np.bincount(nearest_node, minlength=len(nodes))
        targets = points[squared.argmin(axis=1)]
        np.add.at(targets, nearest_node, points)
        normal = (sphere.basis.T * weights) @ sphere.basis + stiffness * weights.sum() * bending
        coefficients = np.linalg.solve(normal, sphere.basis.T @ targets)
        nodes = sphere.basis @ coefficients
    return coefficients
