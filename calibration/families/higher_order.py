"""Trends, and third and fourth order."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid import simulate
from amoeboid.analysis.simulate.planted import walks, with_stretch

from ..declare import Calibration, false_claim, finding, significant
from ..truths import (
    flawed_shapes,
    outlines,
    restless_shapes,
    series,
    shapes,
    stop_and_go,
    stream,
    unequal_shapes,
    uropods,
    with_steps_times,
)


def with_brightness(seed, cells, on_noise=0.0, on_speed=0.0):
    """Per SD of the measurement, ln noise and ln speed change by these amounts."""
    tracks, rng = walks(seed, cells=cells, frames=40, noise=0, drift=()), stream(seed)
    brightness = series(tracks, 10, rng)
    noise = 0.5 * np.exp(on_noise * brightness)[:, None] * rng.standard_normal(tracks.position.shape)
    position = with_steps_times(tracks, np.exp(on_speed * brightness)).position + noise
    return replace(tracks, position=position, columns={"brightness": brightness})


def slowing(seed, cells):
    tracks = walks(seed, cells=cells, frames=40, ragged=False, drift=())
    return with_steps_times(tracks, 1 - 0.3 * tracks.frame / 40)


def stretching(seed, cells):
    tracks = shapes(seed, cells=cells)
    return with_stretch(tracks, 2 * tracks.frame / 176)


def twisting(seed, cells):
    """The flattening turns about the axis by 0.3 rad per SD of stretch, always the same way."""
    tracks = shapes(seed, cells=cells, variability=0)
    own, stretch = tracks.columns, tracks.columns["s2_0"]
    turned = (own["s2_2_re"] + 1j * own["s2_2_im"]) * np.exp(0.3j * (stretch - stretch.mean()) / stretch.std())
    return replace(tracks, columns={**own, "s2_2_re": turned.real, "s2_2_im": turned.imag})


far_apart = partial(simulate, "persistent", frames=30, persistence=(20, 0.5), diffusion=(20, 1))
in_space = partial(walks, frames=40, dimensions=3)
STEADY, FOUND = [false_claim("any test", significant())], [finding("any test", significant())]
QUIET = [*STEADY, false_claim("chirality", significant("chirality"))]
# Each with its cells, and its runs of the two cheap analyses and of fourth order.
GAUSSIAN = [
    ("3-D walks", in_space, 10, 100, 40),
    ("3-D walks", in_space, 60, 100, 40),
    ("3-D walks, times 6 and 0.7", partial(in_space, persistence=(6, 0.7), diffusion=(3, 0.7)), 60, 100, 40),
    ("3-D walks on a shaking stage", partial(in_space, shake=0.7), 15, 100, 40),
    ("3-D walks on a shaking stage", partial(in_space, shake=0.7), 60, 100, 40),
    ("T cells of 60 frames, uropod only", partial(uropods, frames=60, gaps=0.03), 20, 40, 15),
    ("outlines", outlines, 10, 40, 10),
    ("T cells with unequal amplitudes", unequal_shapes, 10, 20, 10),
    ("T cells of 14 frames, with gaps", partial(shapes, frames=14, gaps=0.1), 100, 20, 5),
]
COUPLED = significant(where="kind == 'xuu'")
of_brightness = partial(Calibration, "third-order", cells=60, runs=100, options={"measurements": "brightness"})

CALIBRATIONS = [
    *(Calibration("stationarity", about, truth, STEADY, cells, runs) for about, truth, cells, runs, _ in GAUSSIAN),
    Calibration("stationarity", "3-D walks", in_space, STEADY, 1000, 40),
    Calibration("stationarity", "walks slow down by 30%", slowing, FOUND, 60, 40),
    Calibration("stationarity", "stretch rises by 2 SD", stretching, FOUND, 10, 20),
    *(Calibration("third-order", about, truth, QUIET, cells, runs) for about, truth, cells, runs, _ in GAUSSIAN),
    Calibration("third-order", "3-D walks", in_space, QUIET, 1000, 40),
    of_brightness(
        "noise falls 30% per SD of brightness", partial(with_brightness, on_noise=-0.3), [false_claim("xuu", COUPLED)]
    ),
    of_brightness(
        "speed rises 40% per SD of brightness", partial(with_brightness, on_speed=0.4), [finding("xuu", COUPLED, 0.8)]
    ),
    Calibration("third-order", "T cells with skewed, unequal stretch and outliers", flawed_shapes, FOUND, 10, 10),
    Calibration(
        "third-order",
        "flattening twists with stretch",
        twisting,
        [finding("chirality", significant("chirality"))],
        10,
        10,
    ),
    Calibration("fourth-order", "Gaussian walks of 30 frames, times 20 and 0.5", far_apart, QUIET, 1000, 200),
    *(Calibration("fourth-order", about, truth, QUIET, cells, runs) for about, truth, cells, _, runs in GAUSSIAN),
    Calibration("fourth-order", "walks that stop and go", stop_and_go, FOUND, 30, 20),
    Calibration("fourth-order", "T cells change twice as fast in spells", restless_shapes, FOUND, 10, 5),
]
