"""Two conditions in repeats that differ by 15%, with dishes that differ by 8%."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid import simulate

from ..declare import Calibration, false_claim, finding, significant
from ..truths import shapes

alike = partial(simulate, "experiment", frames=25, speed_ratio=1, repeat_spread=0.15, dish_spread=0.08)


def design(seed, cells, control, treated):
    """Each condition keeps only these repeats."""
    tracks = alike(seed=seed, cells=cells, repeats=max(*control, *treated))
    repeat, is_control = tracks.cells["repeat"].astype(int), tracks.cells["condition"] == "control"
    return tracks.take_cells(np.where(is_control, repeat.isin(control), repeat.isin(treated)))


def fewer_and_shorter(seed, cells):
    """The knock-down has a third of the cells, and its tracks end after 12 frames."""
    tracks = alike(seed=seed, cells=cells, repeats=5, frames=40)
    control = (tracks.cells["condition"] == "control").to_numpy()[tracks.cell_index]
    return tracks.take_rows(control | ((tracks.age < 12) & (tracks.cell_index % 3 == 0)))


def dishes_of_shapes(seed, cells, faster=1):
    """Three repeats of T cells. In the second condition everything runs `faster` times as fast."""
    tracks = shapes(seed, cells=6 * cells, frames=60 * faster)
    dish = np.arange(6 * cells) % 6
    labels = tracks.cells.assign(condition=np.where(dish < 3, "control", "treated"), repeat=(dish % 3).astype(str))
    stride = np.where(dish < 3, 1, faster)[tracks.cell_index]
    kept = (tracks.frame % stride == 0) & (tracks.frame < 60 * stride)
    return replace(replace(tracks, cells=labels).take_rows(kept), frame=(tracks.frame // stride)[kept])


SAME = [false_claim("any measure", significant("comparison"))]
SLOWER = [finding("speed", significant("comparison", "measure == 'speed'"))]
compare = partial(Calibration, "compare")

CALIBRATIONS = [
    *(compare(f"no effect, {n} repeats", partial(alike, repeats=n), SAME, 20, 40) for n in (2, 3, 5)),
    compare("no effect, 3 repeats", alike, SAME, 1000, 10),
    compare("no effect, dishes differ by 30%", partial(alike, dish_spread=0.3), SAME, 20, 40),
    compare("no effect, 2 and 6 unpaired repeats", partial(design, control=(1, 2), treated=range(3, 9)), SAME, 20, 30),
    compare("no effect, partly paired", partial(design, control=range(1, 6), treated=(1, 2, 3, 6)), SAME, 20, 30),
    compare("no effect, fewer and shorter tracks in one", fewer_and_shorter, SAME, 30, 30),
    compare("speed halved, 3 repeats", partial(alike, speed_ratio=0.5), SLOWER, 20, 30),
    compare("speed halved, 5 repeats", partial(alike, speed_ratio=0.5, repeats=5), SLOWER, 20, 20),
    compare("T cells, no effect", dishes_of_shapes, SAME, 4, 5),
    compare(
        "T cells, twice as fast", partial(dishes_of_shapes, faster=2), [finding("any measure", SAME[0].happened)], 4, 3
    ),
]
