import numpy as np
import pytest
import trimesh
from hypothesis import given, strategies as st
from scipy.spatial.transform import Rotation
from scipy.special import sph_harm_y

from amoeboid.analysis.data import HARMONICS
from amoeboid.analysis.numerics import harmonics, in_frames, mesh_shape, polygon_shape, spread_directions
from amoeboid.analysis.numerics.harmonics import deformed

SPHERE = trimesh.creation.icosphere(5)
TETRAHEDRON = (
    np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]]),
    np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]),
)
SEEDS = st.integers(0, 2**32 - 1)


def test_polynomials_are_scipys_harmonics_without_the_condon_shortley_phase():
    points = np.random.default_rng(0).normal(size=(50, 3))
    r = np.linalg.norm(points, axis=1)
    expected = []
    for ell, m in HARMONICS:
        y = sph_harm_y(ell, m, np.arccos(points[:, 2] / r), np.arctan2(points[:, 1], points[:, 0]))
        y = (-1) ** m * np.sqrt(4 * np.pi * (2 if m else 1)) * r**ell * y
        expected += [y.real, y.imag] if m else [y.real]
    np.testing.assert_allclose(harmonics(points), np.transpose(expected), atol=1e-12)


@pytest.mark.parametrize(
    ("length", "stretch", "area"),
    [(0.5, -0.162197, 8.671883), (1.5, 0.136598, 16.918218), (2, 0.255306, 21.478435), (3, 0.466396, 30.893724)],
)
def test_spheroids(length, stretch, area):
    found, _, shape = mesh_shape(SPHERE.vertices * (1, 1, length), SPHERE.faces)
    assert found == pytest.approx(area, rel=4e-4)
    assert shape[0] == pytest.approx(stretch, abs=5e-6)
    assert np.abs(shape[1:]).max() < 1e-4


@pytest.mark.parametrize("subdivided", [False, True])
def test_tetrahedron_is_exact_however_it_is_meshed(subdivided):
    area, centroid, shape = mesh_shape(*(trimesh.remesh.subdivide(*TETRAHEDRON) if subdivided else TETRAHEDRON))
    np.testing.assert_allclose([area, *centroid], [9, 2 / 9, 5 / 9, 8 / 9], atol=1e-13)
    expected = [0.30354138, -0.07927962, -0.17942231, 0.31520159, 0.03531436, -0.07962300]
    np.testing.assert_allclose(shape[[0, 1, 2, 5, 10, 11]], expected, atol=1e-8)


def test_a_small_deformation_is_its_own_shape_variable():
    surfaces = [mesh_shape(points, SPHERE.faces)[2] for points in deformed(SPHERE.vertices, 1e-3 * np.eye(12))]
    np.testing.assert_allclose(np.diag(surfaces), 1e-3, rtol=2e-3)
    outlines = [polygon_shape(points)[2] for points in deformed(spread_directions(2000, 2), 1e-4 * np.eye(4))]
    np.testing.assert_allclose(outlines, 1e-4 * np.eye(4), atol=1e-7)


def test_rectangle_has_its_closed_form():
    area, centroid, shape = polygon_shape(np.array([[0.0, 0], [4, 0], [4, 2], [0, 2]]) + 1e6)
    moment = 2 * (16 / 3 - 4) + 2 * (8 - 2 / 3)  # of x² − y² along the long and the short sides
    np.testing.assert_allclose([area, *centroid], [8, 1e6 + 2, 1e6 + 1])
    np.testing.assert_allclose(shape, [np.sqrt(2) / 3 * (2 * np.pi) ** 2 * moment / 12**3, 0, 0, 0], atol=1e-12)


@given(SEEDS)
def test_turning_the_variables_equals_turning_moving_and_scaling_the_mesh(seed):
    rng = np.random.default_rng(seed)
    vertices, frame = rng.normal(size=(4, 3)), Rotation.random(rng=rng).as_matrix()
    direct = mesh_shape(7 * vertices @ frame.T + 100, TETRAHEDRON[1])[2]
    np.testing.assert_allclose(in_frames(mesh_shape(vertices, TETRAHEDRON[1])[2], frame), direct, atol=1e-9)


@given(SEEDS)
def test_a_mirror_changes_the_sign_of_an_outlines_odd_variables_only(seed):
    outline = np.random.default_rng(seed).normal(size=(3, 2))
    shape = polygon_shape(outline)[2]
    np.testing.assert_allclose(polygon_shape(outline * (1, -1))[2], shape * (1, -1, 1, -1), atol=1e-12)
    turn = Rotation.from_euler("z", seed % 7).as_matrix()[:2, :2]
    np.testing.assert_allclose(in_frames(shape, turn), polygon_shape(outline[::-1] @ turn.T)[2], atol=1e-12)
