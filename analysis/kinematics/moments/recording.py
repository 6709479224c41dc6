"""All sectors side by side, and the signals at which a quantity's factors are taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, partial

import numpy as np

from ...data import Array, Tracks
from ...errors import UnsuitableData
from ...numerics import about_cell_means
from ..sector import VXY, Sector
from ..variables import ModeOptions, sectors_of
from .products import LEAST_TERMS, Signals
from .quantities import Symbols, symbols_of
from .terms import series_of

Sectors = Sequence[Sector]

BATCH_CELLS, BATCH_ROWS = 64, 30_000


class At(IntEnum):
    """Where a factor is taken, with a, b and c the three increments that follow a frame."""

    X = 0  # at the frame
    X_MID = 1  # half-way through a
    X_NEXT = 2  # between a and b
    X_CENTRE = 3  # half-way through b
    U = 4  # a
    U_EARLY = 5  # a, if b is known
    U_LATE = 6  # b, if a is known
    U_CENTRE = 7  # (a + 4b + c)/6
    U_SLOPE = 8  # a − c
    U_BEND = 9  # a − 2b + c


@dataclass(frozen=True, eq=False)
class Recording:
    """Complex positions and increments as (symbols, rows). A velocity's row of `x` is its increment again."""

    symbols: Symbols
    x: Array
    u: Array
    starts: Array

    @cached_property
    def signals(self) -> Signals:
        return Signals(partial(at_every_place, self.x, self.u), self.starts)


def at_every_place(x: Array, u: Array, low: int, high: int) -> Array:
    """Every symbol at every `At`, in that order, on some rows. Each is NaN unless its stencil lies in one run."""
    x, u = x[:, low:high], u[:, low : high + 2]
    u = np.pad(u, ((0, 0), (0, high + 2 - low - u.shape[1])), constant_values=np.nan)
    a, b, c = u[:, :-2], u[:, 1:-1], u[:, 2:]
    early, bend = a + 0 * b, a - 2 * b + c
    positions = x, x + 0.5 * a, x + early, x + a + 0.5 * b + 0 * c
    return np.concatenate([*positions, a, early, b + 0 * a, b + 1 / 6 * bend, early - c, bend])


def sectors_to_test(tracks: Tracks, options: ModeOptions) -> list[Sector]:
    return of_long_cells(gaussian_sectors(tracks, options))


def gaussian_sectors(tracks: Tracks, options: ModeOptions) -> list[Sector]:
    sectors = sectors_of(tracks, options)
    if sectors[1].in_lab_frame and options.measurements:
        # Speed is positive, and so not Gaussian in any model. The velocity's components take its place.
        measured, sectors = sectors[0], sectors_of(tracks, replace(options, measurements=()))
        along_z = sectors.get(0, replace(measured, velocities=(), w=measured.w[:, :0]))
        sectors = {0: replace(along_z, positions=measured.positions, x=measured.x), 1: sectors[1]}
    return list(sectors.values())


def of_long_cells(sectors: Sectors) -> list[Sector]:
    """The sectors of the cells that are long enough to count."""
    tracks = sectors[0].tracks
    long_enough = tracks.step_counts >= LEAST_TERMS
    if long_enough.sum() < 2:
        raise UnsuitableData(
            f"These tests compare cells, and need at least two with {LEAST_TERMS} or more steps between consecutive "
            f"frames. These data have {long_enough.sum()}."
        )
    return on_rows(sectors, np.repeat(long_enough, tracks.lengths))


def on_rows(sectors: Sectors, rows: Array) -> list[Sector]:
    """The sectors on the rows of some whole cells."""
    tracks = replace(sectors[0].tracks, columns={}).take_rows(rows)
    return [replace(sector, x=sector.x[rows], w=sector.w[rows], tracks=tracks) for sector in sectors]


def batches_of(sectors: Sectors) -> Iterator[tuple[slice, Sectors]]:
    """A few cells at a time, since each has thousands of values."""
    tracks, first = sectors[0].tracks, 0
    cells = len(tracks.cells)
    while first < cells:
        fitting = int(np.searchsorted(tracks.starts, tracks.starts[first] + BATCH_ROWS))
        last = min(first + BATCH_CELLS, fitting, cells)
        own, rows = slice(first, last), slice(tracks.starts[first], tracks.starts[last])
        starts = tracks.starts[first : last + 1] - rows.start
        part = Tracks(position=tracks.position[rows], frame=tracks.frame[rows], starts=starts, cells=tracks.cells[own])
        yield own, [replace(sector, x=sector.x[rows], w=sector.w[rows], tracks=part) for sector in sectors]
        first = last


def recording_of(*copies: Sectors, own_means: bool = True) -> Recording:
    """One set of sectors, or the cells of several alike one after another.

    Each cell's own mean is removed from m = 0, and from a velocity in the lab, whose mean is drift.
    """
    x, u, starts = [], [], copies[0][0].tracks.starts
    for sectors in copies:
        values, increments = [], []
        for sector in sectors:
            series = series_of(sector, own_means)
            steps = about_cell_means(series.u, starts) if own_means and VXY in sector.velocities else series.u
            values += [series.x.T, steps.T[len(sector.positions) :]]
            increments.append(steps.T)
        x.append(np.concatenate(values, dtype=complex))
        u.append(np.concatenate(increments, dtype=complex))
    all_starts = np.append(0, np.tile(np.diff(starts), len(copies)).cumsum())
    return Recording(symbols_of(copies[0]), np.hstack(x), np.hstack(u), all_starts)
