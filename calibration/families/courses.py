"""Measures that change over a movie or around an event, and recordings that only make them seem to."""

from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import SWITCHING, mixed_cells

from ..declare import Calibration, coverage, false_claim, finding, rows, significant

SHAPES = {
    "ramp": lambda elapsed: elapsed,
    "step": lambda elapsed: elapsed >= 0.5,
    "pulse": lambda elapsed: np.abs(elapsed - 0.5) < 0.1,
}


def paced(tracks, factor):
    """With each step times `factor`, which has one value per row."""
    path = np.cumsum(np.nan_to_num(tracks.steps) * factor[:, None], axis=0)
    path = np.vstack([0 * path[:1], path[:-1]])
    first = tracks.starts[tracks.cell_index]
    return replace(tracks, position=tracks.position[first] + path - path[first])


def movie(seed, cells, change=0.0, shape="ramp", flaw=None, frames=60, **walk):
    """Walkers of unequal speed, which changes by the share `change`."""
    rng = np.random.default_rng(seed)
    tracks = flawed.walkers(rng, cells, frames, noise=0.0, **{"spread": 0.5} | walk)
    tracks = flawed.noisy(paced(tracks, 1 + change * SHAPES[shape](tracks.frame / frames)), rng, 0.3)
    return flaw(tracks, rng) if flaw else tracks


def fast_cells_leave(tracks, rng):
    speed = np.nanmean(np.linalg.norm(tracks.steps, axis=1).reshape(len(tracks.cells), -1), axis=1)
    return tracks.take_rows(tracks.frame < 3 + rng.exponential(80 / speed)[tracks.cell_index])


def noise_grows(tracks, rng):
    """As the cells bleach."""
    return flawed.noisy(tracks, rng, 1.5 * tracks.frame[:, None] / tracks.frame.max())


def uneven_frames(tracks, rng):
    return paced(tracks, rng.lognormal(0, 0.1, tracks.frame.max() + 1)[tracks.frame])


def with_signal(tracks, rng, fading=0.0, name="signal"):
    """A measurement that differs between cells, wanders within each, and loses the share `fading` over the movie."""
    wander = scipy.signal.lfilter([0.6], [1, -0.8], rng.standard_normal(len(tracks.frame)))
    own = rng.lognormal(0, 0.3, len(tracks.cells))[tracks.cell_index] * np.exp(0.2 * wander)
    return replace(tracks, columns={**tracks.columns, name: own * (1 - fading) ** (tracks.frame / tracks.frame.max())})


def dishes(seed, cells, changes=(0.0,), repeats=3, paired=True, speeds=(1, 1), flaws=(None, None), **settings):
    """A condition for each of the `changes`. Every dish also has a ramp of its own, with an SD of 8%."""

    def dish(number, rng, factor):
        change = changes[number] + rng.normal(0, 0.08)
        return movie(rng, cells, change, flaw=flaws[number], velocity=2 * factor * speeds[number], **settings)

    tracks = flawed.experiment(seed, {f"c{n}": partial(dish, n) for n in range(len(changes))}, repeats)
    return tracks if paired else tracks.described(tracks.cells.assign(repeat=tracks.cells["movie"]), tracks.provenance)


def crossing(seed, cells, response=0.0, base=movie, **settings):
    """A signal crosses 1.2 now and then. For five frames from the first time, the speed changes by `response`."""
    rng = np.random.default_rng(seed)
    tracks = with_signal(base(rng, cells, **settings), rng, fading=0.3)
    return responding(tracks, tracks.columns["signal"] > 1.2, response, 5)


def responding(tracks, holds, response, frames):
    crosses = holds & ~np.roll(holds, 1) & (tracks.age > 0)
    when = np.minimum.reduceat(np.where(crosses, tracks.frame, 10**6), tracks.starts[:-1])[tracks.cell_index]
    during = (tracks.frame >= when) & (tracks.frame < when + frames)
    return paced(tracks, 1 + response * during) if response else tracks


def contact(seed, cells, labelled=False, base=movie, response=0.0, **settings):
    """Walkers pass through discs 40 apart. `distance` is to the nearest or, if `labelled`, 0 or 1.

    For ten frames from its first entry, a cell's speed changes by `response`.
    """

    def distances(tracks):
        return np.maximum(np.linalg.norm(tracks.position[:, :2] % 40 - 20, axis=1) - 10, 0)

    tracks = base(seed, cells, **settings)
    distance = distances(tracks := responding(tracks, distances(tracks) <= 0, response, 10))
    return replace(tracks, columns={**tracks.columns, "distance": np.sign(distance) if labelled else distance})


def covers_speed(run):
    """At one time. A step of the walk has the variance 2 · 16 · (1 − 4 (1 − e^−¼)) per axis."""
    row = rows(run, "course").iloc[10]
    return bool(row["low"] <= np.sqrt(np.pi * 16 * (1 - 4 * -np.expm1(-0.25))) * np.exp(-0.125) / 60 <= row["high"])


