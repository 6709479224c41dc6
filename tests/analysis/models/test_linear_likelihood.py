import numpy as np
import pytest
from hypothesis import given, strategies as st

from amoeboid.analysis.models.linear import likelihood as linear_sde_likelihood
from amoeboid.analysis.models.linear.likelihood import Likelihood
from amoeboid.analysis.models.linear.parameters import StableCoordinates

SIZES = st.sampled_from([(0, 1), (0, 2), (1, 0), (2, 0), (1, 1), (2, 1), (2, 2), (3, 1)])
KINDS = st.sampled_from(["real", "complex", "own means"])
SEEDS = st.integers(0, 10_000)


def ragged_case(size, kind, noise, seed):
    """Long complete runs, short and huge gaps, single missing values, and a track of one point."""
    rng, (p, q) = np.random.default_rng(seed), size
    tracks = [np.r_[:70, 72:130, 10**9 : 10**9 + 4], np.array([5]), np.flatnonzero(rng.random(40) > 0.4), np.r_[3:30]]
    frame, starts = np.concatenate(tracks), np.cumsum([0, *map(len, tracks)])
    values = rng.standard_normal((len(frame), p + q, 2)) @ ([1, 1j] if kind == "complex" else [1, 0])
    values[-20:][rng.random((20, p + q)) < 0.2] = np.nan
    x, w = values[:, :p], values[:, p:]
    w[np.diff(frame, append=0) != 1] = np.nan
    w[starts[1:] - 1] = np.nan
    likelihood = Likelihood(x, w, frame, starts, np.ones(p + q), own_means=kind == "own means", noise=noise)
    start = likelihood.coordinates.start
    return likelihood, start + 0.3 * rng.standard_normal(len(start)), (values, frame, starts)


def dense_cost(model, values, frame, own_means):
    """Minus the Gaussian log density of one track, from its whole covariance matrix, less the constant."""
    row, variable = np.nonzero(np.isfinite(values))
    if not len(row):
        return 0.0
    lags, which = np.unique(frame[row, None] - frame[row], return_inverse=True)
    observed = np.where(variable < model.positions, variable, variable + model.positions)
    covariance = model.covariance(lags)[which, observed[:, None], observed]
    data, precision = values[row, variable], np.linalg.inv(covariance)
    cost = np.linalg.slogdet(covariance)[1]
    if own_means:
        design = 1.0 * (variable[:, None] == np.unique(variable))
        information = design.T @ precision @ design
        data = data - design @ np.linalg.solve(information, design.T @ precision @ data)
        cost += np.linalg.slogdet(information)[1]
    return (cost + (data.conj() @ precision @ data).real) * (1 if model.is_complex else 0.5)


@given(SIZES, KINDS, st.booleans(), SEEDS)
def test_the_filter_gives_the_dense_gaussian_likelihood(size, kind, noise, seed):
    likelihood, parameters, (values, frame, starts) = ragged_case(size, kind, noise, seed)
    tracks = zip(np.split(values, starts[1:-1]), np.split(frame, starts[1:-1]), strict=True)
    expected = sum(dense_cost(likelihood.model(parameters), *track, kind == "own means") for track in tracks)
    assert likelihood.unpenalised(parameters)[0] == pytest.approx(expected, rel=1e-9)


@given(SIZES, KINDS, st.booleans(), SEEDS)
def test_the_gradient_is_the_slope_of_the_cost(size, kind, noise, seed):
    likelihood, parameters, _ = ragged_case(size, kind, noise, seed)
    slopes = [
        (likelihood(parameters + h)[0] - likelihood(parameters - h)[0]) / 2e-5 for h in 1e-5 * np.eye(len(parameters))
    ]
    assert likelihood(parameters)[1] == pytest.approx(slopes, abs=1e-6 * np.abs(slopes).max())


@given(SIZES, SEEDS)
def test_every_point_is_a_stable_model_with_the_covariance_it_was_built_from(size, seed):
    coordinates = StableCoordinates(np.full(size[0], 3.0), sum(size), noise=True)
    parameters = coordinates.start + np.random.default_rng(seed).standard_normal(len(coordinates.start))
    model, built = coordinates.model(parameters, np.ones(sum(size)), False), coordinates.continuous(parameters)
    assert model.rates[0].real > 0
    assert model.state_covariance == pytest.approx(built.covariance, abs=1e-6 * built.covariance.max())


def test_batches_on_threads_add_up(monkeypatch):
    likelihood, parameters, _ = ragged_case((2, 1), "own means", True, 0)
    cost, gradient = likelihood(parameters)
    monkeypatch.setattr(linear_sde_likelihood, "BATCH_STEPS", 40)
    assert likelihood(parameters)[0] == pytest.approx(cost)
    assert likelihood(parameters)[1] == pytest.approx(gradient)


def test_a_long_track_is_cut_into_pieces_that_cover_it():
    x = np.random.default_rng(0).standard_normal((50_010, 1))
    starts = np.array([0, 10, 50_010])
    likelihood = Likelihood(x, x[:, :0], np.arange(50_010), starts, np.ones(1), own_means=False, noise=True)
    assert likelihood.track.tolist() == [0, 1, 1, 1]
    assert likelihood.sizes.tolist() == [10, 16_666, 16_667, 16_667]
