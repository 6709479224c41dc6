"""The shape variables of the surface r = 1 + Σ amplitude·H, for many amplitudes at once (Low, Eq. 51)."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ... import Array
from ...numerics import DEGREES, harmonics, normalised

RINGS = 12  # Gauss nodes in cos θ, each with twice as many in φ
CHUNK = 256  # surfaces at a time, so that they stay in the cache


class Surfaces(NamedTuple):
    shape: Array  # (surfaces, 12), about each surface's own centroid
    radii: Array  # (surfaces, 3): the least and the greatest r, and the distance from the origin to the centroid


def radial_surfaces(amplitudes: Array) -> Surfaces:
    """`amplitudes` is (surfaces, 12), in the order of the shape variables. Small ones map to themselves."""
    parts = [_surfaces(amplitudes[first : first + CHUNK]) for first in range(0, len(amplitudes), CHUNK)]
    return Surfaces(*map(np.concatenate, zip(*parts, strict=True)))


def _surfaces(amplitudes: Array) -> Surfaces:
    directions, weights, values, gradients, tangents = _nodes()
    r = 1 + amplitudes @ values.T
    squared = r * r
    area = weights * np.sqrt(squared * (squared + (amplitudes @ tangents[0]) ** 2 + (amplitudes @ tangents[1]) ** 2))
    size, second = area.sum(axis=1), area * squared
    centroid = (area * r) @ directions / size[:, None]
    # For a homogeneous polynomial, Taylor's series about the centroid c ends after a few terms:
    # ∫H(p − c) = ∫H(p) − size·H(c) in degree 2, and ∫H(p) − c·∫∇H(p) + 2 size·H(c) in degree 3.
    at_centroid = size[:, None] * harmonics(centroid)
    shift = np.einsum("sa,ask->sk", centroid, second @ gradients)
    moments = np.where(DEGREES[3] == 2, second @ values - at_centroid, (second * r) @ values - shift + 2 * at_centroid)
    radii = np.column_stack([r.min(axis=1), r.max(axis=1), np.linalg.norm(centroid, axis=1)])
    return Surfaces(normalised(moments, size[:, None], 3), radii)


@cache
def _nodes() -> tuple[Array, Array, Array, Array, Array]:
    """Directions, their solid angles, the harmonics there, their gradients, and their slopes along θ and φ."""
    cosines, weights = np.polynomial.legendre.leggauss(RINGS)
    z, azimuth = (grid.ravel() for grid in np.meshgrid(cosines, np.arange(2 * RINGS) * np.pi / RINGS, indexing="ij"))
    around = np.column_stack([-np.sin(azimuth), np.cos(azimuth), 0 * z])
    directions = np.column_stack([np.sqrt(1 - z * z) * np.cos(azimuth), np.sqrt(1 - z * z) * np.sin(azimuth), z])
    step = 1e-20  # a complex step differentiates a polynomial without rounding error
    gradients = harmonics(directions + 1j * step * np.eye(3)[:, None]).imag / step
    tangents = np.einsum("tna,ank->tkn", np.array([np.cross(around, directions), around]), gradients)
    return directions, np.repeat(weights, 2 * RINGS) * np.pi / RINGS, harmonics(directions), gradients, tangents
