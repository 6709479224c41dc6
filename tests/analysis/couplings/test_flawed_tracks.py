"""Flaws of the recording must not pass for the cells' behaviour, even where no least effect applies."""

import pytest

import amoeboid
from amoeboid.analysis.simulate.planted import walks
from calibration.measure import rates


def test_a_shaking_stage_is_no_trend():
    assert rates("stationarity: 3-D walks on a shaking stage, 60 cells", 20)["false: any test"] <= 0.1


@pytest.mark.parametrize("name", ["stationarity", "third-order", "fourth-order"])
def test_taking_out_the_shaking_is_stated(name):
    tracks = walks(0, cells=60, frames=40, dimensions=3, shake=0.7)
    assert any("shaking stage" in sentence for sentence in amoeboid.run(name, tracks).warnings)


def test_noise_that_follows_a_measurement_is_told_from_speed_that_does():
    assert rates("third-order: noise falls 30% per SD of brightness, 60 cells", 20)["false: xuu"] <= 0.15
    assert rates("third-order: speed rises 40% per SD of brightness, 60 cells", 100)["found: xuu"] >= 0.8