course = partial(Calibration, "time-course")
STEADY, CHANGES = [false_claim("a change", significant())], [finding("the change", significant())]
SAME = [false_claim("a difference in course", significant("differences"))]
DIFFER = [finding("the difference in course", significant("differences"))]
EVENT = {"event": "signal > 1.2"}
CONTACT = {"event": "distance <= 0"}
FLAWS = {
    "fast cells leave": fast_cells_leave,
    "noise grows with bleaching": noise_grows,
    "uneven frame intervals": uneven_frames,
    "smoothed": lambda tracks, rng: flawed.moving_average(tracks, 5),
    "shaken, in pixels": lambda tracks, rng: flawed.pixelated(flawed.shaken(tracks, rng, 1.0), 1.0),
    "broken and doubled": lambda tracks, rng: flawed.doubled(flawed.broken(tracks, rng, 0.05), rng),
}


def pausing(seed, cells):
    tracks = mixed_cells(seed, [SWITCHING["stop and go"]], cells)
    return replace(tracks, position=3 * tracks.position)


def noiseless(seed, cells):
    return flawed.walkers(seed, cells, spread=0.5, noise=0.0)


CALIBRATIONS = [
    course("steady", noiseless, [*STEADY, coverage("the mean speed", covers_speed)], 60, 300),
    course("steady", movie, STEADY, 5, 200),
    course("steady, ragged", partial(movie, ragged=True), STEADY, 2000, 40),
    *(course(f"steady, {about}", partial(movie, flaw=flaw), STEADY, 100, 100) for about, flaw in FLAWS.items()),
    *(course(f"steady, {about}", partial(movie, flaw=FLAWS[about]), STEADY, 1000, 40) for about in list(FLAWS)[:3]),
    course("steady, passing through a stack", flawed.through_stack, STEADY, 60, 100),
    course("steady, share of slow steps", partial(movie, ragged=True), STEADY, 30, 100, {"measures": "speed < 0.5"}),
    course(
        "bleaching corrected",
        partial(movie, flaw=partial(with_signal, fading=0.5)),
        STEADY,
        60,
        100,
        {"measures": "signal", "bleaching": True},
    ),
    course("steady, 3 repeats that drift apart", dishes, STEADY, 50, 150),
    *(course(f"a {shape} of −30%", partial(movie, change=-0.3, shape=shape), CHANGES, 60, 40) for shape in SHAPES),
    course("a step of −30%", partial(movie, change=-0.3, shape="step"), CHANGES, 10, 40),
    course("a ramp of −30%, ragged", partial(movie, change=-0.3, ragged=True), CHANGES, 200, 40),
    course("a ramp of −30%, smoothed", partial(movie, change=-0.3, flaw=FLAWS["smoothed"]), CHANGES, 60, 40),
    *(
        course(f"a ramp of −50%, {n} repeats", partial(dishes, changes=[-0.5], repeats=n), CHANGES, 50, 40)
        for n in (3, 5)
    ),
    course("one course, 3 paired repeats", partial(dishes, changes=[-0.3] * 2), SAME, 30, 150),
    course("one course, 2 unpaired repeats", partial(dishes, changes=[0, 0], repeats=2, paired=False), SAME, 5, 100),
    course("one course, 3 unpaired repeats", partial(dishes, changes=[0, 0], paired=False), SAME, 500, 40),
    *(
        course(f"one course, 5 repeats, {about}", partial(dishes, repeats=5, **own), SAME, 40, 60)
        for about, own in {
            "one half as fast": {"changes": [-0.4] * 2, "speeds": (2, 1)},
            "fast cells leave one": {"changes": [0, 0], "flaws": (None, fast_cells_leave)},
            "noise grows in one": {"changes": [0, 0], "flaws": (None, noise_grows)},
        }.items()
    ),
    *(
        course(f"one ramp of −50%, {n} repeats", partial(dishes, changes=[0, -0.5], repeats=n), DIFFER, 50, 40)
        for n in (3, 5)
    ),
    course("an idle event, while speed falls", partial(crossing, change=-0.5), STEADY, 100, 100, EVENT),
    course("an idle event, while speed falls", partial(crossing, change=-0.5), STEADY, 1000, 40, EVENT),
    course("an idle event, in a stack", partial(crossing, base=flawed.through_stack), STEADY, 60, 100, EVENT),
    course("an idle event", crossing, STEADY, 10, 100, EVENT),
    *(course("an idle contact", contact, STEADY, cells, runs, CONTACT) for cells, runs in ((10, 200), (1000, 40))),
    course("an idle contact, in a stack", partial(contact, base=flawed.through_stack), STEADY, 60, 100, CONTACT),
    *(
        course("an idle contact, as yes or no", partial(contact, labelled=True), STEADY, n, 200, CONTACT)
        for n in (20, 100)
    ),
    course("an idle contact, of cells that stop and go", partial(contact, base=pausing), STEADY, 1000, 30, CONTACT),
    course("an idle contact, share of slow steps", contact, STEADY, 1000, 30, CONTACT | {"measures": "speed < 1"}),
    *(
        course("half as fast after a contact", partial(contact, response=-0.5), CHANGES, n, 40, CONTACT)
        for n in (20, 100)
    ),
    course("30% faster after an event", partial(crossing, response=0.3), CHANGES, 100, 40, EVENT),
    course("30% slower after an event", partial(crossing, response=-0.3), CHANGES, 100, 40, EVENT),
]
