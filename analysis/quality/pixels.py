"""Positions that were rounded to a grid, and positions that were calculated rather than measured."""

import numpy as np

from ..data import Array
from ..kinematics import FEWEST_CELLS
from ..numerics import dot, ratio
from .evidence import BY_CHANCE, Evidence, weigh_counts
from .footage import Footage

ROUNDING_MATTERS = 0.02  # share of the steps' variance along an axis
FILLING_MATTERS = 0.02  # share of the points
CATCHES_UP = 1.5  # the squared step after a repeat over that before it: 2 or more if the cell went on, 1 if it paused
FEWEST_MOVES = 20
ON_GRID = 0.6  # the mean cosine of the steps' phase, which filled points bring down from 1
# A point this much closer to the midpoint of its neighbours than is usual was calculated, not measured.
STRAIGHT = 5e-3
KEY_PERIODS = range(2, 11)  # frames from one clicked point to the next
FINE = 0.1  # a grid below this share of the usual bend is only the file's number of digits


def grid_step(changes: Array) -> float:
    """The spacing of the grid on which a variable's frame-to-frame `changes` lie; 0 if none shows."""
    sizes = np.sort(np.abs(changes[np.isfinite(changes)]))
    moved = sizes[sizes > 1e-9 * sizes.max(initial=0)]
    if not FEWEST_MOVES <= len(moved) < len(sizes):
        return 0.0
    for guess in moved[[len(moved) // 3, len(moved) // 7, len(moved) // 20, 0]]:
        near = moved[moved < 3.5 * guess]
        whole = np.rint(near / guess)
        step = near @ whole / (whole @ whole)  # the file's digits may not hold the spacing exactly
        if _fit(moved, step) > ON_GRID and _fit(moved, step / 2) > ON_GRID:
            exact = np.median(moved[np.rint(moved / step) == 1])
            return float(exact if _fit(moved, exact) >= _fit(moved, step) else step)
    return 0.0


def grids(footage: Footage, changes: Array) -> Array:
    """(movies, columns): the grid of each column of `changes`. A movie too small to tell may have that of the rest."""
    found = np.zeros((footage.movies, changes.shape[1]))
    for column, values in enumerate(changes.T):
        if (np.abs(values) <= 1e-9 * np.nanmax(np.abs(values), initial=0)).any():
            common = grid_step(values) if footage.movies > 1 else 0.0
            for movie, rows in enumerate(footage.by_movie):
                own = values[rows[footage.tracks.has_step[rows]]]
                found[movie, column] = grid_step(own) or (common if common and _fit(own, common) > ON_GRID else 0)
    return found


def rounding(footage: Footage, grid: Array) -> tuple[Evidence, Array]:
    """The size is the rounding's largest share of the steps' variance along an axis. Also the grids that matter."""
    share = np.nan_to_num(ratio(grid**2 / 6, footage.step_variance)).clip(max=1)
    coarse = np.where(share >= ROUNDING_MATTERS, grid, 0)
    z = np.sqrt(2 * footage.count(footage.runs(1))) * grid.any(axis=1)  # of a mean cosine of 1
    return Evidence(coarse.max(axis=1) > 0, share.max(axis=1), z), coarse


def filled_gaps(footage: Footage, grid: Array) -> Evidence:
    """The size is the share of points that lie midway between their neighbours or repeat the last, beyond chance."""
    rows, offset = _offsets(footage, grid)
    exact, near = (footage.count(rows[offset <= limit]) for limit in (1, 3))
    varying = np.maximum((footage.step_variance > 0).sum(axis=1), 1)
    chance = (near - exact) / ((7 / 3) ** varying - 1)  # on a grid, three values pass and seven are near
    held, frozen = map(footage.count, _repeats(footage, grid))
    held += footage.count(_between_keys(footage, grid))
    found, size, z = weigh_counts(exact + held, chance, footage.count(footage.runs(2)), FILLING_MATTERS)
    return Evidence(found | (frozen > 0), size, z)


def filled_rows(footage: Footage, grid: Array) -> Array:
    """A mask of the points that lie midway between their neighbours, or stand in for a measurement."""
    rows, offset = _offsets(footage, grid)
    mask = np.zeros(len(footage.movie), bool)
    mask[rows[offset <= 1]] = mask[_repeats(footage, grid)[0]] = mask[_between_keys(footage, grid)] = True
    return mask


def _between_keys(footage: Footage, grid: Array) -> Array:
    """Where tracks bend only in every nth frame, and otherwise by no more than their rounding: the other rows."""
    rows, rounding = footage.runs(2) + 1, np.sum(grid[:, :2] ** 2, axis=1) / 2
    rows = rows[rounding[footage.movie[rows]] > 0]
    between, movie, age = np.zeros(len(rows), bool), footage.movie[rows], footage.tracks.age[rows]
    squares = np.sum(footage.bends[rows, :2] ** 2, axis=1)
    for period in KEY_PERIODS if len(rows) else ():
        key = age % period == 0
        at_keys, others = (
            ratio(footage.count(rows[own], squares[own]), footage.count(rows[own])) for own in (key, ~key)
        )
        drawn = (others < 1.5 * rounding) & (at_keys > 3 * rounding) & (footage.count(rows[key]) >= FEWEST_MOVES)
        between = np.where(drawn[movie], ~key, between)
    return rows[between]


def _repeats(footage: Footage, grid: Array) -> tuple[Array, Array]:
    """The rows that only copy the one before; and those of them whose whole frame does.

    A cell can also rest, or stay in its pixel. But one that was lost catches up afterwards, and all never rest at once.
    """
    rows, square = footage.runs(1), dot(footage.steps, footage.steps)
    same, movie = square == 0, footage.movie[rows]
    if not same.any():
        return rows[:0], rows[:0]
    moment, share = footage.moment[rows], footage.mean(same[:, None] * 1.0, rows)[movie, 0]
    crowd, resting = np.bincount(moment)[moment], np.bincount(moment, same[rows])[moment]
    frozen = (resting == crowd) & (crowd >= FEWEST_CELLS) & (share**crowd < BY_CHANCE / footage.count(rows)[movie])
    frozen &= footage.tracks.provenance.shared_clock
    once = footage.runs(3) + 1
    once = once[same[once] & ~same[once - 1] & ~same[once + 1]]
    ratios = np.log(square[once + 1] / square[once - 1])
    gain, error = footage.count(once, ratios), np.sqrt(footage.count(once, ratios**2))
    # On a grid, a step of one pixel is about as common as none.
    pixel = footage.count(rows[~same[rows] & (square[rows] < 2.5 * grid.max(axis=1)[movie] ** 2)])
    lost = (gain > np.maximum(np.log(CATCHES_UP) * footage.count(once), 3 * error)) & (
        pixel < footage.count(rows[same[rows]])
    )
    return rows[frozen | same[rows] & lost[movie]] + 1, rows[frozen] + 1


def _offsets(footage: Footage, grid: Array) -> tuple[Array, Array]:
    """Rows at which a straight line would be telling, and how far they are from one, in tolerances."""
    rows = footage.runs(2) + 1
    movie, bend, step = footage.movie[rows], *(np.abs(own.take(rows, axis=0)) for own in (footage.bends, footage.steps))
    usual = (footage.count(rows, bend.sum(axis=1)) / np.maximum(footage.count(rows), 1) / grid.shape[1])[:, None]
    coarse = (grid > FINE * usual)[movie]
    tolerance = np.maximum(STRAIGHT * usual, 1.01 * grid * (grid <= FINE * usual))[movie]
    off_grid = coarse.copy()
    off_grid[coarse] = np.cos(2 * np.pi * step[coarse] / grid[movie][coarse]) < 0.9
    # Equal steps are common on a coarse grid, in a cell that is still, and in a simulation that never turns.
    telling = (off_grid.any(axis=1) | ~coarse[:, :2].any(axis=1)) & (step > 10 * tolerance).any(axis=1)
    telling &= usual[movie, 0] > 1e-6 * step.max(axis=1)
    return rows[telling], (bend[telling] / tolerance[telling]).max(axis=1)


def _fit(changes: Array, step: float) -> float:
    return float(np.cos(2 * np.pi * changes / step).sum() / max(len(changes), 1))
