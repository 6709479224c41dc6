"""Shape and motion of cells without a polarity axis. Their m differ, so they first meet at third order.

An error in one outline moves its centroid and changes its shape at once, and by more along some directions of the
cell than along others. Each product here is built so that such errors cancel, whatever their size or direction.
An error that lasts cancels too, once it has come and gone within the window of steps in the product.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ... import Array, Tracks
from ...inference import Estimate, Replication, confirmed_p, ragged_average, table_of_tests
from ...kinematics import SIZE_IN_LAB, lab_shape_series, later
from ...kinematics.moments import by_cell, drawn_cells
from ...numerics import Clock, cell_counts, cell_means, cell_sums, ratio
from ..tables import Tested

SHAPE_AND_MOTION = "shape and motion"
ALONG, ORDER, NARROW_END = "motion along long axis", "long axis before motion", "motion towards narrow end"
COMPARED_LAGS = 5  # frames before a step, and as many after it
LONGEST_LAG = 20
# The window reaches at least so many frames each way. What outlasts it leaves a bias, which more steps would detect,
# so it widens by a frame whenever the steps, from this many on, grow by this factor.
NARROWEST_WINDOW, WINDOW_STEPS, WINDOW_GROWTH = 3, 1000, 1.6
FALLING = 1.0  # standard errors
ABRUPT = 3.0  # times the median change of size in a step


class ShapeMotion(NamedTuple):
    tested: Tested
    curves: pd.DataFrame


def shape_motion(tracks: Tracks, replication: Replication, seed: int) -> ShapeMotion:
    """The three tests, and their cosines by the lag of the shape behind the middle of the step. All are in xy.

    A finding must also show in three checks, and the largest p is kept: when every step counts alike, so that a few
    jumps cannot decide; without the steps in which the size jumps, as at a merge or a division; and in a wide window.
    """
    shapes = {variable.words: values for variable, values in lab_shape_series(tracks).items()}
    directions = [axis := _direction(shapes["elongation"]), _direction(shapes["three-sidedness"]) * axis.conj()]
    long_axis, narrow_end = (_less_others(tracks, direction) for direction in directions)
    step = tracks.steps[:, :2] @ (1, 1j)
    # A step times the three steps around it: no position enters twice, so no error meets itself.
    square = step * (later(tracks, step, -1) + step + later(tracks, step, 1))
    weighted = [motion * (1 / _mean(np.abs(motion))) for motion in (square, step)]
    plain = [_direction(step) ** 2, _direction(step)]

    def average(values: Array) -> Estimate:
        return ragged_average(cell_means(values, tracks.starts), cell_counts(values, tracks.starts), replication)

    terms = _terms(tracks, long_axis, narrow_end, *weighted)
    around = range(1 - COMPARED_LAGS, 1 + COMPARED_LAGS)
    across = bool(sum(np.nansum(_cosines(tracks, long_axis, square, frames)) for frames in around) < 0)
    sense = np.array([1, -1 if across else 1, 1])
    found, cells = average(terms * sense), cell_means(terms * sense, tracks.starts)
    alike = _terms(tracks, long_axis, narrow_end, _direction(square), _direction(step))
    calm = np.where(_is_calm(tracks, shapes.get(SIZE_IN_LAB.words))[:, None], terms, np.nan)

    def in_window(frames: int) -> Array:
        travel = _displacement(tracks, frames)
        return _terms(tracks, long_axis, narrow_end, step * travel, travel)

    window, before = _window(tracks), in_window(1)
    # An estimate that falls as the window widens holds shifts that come undone, and more of them may lie beyond.
    while average(((wide := in_window(window)) - before)[:, 0] * np.sign(found.value[0])).t < -FALLING:
        window, before = 2 * window, wide
    # Only errors that come and go at different speeds bias the other two tests, and by far less.
    checks = alike, calm, np.column_stack([wide[:, 0], in_window(window // 2)[:, 1:]])
    names, positive = [ALONG, ORDER, NARROW_END], found.value > 0
    tests = table_of_tests(
        names,
        sectors=["1,2", "1,2", "1,2,3"],
        family=SHAPE_AND_MOTION,
        kind=["xuu", "xuu", "xxu"],
        increments=[2, 2, 1],
        reading=_readings(positive, across),
        plain=True,
        **found.columns(),
        t=found.t,
        value=found.value,
        size=found,
        cells=found.n,
        agreeing=np.where(positive, cells > 0, cells < 0).sum(axis=0),
        **replication.columns,
        secondary=False,
        measurement_error=np.nan,
        shape_map=np.nan,
        has_real_part=True,
        p=confirmed_p(found, *(average(check * sense) for check in checks)),
    )
    reach, curves = int(np.clip(np.median(tracks.lengths) // 2, COMPARED_LAGS, LONGEST_LAG)), []
    for own, (sectors, name, shape) in enumerate((("1,2", ALONG, long_axis), ("1,2,3", NARROW_END, narrow_end))):
        pairs = (shape, weighted[own]), (directions[own], plain[own])
        for frames in range(1 - reach, 1 + reach):
            cosines = [_cosines(tracks, direction, motion, frames) for direction, motion in pairs]
            value, low, high = average(np.column_stack(cosines)).interval
            curves.append((sectors, name, frames - 0.5, value[0], low[0], high[0], value[1]))
    drawn = drawn_cells(len(tracks.cells), seed)
    return ShapeMotion(
        Tested(tests, by_cell(tracks, drawn, names, effect_size=cells[drawn])),
        pd.DataFrame(curves, columns=["sectors", "quantity", "lag", "value", "low", "high", "cosine"]),
    )


def _terms(tracks: Tracks, long_axis: Array, narrow_end: Array, square: Array, step: Array) -> Array:
    """(rows, 3): what each step adds to each test.

    The shapes at both ends of a step count alike. A shift of the centroid that comes with a shape is then added at
    one end and taken away at the other.
    """
    along, towards = (
        (_cosines(tracks, shape, motion, 0) + _cosines(tracks, shape, motion, 1)) / 2
        for shape, motion in ((long_axis, square), (narrow_end, step))
    )
    leads = [
        _cosines(tracks, long_axis, square, -k) - _cosines(tracks, long_axis, square, 1 + k)
        for k in range(COMPARED_LAGS)
    ]
    return np.column_stack([along, ratio(np.nansum(leads, axis=0), np.isfinite(leads).sum(axis=0)), towards])


def _displacement(tracks: Tracks, frames: int) -> Array:
    """From so many frames before each step to as many after it, across any gap; NaN if either point is missing."""
    clock, place = Clock.of(tracks.frame, tracks.cell_index, frames + 1), tracks.position[:, :2] @ (1, 1j)
    rows, seen = clock.after(np.array([[-frames], [frames + 1]]))
    return np.where(seen.all(axis=0), place[rows[1]] - place[rows[0]], np.nan)


def _window(tracks: Tracks) -> int:
    frames, needed = NARROWEST_WINDOW, WINDOW_STEPS * WINDOW_GROWTH
    while np.isfinite(_displacement(tracks, frames + 1)).sum() > needed:
        frames, needed = frames + 1, needed * WINDOW_GROWTH
    return frames


def _is_calm(tracks: Tracks, size: Array | None) -> Array:
    change = np.abs(tracks.increments(size)) if size is not None else np.zeros(len(tracks.frame))
    known = change[np.isfinite(change)]
    return change <= ABRUPT * (np.median(known) if len(known) else 0)


def _cosines(tracks: Tracks, shape: Array, motion: Array, frames: int) -> Array:
    """Of each step with the shape so many frames after its start."""
    return (later(tracks, shape, frames).conj() * motion).real


def _readings(positive: Array, across: bool) -> list[str]:
    way = "across" if across else "along"
    return [
        f"cells move {'along' if positive[0] else 'across'} their long axis",
        f"cells stretch first, and then move {way} that axis"
        if positive[1]
        else f"cells move first, and then stretch {way} that direction",
        f"cells move with their {'narrow end' if positive[2] else 'broad side'} first",
    ]


def _less_others(tracks: Tracks, direction: Array) -> Array:
    """Less the mean of the movie's other cells, so that drift past cells that all lie one way is no coupling.

    Taking the drift out of the steps instead would leave cells that all head one way with only their sideways motion.
    """
    sums, counts, movie = cell_sums(direction, tracks.starts), cell_counts(direction, tracks.starts), tracks.movie_index
    others = np.bincount(movie, counts)[movie] - counts
    total = np.bincount(movie, sums.real) + 1j * np.bincount(movie, sums.imag)
    return direction - ((total[movie] - sums) / np.maximum(others, 1))[tracks.cell_index]


def _direction(values: Array) -> Array:
    return values * ratio(np.ones(len(values)), np.abs(values))


def _mean(values: Array) -> float:
    """NaN unless it is positive."""
    return float(ratio(np.nansum(values), np.isfinite(values).sum())) or np.nan
