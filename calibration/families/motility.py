"""Directed migration, and the intervals of speed, MSD and the other measures."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import scipy.stats

import amoeboid
from amoeboid.analysis.simulate.planted import in_a_flow, walks

from ..declare import Calibration, coverage, covers, false_claim, finding, significant


def crossing(seed, cells):
    tracks = in_a_flow(seed, cells=cells, start=(-60, 60))
    return tracks.take_rows(np.abs(tracks.position).max(axis=1) < 25)


def in_grooves(seed, cells):
    """Cells close to the origin and in one quadrant, which move three times as far along x as along y."""
    tracks = in_a_flow(seed, cells=cells, start=(0, 30))
    return replace(tracks, position=tracks.position * [1, 1 / 3])


unequal = partial(walks, frames=40, drift=(), frame_interval=1)


def variance(lag, speed=1.0):
    """Of those cells' displacement along one axis: time 3, D = 3 × speed², and noise 0.3."""
    return 6 * speed**2 * (lag - 3 * (1 - np.exp(-lag / 3))) + 2 * 0.3**2


@cache
def population():
    return amoeboid.run("measures", unequal(0, cells=20_000), fit_lag=6).tables["measures"].set_index("measure")


def covers_population(name):
    return coverage(name, lambda run: covers("measures", f"measure == '{name}'", population()["pooled"][name])(run))


SPEED = scipy.stats.lognorm(0.5, scale=np.exp(-0.25)).expect(lambda speed: np.sqrt(np.pi / 2 * variance(1, speed)))
MOTION = [
    coverage("speed", covers("speed", "tracks > 0", SPEED)),
    *(coverage(f"MSD at lag {lag}", covers("msd", f"lag == {lag}", 2 * variance(lag))) for lag in (1, 10)),
]
MEASURES = [
    "displacement",
    "straightness",
    "turning_angle",
    "direction_autocorrelation",
    "msd_exponent",
    "diffusion_coefficient",
]
UNDIRECTED = [false_claim("directed", significant())]
ALONG = [finding("along", significant(where="quantity == 'along'"))]
CIRCLING = ("circling", significant(where="quantity == 'across'"))
ONE_SIDE = partial(in_a_flow, start=(-20, 100))
axis = partial(Calibration, "direction")
point = partial(Calibration, "direction", options={"target": (0, 0)})

CALIBRATIONS = [
    *(Calibration("motion", "walks", unequal, MOTION, *size) for size in ((10, 400), (50, 400), (1000, 100))),
    *(
        Calibration("measures", "walks", unequal, [*map(covers_population, MEASURES)], cells, 200, {"fit_lag": 6})
        for cells in (10, 50)
    ),
    *(axis("no cue", in_a_flow, UNDIRECTED, *size) for size in ((10, 300), (60, 300), (1000, 100))),
    axis("no cue, shaking stage", partial(in_a_flow, shake=2), UNDIRECTED, 60, 300),
    axis("0.2 µm a frame along x", partial(in_a_flow, drift=(0.2,)), ALONG, 60, 100),
    axis("0.4 µm a frame along x", partial(in_a_flow, drift=(0.4,)), ALONG, 60, 100),
    point("a target without a cue", in_a_flow, UNDIRECTED, 10, 200),
    point("a target without a cue, 6 movies", partial(in_a_flow, movies=6), UNDIRECTED, 10, 200),
    point("cells spread from the target", partial(in_a_flow, start=(-15, 15)), UNDIRECTED, 60, 200),
    point("cells cross the field of view around the target", crossing, UNDIRECTED, 400, 200),
    point("cells near the target move mostly along x", in_grooves, UNDIRECTED, 60, 200),
    point("drift past the target", partial(ONE_SIDE, drift=(1,)), [false_claim(*CIRCLING)], 60, 200),
    point("0.4 µm a frame to the target", partial(in_a_flow, pull=0.4), [*ALONG, false_claim(*CIRCLING)], 60, 200),
    point("0.4 µm a frame around the target", partial(in_a_flow, swirl=0.4), [finding(*CIRCLING)], 60, 100),
    point("circling, most cells on one side", partial(ONE_SIDE, swirl=0.4), [finding(*CIRCLING)], 60, 100),
]
