"""Direction, curves and bands of distance around a structure."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid import simulate
from amoeboid.analysis.simulate import Crowd, flawed

from ..declare import Calibration, coverage, false_claim, finding, holds, rows, significant

SIDE, VIEW = 290.0, 250.0
DISC = {"structure": "point 125,125 radius 20"}
WOUND = {"structure": "polygon 85,-99 165,-99 165,400 85,400"}
WALL = {"structure": "line 125,-99 125,400"}
MOVING = {"structure": "type = b"}


def crowd(seed, cells, **rules):
    """They come into the view, leave it and break."""
    return Crowd(cells=cells, box=SIDE, view=VIEW, **rules).film(seed)


def in_pixels(seed, cells):
    return flawed.pixelated(crowd(seed, cells, shaking=1.0), 3.6)


def round_a_gap(seed, cells):
    """Only those that were outside the wound in the first frame. Nothing leads them into it."""
    rng = np.random.default_rng(seed)
    path = Crowd(cells=cells, box=SIDE).paths(rng) - (SIDE - VIEW) / 2
    tracks = flawed.cells.movie_of(path[np.abs(path[:, 0, 0] - 125) > 40])
    tracks = tracks.take_rows(np.abs(tracks.position - 125).max(axis=1) < 125)
    return flawed.noisy(flawed.tracking.cut_before(tracks, np.roll(~tracks.has_step, 1)), rng, 0.7)


def at_a_wall(seed, cells):
    """They bounce off it."""
    tracks = crowd(seed, cells)
    return replace(tracks, position=np.abs(tracks.position - [125, 0]) + np.array([125, 0]))


def exported(distance):
    def truth(seed, cells):
        tracks = crowd(seed, cells, breaks=0)
        return replace(tracks, columns={"gap": distance(tracks.position)})

    return truth


from_the_middle = exported(lambda at: np.linalg.norm(at - 125, axis=1))
from_organoids = exported(lambda at: (np.linalg.norm(at % 50 - 25, axis=1) - 15).clip(0))


def tumour(seed, cells, **settings):
    return simulate("tumour", seed=seed, cells=cells, frames=30, movies=3, **settings)


def approach_covered(name, place):
    def covered(run):
        row = rows(run, "curve", "measure != 'speed'").iloc[place]
        return bool(row["low"] <= 0 <= row["high"])

    return coverage(f"no approach, {name}", covered)


UNDIRECTED = [false_claim("directed", significant())]
TOWARDS = [finding("towards", holds("tests", "significant and velocity > 0", "quantity == 'along'"))]
UNRELATED = [
    false_claim("a relation", significant()),
    approach_covered("nearest", 0),
    approach_covered("farthest", -1),
]
FIELD = holds("by_distance", "low * high > 0", "multiplier == 'H towards'")
NO_FIELD = [
    false_claim("a field in any band", FIELD),
    false_claim("a coupling in any band", holds("by_distance", "low * high > 0", "multiplier == 'J'")),
    false_claim("drift", significant("drift")),
]
hard = partial(crowd, others=15, core=10)
direction, relation, maxent = (partial(Calibration, name) for name in ("direction", "relation", "maxent"))

CALIBRATIONS = [
    *(direction("a disc without a cue", crowd, UNDIRECTED, *size, DISC) for size in ((15, 200), (80, 200))),
    direction("a disc, whole pixels and a shaking stage", in_pixels, UNDIRECTED, 80, 100, DISC),
    *(direction("cells spread into a wound", round_a_gap, UNDIRECTED, *n, WOUND) for n in ((100, 200), (2000, 60))),
    direction("a wall", at_a_wall, UNDIRECTED, 80, 100, WALL),
    direction("moving cells that only obstruct", hard, UNDIRECTED, 60, 100, MOVING),
    direction("0.5 µm a frame to a disc", partial(crowd, inwards=0.5), TOWARDS, 80, 60, DISC),
    direction("1.8 µm a frame to a tumour cell", tumour, TOWARDS, 60, 30, {"structure": "tumour"}),
    *(relation("a disc without effect", crowd, UNRELATED, *n, DISC) for n in ((15, 200), (80, 200), (2000, 30))),
    relation("a disc, whole pixels and a shaking stage", in_pixels, UNRELATED, 80, 100, DISC),
    relation("a column of distances from the middle", from_the_middle, UNRELATED[:1], 500, 100, {"against": "gap"}),
    relation("a distance that is 0 in 25 organoids", from_organoids, UNRELATED, 500, 100, {"structure": "gap"}),
    relation("moving cells without effect", partial(crowd, others=15), UNRELATED, 60, 100, MOVING),
    relation(
        "slowing to 0.6 near moving cells",
        partial(crowd, others=15, slowing=0.6, contact=20),
        [finding("the relation", significant())],
        60,
        40,
        MOVING,
    ),
    *(maxent("bands round a disc", crowd, NO_FIELD, *n, DISC) for n in ((80, 60), (1000, 20))),
    maxent("bands, whole pixels and a shaking stage", in_pixels, NO_FIELD, 80, 40, DISC),
    maxent("bands round a tumour cell", tumour, [finding("the field", FIELD)], 60, 10, {"structure": "tumour"}),
]
