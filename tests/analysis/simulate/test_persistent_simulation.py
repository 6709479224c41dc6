import numpy as np
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.errors import InputError
from amoeboid.analysis.models.walk import PersistentWalk
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_chemotaxis, simulate_persistent


@pytest.mark.parametrize("times", [(0.0, 0.0), (6.0, 0.7), (1e4, 0.05)])
def test_simulated_displacements_follow_furths_formula_across_gaps(times):
    frames, cells = np.array([0, 1, 2, 5, 6, 30]), 20_000
    walk = PersistentWalk(times, (2.0, 0.5), 0.4)
    position = walk.simulate(np.tile(frames, cells), np.arange(cells + 1) * 6, 2, np.random.default_rng(0))
    position = position.reshape(cells, 6, 2)
    first, second = np.triu_indices(6, 1)
    lag = frames[second] - frames[first]
    furth = 2 * 0.4**2 + sum(
        2 * d * (lag - t * (1 - np.exp(-lag / t)) if t else lag) for t, d in zip(times, (2, 0.5), strict=True)
    )
    assert walk.msd(lag) == pytest.approx(furth)
    assert ((position[:, second] - position[:, first]) ** 2).mean(axis=(0, 2)) == pytest.approx(furth, rel=0.03)


@given(st.floats(0, 100), st.floats(0, 2))
def test_step_covariance_is_half_the_second_difference_of_the_msd(time, noise):
    walk, lags = PersistentWalk((time, 0.5), (1.0, 2.0), noise), np.arange(12)
    second_difference = walk.msd(lags + 1) - 2 * walk.msd(lags) + walk.msd(lags - 1)
    covariance = walk.step_covariance(lags)
    assert covariance == pytest.approx(second_difference / 2, abs=1e-10)
    assert walk.diffusion_within(5) == pytest.approx(covariance[0] / 2 + covariance[1:6].sum())


def test_flaws_have_the_sizes_asked_for():
    options = PersistentSimulation(cells=3000, dimensions=3, drift=(0.5, -0.2), gaps=0.1, speed_spread=0.4, ragged=True)
    tracks = simulate_persistent(options)
    steps = tracks.increments(tracks.position)[tracks.has_step]
    assert steps.mean(axis=0) == pytest.approx([0.5, -0.2, 0], abs=0.03)
    assert steps.var(axis=0) == pytest.approx(PersistentWalk((3.0,), (3.0,), 0.3).msd(1), rel=0.06)
    assert len(steps) / (len(tracks.frame) - 3000) == pytest.approx(0.9, abs=0.01)
    assert tracks.lengths.min() < 15 and tracks.lengths.max() > 55


def test_shake_moves_all_cells_of_a_movie_together():
    tracks = simulate_persistent(PersistentSimulation(cells=2, movies=2, diffusion=0, noise=0, shake=1))
    steps = np.diff(tracks.position.reshape(4, 60, 2), axis=1)
    assert steps[0] == pytest.approx(steps[1])
    assert np.std(steps[0] - steps[2]) > 1


def test_chemotaxis_climbs_along_x():
    tracks = simulate_chemotaxis()
    assert np.nanmean(tracks.increments(tracks.position), axis=0) == pytest.approx([0.6, 0], abs=0.15)


def test_each_time_needs_its_diffusion_coefficient():
    with pytest.raises(InputError, match="one diffusion coefficient for each"):
        PersistentSimulation(persistence=(6, 0.7))
