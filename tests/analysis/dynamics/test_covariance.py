from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.dynamics.covariance import CovarianceOptions, covariance, covariance_functions
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.models import about_own_means
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.tcells import APPENDIX_A, TCellSimulation, simulate_tcells


@pytest.mark.parametrize("m", [0, 1, 2])
def test_covariances_equal_direct_sums_on_ragged_tracks_with_gaps(m):
    tracks = simulate_tcells(TCellSimulation(cells=6, frames=50, gaps=0.15))
    tracks = tracks.take_rows(tracks.frame <= 9 * tracks.cell_index)
    sector = sectors_of(tracks)[m]
    series = pd.DataFrame(np.hstack([sector.x, sector.w]), tracks.frame, [v.name for v in sector.variables])
    cells = [own - own.mean() if m == 0 else own for _, own in series.groupby(tracks.cell_index)]
    table = covariance_functions(sector, 6)
    assert len(table) == 7 * series.shape[1] ** 2
    for row in table.itertuples():
        means, weights = [], []
        for cell in cells:
            later, earlier = (cell[name].dropna().to_dict() for name in (row.first, row.second))
            if terms := [later[t + row.lag] * np.conj(b) for t, b in earlier.items() if t + row.lag in later]:
                means.append(np.mean(terms))
                weights.append(len(cell))
        assert row.real + 1j * row.imag == pytest.approx(np.average(means, weights=weights), rel=1e-9, abs=1e-15)


def test_lag_zero_is_table_1(tcells):
    table = covariance(tcells, CovarianceOptions(fit_model=False)).tables["covariance"]
    row = table.query("first == 's21' and second == 's21' and lag == 0").iloc[0]
    assert [row["real"], row["high"] - row["real"]] == pytest.approx([8.7e-3, 2.8e-3], abs=5e-5)


def test_the_shift_by_own_means_equals_centring_the_full_covariance_matrix():
    lengths, lags, function = (5, 12), np.arange(8), APPENDIX_A[0].covariance
    rows = [(cell, frame, 0.0, 0.0) for cell, length in enumerate(lengths) for frame in range(length)]
    tracks = Tracks.from_table(pd.DataFrame(rows, columns=["cell", "frame", "x", "y"]))
    centred = {}
    for n in lengths:
        full = function(np.subtract.outer(range(n), range(n)).ravel()).reshape(n, n, 5, 5)
        centred[n] = np.einsum("st,tuij,uv->svij", np.eye(n) - 1 / n, full, np.eye(n) - 1 / n)
    for lag, found in zip(lags, about_own_means(function, lags, tracks), strict=True):
        reaching = [n for n in lengths if n > lag]
        expected = [np.diagonal(centred[n], -lag).mean(axis=-1) for n in reaching]
        assert found == pytest.approx(np.average(expected, axis=0, weights=reaching), abs=1e-12)


def largest_miss(table):
    variance = table.query("first == second and lag == 0").set_index("first")["real"]
    scale = np.sqrt(variance[table["first"]].to_numpy() * variance[table["second"]].to_numpy())
    return np.max(np.abs(table["real"] - table["model"]).to_numpy() / scale)


def test_the_model_follows_short_simulated_tracks_with_shapes():
    tracks = simulate_tcells(TCellSimulation(cells=120, frames=50))
    assert largest_miss(covariance(tracks, CovarianceOptions(max_lag=12)).tables["covariance"]) < 0.1


def test_the_model_follows_drifting_tracks_in_3d():
    tracks = simulate_persistent(PersistentSimulation(cells=200, frames=50, dimensions=3, drift=(2, 0), noise=0.5))
    table = covariance(tracks, CovarianceOptions(max_lag=10)).tables["covariance"]
    assert set(table["first"]) == {"vxy", "vz"}
    assert largest_miss(table) < 0.05


def test_a_failed_fit_leaves_the_measured_curves():
    tracks = simulate_persistent(PersistentSimulation(cells=3, frames=10))
    result = covariance(replace(tracks, position=np.zeros_like(tracks.position)))
    assert "No model is drawn" in result.warnings[0]
    assert (result.tables["covariance"]["real"] == 0).all()
