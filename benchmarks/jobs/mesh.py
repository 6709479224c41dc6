"""A mesh to its shape variables, against pyshtools' least-squares fit of the radius to degree 3."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyshtools

from amoeboid.analysis.data import HARMONICS, Array
from amoeboid.analysis.numerics import mesh_shape
from amoeboid.analysis.numerics.harmonics import deformed
from amoeboid.analysis.surfaces import template
from benchmarks.race import Race

MESHES, VERTICES = 200, 1200  # 2,396 faces, as the published T-cell surfaces have
# The fit's coefficients equal the shape variables only to first order, so the deformations are small.
DEFORMATION = 0.005


def races() -> list[Race]:
    sphere = template(3, VERTICES)
    meshes = 9 * deformed(sphere.directions, np.random.default_rng(0).normal(0, DEFORMATION, (MESHES, 12))) + 50
    return [
        Race(
            job=f"Shape variables of {MESHES} meshes of {len(sphere.faces):,} faces",
            ours=lambda: np.array([mesh_shape(vertices, sphere.faces)[2] for vertices in meshes]),
            peers={"pyshtools": lambda: np.array([_fitted(vertices) for vertices in meshes])},
            goal=3,
            check=_check,
        )
    ]


def _fitted(vertices: Array) -> Array:
    x, y, z = (vertices - vertices.mean(axis=0)).T
    radius = np.sqrt(x * x + y * y + z * z)
    latitude, longitude = np.degrees(np.arcsin(z / radius)), np.degrees(np.arctan2(y, x))
    return pyshtools.expand.SHExpandLSQ(radius, latitude, longitude, 3)[0]


def _check(ours: Array, peers: Mapping[str, Any]) -> str:
    fits = peers["pyshtools"] / peers["pyshtools"][:, :1, :1, :1]
    theirs = np.column_stack([fits[:, part, ell, m] for ell, m in HARMONICS for part in range(2 if m else 1)])
    difference = np.sqrt(np.mean((ours - theirs) ** 2)) / DEFORMATION
    if not difference < 0.05:
        raise AssertionError(f"the coefficients differ by {difference:.1%} of their size")
    return f"equal to first order: RMS difference {difference:.1%} on nearly round cells"
