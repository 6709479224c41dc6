"""Differences between cells, changes within them, and long memory."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import walks

from ..declare import Calibration, false_claim, finding, significant
from ..truths import (
    SECTOR_2,
    in_movies,
    per_cell,
    recorded,
    series,
    shapes,
    stop_and_go,
    stream,
    unequal_shapes,
    with_steps_times,
)

alike = partial(walks, speed_spread=0, drift=())
same_shapes = partial(shapes, variability=0)


def own_turning(seed, cells):
    tracks = alike(seed, cells=cells)
    rate = per_cell(tracks, stream(seed).normal, 0, np.radians(9))
    return with_steps_times(tracks, np.exp(1j * rate * tracks.frame))


def unequal_noise(seed, cells):
    """The noise is about 1 µm, with an SD of 0.5 in its logarithm between cells."""
    tracks, rng = flawed.walkers(seed, cells, noise=0), stream(seed)
    return flawed.noisy(tracks, rng, per_cell(tracks, rng.lognormal, 0, 0.5)[:, None])


def unequal_shape_noise(seed, cells):
    """Sector 2 is measured with an error of about 0.3 of its SD, with an SD of 0.5 in its logarithm between cells."""
    tracks, rng = same_shapes(seed, cells=cells), stream(seed)
    error = per_cell(tracks, rng.lognormal, np.log(0.3), 0.5)
    noisy = {name: rng.normal(tracks.columns[name], error * tracks.columns[name].std()) for name in SECTOR_2}
    return replace(tracks, columns={**tracks.columns, **noisy})


def two_times(seed, cells):
    """Half of the cells have a persistence time of 1 frame, and half of 8."""
    brief, lasting = (flawed.walkers([seed, time], cells, time=time) for time in (1, 8))
    return replace(brief, position=np.where(brief.cell_index[:, None] % 2, brief.position, lasting.position))


def own_speed(rng, cells):
    return flawed.walkers(rng, cells, velocity=2 * rng.lognormal(0, 0.15))


def slow_part(seed, cells):
    """Sector 2 gains a part as large as itself, which decays in 100 frames."""
    tracks, rng = same_shapes(seed, cells=cells), stream(seed)
    slowed = {name: tracks.columns[name] + tracks.columns[name].std() * series(tracks, 100, rng) for name in SECTOR_2}
    return replace(tracks, columns={**tracks.columns, **slowed})


def two_paces(seed, cells):
    return flawed.joined([flawed.walkers(seed, cells // 2), flawed.walkers(stream(seed), cells // 2, velocity=1)])


QUESTIONS = {
    "cells differ": significant("variability"),
    "handedness differs": significant("chirality"),
    "changes within a cell": significant("temporal"),
    "long memory": significant("memory"),
}
PAIRS = ("more than one factor", significant("pairs"))
SECTOR = {"sectors": (2,)}


def only(*real):
    return [(finding if name in real else false_claim)(name, asked) for name, asked in QUESTIONS.items()]


variability = partial(Calibration, "variability")

SPEED, PERSISTENCE = (significant("variability", f"quantity == '{name}_xy'") for name in ("speed", "persistence"))
noisy = partial(flawed.walkers, spread=0.5, noise=1)

CALIBRATIONS = [
    *(variability("identical walks", alike, only(), cells, 300) for cells in (10, 50)),
    variability("identical walks of up to 40 frames", partial(alike, frames=40), only(), 1000, 50),
    *recorded("variability", only(), "channels", "steps of 0.7 pixels", "z in slices of 5"),
    *recorded("variability", only(), "channels at 30°, with noise across", "a 5-point average", runs=100),
    *recorded("variability", only(), "a stage that shakes by 2 µm", "filled gaps", "broken tracks", runs=100),
    *recorded("variability", only(), "wells of radius 8", "one of two movies in whole pixels", runs=100),
    variability("identical walks in two movies, one twice as fast", two_paces, only()[:1], 120, 300),
    variability("identical walks with unequal noise", unequal_noise, only()[:1], 60, 300),
    variability(
        "speeds 50% apart, under noise of 1 µm",
        noisy,
        [finding("speed", SPEED), false_claim("persistence", PERSISTENCE)],
        60,
        300,
    ),
    variability(
        "6 movies of identical walks, with speeds 15% apart", partial(in_movies, movie=own_speed), only()[:1], 120, 100
    ),
    variability("identical walks that stop and go", stop_and_go, only("changes within a cell"), 50, 100),
    variability("walks with speeds 30% apart", partial(alike, speed_spread=0.3), only("cells differ"), 10, 100),
    variability("walks with times of 1 and 8 frames", two_times, [finding("persistence", PERSISTENCE)], 60, 50),
    variability("walks that turn 9° a frame apart", own_turning, only("handedness differs")[1:2], 50, 30),
    variability(
        "sector 2 with one amplitude per cell",
        unequal_shapes,
        [*only("cells differ"), false_claim(*PAIRS)],
        10,
        100,
        SECTOR,
    ),
    variability("sector 2 with unequal noise", unequal_shape_noise, only()[:1], 10, 300, SECTOR),
    variability("sector 2 with a slow part", slow_part, only("long memory")[3:], 10, 30, SECTOR),
]
