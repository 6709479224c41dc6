from dataclasses import replace

import numpy as np
import pytest
import scipy
from hypothesis import given, strategies as st

from amoeboid.analysis.kinematics import SECTOR_AXES
from amoeboid.analysis.models import ModelOptions, fit_model
from amoeboid.analysis.models.walk import fit_single_cells
from amoeboid.analysis.models.walk.fit import fit_walk
from amoeboid.analysis.models.walk.likelihood import evaluate, log_likelihood, whole
from amoeboid.analysis.models.walk.moves import GROUP, Moves
from amoeboid.analysis.models.walk.recording import Recording
from amoeboid.analysis.numerics import maximise
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent

FLAWED = PersistentSimulation(frames=25, dimensions=3, drift=(0.5, -0.3, 0.2), gaps=0.2, ragged=True)


def dense_likelihood(tracks, m, walk):
    """The restricted log-likelihood and the drifts, from each movie's whole covariance matrix."""
    total, drifts = 0.0, []
    for movie in tracks.split("movie").values():
        blocks, moves, gaps = [], [], []
        for cell in movie.split("cell").values():
            msd = walk.msd(cell.frame[:, None] - cell.frame)
            blocks.append(-np.diff(np.diff(msd, axis=0), axis=1) / 2)
            moves.append(np.diff(cell.position[:, SECTOR_AXES[m]], axis=0))
            gaps.append(np.diff(cell.frame))
        covariance, move, gap = scipy.linalg.block_diag(*blocks), np.concatenate(moves), np.concatenate(gaps)
        weights = np.linalg.solve(covariance, gap)
        drifts.append(weights @ move / (weights @ gap))
        residual = move - np.outer(gap, drifts[-1])
        constant = np.linalg.slogdet(covariance)[1] + np.log(weights @ gap) + (len(gap) - 1) * np.log(2 * np.pi)
        total -= (move.shape[1] * constant + np.sum(residual * np.linalg.solve(covariance, residual))) / 2
    return total, np.array(drifts)


@given(
    m=st.sampled_from([0, 1]),
    cells=st.sampled_from([1, 4]),
    times=st.tuples(st.floats(-3, 6), st.floats(-3, 2) | st.just(-np.inf)),
    angles=st.tuples(st.floats(0, 1.5), st.floats(0, 1.5)),
    seed=st.integers(0, 99),
)
def test_filter_equals_the_dense_likelihood(m, cells, times, angles, seed):
    tracks = simulate_persistent(replace(FLAWED, cells=cells, movies=2, seed=seed))
    shape = np.array([*times, angles[0] if np.isfinite(times[1]) else 0, angles[1]])
    moves = Moves.of(Recording(tracks, m))
    found = evaluate(moves, shape)
    expected, drifts = dense_likelihood(tracks, m, found.walk)
    assert found.log_likelihood.sum() == pytest.approx(expected, rel=1e-7)
    assert log_likelihood(moves, whole(moves), shape[None, None])[0].item() == pytest.approx(expected, rel=1e-7)
    assert found.drift == pytest.approx(drifts, abs=1e-6)


def test_leaving_a_group_out_equals_dropping_its_tracks():
    tracks = simulate_persistent(replace(FLAWED, cells=15, movies=2))
    moves, shapes = Moves.of(Recording(tracks, 1)), np.array([[[1.0, -1.0, 0.5, 0.3]]])
    rest = Moves.of(Recording(tracks.take_cells(np.isin(np.arange(30), moves.cell[moves.pieces[:, GROUP] != 3])), 1))
    left_out = log_likelihood(moves, np.array([[0, 30, 3]]), shapes)[0]
    assert left_out == pytest.approx(log_likelihood(rest, whole(rest), shapes)[0])


