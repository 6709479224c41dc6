"""Flaws of a recording: none found in clean tracks, and each planted one named."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from amoeboid import Tracks, simulate
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.flawed import walkers

from ..declare import Calibration, Truth, false_claim, finding, holds

RUNS = 300


def recorded(cells_of: Callable[..., Tracks], *spoils: Callable[[Tracks, Any], Tracks], **settings: Any) -> Truth:
    def truth(*, seed: int, cells: int) -> Tracks:
        rng = np.random.default_rng(seed)
        tracks = cells_of(rng, cells, **settings)
        for spoil in spoils:
            tracks = spoil(tracks, rng)
        return tracks

    return truth


def always(change: Callable[..., Tracks], *settings: Any, **named: Any) -> Callable[[Tracks, Any], Tracks]:
    return lambda tracks, rng: change(tracks, *settings, **named)


def one_per_movie(rng: np.random.Generator, cells: int) -> Tracks:
    return flawed.joined([walkers(rng, 1) for _ in range(cells)])


def clean(about: str, truth: Truth, cells: int = 60, but: str = "") -> Calibration:
    runs = RUNS if cells < 1000 else 100
    accused = false_claim("any flaw" + f" but {but}" * bool(but), holds("flaws", "found", f"flaw != '{but}'"))
    return Calibration("quality", about, truth, [accused], cells, runs)


def planted(flaw: str, about: str, truth: Truth, cells: int = 60) -> Calibration:
    named = finding(flaw, holds("flaws", "found", f"flaw == '{flaw}'"), at_least=0.9)
    other = false_claim("another flaw", holds("flaws", "found", f"flaw != '{flaw}'"))
    return Calibration("quality", about, truth, [named, other], cells, RUNS)


crowd = partial(walkers, velocity=3, field=300)

CALIBRATIONS = [
    *(clean("persistent walks", recorded(walkers), cells) for cells in (10, 60, 1000)),
    clean("Brownian motion", recorded(walkers, time=0)),
    clean("times 10 and 0.7", recorded(walkers, time=(10, 0.7), velocity=(1, 2))),
    *(
        clean("unequal, ragged, 10% gaps", recorded(walkers, flawed.with_gaps, spread=0.7, ragged=True), cells)
        for cells in (10, 60, 1000)
    ),
    clean("ragged, in 3-D", recorded(walkers, dimensions=3, ragged=True)),
    clean("a drift of 1.5 steps", recorded(walkers, always(flawed.drifting, (3, 1)))),
    clean("motion blur without noise", recorded(walkers, blur=True, noise=0)),
    clean("a movie for each cell", recorded(one_per_movie), 20),
    clean("round wells", recorded(flawed.in_wells)),
    clean("a swirling flow", recorded(flawed.swirling), 150, but="sway"),
    clean("aligning cells", partial(simulate, "aligning"), 100, but="sway"),
    clean("a crowd, rightly linked", recorded(crowd, spread=0.5), 150),
    clean("polar cells with shapes", partial(simulate, "tcells"), 10),
    planted("shaking", "the stage jitters by 2 µm", recorded(walkers, flawed.shaken)),
    planted("shaking", "the stage wanders by 1 µm", recorded(walkers, partial(flawed.shaken, size=1, wander=True)), 10),
    planted("rounding", "steps of 0.7 pixels", recorded(walkers, always(flawed.pixelated, 2 / 0.7))),
    planted("rounding", "slices of 5 µm", recorded(walkers, always(flawed.pixelated, (0, 0, 5)), dimensions=3)),
    planted("smoothing", "a 3-point average", recorded(walkers, always(flawed.moving_average))),
    planted("smoothing", "a 3-point average, Brownian", recorded(walkers, always(flawed.moving_average), time=0)),
    planted("smoothing", "a 9-point average", recorded(walkers, always(flawed.moving_average, 9))),
    planted("smoothing", "a Gaussian of 1 frame", recorded(walkers, always(flawed.gaussian_average))),
    planted("smoothing", "7-point Savitzky-Golay", recorded(walkers, always(flawed.savitzky_golay))),
    planted("smoothing", "an exponential weight of 0.3", recorded(walkers, always(flawed.exponential_average))),
    planted("filled gaps", "10% filled in, Brownian", recorded(walkers, flawed.gaps_filled, time=0)),
    planted(
        "wrong links", "a crowd, closest pair first", recorded(crowd, always(flawed.nearest_linked, greedy=True)), 150
    ),
    planted("wrong links", "a crowd, least squared distance", recorded(crowd, always(flawed.nearest_linked)), 150),
    planted("broken tracks", "10% of links break", recorded(walkers, flawed.broken, time=10), 40),
    planted("double tracking", "20% tracked twice", recorded(walkers, flawed.doubled)),
    planted("border", "a stack of 40 µm", recorded(flawed.through_stack)),
    planted("fewer dimensions", "channels at 30°", recorded(flawed.in_channels, angle=30)),
    planted("fewer dimensions", "flat cells", recorded(flawed.flat)),
    planted("noise", "still cells", recorded(flawed.still)),
]
