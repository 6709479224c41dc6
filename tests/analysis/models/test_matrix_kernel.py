import numba
import numpy as np
import pytest
import scipy

from amoeboid.analysis.models.linear.matrix_kernel import add_product, padded, set_product
from amoeboid.analysis.models.linear.parameters import StableCoordinates


@numba.njit
def multiply(replaced, added, first, second):
    set_product(replaced, first, second, 2.0)
    add_product(added, first, second, -1.0)


def test_products_equal_numpys_and_touch_nothing_else():
    rng = np.random.default_rng(0)
    for rows, middle, columns in rng.integers(1, 20, (50, 3)):
        width, first = padded.py_func(columns), rng.normal(size=(middle + 1, rows + 1)).T[:rows, 1:]
        second, before = rng.normal(size=(middle + 1, width + 3)), rng.normal(size=(rows + 1, width + 3))
        replaced, added, expected = before.copy(), before.copy(), np.array([before, before])
        multiply(replaced[:, 1 : width + 1], added[:, 1 : width + 1], first, second)
        expected[0, :rows, 1 : width + 1] = 2 * first @ second[:middle, :width]
        expected[1, :rows, 1 : width + 1] -= first @ second[:middle, :width]
        np.testing.assert_allclose([replaced, added], expected, atol=1e-12)


@pytest.mark.parametrize(("positions", "spread", "stiffness"), [(1, 1.0, 0), (2, 1e3, 0), (2, 3.0, 4), (10, 5.0, 1)])
def test_a_frames_transition_is_scipys_exponential(positions, spread, stiffness):
    """From modes that last for a million frames to those that last for a thousandth of one."""
    coordinates = StableCoordinates(np.full(positions, spread), positions, noise=True)
    parameters = coordinates.start + np.random.default_rng(0).normal(0, 0.2, len(coordinates.start))
    layer = positions * (positions + 1) // 2
    parameters[2 * layer] += stiffness  # the logarithm of the first diffusivity's root
    moves, drift = coordinates.discrete(parameters, 3)[0], coordinates.continuous(parameters).drift
    for span, move in enumerate(moves):
        np.testing.assert_allclose(move[positions:], scipy.linalg.expm(2**span * drift), rtol=1e-8, atol=1e-11)
