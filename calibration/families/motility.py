"""Directed migration, and the intervals of speed, MSD and the other measures."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import scipy.stats

import amoeboid
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import in_a_flow, walks

from ..declare import Calibration, coverage, covers, false_claim, finding, holds, significant
from ..truths import broken, flock, own_drifts, stream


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
    coverage(
        "exponent at lag 4", covers("msd", "lag == 4", np.log(variance(6) / variance(2)) / np.log(3), "exponent_")
    ),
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


def step_length(time):
    """The mean of `flawed.walkers`."""
    return np.sqrt(np.pi / 2 * (8 * time**2 * (1 / time - 1 + np.exp(-1 / time)) + 2 * 0.3**2))


def speed_covered(per_minute):
    return [coverage("speed", covers("speed", "tracks > 0", per_minute / 60))]


def days(seed, cells):
    """Three repeats whose steps differ by a factor with mean 1."""
    rng = stream(seed)
    dishes = [(flawed.walkers(rng, cells, 30), factor) for factor in rng.lognormal(-(0.15**2) / 2, 0.15, 3)]
    return flawed.joined([replace(own, position=own.position * factor) for own, factor in dishes], repeat=[*"123"])


def drifting(seed, cells):
    return flawed.drifting(flawed.walkers(seed, cells), (step_length(4) / 6, 0))


def swaying(seed, cells):
    """The whole field sways by 0.5 µm a frame, with a memory of 10 frames."""
    tracks, stage = flawed.walkers(seed, cells), flawed.walkers(stream(seed), 1, time=10, velocity=0.5, noise=0)
    return replace(tracks, position=tracks.position + stage.position[tracks.frame])


@cache
def swirl_step(power=1):
    return np.mean([np.nanmean(np.linalg.norm(flawed.swirling(seed).steps, axis=1) ** power) for seed in range(300)])


def spread_is(status):
    return holds("spread", f"status == '{status}'")


# The slope of the MSD of `flawed.walkers` over lags 7 to 14, which are the default ones.
SLOPE = np.polyfit(LAGS := np.arange(7, 15), 16 * (LAGS - 4 * (1 - np.exp(-LAGS / 4))), 1)[0] / 60
DIFFUSION = [coverage("D", covers("measures", "measure == 'diffusion_coefficient'", SLOPE))]
FREE = [false_claim("still, confined or unsafely linked", holds("spread", "status != 'ok'"))]
SWIRL_SPEED = [
    coverage("speed", lambda run: speed_covered(swirl_step())[0].happened(run)),
    coverage("MSD at lag 1", lambda run: covers("msd", "lag == 1", swirl_step(2))(run)),
]
NO_D = holds("measures", "status == 'confined' and pooled != pooled", "measure == 'diffusion_coefficient'")
axis = partial(Calibration, "direction")
point = partial(Calibration, "direction", options={"target": (0, 0)})

CALIBRATIONS = [
    *(Calibration("motion", "walks", unequal, MOTION, *size) for size in ((10, 400), (50, 400), (1000, 100))),
    *(
        Calibration("measures", "walks", unequal, [*map(covers_population, MEASURES)], cells, 200, {"fit_lag": 6})
        for cells in (10, 50)
    ),
    *(axis("no cue", in_a_flow, UNDIRECTED, *size) for size in ((10, 300), (60, 300), (1000, 100))),
    Calibration("motion", "broken tracks", broken, speed_covered(step_length(10)) + FREE, 40, 300),
    Calibration("motion", "3 repeats that differ by 15%", days, speed_covered(step_length(4)), 20, 300),
    Calibration("motion", "a swirling flow", flawed.swirling, SWIRL_SPEED, 150, 300),
    Calibration("motion", "still cells", flawed.still, [finding("still", spread_is("still"), 0.9)], 60, 300),
    Calibration("measures", "flat cells whose z is noise", flawed.flat, DIFFUSION + FREE, 60, 300),
    Calibration("measures", "channels at 30°", partial(flawed.in_channels, angle=30), DIFFUSION + FREE, 60, 300),
    Calibration("measures", "round wells", flawed.in_wells, [finding("confined, with no D", NO_D, 0.9)], 60, 300),
    *(axis("a swirling flow", flawed.swirling, UNDIRECTED, *size) for size in ((10, 100), (150, 300), (1000, 30))),
    *(axis("broken tracks", broken, UNDIRECTED, *size) for size in ((10, 100), (40, 300), (1000, 30))),
    *(
        axis("3 repeats of 4 fields that creep by repeat", flawed.creeping_dishes, UNDIRECTED, *size)
        for size in ((10, 100), (60, 300))
    ),
    axis("6 movies that each drift their own way", own_drifts, UNDIRECTED, 15, 300),
    axis("a swaying field", swaying, UNDIRECTED, 60, 300),
    axis("a flock with no cue", flock, UNDIRECTED, 100, 100),
    axis("a drift of a sixth of the step", drifting, [finding("along", ALONG[0].happened, 0.95)], 60, 300),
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
