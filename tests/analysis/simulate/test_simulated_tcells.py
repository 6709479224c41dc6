import json

import numpy as np
import pytest

from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.simulate import APPENDIX_A
from amoeboid.analysis.simulate.tcells import MEANS, TCellSimulation, simulate_tcells


def test_the_matrices_are_the_printed_ones(reference_data):
    printed = json.loads((reference_data / "tcells" / "expected.json").read_text())["appendix_a"]
    for m, model in APPENDIX_A.items():
        for name in ("A_x", "A_v", "D"):
            assert getattr(model, name).tolist() == printed[f"m={m}"][name]["paper"]


def test_lab_coordinates_give_back_the_model():
    tracks = simulate_tcells(TCellSimulation(cells=20, frames=2000, variability=0))
    assert tracks.level == "shape"
    for m, sector in sectors_of(tracks).items():
        observed = np.hstack([sector.x, tracks.increments(sector.x), sector.w])[tracks.has_step]
        if m == 0:
            assert observed.mean(axis=0)[[0, 1, 4]] == pytest.approx(MEANS[:3], abs=0.01)
            observed -= observed.mean(axis=0)
        expected = APPENDIX_A[m].covariance(0)[0]
        scale = np.sqrt(np.diag(expected))
        assert np.abs((observed.T @ observed.conj() / len(observed) - expected) / np.outer(scale, scale)).max() < 0.1


def test_gaps_keep_every_cell():
    tracks = simulate_tcells(TCellSimulation(cells=3, frames=200, gaps=0.3))
    assert len(tracks.cells) == 3
    assert 360 < len(tracks.frame) < 480
