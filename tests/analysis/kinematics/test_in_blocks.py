import numpy as np

from amoeboid import simulate
from amoeboid.analysis.kinematics import sectors_of, variables
from amoeboid.analysis.models.linear import deviations_of
from amoeboid.analysis.models.linear.maximum import likelihood_of
from amoeboid.analysis.numerics import ragged


def test_sectors_are_the_same_when_made_a_few_cells_at_a_time(monkeypatch):
    tracks = simulate("tcells", cells=7, frames=30)
    tracks = tracks.take_rows(np.random.default_rng(0).random(len(tracks.frame)) > 0.1)
    at_once = sectors_of(tracks)
    monkeypatch.setattr(variables, "BLOCK_ROWS", 50)
    for m, sector in sectors_of(tracks).items():
        assert sector.tracks is tracks and sector.variables == at_once[m].variables
        np.testing.assert_allclose(np.hstack([sector.x, sector.w]), np.hstack([at_once[m].x, at_once[m].w]), atol=1e-12)


def test_a_likelihood_is_the_same_when_laid_out_a_few_rows_at_a_time(monkeypatch):
    def costs():
        likelihoods = (likelihood_of(deviations_of(sector), noise=True) for sector in sectors.values())
        return np.concatenate([np.append(*own(own.coordinates.start)) for own in likelihoods])

    tracks = simulate("tcells", cells=7, frames=30)
    sectors = sectors_of(tracks.take_rows(np.random.default_rng(0).random(len(tracks.frame)) > 0.1))
    at_once = costs()
    monkeypatch.setattr(ragged, "CACHED_ROWS", 50)
    np.testing.assert_allclose(costs(), at_once, rtol=1e-9, atol=1e-9)
