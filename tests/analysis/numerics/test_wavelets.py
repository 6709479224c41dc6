import numpy as np
import pytest
import scipy
from hypothesis import given, strategies as st

from amoeboid.analysis.numerics import gaussian_slope, mexican_hat, run_lengths, transform, wavelet_bank, window_starts


def hat(t):
    return 2 / (np.sqrt(3) * np.pi**0.25) * (1 - t**2) * np.exp(-(t**2) / 2)


def slope(t):
    return -2 * (2 / np.pi) ** 0.25 * t * np.exp(-(t**2))


@pytest.mark.parametrize(("sampled", "psi", "scale"), [(mexican_hat, hat, 2), (gaussian_slope, slope, 2 * np.sqrt(2))])
def test_weights_are_the_wavelet_integrated_over_each_frame(sampled, psi, scale):
    literal = [scipy.integrate.quad(lambda t: psi(t / scale), n - 0.5, n + 0.5)[0] for n in range(-15, 16)]
    assert np.allclose(sampled(2, 15), np.array(literal) / np.sqrt(scale), atol=1e-10)


@pytest.mark.parametrize("reach", [2, 7, 15])
def test_a_constant_gives_no_signal(reach):
    assert np.allclose(transform(np.full((40, 1), 5.0), np.arange(5), wavelet_bank(reach)), 0, atol=1e-12)


def test_coefficients_are_sliding_sums():
    series, bank = np.random.default_rng(0).standard_normal((50, 2)), wavelet_bank(6)
    assert np.allclose(transform(series, np.arange(38), bank)[:, 1, 8], np.correlate(series[:, 1], bank[8]))


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=40), st.integers(1, 4))
def test_windows_never_cross_a_gap_and_none_is_missed(rows, size):
    present, joined = np.array(rows).T
    literal = [i for i in range(len(rows) - size + 1) if present[i : i + size].all() and joined[i : i + size - 1].all()]
    assert list(window_starts(*run_lengths(present, joined), size)) == literal
