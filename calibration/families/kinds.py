"""Kinds of cell: spreads and states that are none, and mixtures that are."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.models.walk import unit_msd
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import MIXTURES, SWITCHING, UNIFORM, Kind, State, mixed_cells

from ..declare import Calibration, coverage, false_claim, finding, holds, number
from ..truths import stream
from .unforeseen import lagging, swaying, walkers_with, within_radius

ONE = [false_claim("several kinds", lambda run: len(run.tables["populations"]) > 1)]
PLAIN, STOP_AND_GO = UNIFORM["log-normal speeds"], SWITCHING["stop and go"]
LONG_PAUSES = replace(STOP_AND_GO, states=(State(0.1, 1, 24), State(1.5, 4, 36)))
RUNS = 60
# On cells that cover a field of their own, in steps of about 1 µm.
FLAWS = {
    "pixels of 1 µm": lambda tracks, seed: flawed.pixelated(tracks, 1.0),
    "a 3-point average": lambda tracks, seed: flawed.moving_average(tracks, 3),
    "an exponential average": lambda tracks, seed: flawed.exponential_average(tracks, 0.5),
    "a stage that shakes by 1 µm": lambda tracks, seed: flawed.shaken(tracks, stream(seed), 1.0),
    "a drift of half a step": lambda tracks, seed: flawed.drifting(tracks, (0.4, 0.3)),
    "filled gaps": lambda tracks, seed: flawed.gaps_filled(tracks, stream(seed)),
}


def of(*kinds, flaw=None, **settings):
    def truth(seed, cells):
        tracks = mixed_cells(seed, kinds, cells, **settings, **({"gaps": 0} if flaw else {}))
        return FLAWS[flaw](tracks, seed) if flaw else tracks

    return truth


def unequal_noise(seed, cells):
    rng = np.random.default_rng(seed)
    return flawed.joined([mixed_cells(rng, [PLAIN], cells // 3, noise=noise) for noise in (0.05, 0.2, 0.6)])


def unequal_repeats(seed, cells):
    """The share of slow cells is drawn for each of four repeats, about 40% with an SD of 11 points."""
    rng, (slow, fast) = np.random.default_rng(seed), MIXTURES["slow and fast"]
    dishes = [(replace(slow, share=share), replace(fast, share=1 - share)) for share in rng.beta(8, 12, 4)]
    return flawed.joined([mixed_cells(rng, kinds, cells // 4) for kinds in dishes], repeat=list("1234"))


def wrongly_linked(seed, cells):
    return flawed.nearest_linked(flawed.walkers(seed, cells, 40, spread=0.4, field=150))


def found(kinds, at_least=0.93, intervals=True):
    """Intervals are those of the slowest kind's share, and of the fastest kind's speed and time."""
    (fastest,) = kinds[-1].states
    step = fastest.speed * np.sqrt(fastest.time * unit_msd(1, fastest.time))

    def covered(row, prefix, value):
        def question(run):
            table = run.tables["populations"]
            low, high = table[[f"{prefix}low", f"{prefix}high"]].iloc[row]
            return bool(low <= value <= high) if len(table) == len(kinds) and low <= high else None

        return question

    outcomes = [
        finding("the number of kinds", lambda run: len(run.tables["populations"]) == len(kinds), at_least),
        coverage("share", covered(0, "", kinds[0].share)),
        coverage("speed", covered(-1, "speed_", step / 60)),
        coverage("persistence time", covered(-1, "persistence_time_", fastest.time * 60)),
    ]
    return outcomes if intervals else outcomes[:1]


populations = partial(Calibration, "populations")
STILL, TWO = MIXTURES["still and moving"], MIXTURES["slow and fast"]
TIME = number("τ", "populations", "", 4 * 60, "persistence_time_")
WALKS = {
    "walks": flawed.walkers,
    "walks in wells of radius 25": flawed.in_wells,
    "walks under an exponential average, weight 0.5": lagging,
    "walks on a stage that sways by 6 µm": walkers_with(swaying),
    "walks that break at steps over 4.5 µm": walkers_with(within_radius),
}
NO_TIME = [false_claim("a persistence time", holds("populations", "status == 'ok'"))]

CALIBRATIONS = [
    *(populations(about, truth, ONE + TIME, 60, 300) for about, truth in WALKS.items()),
    populations("cells circle by 0.35 rad a frame", flawed.circling, ONE + NO_TIME, 60, 300),
    *(populations(name, of(kind), ONE, 120, RUNS) for name, kind in (UNIFORM | SWITCHING).items()),
    populations("noise that differs between cells", of(PLAIN, noise_spread=0.3), ONE, 120, RUNS),
    populations("noise that differs twelvefold between movies", unequal_noise, ONE, 120, RUNS),
    populations("1% of points with tenfold noise", of(PLAIN, outliers=0.01), ONE, 120, RUNS),
    populations("still cells with unequal noise", of(Kind((State(0),)), noise_spread=0.5), ONE, 120, RUNS),
    populations("log-normal speeds", of(PLAIN), ONE, 20, RUNS),
    populations("stop and go", of(STOP_AND_GO), ONE, 600, 100),
    populations("stop and go, three times as slowly", of(LONG_PAUSES), ONE, 120, RUNS),
    *(
        populations(f"{name}, in up to 30 frames", of(SWITCHING[name], lengths=(10, 30)), ONE, 60, RUNS)
        for name in ("stop and go", "meander and run")
    ),
    *(
        populations(name, of(UNIFORM[name]), ONE, 2000, 5)
        for name in ("gamma speeds", "speeds flat over a decade", "two persistence times")
    ),
    *(populations(f"log-normal speeds, {flaw}", of(PLAIN, flaw=flaw), ONE, 120, 30) for flaw in FLAWS),
    populations("walks seen within a stack", lambda seed, cells: flawed.through_stack(seed, cells), ONE, 40, 30),
    populations("walks linked to the nearest cell", wrongly_linked, ONE, 120, 30),
    *(populations(name, of(*kinds), found(kinds), 120, RUNS) for name, kinds in list(MIXTURES.items())[:4]),
    populations("overlapping speeds", of(*MIXTURES["overlapping speeds"]), found(TWO, 0, False), 120, RUNS),
    populations("slow and fast, in 3-D", of(*TWO, dimensions=3), found(TWO), 120, 30),
    populations("slow and fast, in unequal repeats", unequal_repeats, found(TWO), 160, 60),
    *(populations(f"still and moving, {flaw}", of(*STILL, flaw=flaw), found(STILL), 120, 30) for flaw in FLAWS),
]
