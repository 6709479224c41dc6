"""Drift, persistence, anisotropy and circling of tracks, and couplings between variables."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import amoeboid
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.planted import walks
from amoeboid.analysis.simulate.surfaces import OutlineSimulation, crawling_cells
from tests.shape_files import write_label_movie

from ..declare import Calibration, false_claim, finding, significant
from ..truths import broken, own_drifts, per_cell, series, shapes, stream, with_steps_times

persistent = partial(walks, frames=30, drift=())
brownian = partial(persistent, persistence=(0,), diffusion=(0.5,))


def wandering_stage(seed, size, truth=persistent, **changes):
    tracks = truth(seed, **changes)
    stage = stream(seed).normal(0, size, (tracks.frame.max() + 1, 2)).cumsum(axis=0)
    return replace(tracks, position=tracks.position + stage[tracks.frame])


def filled(seed, cells):
    return flawed.gaps_filled(flawed.walkers(seed, cells, time=0), stream(seed))


def smoothed(seed, cells):
    return flawed.moving_average(flawed.walkers(seed, cells, time=0))


def stretched(seed, **changes):
    tracks = persistent(seed, **changes)
    return replace(tracks, position=tracks.position * [1.2, 1])


def turning(seed, cells):
    tracks = persistent(seed, cells=cells)
    return with_steps_times(tracks, np.exp(0.07j * tracks.frame))


def speeding(seed, truth=persistent, **changes):
    tracks = truth(seed, **changes)
    return with_steps_times(tracks, np.interp(tracks.frame, [0, 30], [0.3, 1.7]))


def measured(seed, cells, frames, follows):
    """Measurements a and b in cells of unequal amplitudes and means. `follows` says what b takes from a."""
    tracks, rng = persistent(seed, cells=cells, frames=frames + 4, ragged=False, gaps=0), stream(seed)
    a, b, *shared = (series(tracks, 10, rng) for _ in range(4))
    if follows == "nothing, but each has a part that all cells share":
        a, b = (own + 0.5 * part[tracks.frame] for own, part in zip((a, b), shared, strict=True))
    if follows == "nothing, but both have the same error":
        a, b = np.array([a, b]) + rng.normal(0, 0.5, len(a))
    b = b + {"a at once": a, "a after 4 frames": 0.5 * np.roll(a, 4)}.get(follows, 0)
    columns = {
        name: (own + rng.normal(0, 0.1, len(own))) * per_cell(tracks, rng.lognormal, 0, 0.3)
        + per_cell(tracks, rng.normal, 0, 1)
        for name, own in (("a", a), ("b", b))
    }
    return replace(tracks, columns=columns).take_rows((tracks.frame >= 4) & (rng.random(len(a)) > 0.05))


def masks(seed, cells, coupling):
    """Crawling cells with a radius of 16 pixels, read from a label movie."""
    crawls = crawling_cells(OutlineSimulation(cells=cells, frames=60, coupling=coupling, seed=seed))
    with TemporaryDirectory() as folder:
        write_label_movie(path := Path(folder) / "masks.tif", crawls, (0.5, 0.5), 5.0)
        return amoeboid.read(path)


def only(*real):
    found = [finding(name, significant(where=f"quantity == '{name}'")) for name in real]
    return [
        *found,
        false_claim("anything else", significant(where=f"quantity not in {real} and family != 'chirality'")),
    ]


def tracks(about, truth, cells, *real, runs=300):
    circling = [] if "circling" in real else [false_claim("circling", significant("chirality"))]
    return Calibration("second-order", about, truth, only(*real) + circling, cells, runs)


def pair(follows, outcome, cells, frames):
    about, truth = f"b follows {follows}; {frames} frames", partial(measured, frames=frames, follows=follows)
    return Calibration("second-order", about, truth, [outcome], cells, 100, {"measurements": ("a", "b")})


P = "persistence"
UNCOUPLED = false_claim("any coupling", significant(where="m == 0"))
LEADS = ("a leads b", significant(where="quantity == 'L(a,b)'"))
STEERS = finding("bend steers", significant(where="quantity == '<c3_odd th>'"))
INERT = false_claim("any coupling", significant())

CALIBRATIONS = [
    *(tracks("walks", persistent, cells, P, runs=runs) for cells, runs in ((10, 300), (100, 300), (1000, 100))),
    tracks("walks on a shaking stage", partial(persistent, shake=0.5), 100, P),
    tracks("walks, stage wanders by 0.2 µm", partial(wandering_stage, size=0.2), 100, P),
    tracks("walks, stage wanders by 1 µm", partial(wandering_stage, size=1), 100, P),
    tracks("walks, time 0.7", partial(persistent, persistence=(0.7,), diffusion=(1,)), 100, P, runs=100),
    tracks("walks, drift 0.8", partial(persistent, drift=(0.8,)), 15, P, "drift"),
    tracks("walks stretched by 20% along x", stretched, 100, P, "anisotropy", runs=100),
    tracks("walks that turn by 4° a frame", turning, 100, P, "circling", runs=100),
    tracks("walks that all speed up sixfold", speeding, 100, P),
    tracks("Brownian walks that all speed up sixfold", partial(speeding, truth=brownian), 100),
    tracks("6 movies of walks", partial(persistent, movies=6), 15, P, runs=200),
    tracks("6 movies that each drift their own way", own_drifts, 15, P, "drift within movies"),
    tracks("a swirling flow", flawed.swirling, 150, P),
    tracks("broken tracks", broken, 40, P),
    *(
        tracks("Brownian walks with filled gaps", filled, n, runs=runs)
        for n, runs in ((10, 100), (60, 300), (1000, 30))
    ),
    tracks("Brownian walks, smoothed over 3 points", smoothed, 60),
    tracks("Brownian walks", brownian, 100),
    tracks("Brownian walks, stage wanders by 0.5 µm", partial(wandering_stage, size=0.5, truth=brownian), 15),
    tracks("Brownian walks, drift 0.1", partial(brownian, drift=(0.1,)), 100, "drift"),
    pair("nothing", UNCOUPLED, 10, 200),
    pair("nothing", UNCOUPLED, 1000, 12),
    pair("nothing, but each has a part that all cells share", UNCOUPLED, 30, 100),
    pair("nothing, but both have the same error", UNCOUPLED, 30, 100),
    pair("a at once", false_claim(*LEADS), 10, 200),
    pair("a at once", false_claim(*LEADS), 300, 12),
    pair("a after 4 frames", finding(*LEADS), 10, 200),
    Calibration("second-order", "T cells", shapes, [false_claim("chirality", significant("chirality"))], 10, 100),
    Calibration(
        "second-order",
        "outlines with no coupling",
        partial(amoeboid.simulate, "outlines", frames=60, coupling=0),
        [INERT],
        12,
        100,
    ),
    Calibration("second-order", "masks with no coupling", partial(masks, coupling=0), [INERT], 12, 60),
    Calibration("second-order", "masks whose bend steers", partial(masks, coupling=0.7), [STEERS], 12, 10),
]
