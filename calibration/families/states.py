"""What is tested against simulations of the fitted model: states, rhythms and misfits."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import running, steered, switching, walks, with_stretch

from ..declare import Calibration, false_claim, finding, significant
from ..truths import (
    in_sector,
    outliers,
    per_cell,
    recorded,
    restless_shapes,
    shapes,
    stream,
    unequal_times,
)


def flickering(seed, cells):
    """In spells, stretch has an error that all cells share and one of each cell's own, both of 0.7 SD."""
    tracks, rng = shapes(seed, cells=cells), stream(seed)
    error = rng.normal(size=176)[tracks.frame] + rng.normal(size=len(tracks.frame))
    tracks = replace(tracks, cells=tracks.cells.assign(movie="1"))
    return with_stretch(tracks, 0.7 * error * switching(tracks, seed, dwell=20)[tracks.frame])


def shape_jumps(seed, cells, column):
    tracks = shapes(seed, cells=cells)
    return in_sector(tracks, column, 4 * (switching(tracks, seed) - 0.5))


def shape_rhythm(seed, cells, column):
    tracks = shapes(seed, cells=cells)
    return in_sector(tracks, column, np.sin(2 * np.pi * (tracks.frame / 12 + per_cell(tracks, stream(seed).random))))


def smoothed_rhythm(seed, cells):
    """Cells swing along x with a period of 12 frames and an amplitude of 4 µm."""
    tracks = flawed.walkers(seed, cells)
    swing = 4 * np.sin(2 * np.pi * (tracks.frame / 12 + per_cell(tracks, stream(seed).random)))
    return flawed.moving_average(replace(tracks, position=tracks.position + np.outer(swing, [1, 0])), 3)


def found(quantity, at_least=0):
    return [finding(quantity, significant(where=f"quantity == '{quantity}'"), at_least)]


short = partial(walks, frames=25)
NO_STATES = [false_claim("states", significant())]
NO_RHYTHM, RHYTHM = [false_claim("a rhythm", significant())], [finding("a rhythm", significant())]
FITS, MISFITS = [false_claim("a misfit", significant())], [finding("a misfit", significant())]
FEW_POINTS = {"maps": 1, "max_points": 100}  # the test does not use the maps
tsne = partial(Calibration, "tsne", options=FEW_POINTS)
artefacts = partial(Calibration, "artefacts")
check = partial(Calibration, "model-check")

SHAKING, PIXELS, AVERAGE = "a stage that shakes by 2 µm", "steps of 0.7 pixels", "a 5-point average"
SHAPES = {"stretch": "s2_0", "tilt": "s2_1_re", "flattening": "s2_2_re"}
STATES = [finding("states", significant(where="quantity != 'activity'"))]

CALIBRATIONS = [
    tsne("walks", walks, NO_STATES, 30, 100),
    tsne("walks of up to 25 frames", short, NO_STATES, 1000, 30),
    *recorded("tsne", NO_STATES, "one of two movies in whole pixels", runs=100, **FEW_POINTS),
    *recorded("tsne", NO_STATES, "channels", PIXELS, AVERAGE, SHAKING, "filled gaps", runs=100, **FEW_POINTS),
    tsne("walks with outliers", outliers, NO_STATES, 30, 100),
    tsne("walks with unequal persistence", unequal_times, NO_STATES, 30, 100),
    tsne("wandering speed, heading pulled along x", partial(steered, wander=0.4, pull=0.2), NO_STATES, 30, 100),
    tsne("T cells whose stretch flickers", flickering, NO_STATES, 10, 300, options=FEW_POINTS | {"sectors": (0,)}),
    tsne("speed jumps by 4 SD", partial(steered, wander=0.4, jump=1.6), found("two groups"), 30, 30),
    tsne("velocity jumps by 4 SD, to and fro", partial(running, back=2, forth=2), found("two directions"), 30, 30),
    *(tsne(f"{name} jumps by 4 SD", partial(shape_jumps, column=own), STATES, 10, 20) for name, own in SHAPES.items()),
    tsne("T cells change twice as fast in spells", restless_shapes, found("activity"), 10, 20),
    artefacts("walks", walks, NO_RHYTHM, 30, 300),
    artefacts("Brownian walks", partial(walks, persistence=(0,), noise=0), NO_RHYTHM, 30, 100),
    artefacts("walks with outliers", outliers, NO_RHYTHM, 30, 100),
    *recorded("artefacts", NO_RHYTHM, AVERAGE),
    *recorded("artefacts", NO_RHYTHM, "a Savitzky-Golay filter", "channels", SHAKING, runs=100),
    *recorded("artefacts", NO_RHYTHM, AVERAGE, cells=1000, runs=30),
    artefacts("T cells", shapes, NO_RHYTHM, 10, 100),
    artefacts("a swing of period 12, and a 3-point average", smoothed_rhythm, RHYTHM, 60, 30),
    *(
        artefacts(f"{name} oscillates by 1 SD", partial(shape_rhythm, column=own), RHYTHM, 10, 20)
        for name, own in SHAPES.items()
    ),
    *(check("walks", walks, FITS, cells, 100) for cells in (10, 30)),
    check("walks of up to 25 frames", short, FITS, 1000, 30),
    *recorded("model-check", FITS, SHAKING),
    *recorded("model-check", FITS, "channels", PIXELS, AVERAGE, "filled gaps", runs=100),
    check("T cells", shapes, FITS, 10, 30),
    check("wandering speed and heading", partial(steered, wander=0.4), MISFITS, 30, 20),
]
