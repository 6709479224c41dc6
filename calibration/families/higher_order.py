"""Trends, and third and fourth order."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid import simulate
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import switching, walks, with_stretch

from ..declare import Calibration, false_claim, finding, holds, significant
from ..truths import (
    in_movies,
    recorded,
    series,
    shapes,
    stop_and_go,
    stream,
    unequal_times,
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


def own_trend(rng, cells):
    """All cells of the movie speed up or slow down, by an SD of 30%."""
    tracks = flawed.walkers(rng, cells, 40)
    return with_steps_times(tracks, np.exp(rng.normal(0, 0.3) * tracks.frame / 40))


def own_turning(rng, cells):
    """Cells stop and go, and all of the movie turn one way or the other when they go."""
    tracks = flawed.walkers(rng, cells, 40)
    going = switching(tracks, rng.integers(2**32), dwell=10)
    return with_steps_times(tracks, (1 + going) * np.exp(1j * rng.normal(0, 0.3) * going.cumsum()))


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
NO_BURSTS = [false_claim("bursts", holds("tests", "significant and pattern == 'bursts'"))]
COUPLED = significant(where="kind == 'xuu'")
of_brightness = partial(Calibration, "third-order", cells=60, runs=100, options={"measurements": "brightness"})

trends, third, fourth = (partial(Calibration, name) for name in ("stationarity", "third-order", "fourth-order"))
short_shapes = partial(shapes, frames=14, gaps=0.1)

CALIBRATIONS = [
    *(trends("3-D walks", in_space, STEADY, cells, runs) for cells, runs in ((10, 300), (1000, 100))),
    *recorded("stationarity", STEADY, "a stage that shakes by 2 µm", "an exponential average", "broken tracks"),
    trends("6 movies that each change speed their own way", partial(in_movies, movie=own_trend), STEADY, 180, 300),
    trends("T cells of 14 frames, with gaps", short_shapes, STEADY, 100, 100),
    trends("walks slow down by 30%", slowing, FOUND, 60, 100),
    trends("stretch rises by 2 SD", stretching, FOUND, 10, 50),
    *(third("3-D walks", in_space, QUIET, cells, runs) for cells, runs in ((10, 300), (1000, 100))),
    third("3-D walks on a shaking stage", partial(in_space, shake=0.7), QUIET, 15, 300),
    third("T cells", shapes, QUIET, 10, 100, {"shape_map": False}),
    of_brightness(
        "noise falls 30% per SD of brightness", partial(with_brightness, on_noise=-0.3), [false_claim("xuu", COUPLED)]
    ),
    of_brightness(
        "speed rises 40% per SD of brightness", partial(with_brightness, on_speed=0.4), [finding("xuu", COUPLED, 0.8)]
    ),
    third(
        "flattening twists with stretch",
        twisting,
        [finding("chirality", significant("chirality"))],
        10,
        30,
        {"shape_map": False},
    ),
    fourth("Gaussian walks of 30 frames, times 20 and 0.5", far_apart, QUIET, 1000, 300),
    fourth("Gaussian walks of 30 frames, unequal times", partial(unequal_times, frames=30), QUIET, 1000, 40),
    fourth("3-D walks", in_space, QUIET, 10, 100),
    fourth("3-D walks on a shaking stage", partial(in_space, shake=0.7), QUIET, 15, 100),
    *recorded("fourth-order", QUIET, "channels", "steps of 0.7 pixels", "z in slices of 5"),
    *recorded("fourth-order", QUIET, "a 5-point average", runs=100),
    *recorded("fourth-order", NO_BURSTS, "wells of radius 8"),
    fourth("6 movies that each turn their own way", partial(in_movies, movie=own_turning), QUIET[1:], 180, 100),
    fourth("walks that stop and go", stop_and_go, FOUND, 30, 50),
]
