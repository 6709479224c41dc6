"""Contacts, pairs and spacing, in crowds whose cells touch at 12 µm. A quarter to a third of them are of kind b."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.simulate import Crowd, flawed
from amoeboid.analysis.simulate.planted import doublets

from ..declare import Calibration, Outcome, coverage, covers, false_claim, finding, significant
from ..truths import in_movies, stream

TWO_KINDS = {"between": "a,b", "contact_distance": 12}
ALL = {"contact_distance": 12}
DISC = {"structure": "point 130,130 radius 40", "contact_distance": 6}
COLUMN = {"structure": "distance", "contact_distance": 46}
COARSE = {"time": 1.0, "velocity": 2.5, "noise": 1.2, "spread": 0.7}


def crowd(flaw=None, share=25 / 85, frames=100, **settings):
    def truth(seed, cells):
        others = round(share * cells)
        tracks = Crowd(cells=cells - others, others=others, frames=frames, **settings).film(seed)
        return flaw(tracks, stream(seed)) if flaw else tracks

    return truth


one_kind = partial(crowd, share=0, frames=60)


def exported(tracks, rng):
    return replace(tracks, columns={"distance": np.linalg.norm(tracks.position[:, :2] - 130, axis=1)})


def tiring(tracks, rng):
    """All cells slow to a third over the movie, while they drift towards the middle."""
    steps = np.roll(np.nan_to_num(tracks.steps), 1, axis=0) * (1 - tracks.frame / 90)[:, None]
    path = np.cumsum(steps, axis=0)
    position = path + (tracks.position - path)[tracks.starts[:-1]][tracks.cell_index]
    return exported(replace(tracks, position=130 + (position - 130) * (1 - tracks.frame / 200)[:, None]), rng)


def arrested(seed, cells):
    """Steps are 0.6 times as long within 46 of the middle."""
    tracks = flawed.walkers(seed, cells, field=260)
    path = tracks.position.reshape(cells, -1, 2).copy()
    for frame, step in enumerate(np.diff(path, axis=1).swapaxes(0, 1)):
        near = np.linalg.norm(path[:, frame] - 130, axis=1, keepdims=True) <= 46
        path[:, frame + 1] = path[:, frame] + step * np.where(near, 0.6, 1)
    return exported(replace(tracks, position=path.reshape(-1, 2)), None)


def relinked(tracks, rng):
    return flawed.nearest_linked(tracks, greedy=True)


def column(about, truth, outcomes, runs=60):
    return Calibration("contacts", f"an exported distance, {about}", truth, outcomes, 160, runs, COLUMN)


def several(**settings):
    return partial(in_movies, movie=crowd(frames=60, **settings))


PLAIN = false_claim("any difference from chance", significant())
HEDGED = Outcome("any, with “or place”", significant("place"))
NULL = [PLAIN, HEDGED]
SLOWER = "quantity == 'speed during' and estimate < chance"
SLOWING = finding("slowing", significant(where=SLOWER))
OR_PLACE = finding("slowing, or place", significant("place", SLOWER))
PULLED = [finding("any difference", significant()), HEDGED]
two = partial(Calibration, "contacts", cells=85, runs=100, options=TWO_KINDS)
one = partial(Calibration, "contacts", cells=80, runs=60, options=ALL)
RANDOM = [coverage("g = 1", covers("summary", "g == g", 1))]
spaced = partial(Calibration, "spacing", cells=80, runs=60)
TURNING = [
    coverage("distance", covers("summary", "quantity == 'distance'", 10)),
    coverage("no net rotation", covers("summary", "quantity == 'net rotation'", 0)),
]

CALIBRATIONS = [
    two("independent kinds", crowd(), NULL, runs=200),
    two("independent kinds", crowd(), NULL, cells=20),
    two("independent kinds, 30 frames", crowd(frames=30), NULL, cells=2000, runs=20),
    two("coarse frames", crowd(**COARSE), NULL, runs=60),
    two("b immobile", crowd(velocity_b=0), NULL, runs=60),
    two("hidden places", crowd(places=6), NULL),
    two("strong hidden places, 60 frames", crowd(places=6, place_pull=1.5, frames=60), NULL),
    two("strong hidden places, 240 frames", crowd(places=6, place_pull=1.5, frames=240), NULL, runs=60),
    two("hidden places, 30 frames", crowd(places=70, place_pull=1.5, frames=30), NULL, cells=1000, runs=20),
    two("a converging flow", crowd(flow=1), NULL, runs=60),
    two("hidden places on a drifting stage", crowd(lambda t, _: flawed.drifting(t, (0.5, 0)), places=6), NULL, runs=60),
    two("six movies with hidden places", several(places=3), NULL, cells=240, runs=40),
    two("a shaking stage, whole pixels", crowd(lambda t, _: flawed.pixelated(t, 2), shaking=2), NULL, runs=60),
    two("smoothed", crowd(lambda t, _: flawed.moving_average(t, 5), missing=0), NULL, runs=60),
    two("filled gaps", crowd(flawed.gaps_filled, missing=0), NULL, runs=60),
    two("tracks lost within 10", crowd(lost_within=10), NULL, runs=60),
    one("all to all", one_kind(), NULL, runs=100),
    one("all to all", one_kind(), NULL, cells=12),
    one("all to all, 30 frames", one_kind(frames=30), NULL, cells=2000, runs=20),
    one("all to all, hidden places", one_kind(places=6, place_pull=1.5), NULL),
    one("all to all, dispersing clumps", one_kind(clumps=4, slow_velocity=1), NULL),
    one("all to all, 3-D", one_kind(dimensions=3, box=130), NULL),
    one("all to all, 20% tracked twice", one_kind(flawed.doubled, breaks=0), NULL),
    one("all to all, 10% of links broken", one_kind(breaks=0.1), NULL),
    one("all to all, wrong links", one_kind(relinked, box=170, velocity=4, missing=0, breaks=0), NULL),
    one("a disc that does nothing", one_kind(), [PLAIN], options=DISC),
    one("a disc that does nothing", one_kind(box=290), [PLAIN], cells=1000, runs=20, options=DISC),
    column("a disc that does nothing", one_kind(exported, box=290), [PLAIN]),
    column("cells tire and gather", one_kind(tiring, box=290, missing=0), [PLAIN]),
    two("a slows to 0.6", crowd(slowing=0.6), [replace(SLOWING, at_least=0.95), OR_PLACE], runs=200),
    two("a slows to 0.6, b immobile", crowd(slowing=0.6, velocity_b=0), [SLOWING, OR_PLACE], runs=40),
    two("a slows to 0.6, six movies", several(slowing=0.6), [SLOWING, OR_PLACE], cells=240, runs=20),
    two("a is pulled to b by 1", crowd(pull_ab=1), PULLED, runs=40),
    two("a is pulled to b by 1, both fast", crowd(pull_ab=1, velocity_b=2.2, frames=240), PULLED, runs=20),
    one("all slow to 0.6", one_kind(slowing=0.6), [SLOWING, OR_PLACE], runs=40),
    column("slowing to 0.6", arrested, [SLOWING], runs=40),
    spaced("independent cells", one_kind(), RANDOM),
    spaced("independent cells", one_kind(), RANDOM, cells=20),
    spaced("independent cells, 10 frames", one_kind(frames=10), RANDOM, cells=2000, runs=20),
    spaced("independent cells in 3-D", one_kind(dimensions=3), RANDOM),
    spaced("cells that leave their square", flawed.walkers, RANDOM),
    Calibration("paired-cells", "movies of two", lambda seed, cells: doublets(seed, cells // 2), TURNING, 20, 100),
]
