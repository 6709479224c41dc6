"""Flaws of the recording must not pass for the cells' behaviour, even where no least effect applies."""

import numpy as np
import pytest

import amoeboid
from calibration.higher_order_tracks import findings, walks, with_brightness


def test_a_shaking_stage_is_no_trend():
    assert np.mean([findings("stationarity", walks(seed, shake=0.7)) for seed in range(20)]) <= 0.1


@pytest.mark.parametrize("name", ["stationarity", "third-order", "fourth-order"])
def test_taking_out_the_shaking_is_stated(name):
    assert any("shaking stage" in sentence for sentence in amoeboid.run(name, walks(0, shake=0.7)).warnings)


def test_noise_that_follows_a_measurement_is_told_from_speed_that_does():
    def found(**effect):
        runs = (amoeboid.run("third-order", with_brightness(s, **effect), measurements="brightness") for s in range(20))
        return np.mean([run.tables["tests"].set_index("kind").loc["xuu", "significant"].any() for run in runs])

    assert found(on_noise=-0.3) <= 0.15
    assert found(on_speed=0.4) >= 0.8
