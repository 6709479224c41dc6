"""The fitted times and diffusion coefficients: whether they are given, and whether their intervals cover."""

from functools import partial

from amoeboid.analysis.simulate.planted import walks

from ..declare import Calibration, coverage, covers, holds, withheld


def time_outcomes(m, time, **target):
    """Of a sector's longest time. Where it is withheld, the interval is its bounds."""
    row = f"m == {m} and rank == 1"
    return [
        withheld("longest time", holds("times", "status == 'ok'", row), **target),
        coverage("longest time, or its bounds", covers("times", row, time)),
    ]


def walk(about, cells, runs, times=(3,), diffusion=(3,), target=None, **changes):
    truth = partial(walks, **{"frames": 30, "ragged": False, **changes}, persistence=times, diffusion=diffusion)
    outcomes = [
        *time_outcomes(1, times[0], **target or {}),
        coverage("D", covers("walk", "quantity == 'diffusion' and status == 'ok'", sum(diffusion))),
    ]
    return Calibration("langevin", about, partial(truth, frame_interval=1), outcomes, cells, runs)


GIVEN, OUT_OF_REACH = {"at_most": 0.05}, {"at_least": 0.93}

CALIBRATIONS = [
    walk("walks of 30 frames, time 3", 10, 100, target=GIVEN),
    walk("walks of 30 frames, time 3", 50, 200, target=GIVEN),
    walk("walks of 30 frames, time 3", 1000, 20, target=GIVEN),
    walk("50 movies of one walk, time 3", 1, 60, target=GIVEN, movies=50),
    walk("a walk of 500 frames, time 3", 1, 60, target=GIVEN, frames=500, speed_spread=0),
    walk("walks on a shaking stage, time 3", 50, 60, target=GIVEN, shake=0.3),
    walk("walks of 30 frames, time 1", 50, 60, (1,), target=GIVEN),
    walk("walks of 30 frames, time 100", 50, 60, (100,), (100,), OUT_OF_REACH),
    walk("Brownian walks of 30 frames", 50, 60, (0,), (0.5,), OUT_OF_REACH),
    walk("walks of 20 frames, times 6 and 0.7", 30, 100, (6, 0.7), (3, 0.7), frames=20),
    walk("walks of 20 frames, times 6 and 0.7", 200, 40, (6, 0.7), (3, 0.7), frames=20),
]