def test_fit_reaches_the_peak_that_a_general_optimiser_finds():
    tracks = simulate_persistent(PersistentSimulation(persistence=(8, 0.7), diffusion=(3, 1), gaps=0.1))
    fit = fit_walk(tracks)
    search = scipy.optimize.minimize(
        lambda shape: -log_likelihood(fit.moves, whole(fit.moves), shape[None, None])[0].item(),
        [2, 0, 1, 0.3],
        method="Nelder-Mead",
    )
    assert fit.model == "two"
    assert fit.fits["two"].log_likelihood.sum() == pytest.approx(-search.fun, abs=1e-3)


def test_scouting_a_sample_ends_at_the_same_peak(monkeypatch):
    tracks = simulate_persistent(PersistentSimulation(cells=200, persistence=(8, 0.7), diffusion=(3, 1)))
    direct = fit_walk(tracks).walk
    monkeypatch.setattr("amoeboid.analysis.models.walk.fit.SCOUTED_MOVES", 2000)
    assert fit_walk(tracks).walk.times == pytest.approx(direct.times, rel=2e-3)


@given(angle=st.floats(0, 6.28), scale=st.floats(-8, 8), drift=st.floats(-50, 50))
def test_fit_ignores_rotation_units_drift_and_the_arrow_of_time(angle, scale, drift):
    tracks = simulate_persistent(PersistentSimulation(cells=10, gaps=0.1))
    moved = ((tracks.position @ [1, 1j] + drift * tracks.frame) * np.exp(1j * angle) * 10**scale)[::-1]
    position, starts = np.column_stack([moved.real, moved.imag]), len(moved) - tracks.starts[::-1]
    other = replace(tracks, position=position, frame=-tracks.frame[::-1], starts=starts)
    walk, same = (fit_walk(given, model="one").walk for given in (tracks, other))
    assert same.times == pytest.approx(walk.times, rel=1e-3)
    assert same.diffusion / 100**scale == pytest.approx(walk.diffusion, rel=1e-3)


def test_a_single_cell_gets_the_fit_that_it_would_get_alone():
    tracks = simulate_persistent(PersistentSimulation(cells=1, movies=3, frames=300, gaps=0.1, speed_spread=0.5))
    alone = [fit_walk(movie, model="one").walk for movie in tracks.split("movie").values()]
    pooled = fit_model(tracks)[1]
    cells = fit_single_cells(pooled.fit, pooled.support)
    assert cells["time"].tolist() == pytest.approx([walk.times[0] for walk in alone], rel=2e-3)
    assert cells["diffusion_5"].tolist() == pytest.approx([walk.diffusion_within(5) for walk in alone], rel=2e-3)


def test_simulations_of_a_fit_keep_the_layout_the_model_and_the_unequal_speeds():
    tracks = simulate_persistent(replace(FLAWED, cells=400, frames=60, speed_spread=0.4, noise=0))
    model = fit_model(tracks, ModelOptions(time_scales="one"))
    copy = model.simulate(np.random.default_rng(0))
    refit = model.refit(copy)
    assert np.array_equal(copy.frame, tracks.frame)
    assert copy.position[copy.starts[:-1]] == pytest.approx(tracks.position[tracks.starts[:-1]], abs=1e-12)
    for m in (0, 1):
        assert refit[m].fit.walk.times == pytest.approx(model[m].fit.walk.times, rel=0.15)
        assert refit[m].fit.drift == pytest.approx(model[m].fit.drift, abs=0.06)
    assert np.log([model[1].fit.scales, refit[1].fit.scales]).std(axis=1) == pytest.approx(0.4, abs=0.05)
    assert model.refit(model.simulate(np.random.default_rng(0), like=tracks))[1].fit.scales.std() < 0.07


def test_newton_climbs_a_curved_valley_and_stops_at_limits():
    def rosenbrock(problems, points):
        x, y = np.moveaxis(points, -1, 0)
        return -((1 - x) ** 2) - 100 * (y - x**2) ** 2

    high = np.array([[5, 5], [0.5, 5]])
    points, _ = maximise(rosenbrock, np.array([[-1.2, 1], [0, 2]]), np.full(2, -5), high)
    assert points == pytest.approx(np.array([[1, 1], [0.5, 0.25]]), abs=0.01)
