"""A filter too light to be diagnosed is allowed for by every model, and by Compare."""

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.models.walk import Recording, with_light_filter
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import SWITCHING, mixed_cells
from calibration.measure import rates

FILTERED = [flawed.exponential_average(flawed.walkers(seed), 0.5) for seed in range(4)]


def test_kinds_keep_their_time():
    times = [amoeboid.populations(own).tables["populations"]["persistence_time"].item() for own in FILTERED]
    assert np.median(times) == pytest.approx(4 * 60, rel=0.25)  # twice that, if the filter is missed


def test_forces_keep_their_friction():
    assert np.median([amoeboid.ForceModel(own)[1].rates[0] for own in FILTERED]) == pytest.approx(1 / 4, rel=0.25)


def test_states_keep_their_dwell_times():
    tracks = flawed.exponential_average(mixed_cells(0, [SWITCHING["stop and go"]], 100, gaps=0), 0.7)
    states = amoeboid.run("behaviours", tracks).tables["states"]
    assert (states["dwell_time_low"] < [8 * 60, 12 * 60]).all() and (
        states["dwell_time_high"] > [8 * 60, 12 * 60]
    ).all()


def test_a_filter_in_one_condition_is_no_effect():
    assert max(rates("compare: no effect, one under an exponential average, 50 cells", 3).values()) <= 1 / 3


def test_a_wall_is_no_filter():
    assert not any(with_light_filter(Recording(flawed.in_wells(seed), 1)).light_filter for seed in range(4))
