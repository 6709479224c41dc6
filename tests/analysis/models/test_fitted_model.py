from dataclasses import dataclass, replace

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.models.linear import maximum
from amoeboid.html_report import project_report


def jumps(rng, *shape):
    return rng.uniform(0.7, 1.3, shape) * np.exp(2j * np.pi * rng.random(shape))


@dataclass(frozen=True, kw_only=True, eq=False)
class Jumps(amoeboid.SectorModel):
    """Independent steps of nearly one length, in any direction: nothing that the product knows."""

    length: float
    rates = np.array([1.0])

    @property
    def long_time_diffusivity(self):
        return np.array([[1.03 * self.length**2 / 2]])

    def covariance(self, lags):
        return 1.03 * self.length**2 * (np.atleast_1d(lags) == 0)[:, None, None]

    def draw(self, rng, replicates, like):
        rows = len((like or self.sector.tracks).frame)
        return np.empty((replicates, rows, 0)), self.length * jumps(rng, replicates, rows, 1)


class JumpModel(amoeboid.FittedModel):
    name = "jumps of one length"

    def fit_sector(self, sector):
        return Jumps(sector=sector, length=np.nanmean(np.abs(sector.w)))

    def paths(self, rng, like):
        return self[1].draw(rng, 1, like)[1][0].cumsum(axis=0).view(float)


@pytest.fixture(scope="module")
def jumping():
    tracks = amoeboid.simulate("persistent", cells=40, frames=40)
    steps = jumps(np.random.default_rng(0), len(tracks.frame), 1)
    return replace(tracks, position=steps.cumsum(axis=0).view(float))


def test_a_new_kind_of_model_gets_the_check_and_every_null(jumping):
    model = JumpModel(jumping)
    assert amoeboid.run("model-check", jumping, simulations=99).tables["tests"]["significant"].any()
    checked = amoeboid.run("model-check", model, simulations=99).tables["tests"]
    assert not checked["significant"].any()
    assert set(checked["simulated"]) == {"jumps of one length"}
    assert amoeboid.covariance(model).tables["covariance"]["model"][:2].tolist() == pytest.approx([1.03, 0], rel=0.03)
    assert amoeboid.fourth_order(jumping).tables["tests"]["significant"].any()
    for name, options in (("fourth-order", {}), ("tsne", {"max_points": 100, "maps": 1}), ("artefacts", {})):
        assert not amoeboid.run(name, model, **options).tables["tests"]["significant"].any()
    assert not amoeboid.run("variability", model, simulations=200).tables["variability"]["significant"].any()


def test_the_chosen_model_is_the_one_that_is_checked():
    tracks = amoeboid.simulate("persistent", cells=40, frames=40)
    model = amoeboid.fit_model(tracks, amoeboid.ModelOptions(time_scales="none"))
    given, asked = amoeboid.model_check(model), amoeboid.run("model-check", tracks, time_scales="none")
    assert type(given) is type(asked)
    assert given.tables["tests"].equals(asked.tables["tests"])
    assert set(given.tables["tests"]["simulated"]) == {"Brownian motion"}
    assert given.tables["tests"]["significant"].any()


@pytest.mark.parametrize("demo", ["persistent", "tcells"])
def test_a_model_simulates_any_lengths_and_gaps_with_its_own_covariances(demo):
    model = amoeboid.fit_model(amoeboid.simulate(demo, cells=4, frames=100))
    like = amoeboid.simulate("persistent", cells=300, frames=80, gaps=0.1, dimensions=model.tracks.dimensions)
    assert np.array_equal(model.simulate(np.random.default_rng(0), like).frame, like.frame)
    steps = model[1].draw(np.random.default_rng(0), 1, like)[1][0, :, -1]
    assert np.nanvar(steps) == pytest.approx(model[1].covariance(0)[0, -1, -1], rel=0.05)


def test_a_model_pools_conditions_only_when_asked():
    with pytest.raises(amoeboid.InputError, match="one condition"):
        amoeboid.fit_model(amoeboid.simulate("experiment"))


def test_a_report_fits_each_pooled_model_once(monkeypatch):
    searched, search = [], maximum._search
    monkeypatch.setattr(maximum, "_search", lambda likelihood: searched.append(likelihood) or search(likelihood))
    quick = {
        "langevin": {"single_cells": 0},
        "tsne": {"max_points": 100, "maps": 1},
        "variability": {"simulations": 200},
    }
    project_report(amoeboid.Project(imported=amoeboid.simulate("tcells", cells=4, frames=100), settings=quick), "")
    assert len(searched) == 4  # three sectors, and the size, which only variability models
