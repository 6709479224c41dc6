import numpy as np
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.kinematics import BodyMotion, comoving_frames, lab_motion, polarity_axes
from amoeboid.analysis.kinematics.body_frames import body_motion, planar_body_motion


def steps_of(centroid):
    return np.diff(centroid, axis=0, append=np.full((1, centroid.shape[1]), np.nan))


def test_frames_equal_the_published_ones(tcells, reference_data):
    frames = comoving_frames(tcells.position, tcells.vectors("uropod"), tcells.starts)
    motion = body_motion(frames, tcells.increments(tcells.position), "published")
    for cell, name in enumerate(tcells.cells["cell"]):
        rows = slice(*tcells.starts[cell : cell + 2])
        stored = {
            kind: np.load(reference_data / "tcells" / "published" / f"{name}_{kind}.npy")
            for kind in ("cell_axes", "dthetas", "axes_half")
        }
        velocity = np.einsum("tij,tj->ti", stored["axes_half"], np.diff(tcells.position[rows], axis=0))
        assert frames[rows] == pytest.approx(stored["cell_axes"], abs=1e-6)
        assert motion.th[rows][:-1] == pytest.approx(stored["dthetas"] @ (1, 1j), abs=1e-6)
        assert motion.v0[rows][:-1] == pytest.approx(velocity[:, 2], abs=1e-6)
        assert motion.v1[rows][:-1] == pytest.approx(velocity[:, :2] @ (1, 1j), abs=1e-6)


@given(st.integers(0, 1000))
def test_transport_equals_the_step_by_step_formula_across_missing_rows(seed):
    rng = np.random.default_rng(seed)
    centroid, uropod, xaxis = rng.normal(size=(3, 30, 3))
    uropod[[0, 7, 8]] = np.nan
    uropod[20] = centroid[20]
    frames = comoving_frames(centroid, uropod, np.array([0, 12, 30]), xaxis)
    axes = polarity_axes(centroid, uropod)
    assert np.isnan(frames[[0, 7, 8, 20]]).all()
    for rows in ([1, 2, 3, 4, 5, 6, 9, 10, 11], [*range(12, 20), *range(21, 30)]):
        z = axes[rows[0]]
        x = xaxis[rows[0]] - xaxis[rows[0]] @ z * z
        x /= np.linalg.norm(x)
        for row in rows:
            x, z = x - x @ axes[row] / (1 + z @ axes[row]) * (z + axes[row]), axes[row]
            assert frames[row] == pytest.approx(np.array([x, np.cross(z, x), z]), abs=1e-9)


def test_a_reversal_keeps_the_frame_orthonormal_and_gives_no_step():
    centroid = np.zeros((4, 3))
    uropod = np.array([[0, 0, 1.0], [0, 0, -1], [0, 1, 0], [0, -1, 0]])
    frames = comoving_frames(centroid, uropod)
    assert frames @ frames.transpose(0, 2, 1) == pytest.approx(np.broadcast_to(np.eye(3), (4, 3, 3)))
    assert np.isnan(body_motion(frames, steps_of(centroid)).th).tolist() == [True, False, True, True]


@given(st.integers(0, 1000), st.integers(1, 40))
def test_lab_motion_undoes_body_motion(seed, steps):
    rng = np.random.default_rng(seed)
    v0, v1, th = rng.normal(size=steps), *(0.3 * rng.normal(size=(2, steps, 2)) @ (1, 1j))
    lab = lab_motion(BodyMotion(v0, v1, th), rng.normal(size=3), np.eye(3)[[1, 2, 0]], 9.0)
    frames = comoving_frames(lab.centroid, lab.uropod, xaxis=lab.xaxis)
    assert frames[:, 0] == pytest.approx(lab.xaxis, abs=1e-9)
    assert np.array(body_motion(frames, steps_of(lab.centroid)))[:, :-1] == pytest.approx(np.array([v0, v1, th]))


def test_a_cell_that_follows_a_circle_turns_left_and_does_not_slip():
    angle = 0.2 * np.arange(9)
    centroid, axes = np.column_stack([np.sin(angle), -np.cos(angle)]), np.column_stack([np.cos(angle), np.sin(angle)])
    motion = np.array(planar_body_motion(axes, steps_of(centroid)))[:, :-1]
    assert np.transpose(motion) == pytest.approx(np.tile([2 * np.sin(0.1), 0, 0.2], (8, 1)))
