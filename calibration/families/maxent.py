"""The sampling intervals of J and H, and the test for drift beside them."""

from functools import cache, partial

import amoeboid
from amoeboid.analysis.kinematics import Steps
from amoeboid.analysis.models.maxent import Snapshots
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.aligning import walkers

from ..declare import Calibration, coverage, false_claim, holds, significant
from ..truths import flock, stream


def xy(seed, cells, **model):
    return amoeboid.simulate("xy", seed=seed, cells=cells, frames=60, **model)


def shaken(seed, cells, frames=60):
    return flawed.shaken(flawed.walkers(seed, cells, frames), stream(seed))


@cache
def long_run(truth, cells, sigma):
    """The fit to a movie a hundred times as long."""
    return amoeboid.solve_bounds(*Snapshots.of(Steps.of(truth(0, cells=cells, frames=6000)), sigma).box())


def within(name, value):
    return holds("solution", f"{name}_low <= {value} <= {name}_high")


def exact(about, truth, coupling, field, cells, runs=300):
    outcomes = [coverage("J", within("J", coupling)), coverage("Hx", within("Hx", field))]
    return Calibration("maxent", about, truth, outcomes, cells, runs, {"sigma": 0})


def over_time(about, truth, cells, sigma):
    covered = coverage("J", lambda run: within("J", long_run(truth, cells, sigma).J)(run))
    return Calibration("maxent", f"{about}, σ = {sigma}", truth, [covered], cells, 300, {"sigma": sigma})


in_field = partial(xy, coupling=0.6, field_x=0.5)
CALIBRATIONS = [
    *(exact("the model, J = 0.6, Hx = 0.5", in_field, 0.6, 0.5, *size) for size in ((10, 100), (60, 300), (1000, 20))),
    exact("the model, J = 2", xy, 2, 0, 20),
    exact("independent persistent cells", flawed.walkers, 0, 0, 20),
    over_time("a shaking stage", shaken, 20, 2),
    over_time("weak alignment", partial(walkers, coupling=0.3), 20, 0),
    Calibration("maxent", "a flock with no cue", flock, [false_claim("drift", significant("drift"))], 100, 30),
]
