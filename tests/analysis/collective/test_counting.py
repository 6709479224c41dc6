"""What the collective pages count, and the sampling intervals of J and H."""

import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.kinematics import Steps
from amoeboid.analysis.models.maxent import Snapshots, multiplier_intervals, solve_bounds
from amoeboid.analysis.simulate import flawed


def test_the_intervals_hold_the_multipliers_put_in():
    covered, widths = [], []
    for seed in range(100):
        tracks = amoeboid.simulate("xy", seed=seed, cells=30, frames=80, coupling=0.6, field_x=0.5)
        snapshots = Snapshots.of(Steps.of(tracks), 0)
        found = multiplier_intervals(snapshots, False, solve_bounds(*snapshots.box()))
        covered.append((found.low <= [0.6, 0.5, 0]) & (found.high >= [0.6, 0.5, 0]))
        widths.append(found.high[0] - found.low[0])
    assert np.mean(covered) >= 0.9 and np.median(widths) < 0.5


def test_one_clearly_coordinated_movie_of_two_is_named():
    tracks = flawed.joined([flawed.shaken(flawed.walkers(0), 5), flawed.walkers(1)])
    assert "coordinated in 1 of 2 movies" in str(amoeboid.run("alignment", tracks))


@pytest.mark.parametrize("zones", [{"split_parts": 2}, {"zones": "-999,-999,300,999;100,-999,999,999"}])
def test_zones_count_a_track_and_a_step_once(zones):
    assert "3,540 steps of 60 tracks" in str(amoeboid.run("motion-statistics", flawed.walkers(0), **zones))
