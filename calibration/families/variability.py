"""Differences between cells, changes within them, and long memory."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.simulate.planted import walks

from ..declare import Calibration, false_claim, finding, significant
from ..truths import SECTOR_2, per_cell, series, shapes, stop_and_go, stream, unequal_shapes, with_steps_times

alike = partial(walks, speed_spread=0, drift=())
same_shapes = partial(shapes, variability=0)


def own_turning(seed, cells):
    tracks = alike(seed, cells=cells)
    rate = per_cell(tracks, stream(seed).normal, 0, np.radians(9))
    return with_steps_times(tracks, np.exp(1j * rate * tracks.frame))


def slow_part(seed, cells):
    """Sector 2 gains a part as large as itself, which decays in 100 frames."""
    tracks, rng = same_shapes(seed, cells=cells), stream(seed)
    slowed = {name: tracks.columns[name] + tracks.columns[name].std() * series(tracks, 100, rng) for name in SECTOR_2}
    return replace(tracks, columns={**tracks.columns, **slowed})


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

CALIBRATIONS = [
    variability("identical walks", alike, only(), 10, 100),
    variability("identical walks", alike, only(), 50, 100),
    variability("identical walks of up to 40 frames", partial(alike, frames=40), only(), 1000, 20),
    variability("identical walks that stop and go", stop_and_go, only("changes within a cell"), 50, 40),
    variability("walks with speeds 30% apart", partial(alike, speed_spread=0.3), only("cells differ"), 10, 40),
    variability("walks with speeds 30% apart", partial(alike, speed_spread=0.3), only("cells differ"), 50, 40),
    variability("walks that turn 9° a frame apart", own_turning, only("handedness differs")[1:2], 50, 20),
    variability("identical T cells", same_shapes, only(), 10, 15),
    variability("T cells with unequal means", shapes, only("cells differ"), 10, 10),
    variability(
        "sector 2 with one amplitude per cell",
        unequal_shapes,
        [*only("cells differ"), false_claim(*PAIRS)],
        10,
        10,
        SECTOR,
    ),
    variability(
        "sector 2, of which only flattening has unequal amplitudes",
        partial(unequal_shapes, names=SECTOR_2[:2]),
        [finding(*PAIRS)],
        50,
        5,
        SECTOR,
    ),
    variability("sector 2 with a slow part", slow_part, only("long memory")[3:], 10, 10, SECTOR),
]
