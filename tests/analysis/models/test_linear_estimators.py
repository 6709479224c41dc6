import json
from dataclasses import replace

import numpy as np
import pytest

from amoeboid.analysis.errors import UnsuitableData
from amoeboid.analysis.inference import typical_span
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.models.linear import (
    fit_linear,
    has_memory,
    intervals as langevin_intervals,
    match_moments,
    points_per_cell,
    uncertainty_of,
)
from amoeboid.analysis.simulate import APPENDIX_A
from tests.analysis.models.sectors import draw, persistent_velocity, relaxing_position, with_noise


def analyse(sector, rng):
    maximum = fit_linear(sector, noise=True)
    uncertainty = uncertainty_of(maximum, rng)
    points = points_per_cell(sector)
    times, resolved = uncertainty.times(typical_span(points - 1, points))
    return maximum, uncertainty, times, resolved


@pytest.fixture(scope="module")
def expected(reference_data):
    return json.loads((reference_data / "tcells" / "expected.json").read_text())


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("m", [0, 1, 2])
@pytest.mark.parametrize("noise", [False, True])
def test_likelihood_times_of_the_t_cells(tcells, expected, m, noise):
    times = expected["maximum_likelihood"]["with_noise" if noise else "no_noise"][f"m={m}"]["pooled"]
    assert 4.17 / fit_linear(sectors_of(tcells)[m], noise=noise).process.rates.real[:2] == pytest.approx(times, rel=0.1)


@pytest.mark.parametrize("m", [0, 1, 2])
def test_moment_matching_gives_the_rates_of_appendix_a(tcells, expected, m):
    printed = -np.array(expected["appendix_a"][f"m={m}"]["eigenvalues_re"]["paper"])
    assert match_moments(sectors_of(tcells)[m]).process.rates.real == pytest.approx(printed, rel=0.12)


@pytest.mark.parametrize("m", [0, 2])
def test_both_estimators_find_the_truth_in_long_tracks_with_gaps(m, rng):
    truth = APPENDIX_A[m]
    sector, scale = draw(truth, m, 4, 30_000, rng, gaps=0.002), np.sqrt(truth.D.diagonal())
    for fit in fit_linear(sector, noise=False), match_moments(sector):
        assert fit.rates[0].real == pytest.approx(truth.rates[0].real, rel=0.1)
        assert np.abs((fit.process.D - truth.D) / np.outer(scale, scale)).max() < 0.05
        assert np.abs((fit.process.A_v - truth.A_v) * scale / scale[:, None]).max() < 0.05


def test_noise_is_found_and_ignoring_it_shortens_the_time(rng):
    sector = draw(replace(persistent_velocity(5), noise=np.eye(1)), 1, 100, 200, rng, gaps=0.05)
    model = fit_linear(sector).process
    assert (1 / model.rates[0].real, model.noise[0, 0]) == pytest.approx((5, 1), rel=0.1)
    assert 1 / fit_linear(sector, noise=False).process.rates[0].real < 2.5


def test_an_error_shared_by_variables_does_not_bias_the_times(rng):
    truth = replace(APPENDIX_A[2], noise=5e-5 * np.array([[1, -0.9], [-0.9, 1]]))
    model = fit_linear(draw(truth, 2, 20, 1000, rng)).process
    assert model.noise == pytest.approx(truth.noise, rel=0.05)
    assert model.rates[0].real == pytest.approx(truth.rates[0].real, rel=0.15)


def test_units_and_azimuth_do_not_matter(rng):
    sector = draw(with_noise(APPENDIX_A[1]), 1, 5, 100, rng)
    turned = replace(sector, x=sector.x * [1e9, 1] * np.exp(0.7j), w=sector.w * [1, 1e-7] * np.exp(0.7j))
    assert fit_linear(turned).process.rates == pytest.approx(fit_linear(sector).process.rates, rel=0.01)


def test_each_cells_means_do_not_matter_and_return_in_simulations(rng):
    sector = draw(APPENDIX_A[0], 0, 5, 200, rng, gaps=0.1)
    offset = 100.0 * sector.tracks.cell_index[:, None]
    shifted = replace(sector, x=sector.x + offset, w=sector.w - offset)
    shifted.x[7, 0] = sector.x[7, 0] = np.nan
    fit = fit_linear(shifted)
    assert fit.rates == pytest.approx(fit_linear(sector).process.rates, rel=0.01)
    for simulated in fit.simulate(rng, 2):
        assert simulated.x == pytest.approx(shifted.x, abs=2, nan_ok=True)
        assert simulated.w == pytest.approx(shifted.w, abs=2, nan_ok=True)


def test_too_few_points_are_refused(rng):
    for estimator in fit_linear, match_moments:
        with pytest.raises(UnsuitableData):
            estimator(draw(APPENDIX_A[2], 2, 2, 5, rng))


def test_intervals_cover_the_pooled_time_of_unequal_cells(rng):
    """Their amplitudes differ, which an interval from the likelihood's curvature alone would miss."""
    held = 0
    for _ in range(40):
        sector = draw(persistent_velocity(3), 1, 12, 80, rng)
        amplitude = np.exp(0.8 * rng.standard_normal(12)).repeat(80)[:, None]
        times = analyse(replace(sector, w=sector.w * amplitude), rng)[2]
        held += times.low[0] < 3 < times.high[0]
    assert held >= 34


def test_one_newton_step_gives_the_jackknife_of_many_cells(rng, monkeypatch):
    maximum = fit_linear(draw(with_noise(persistent_velocity(3)), 0, 200, 260, rng, 0.3), noise=True)
    quick = uncertainty_of(maximum, rng).left_out.acceleration.std()
    monkeypatch.setattr(langevin_intervals, "ONE_STEP_POINTS", np.inf)
    assert quick == pytest.approx(uncertainty_of(maximum, rng).left_out.acceleration.std(), rel=0.1)


def test_growing_samples_lead_to_the_maximum_of_all_the_data(rng):
    maximum = fit_linear(draw(with_noise(APPENDIX_A[2]), 2, 100, 150, rng, 0.1), noise=True)
    direct = maximum.likelihood.minimise(maximum.likelihood.coordinates.start)
    assert (
        maximum.likelihood.minimise(maximum.parameters).cost
        <= maximum.likelihood(maximum.parameters)[0]
        < direct.cost + 0.05
    )


def test_times_out_of_reach_get_a_bound(rng):
    *_, slow, resolved = analyse(draw(relaxing_position(10_000), 0, 20, 50, rng), rng)
    assert not resolved[0]
    assert 5 < slow.low[0] <= 49
    assert slow.high[0] == np.inf
    *_, fast, resolved = analyse(draw(persistent_velocity(0.05), 0, 20, 50, rng), rng)
    assert not resolved[0]
    assert fast.low[0] == 0
    assert 0.5 <= fast.high[0] < 3


def test_memory_is_not_an_artefact_of_short_tracks(rng):
    sector = draw(relaxing_position(2), 0, 500, 4, rng)
    assert has_memory(sector).all()
    assert has_memory(replace(sector, x=rng.standard_normal((2000, 500)))).mean() < 0.03
