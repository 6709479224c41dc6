"""The position test on free cells and on cells that are drawn somewhere, and the bands of known forces."""

import zlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from amoeboid import Run, simulate
from amoeboid.analysis.simulate import Crowd, flawed
from amoeboid.analysis.simulate.forced import double_well, forced, ledge, round_wall, spring

from ..declare import Calibration, Outcome, coverage, false_claim, finding, holds, significant, withheld
from ..truths import RECORDINGS, stream
from .unforeseen import RECORDINGS as UNFORESEEN


def band(truth: Callable, coordinate: str = "x", name: str = "acceleration", interval: float = 600.0) -> Outcome:
    """At one point of the curve, drawn anew in each run. `truth` is per frame."""
    prefix, per_frame = ("drift_", interval) if name == "drift" else ("", interval**2)

    def covered(run: Run) -> bool | None:
        curve = run.tables["force"].query("coordinate == @coordinate", local_dict={"coordinate": coordinate})
        point = curve.iloc[zlib.crc32(curve["at"].to_numpy().tobytes()) % len(curve)]
        value = truth(np.array([point["at"]])).item() / per_frame
        return None if np.isnan(point[name] + value) else point[f"{prefix}low"] <= value <= point[f"{prefix}high"]

    return coverage(f"the {name} at a random point", covered)


def crowd(**settings):
    return lambda seed, cells: Crowd(cells=cells, **settings).film(seed)


def held(force, friction=lambda v: -v / 3, film=lambda tracks, rng: tracks, **settings):
    return lambda seed, cells: film(forced(seed, lambda x, v: force(x) + friction(v), cells, **settings), stream(seed))


def apart(tracks, rng):
    """Each cell is a movie of its own."""
    return replace(tracks, cells=tracks.cells.assign(movie=tracks.cells["cell"]))


def leaving(seed, cells):
    return apart(flawed.walkers(seed, cells, field=0.01), None)


def heavy_noise(tracks, rng):
    return replace(tracks, position=tracks.position + [0.75 / 3**0.5, 0] * rng.standard_t(3, tracks.position.shape))


def smoothed(tracks, rng):
    return flawed.moving_average(tracks)


def discs(seed, cells):
    return simulate("wells", seed=seed, cells=cells, frames=80, pattern="disc", array=True)


def tumour(**settings):
    return lambda seed, cells: simulate("tumour", seed=seed, cells=cells, **settings)


def reaching(pull):
    """The drift over the persistence time. Within 25 µm of the tumour cell, a pile of cells pushes back."""
    return lambda r: np.where(r < 25, np.nan, -pull / 3 / (1 + np.exp((r - 150) / 2)))


def faint_ledge(x):
    return -0.02 * x - 0.12 * np.sign(x - 10)


def barrier(x):
    return -0.02 * x + 0.8 * (np.abs(x - 8) < 4)


FALSE, FOUND = false_claim("depends on position", significant()), finding("depends on position", significant(), 0.9)
NONLINEAR = "term.str.startswith('friction that') and term.str.endswith('speed')"
LINEAR = false_claim("nonlinear friction", lambda run: bool(holds("terms", NONLINEAR)(run)))
GIVEN = withheld("the force", holds("force", "status == 'ok'"))
FREE = [FALSE, band(np.zeros_like, interval=60), LINEAR]
FLAWED = {
    **{name: RECORDINGS[name] for name in ("a 5-point average", "a stage that shakes by 2 µm", "steps of 0.7 pixels")},
    **{name: UNFORESEEN[name] for name in ("2% of points are 10 µm off", "an exponential average, weight 0.5")},
}
LINES = {
    "a double well in 1-D": held(double_well, axes=1),
    "the same, τ = 1 frame": held(double_well, lambda v: -v, axes=1, kicks=18, noise=1),
    "the same, τ = 3, noise with heavy tails": held(double_well, film=heavy_noise, axes=1, noise=0),
}
ABRUPT = {"an abrupt force": ledge, "a jump too small to be found": faint_ledge, "a narrow barrier": barrier}

CALIBRATIONS = [
    Calibration("forces", "free cells that leave the view", crowd(), FREE, 80, 200),
    Calibration("forces", "the same in a view of 80 µm", crowd(box=120, view=80), FREE, 40, 200),
    Calibration("forces", "one dispersing clump", crowd(clumps=1), [replace(FALSE, at_most=0.1)], 80, 200),
    Calibration("forces", "a movie for each, all leaving one point", leaving, [replace(FALSE, at_most=0.1)], 30, 200),
    Calibration("forces", "free cells", flawed.walkers, FREE, 6, 200),
    Calibration("forces", "free cells in 20 frames", crowd(frames=20), FREE, 2000, 100),
    Calibration("forces", "free cells that leave a view of 1,500 µm", crowd(box=1800, view=1500), [FALSE], 4000, 100),
    *(Calibration("forces", f"free cells, {name}", truth, FREE, 60, 200) for name, truth in FLAWED.items()),
    Calibration("forces", "free cells, beside a point", crowd(), [FALSE], 80, 200, {"structure": "point 125,125"}),
    Calibration("forces", "a drift of 0.5 inwards", crowd(inwards=0.5), [FOUND], 80, 100),
    Calibration("forces", "a drift of 0.5 outwards", crowd(inwards=-0.5), [FOUND], 80, 100),
    *(
        Calibration("forces", name, truth, [FOUND, band(double_well), LINEAR], 100, 100)
        for name, truth in LINES.items()
    ),
    Calibration(
        "forces",
        "a spring in 1-D, cubic friction",
        held(lambda x: -0.02 * x, lambda v: -0.1 * v - 0.012 * v**3, axes=1),
        [band(lambda x: -0.02 * x), finding("nonlinear friction", holds("terms", NONLINEAR), 0.9)],
        100,
        100,
    ),
    Calibration(
        "forces", "discs, by distance", discs, [FOUND, band(round_wall, "distance")], 49, 100, {"structure": "patterns"}
    ),
    *(
        Calibration("forces", f"{name} in 1-D", held(force, axes=1), [band(force), GIVEN], 100, 100)
        for name, force in ABRUPT.items()
    ),
    Calibration(
        "forces",
        "round a tumour cell, whose pull ends abruptly",
        tumour(movies=3),
        [band(reaching(1.8), "distance", interval=60), GIVEN],
        110,
        100,
        {"structure": "tumour"},
    ),
    Calibration(
        "forces",
        "a spring in 1-D, a 3-point average",
        held(spring, film=smoothed, axes=1, gaps=0),
        [band(spring), GIVEN],
        100,
        100,
    ),
    Calibration(
        "forces",
        "a double well, a stage that shakes by 2 µm",
        held(double_well, film=flawed.shaken, frames=60),
        [band(double_well), GIVEN],
        60,
        100,
    ),
    Calibration(
        "forces",
        "a spring in 1-D, τ = 0.3 frames",
        held(lambda x: -0.3 * x, lambda v: -3 * v, axes=1, kicks=80),
        [band(lambda x: -0.1 * x, name="drift"), replace(GIVEN, at_least=0.9)],
        60,
        100,
    ),
]
