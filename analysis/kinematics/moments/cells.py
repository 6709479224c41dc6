"""Which cells are tested, how they are batched and sampled, and the rules that depend on what kind they are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ... import Array, Tracks, UnsuitableData
from ...inference import ALIKE
from ...numerics import run_starts
from ..sector import Sector
from ..variables import ModeOptions, sectors_of_motion
from .products import LEAST_TERMS
from .series import Sectors

BATCH_CELLS, BATCH_ROWS = 64, 30_000
DRAWN_CELLS = 60
FEW_CELLS, LONG_TRACK = 10, 150  # the second in frames, on average


def size_decides(sector: Sector) -> bool:
    """Whether a finding needs the least effect. The paper set it for cells with a polarity axis, and for no others."""
    return not sector.in_lab_frame


def few_and_long(sizes: Array) -> bool:
    """Whether tracks are few, long and alike in length, as the paper's are. Its own methods bear no others.

    Time averages are biased by about 1/N, while their error over n cells falls as 1/√(nN).
    """
    cells, total = len(sizes), float(sizes.sum())
    alike = cells * np.square(sizes, dtype=float).sum() <= ALIKE * total**2
    return bool(cells <= FEW_CELLS and total >= LONG_TRACK * cells and alike)


def drawn_cells(cells: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(cells)[:DRAWN_CELLS])


def by_cell(tracks: Tracks, cells: Array, quantities: pd.Series | list[str], **values: Array) -> pd.DataFrame:
    """A row for each of these cells and quantities, from `values` (cells, quantities)."""
    owner, quantity = np.indices((len(cells), len(quantities))).reshape(2, -1)
    names = {name: tracks.cells[name].array.take(cells[owner]) for name in ("movie", "cell")}
    columns = {name: own.ravel() for name, own in values.items()}
    return pd.DataFrame({**names, "quantity": pd.array(quantities, "str").take(quantity), **columns})


def batches_of(
    sectors: Sectors, cells: Array | None = None, most_rows: int = BATCH_ROWS, most_cells: int | None = None
) -> Iterator[tuple[slice, Sectors]]:
    """A few of `cells` at a time, since each has thousands of values. They may repeat, and by default are all."""
    tracks = sectors[0].tracks
    cells = np.arange(len(tracks.cells)) if cells is None else cells
    lengths, most_cells = tracks.lengths[cells], most_cells or BATCH_CELLS
    for first, last in pairwise(run_starts(lengths.cumsum() // most_rows, np.arange(len(cells)) // most_cells)):
        own, starts = cells[first:last], np.append(0, lengths[first:last].cumsum())
        rows = np.arange(starts[-1]) + np.repeat(tracks.starts[own] - starts[:-1], lengths[first:last])
        position = tracks.position.take(rows, axis=0)
        part = Tracks(position=position, frame=tracks.frame[rows], starts=starts, cells=tracks.cells.iloc[own])
        yield slice(first, last), _on_rows(sectors, rows, part)


def _on_rows(sectors: Sectors, rows: Array, tracks: Tracks) -> list[Sector]:
    return [replace(own, x=own.x.take(rows, axis=0), w=own.w.take(rows, axis=0), tracks=tracks) for own in sectors]


def sectors_to_test(tracks: Tracks, options: ModeOptions) -> list[Sector]:
    return of_long_cells(gaussian_sectors(tracks, options))


def gaussian_sectors(tracks: Tracks, options: ModeOptions) -> list[Sector]:
    sectors = sectors_of_motion(tracks, options)
    if sectors[1].in_lab_frame and options.measurements:
        # Speed is positive, and so not Gaussian in any model. The velocity's components take its place.
        measured, sectors = sectors[0], sectors_of_motion(tracks, replace(options, measurements=()))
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
    rows = np.flatnonzero(np.repeat(long_enough, tracks.lengths))
    return _on_rows(sectors, rows, replace(tracks, columns={}).take_rows(rows))
