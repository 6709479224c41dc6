from dataclasses import asdict, replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from amoeboid.analysis.collective import verdict
from amoeboid.analysis.collective.distance_curve import correlation_by_distance
from amoeboid.analysis.collective.neighbour_tests import NeighbourTests
from amoeboid.analysis.collective.verdict import judge
from amoeboid.analysis.kinematics import Steps
from amoeboid.analysis.simulate.aligning import walkers
from amoeboid.analysis.simulate.planted import walks
from calibration.measure import rates


def literal_z(steps, strict):
    """The local and the strict test, written as their definition."""
    keys = list(zip(steps.cell.tolist(), steps.frame.tolist(), strict=True))
    r = steps.directions()
    for label in (steps.frame, steps.cell):
        r = r - np.array([r[label == value].mean(axis=0) for value in label])
    row = {key: number for number, key in enumerate(keys)}
    used = [row[c, t] for c, t in keys if (c, t - 1) in row and (c, t - 2) in row]
    past = np.array([[r[k - 1], r[k - 2]] for k in used]).transpose(0, 2, 1)
    turns = r[used] - past @ np.linalg.lstsq(past.reshape(-1, 2), r[used].ravel())[0]
    sums = np.zeros((steps.cell.max() + 1,) * 2)
    for k, turn in zip(used, turns, strict=True):
        others = np.flatnonzero((steps.frame == steps.frame[k] - 1) & (steps.cell != steps.cell[k]))
        if len(others) < 24:
            continue
        others = others[np.argsort(np.linalg.norm(steps.end[others] - steps.start[k], axis=1))[:24]]
        weights = np.array([0.75] * 6 + [-0.25] * 18)
        if strict:
            x, y = (steps.end[others] - steps.start[k]).T
            terms = np.column_stack([x**0, x, y, x * x, x * y, y * y])
            weights = weights - terms @ np.linalg.lstsq(terms, weights)[0]
        sums[steps.cell[k], steps.cell[others]] += weights * (r[others] @ turn)
    return sums.sum() / np.sqrt((np.triu(sums + sums.T, 1) ** 2).sum())


def test_neighbour_tests_equal_their_definition_on_tracks_with_gaps():
    tracks = walkers(0, cells=32, frames=20, coupling=0.5)
    steps = Steps.of(tracks.take_rows(np.random.default_rng(0).random(len(tracks.frame)) > 0.08))
    tests = NeighbourTests(steps)
    assert steps.crowd.min() < 25 < steps.crowd.max()
    assert [tests.local(), tests.smooth_removed()] == pytest.approx([literal_z(steps, False), literal_z(steps, True)])


@pytest.mark.parametrize("name", ["100 cells", "3-D, 100 cells", "12 neighbours, 400 cells"])
def test_alignment_is_found(name):
    assert rates(f"alignment: g = 0.6, {name}", 3)["found: alignment"] >= 2 / 3


@pytest.mark.parametrize("name", ["drifting diagonally", "ragged, noisy and rounded"])
def test_independent_cells_give_no_evidence(name):
    assert rates(f"alignment: {name}, 100 cells", 5)["false: coordinated, or alignment"] <= 1 / 5


@pytest.mark.parametrize(
    ("name", "cause"),
    [("shaking stage", "jumps"), ("cue turns", "changing cue"), ("lanes, period 5", "fixed pattern")],
)
def test_the_cause_of_coordinated_motion_is_named(name, cause):
    found = rates(f"alignment: {name}, 100 cells", 5)
    assert (found["coordinated, or alignment"], found["false: alignment"]) == (1, 0)
    assert found[f"found: the cause, {cause}"] >= 3 / 5


@pytest.mark.parametrize(("across", "speed"), [(1, 0), (0, 0.2)])
def test_a_fine_cue_is_not_alignment_even_where_the_strict_test_fires(across, speed):
    def cue(position, frame):
        return np.outer(np.sin(2 * np.pi * (position[:, across] - speed * frame) / 5), [0.6, 0])

    found = judge(Steps.of(walkers(0, cue, cells=900)))
    assert found.z_strict > verdict.FIRES
    assert found.verdict == "coordinated"


@pytest.mark.parametrize("name", ["position noise shared by neighbours", "touching cells merge"])
def test_errors_that_link_neighbours_are_noticed(name):
    found = rates(f"alignment: {name}, 100 cells", 2)
    assert (found["found: position noise"], found["false: alignment"]) == (1, 0)


@settings(max_examples=5)
@given(st.floats(0, 6.28), st.floats(1e-6, 1e6), st.integers(0, 10**12))
def test_the_verdict_ignores_rotation_scale_and_the_first_frame(angle, scale, first):
    tracks = walkers(0, cells=40, frames=25, coupling=1.5)
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    moved = replace(tracks, position=tracks.position @ turn + 100 * scale, frame=tracks.frame + first)
    assert asdict(judge(Steps.of(moved))) == pytest.approx(asdict(judge(Steps.of(tracks))), nan_ok=True)


@pytest.mark.parametrize(
    ("cells", "frames", "enough"), [(9, 60, False), (100, 9, False), (10, 10, True), (100, 10, True)]
)
def test_a_verdict_needs_ten_tracks_and_ten_frames(cells, frames, enough):
    assert (judge(Steps.of(walkers(0, cells=cells, frames=frames))).verdict != "too little data") == enough


def test_a_very_large_movie_is_judged_on_a_part(monkeypatch):
    monkeypatch.setattr(verdict, "MOST_STEPS", 6000)
    found = judge(Steps.of(walkers(0, cells=300, coupling=1)))
    assert (found.sampled, found.verdict, found.steps) == (True, "alignment", 6000)


def test_the_null_band_holds_independent_cells_but_not_aligning_ones():
    scenes = [
        lambda seed: walkers(seed, persistence=5),
        lambda seed: walkers(seed, lambda position, frame: 0.6 * np.array([np.cos(frame / 8), np.sin(frame / 8)])),
        lambda seed: walks(seed, cells=100, frames=60),
    ]
    curves = [correlation_by_distance(Steps.of(scene(seed)), 0) for scene in scenes for seed in range(5)]
    assert 0.88 < np.mean(np.concatenate([curve["correlation"].abs() < curve["null"] for curve in curves])) < 1
    near = correlation_by_distance(Steps.of(walkers(0, coupling=0.6)), 0).query("distance < 1")
    assert len(near) and (near["correlation"] > near["null"]).all()
