"""Where there is motion and where only noise: along which axes, and in what share of a step."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from ..data import Array, Tracks
from ..numerics import cell_means, ratio, sum_by
from .evidence import Evidence, weigh
from .footage import Footage

LAG = 4  # steps
FLAT = 0.03  # the MSD's growth along an axis, over that along the main one
HELD = 2.0  # an MSD that grows less than this many times from one step to `LAG` is no free motion
SNAP = np.cos(np.radians(0.5))
FEW, MANY = 30, 150  # displacements, to tell a nearly exact line and any other
NOISE_MATTERS = 0.5
PERSISTENT = 0.15  # correlation of steps two frames apart


class Axes(NamedTuple):
    """A movie's orthonormal `directions` (rows). Cells move along the first `moving`, so `position @ along.T` is
    their real motion. `across` is the SD of the noise along each of the others. If `per_track`, each track has
    directions of its own (`track_directions`), which x, y and z stand for here."""

    directions: Array
    moving: int
    across: Array
    per_track: bool = False

    @property
    def along(self) -> Array:
        return self.directions[: self.moving]


def dimensions(footage: Footage) -> tuple[Evidence, list[Axes]]:
    """The size is the number of dimensions that hold no motion."""
    rows, size = footage.runs(LAG), footage.tracks.dimensions
    (short, long), count = _products(footage.own_steps, rows, footage.movie, footage.movies), footage.count(rows)
    axes = [_axes(*sums) for sums in zip(short, long, count, strict=True)]
    small = np.flatnonzero([own.moving == size and n < MANY for own, n in zip(axes, count, strict=True)])
    common = _axes(short[small].sum(axis=0), long[small].sum(axis=0), count[small].sum())
    for movie in small:
        axes[movie] = common
    axes = [lines if lines and own.moving > 1 else own for own, lines in zip(axes, _own_lines(footage), strict=True)]
    lost = np.array([size - own.moving for own in axes], float)
    return Evidence(lost > 0, lost, np.full(footage.movies, np.nan)), axes


def track_directions(tracks: Tracks, rows: Array | slice = slice(None)) -> Array:
    """(cells, dimensions, dimensions): each track's principal directions, the longest first, from these of its rows."""
    seen = np.full_like(tracks.position, np.nan)
    seen[rows] = tracks.position[rows]
    seen -= cell_means(seen, tracks.starts)[tracks.cell_index]
    scatter = sum_by(tracks.cell_index, _outer(np.nan_to_num(seen))).reshape(-1, tracks.dimensions, tracks.dimensions)
    directions = np.linalg.eigh(scatter)[1].mT[:, ::-1]
    return directions * np.where(directions[..., :1] < 0, -1, 1)


def _own_lines(footage: Footage) -> list[Axes | None]:
    """Per movie, whether each cell keeps to a line of its own.

    Any short track looks like a line, so its first half sets the line and its second is judged. That half's mean step
    is taken off, since a free cell that has not turned yet is in no channel.
    """
    tracks, rows, size = footage.tracks, footage.runs(LAG), footage.tracks.dimensions
    cell, late = tracks.cell_index, 2 * tracks.age >= tracks.spans[tracks.cell_index]
    steps = np.where(late[:, None], footage.steps, np.nan)
    steps = np.matvec(track_directions(tracks, ~late)[cell], steps - cell_means(steps, tracks.starts)[cell])
    rows = rows[late[rows]]
    (short, long), count = _products(steps, rows, footage.movie, footage.movies), footage.count(rows)
    small = count < MANY
    short[small], long[small], count[small] = short[small].sum(axis=0), long[small].sum(axis=0), count[small].sum()
    found = (_axes(*sums) if sums[2] >= MANY else None for sums in zip(short, long, count, strict=True))
    return [Axes(np.eye(size), 1, own.across, per_track=True) if own and own.moving == 1 else None for own in found]


def _products(steps: Array, rows: Array, group: Array, groups: int) -> list[Array]:
    """Per group, the summed outer products of the steps from these rows, and of the displacements over `LAG`."""
    size = steps.shape[1]
    return [
        sum_by(group[rows], _outer(move), groups).reshape(-1, size, size)
        for move in (reduce(np.add, (steps.take(rows + k, axis=0) for k in range(lag))) for lag in (1, LAG))
    ]


