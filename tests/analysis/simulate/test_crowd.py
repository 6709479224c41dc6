import numpy as np
import pytest

from amoeboid.analysis.simulate.crowd import Crowd


@pytest.mark.parametrize("dimensions", [2, 3])
def test_cells_drift_towards_immobile_others_as_declared(dimensions):
    crowd = Crowd(cells=60, others=40, frames=2, dimensions=dimensions, velocity=1e-9, velocity_b=0, pull_ab=0.01)
    path = crowd.paths(np.random.default_rng(0))
    apart = (path[60:, 0] - path[:60, :1] + crowd.side / 2) % crowd.side - crowd.side / 2
    distance = np.linalg.norm(apart, axis=2, keepdims=True)
    drift = np.sum(0.01 / (1 + np.exp((distance - 30) / 2)) * apart / distance, axis=1)
    assert np.diff(path[:60], axis=1)[:, 0] == pytest.approx(drift, abs=6e-4)
    assert (path[60:, 0] == path[60:, 1]).all()
