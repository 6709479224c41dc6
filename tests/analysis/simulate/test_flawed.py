"""The flawed recordings have the answers that their docstrings promise."""

import numpy as np
import pytest

from amoeboid.analysis.simulate import flawed


def msd(tracks, lag, frames=60):
    path = tracks.position.reshape(-1, frames, tracks.dimensions)
    return np.mean((path[:, lag:] - path[:, :-lag]) ** 2, axis=(0, 1))


def fuerth(lag):
    return 32 * (lag - 4 * (1 - np.exp(-lag / 4))) + 0.18


def test_walkers_follow_fuerth_in_the_plane_and_along_a_channel():
    assert msd(flawed.walkers(0, 1000), 10) == pytest.approx([fuerth(10)] * 2, rel=0.06)
    assert msd(flawed.flat(0, 1000), 10) == pytest.approx([fuerth(10), fuerth(10), 0.18], rel=0.06)
    along = np.array([0.75, 0.25]) * (fuerth(10) - 0.18) + 0.18
    assert msd(flawed.in_channels(0, 1000, angle=30), 10) == pytest.approx(along, rel=0.06)


def test_blur_takes_a_third_off_a_brownian_step():
    assert msd(flawed.walkers(0, 300, time=0, noise=0, blur=True), 1) == pytest.approx([8 / 3] * 2, rel=0.04)


def test_wells_have_the_plateau_of_a_disc():
    assert msd(flawed.in_wells(0, 400, 120), 70, 120).sum() == pytest.approx(625, rel=0.06)


def test_the_flow_has_its_stated_speed():
    squares = [msd(flawed.swirling(seed, 50, velocity=0, noise=0), 1).mean() for seed in range(20)]
    assert np.mean(squares) == pytest.approx(4, rel=0.12)


def test_a_stack_holds_its_number_of_cells_in_unbroken_visits():
    tracks = flawed.through_stack(0, 200)
    assert len(tracks.frame) / 60 == pytest.approx(200, rel=0.12)
    assert (tracks.spans == tracks.lengths - 1).all() and np.ptp(tracks.position[:, 2]) < 40


@pytest.mark.parametrize("greedy", [False, True])
def test_linking_errs_only_in_a_crowd(greedy):
    sparse, dense = flawed.walkers(0, field=1e5), flawed.walkers(0, 150, velocity=3, field=300)
    assert flawed.wrong_link_share(sparse, flawed.nearest_linked(sparse, greedy=greedy)) == 0
    assert 0.03 < flawed.wrong_link_share(dense, flawed.nearest_linked(dense, greedy=greedy)) < 0.12


def test_an_experiment_pairs_its_repeats():
    cells = flawed.experiment(0, {"control": 1.0, "drug": 0.5}).cells
    assert cells.groupby(["condition", "repeat"])["movie"].nunique().tolist() == [1] * 6
