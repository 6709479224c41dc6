"""Harmonic polynomials of degree 2 and 3, and the shape variables that are their moments (Low, Eqs. 1-5).

Shape variables are real arrays whose last axis follows `SHAPE_COLUMNS`: twelve numbers for a surface, four for an
outline. A frame is an array (..., dimensions, dimensions) whose rows are unit vectors: (e_x, e_y, polarity axis) in
3-D, and (polarity axis, sideways) in 2-D.
"""

from functools import cache
from math import pi, sqrt
from typing import Any

import numpy as np

from .groups import Array

# The degree l of each shape variable, by the number of dimensions.
DEGREES = {2: np.array([2, 2, 3, 3]), 3: np.array([2] * 5 + [3] * 7)}


def solid_harmonics(x: Any, y: Any, z: Any) -> tuple[Any, ...]:
    """r^l Y_l^m as real and imaginary parts, each of mean square 1 on the unit sphere; no Condon-Shortley phase.

    For m > 0 that is √2 times the complex harmonic of Low's Eq. (1), as in the paper's footnote 2.
    """
    xx, yy, zz = x * x, y * y, z * z
    q, w2_re, w2_im = xx + yy, xx - yy, 2 * x * y
    bend = sqrt(21 / 8) * (4 * zz - q)
    return (
        sqrt(5 / 4) * (2 * zz - q),
        sqrt(15) * z * x,
        sqrt(15) * z * y,
        sqrt(15 / 4) * w2_re,
        sqrt(15 / 4) * w2_im,
        sqrt(7 / 4) * z * (2 * zz - 3 * q),
        bend * x,
        bend * y,
        sqrt(105 / 4) * z * w2_re,
        sqrt(105 / 4) * z * w2_im,
        sqrt(35 / 8) * x * (xx - 3 * yy),
        sqrt(35 / 8) * y * (3 * xx - yy),
    )


def harmonics(points: Array) -> Array:
    """The polynomials at `points` (..., 2 or 3), along a new last axis. In 2-D they are √2 r^l (cos lφ, sin lφ)."""
    if points.shape[-1] == 3:
        return np.stack(solid_harmonics(*np.moveaxis(points, -1, 0)), axis=-1)
    w = points[..., 0] + 1j * points[..., 1]
    square = sqrt(2) * w * w
    cube = square * w
    return np.stack([square.real, square.imag, cube.real, cube.imag], axis=-1)


def normalised(moments: Array, size: Array | float, dimensions: int) -> Array:
    """Shape variables from the integrals of the polynomials over a surface of area `size`, or an outline that long.

    The scale is such that a small deformation r = 1 + εH has the shape variable ε. `size` must broadcast.
    """
    degree = DEGREES[dimensions]
    radius = np.sqrt(size / (4 * pi)) if dimensions == 3 else size / (2 * pi)
    return moments / (size * radius**degree * (degree + (dimensions - 1)))


def shape_variables(points: Array, weights: Array) -> Array:
    """Shape variables about the centroid, along the coordinate axes, from any quadrature of a surface or outline.

    `points` is (..., nodes, dimensions), and `weights` (..., nodes) holds each node's share of area or length.
    """
    size, row = weights.sum(axis=-1, keepdims=True), weights[..., None, :]
    centred = points - row @ points / size[..., None]
    return normalised((row @ harmonics(centred))[..., 0, :], size, points.shape[-1])


def mesh_shape(vertices: Array, faces: Array) -> tuple[float, Array, Array]:
    """Area, surface centroid and shape variables along the coordinate axes, exactly, of a triangle mesh."""
    from .harmonics_kernel import mesh_moments

    area, centroid, moments = mesh_moments(np.ascontiguousarray(vertices, float), np.ascontiguousarray(faces, np.int64))
    return area, centroid, normalised(moments, area, 3)


def polygon_shape(vertices: Array) -> tuple[float, Array, Array]:
    """Enclosed area, centroid of the outline and shape variables along the coordinate axes, exactly, of a polygon."""
    from .harmonics_kernel import polygon_moments

    area, length, centroid, moments = polygon_moments(np.ascontiguousarray(vertices, float))
    return area, centroid, normalised(moments, length, 2)


def in_frames(shape: Array, frames: Array) -> Array:
    """The same shapes' variables along other axes, exactly. The rows of `frames` are the new axes in the old ones."""
    probes, to_weights = _probes(frames.shape[-1])
    return ((shape @ to_weights)[..., None, :] @ harmonics(probes @ np.swapaxes(frames, -1, -2)))[..., 0, :]


def deformed(directions: Array, amplitudes: Array) -> Array:
    """The points r = 1 + Σ amplitude·H along unit `directions` (nodes, dimensions), as (..., nodes, dimensions)."""
    return (1 + amplitudes @ harmonics(directions).T)[..., None] * directions


def spread_directions(count: int, dimensions: int) -> Array:
    """Unit vectors spread evenly: in order round the circle, or on a Fibonacci spiral over the sphere."""
    steps = np.arange(count)
    if dimensions == 2:
        return np.column_stack([np.cos(2 * pi * steps / count), np.sin(2 * pi * steps / count)])
    z, azimuth = 1 - (2 * steps + 1) / count, pi * (3 - sqrt(5)) * steps
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(azimuth), np.sqrt(1 - z * z) * np.sin(azimuth), z])


@cache
def _probes(dimensions: int) -> tuple[Array, Array]:
    """Points, and the map to weights on them that have given moments. Turning the points then turns the moments."""
    probes = spread_directions(16 if dimensions == 3 else 7, dimensions)
    return probes, np.linalg.pinv(harmonics(probes))
