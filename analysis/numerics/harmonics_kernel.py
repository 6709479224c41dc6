"""The compiled loops behind `harmonics.mesh_shape` and `polygon_shape`."""

import numpy as np
from numba import njit

from .groups import Array
from .harmonics import solid_harmonics

_polynomials = njit(solid_harmonics, inline="always")


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def mesh_moments(vertices: Array, faces: Array) -> tuple[float, Array, Array]:
    """Area, centroid, and the integrals of the twelve polynomials about it.

    The rule is exact for cubics: −27/48 at a triangle's centre, and 25/48 at the three points (0.6, 0.2, 0.2).
    """
    areas, centres, centroid = np.empty(len(faces)), np.empty((len(faces), 3)), np.zeros(3)
    for face in range(len(faces)):
        a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
        ux, uy, uz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
        vx, vy, vz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
        areas[face] = np.sqrt((uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2 + (ux * vy - uy * vx) ** 2) / 2
        for axis in range(3):
            centres[face, axis] = (a[axis] + b[axis] + c[axis]) / 3
            centroid[axis] += areas[face] * centres[face, axis]
    area = areas.sum()
    centroid /= area
    moments = np.zeros(12)
    for face in range(len(faces)):
        x, y, z = centres[face, 0] - centroid[0], centres[face, 1] - centroid[1], centres[face, 2] - centroid[2]
        middle = _polynomials(x, y, z)
        first = _near_corner(x, y, z, vertices[faces[face, 0]], centroid)
        second = _near_corner(x, y, z, vertices[faces[face, 1]], centroid)
        third = _near_corner(x, y, z, vertices[faces[face, 2]], centroid)
        for column in range(12):
            outer = first[column] + second[column] + third[column]
            moments[column] += areas[face] * (25 * outer - 27 * middle[column])
    return area, centroid, moments / 48


@njit(inline="always")
def _near_corner(x: float, y: float, z: float, corner: Array, origin: Array) -> tuple[float, ...]:
    """The polynomials 0.4 of the way from a face's centre (x, y, z), measured from `origin`, to its `corner`."""
    return _polynomials(
        0.6 * x + 0.4 * (corner[0] - origin[0]),
        0.6 * y + 0.4 * (corner[1] - origin[1]),
        0.6 * z + 0.4 * (corner[2] - origin[2]),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def polygon_moments(vertices: Array) -> tuple[float, float, Array, Array]:
    """Enclosed area, length, centroid of the outline, and the integrals of the four polynomials about it."""
    x, y = vertices[0, 0], vertices[0, 1]
    area, length, first, second, third = 0.0, 0.0, 0j, 0j, 0j
    for i in range(len(vertices)):
        a, b = complex(vertices[i - 1, 0] - x, vertices[i - 1, 1] - y), complex(vertices[i, 0] - x, vertices[i, 1] - y)
        edge = np.sqrt((b - a).real ** 2 + (b - a).imag ** 2)
        area, length = area + (a.conjugate() * b).imag / 2, length + edge
        first += edge / 2 * (a + b)
        second += edge / 3 * (a * a + a * b + b * b)
        third += edge / 4 * (a + b) * (a * a + b * b)
    mean = first * (1 / length)
    square, cube = np.sqrt(2) * (second - mean * first), np.sqrt(2) * (third - mean * (3 * second - 2 * mean * first))
    moments = np.array([square.real, square.imag, cube.real, cube.imag])
    return abs(area), length, np.array([x + mean.real, y + mean.imag]), moments
