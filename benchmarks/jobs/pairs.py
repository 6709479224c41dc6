"""The test of a pair of quantities by quadrature, against the paper's 5e6 trials, on the paper's track lengths."""

import numpy as np

from amoeboid.analysis.variability.pairs import pair_p
from benchmarks.race import Race

PEER = "5e6 vectorised trials"
SIZES = np.array([68, 116, 216, 216, 94, 216, 216, 190, 216, 216])
TRIALS, BATCH = 5_000_000, 20_000


def by_trials(measured, covariance, sizes, trials=TRIALS):
    """The paper's procedure. `covariance` (cells, 2, 2) is N Σ of each cell."""
    rng, w = np.random.default_rng(0), sizes / sizes.sum()
    (a, _), (b, c) = np.linalg.cholesky(covariance / sizes[:, None, None]).transpose(1, 2, 0)
    null = 0
    for _ in range(trials // BATCH):
        first, second = rng.standard_normal((2, BATCH, len(sizes)))
        x, y = a * first, b * first + c * second
        mx, my = x @ w, y @ w
        xx, yy = measured[0, 0] - (x * x) @ w + mx * mx, measured[1, 1] - (y * y) @ w + my * my
        xy = measured[0, 1] - (x * y) @ w + mx * my
        null += np.count_nonzero((xx <= 0) | (xx * yy <= xy * xy))
    return null / trials


def example(sizes, excess):
    """Short tracks have less than their share of variance, so that K′ is not exactly a Wishart matrix."""
    first, second = 1 - 20 / sizes, 1 - 5 / sizes
    crossed = 0.4 * np.sqrt(first * second)
    covariance = np.array([[first, crossed], [crossed, second]]).transpose(2, 0, 1)
    return np.array([[1.2, 0.3], [0.3, 1.1]]) * excess * (len(sizes) - 1) / sizes.sum(), covariance


def races():
    measured, covariance = example(SIZES, 2.8)

    def check(ours, peers):
        if not abs(ours / peers[PEER] - 1) < 0.1:
            raise AssertionError(f"p is {ours:.3g} by quadrature and {peers[PEER]:.3g} by trials")
        return f"p = {ours:.3g}, against {peers[PEER]:.3g}"

    yield Race(
        job="Test of one pair of quantities, 10 cells",
        ours=lambda: pair_p(measured[None], covariance[:, None], SIZES, np.arange(len(SIZES)))[0][0],
        peers={PEER: lambda: by_trials(measured, covariance, SIZES)},
        goal=500,
        check=check,
    )
