import numpy as np
import pytest

from amoeboid.analysis.models.linear import LinearLangevin


def coupled(is_complex=False):
    return LinearLangevin(
        A_x=np.array([[-0.1], [0.2]]),
        A_v=np.array([[-0.7, 0.1], [-0.3, -0.4]]),
        D=np.array([[1.0, 0.3], [0.3, 0.5]]),
        noise=np.array([[0.3, 0.1], [0.1, 0.2]]),
        is_complex=is_complex,
    )


def test_velocity_alone_has_the_steps_of_a_persistent_walk():
    rate, variance, noise = 0.4, 2.0, 0.1
    model = LinearLangevin(
        A_x=np.zeros((1, 0)), A_v=np.array([[-rate]]), D=np.array([[rate * variance]]), noise=np.array([[noise]])
    )
    time = np.abs(np.arange(-1, 8))
    msd = 2 * variance / rate**2 * (rate * time - 1 + np.exp(-rate * time)) + 2 * noise * (time > 0)
    assert model.covariance(np.arange(7))[:, 0, 0] == pytest.approx(np.diff(msd, 2) / 2)
    assert model.long_time_diffusivity == pytest.approx(variance / rate)
    assert model.rates == pytest.approx([rate])
    x, w = model.simulate(np.arange(5), np.array([0, 5]), np.random.default_rng(0))
    assert (x.shape, w.shape) == ((1, 5, 0), (1, 5, 1))


def test_spectrum_is_the_transform_of_the_covariance():
    lags, frequencies = np.arange(-1000, 1001), np.array([-0.3, 0, 0.05, 0.5])
    phases = np.exp(-2j * np.pi * np.outer(frequencies, lags))
    assert coupled().spectrum(frequencies) == pytest.approx(np.tensordot(phases, coupled().covariance(lags), 1))


@pytest.mark.parametrize("is_complex", [False, True])
def test_simulations_have_the_models_covariance_across_gaps_and_none_across_tracks(is_complex):
    model, frame = coupled(is_complex), np.array([3, 4, 5, 9, 10, 11, 12])
    x, w = model.simulate(frame, np.array([0, 5, 7]), np.random.default_rng(0), 100_000)
    assert np.isnan(w[0, :, 0]).tolist() == [False, False, True, False, True, False, True]
    observed = np.concatenate([x, np.roll(x, -1, axis=1) - x, w], axis=2)
    scale = np.sqrt(np.diag(model.covariance(0)[0]))
    for later, earlier in [(0, 0), (1, 0), (0, 1), (3, 0), (3, 3), (5, 3)]:
        measured = observed[:, later].T @ observed[:, earlier].conj() / len(x)
        expected = model.covariance(frame[later] - frame[earlier])[0] * (later != 5)
        assert np.abs((measured - expected) / np.outer(scale, scale)).max() < 0.02


def test_units_of_the_variables_do_not_matter():
    model, scale = coupled(), np.array([1e7, 1e-5])
    scales, observed = np.outer(scale, scale), scale[[0, 0, 1]]
    scaled = LinearLangevin(
        A_x=model.A_x * scale[:, None] / scale[0],
        A_v=model.A_v * scale[:, None] / scale,
        D=model.D * scales,
        noise=model.noise * scales,
    )
    assert scaled.covariance([0, 3]) / np.outer(observed, observed) == pytest.approx(model.covariance([0, 3]))
