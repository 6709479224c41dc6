from dataclasses import replace

import numpy as np
import pytest
import scipy

import amoeboid
from amoeboid.analysis.kinematics import sectors_of
from amoeboid.analysis.models import ModelOptions
from amoeboid.analysis.models.linear import WithSlowPart, fit_linear, fit_supported
from amoeboid.analysis.models.linear.support import with_slow_part
from amoeboid.analysis.simulate import APPENDIX_A
from amoeboid.analysis.simulate.unpolarised import Wobble
from tests.analysis.models.sectors import draw, relaxing_position, with_noise


def slowed(model, time, share=1.0):
    p = model.positions
    own = {name: getattr(model, name) for name in ("A_x", "A_v", "D", "noise", "is_complex")}
    return WithSlowPart(**own, slow=share * model.state_covariance[:p, :p], slow_time=time)


def test_the_filter_gives_the_dense_gaussian_likelihood_and_its_gradient():
    sector = draw(slowed(with_noise(replace(APPENDIX_A[1], is_complex=False)), 30), 1, 1, 70, np.random.default_rng(0))
    kept = np.delete(np.arange(70), [9, 20, 21, 22])
    w = np.where(np.diff(kept, append=0)[:, None] == 1, sector.w[kept], np.nan)
    fit = with_slow_part(fit_linear(replace(sector, x=sector.x[kept], w=w, tracks=sector.tracks.take_rows(kept))))
    likelihood, point = fit.likelihood, fit.parameters + 0.05
    shown, values = [0, 1, 4, 5], np.hstack([fit.sector.x, w]) / likelihood.scale
    blocks = likelihood.model(point).covariance(np.subtract.outer(kept, kept).ravel())[:, shown][:, :, shown]
    blocks /= np.outer(likelihood.scale, likelihood.scale)
    seen = np.isfinite(values.ravel())
    dense = blocks.reshape(66, 66, 4, 4).transpose(0, 2, 1, 3).reshape(264, 264)[seen][:, seen]
    expected = -scipy.stats.multivariate_normal(cov=dense).logpdf(values.ravel()[seen])
    cost, gradient = likelihood.unpenalised(point)
    assert cost + seen.sum() / 2 * np.log(2 * np.pi) == pytest.approx(expected, rel=1e-7)
    nudges = 1e-6 * np.eye(len(point))
    slopes = [(likelihood.unpenalised(point + n)[0] - likelihood.unpenalised(point - n)[0]) / 2e-6 for n in nudges]
    np.testing.assert_allclose(gradient, slopes, atol=1e-4)


def test_the_spectrum_is_the_transform_of_the_covariance():
    model, lags, frequencies = slowed(with_noise(relaxing_position(2)), 9), np.arange(-300, 301), np.array([0.02, 0.3])
    phases = np.exp(-2j * np.pi * np.outer(frequencies, lags))
    np.testing.assert_allclose(model.spectrum(frequencies), np.tensordot(phases, model.covariance(lags), 1))


@pytest.mark.parametrize("m", [0, 2])
def test_a_slow_part_is_fitted_where_there_is_one_and_only_there(m):
    fast, rng = replace(relaxing_position(2), is_complex=m > 0), np.random.default_rng(0)
    fit = fit_supported(draw(slowed(fast, 25), m, 60, 250, rng), ModelOptions())
    assert 1 / fit.rates[0].real == pytest.approx(25, rel=0.25)
    assert not fit.objection
    assert not isinstance(fit_supported(draw(fast, m, 60, 250, rng), ModelOptions()).process, WithSlowPart)


def test_a_model_that_misses_the_curve_gives_no_time_and_no_line():
    tracks = Wobble(frames=120, slow=40, blobs=0).outlines(0, 100)
    options = {"sectors": (2,), "time_scales": "one"}
    (row,) = amoeboid.run("langevin", tracks, **options).tables["times"].itertuples()
    assert (row.status, np.isnan(row.time)) == ("unresolved", True)
    assert "longer than the fitted model's" in row.reason
    assert amoeboid.run("covariance", tracks, **options).tables["covariance"]["model"].isna().all()
    tables = amoeboid.run("langevin", tracks, sectors=(2,)).tables
    assert tables["times"]["low"][0] < 40 < tables["times"]["high"][0]
    assert "slow" in set(tables["matrices"]["matrix"])


def test_the_papers_cells_keep_the_papers_model(tcells):
    for sector in sectors_of(tcells).values():
        assert fit_supported(sector, ModelOptions()).misfit.factor == 1