def _outer(vectors: Array) -> Array:
    return (vectors[:, None] * vectors[..., None]).reshape(-1, vectors.shape[1] ** 2)


def _axes(short: Array, long: Array, count: int) -> Axes:
    """From the summed outer products of single steps and of displacements, whose difference holds no noise."""
    size = len(short)
    everywhere = Axes(np.eye(size), size, np.zeros(0))
    if count < FEW:
        return everywhere
    directions = np.linalg.eigh(long - short)[1].T[::-1]
    step, reach = (np.vecdot(directions @ sums, directions) for sums in (short, long))
    growth = reach - step
    slight = growth < FLAT * growth[0] if count >= MANY else reach < FLAT / 2 * reach[0]
    moving = size - int(np.cumprod((slight & (reach < HELD * step + 1e-9 * reach[0]))[::-1]).sum())
    if moving in (0, size) or growth[0] < step[0] * max(0.5, 15 / np.sqrt(count)):
        return everywhere
    directions = _near_coordinates(directions, moving)
    return Axes(directions, moving, np.sqrt(np.vecdot(directions @ short, directions)[moving:].clip(0) / count / 2))


def _near_coordinates(directions: Array, moving: int) -> Array:
    """The same split of space, by directions as near to x, y and z as it allows."""
    single = directions[0 if moving == 1 else -1]
    nearest = int(np.abs(single).argmax())
    unit = np.eye(len(single))
    single = unit[nearest] if abs(single[nearest]) > SNAP else single * np.sign(single[nearest])
    basis, scale = np.linalg.qr(np.column_stack([single, *np.delete(unit, nearest, axis=0)]))
    return np.roll((basis * np.sign(np.diag(scale))).T, 0 if moving == 1 else -1, axis=0)


def noise(footage: Footage) -> tuple[Evidence, Array]:
    """The size is the noise's share of the steps' variance in xy. Also its SD, as (movies, axes).

    Noise takes its variance off the covariance of successive steps, which is otherwise foretold by later ones.
    """
    rows = footage.runs(LAG)
    steps, count = [footage.own_steps.take(rows + k, axis=0) for k in range(LAG)], footage.count(rows)
    square, first, second, third = (
        reduce(np.add, (steps[k] * steps[k + lag] for k in range(LAG - lag))) / (LAG - lag) for lag in range(LAG)
    )
    sums = [sum_by(footage.movie[rows], part, footage.movies) for part in (square, first, second, third)]
    decay = np.nan_to_num(ratio(sums[2], sums[3]), nan=1).clip(1, 1.5)
    variance = (decay * sums[2] - sums[1]).clip(0, sums[0] / 2)
    spread = LAG * footage.count(rows, (2 * (second - first))[:, :2].sum(axis=1) ** 2)
    evidence = weigh(2 * variance[:, :2].sum(axis=1), spread, sums[0][:, :2].sum(axis=1), NOISE_MATTERS)
    # That needs no model, but is rough. Where cells persist, a walk with one time sharpens it within its error.
    error = 2 * sums[0] / np.sqrt(np.maximum(count, 1))[:, None]
    sharper = _noise_of_one_time(*sums[:3]).clip(variance - error, variance + error).clip(0)
    return evidence, np.sqrt(ratio(np.where(sums[2] > PERSISTENT * sums[0], sharper, variance), count[:, None]))


def _noise_of_one_time(square: Array, first: Array, second: Array) -> Array:
    """The noise variance of the persistent walk whose steps have these covariances at lags 0, 1 and 2."""
    time = np.geomspace(0.1, 1e4, 200)
    kept = np.exp(-1 / time)
    own_square, own_first = 2 * (1 - time * (1 - kept)), time * (1 - kept) ** 2
    total, own_total = square + 2 * first, own_square + 2 * own_first  # noise drops out of this sum
    share = np.interp(np.nan_to_num(ratio(second, total)), own_first * kept / own_total, own_first / own_total)
    return share * total - first
