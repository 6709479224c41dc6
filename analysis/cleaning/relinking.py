"""Tracks cut apart or put together. No point changes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..numerics import run_starts

PIECE = ", piece "


def cut_after(tracks: Tracks, last: Array) -> Tracks:
    """A new track starts after each row of the mask `last`. The second piece of cell 7 is "7, piece 2"."""
    starts = np.union1d(tracks.starts, np.flatnonzero(last) + 1)
    owner = tracks.cell_index[starts[:-1]]
    cells = tracks.cells.iloc[owner].reset_index(drop=True)
    number = pd.Series(np.arange(len(owner)) - np.searchsorted(owner, owner) + 1)
    names = cells["cell"].where(number == 1, cells["cell"] + PIECE + number.astype(str))
    return replace(tracks, starts=starts, cells=cells.assign(cell=names))


def rejoined(tracks: Tracks, breaks: Array) -> Tracks:
    """Each pair (2, n) of a last and a first row becomes a link. A track keeps the name of its first piece."""
    head = np.arange(len(tracks.cells))
    head[tracks.cell_index[breaks[1]]] = tracks.cell_index[breaks[0]]
    while (head[head] != head).any():
        head = head[head]
    order = np.lexsort((tracks.frame, head[tracks.cell_index]))
    return replace(
        tracks,
        position=tracks.position[order],
        frame=tracks.frame[order],
        starts=run_starts(head[tracks.cell_index[order]]),
        cells=tracks.cells.iloc[np.unique(head)].reset_index(drop=True),
        columns={name: values[order] for name, values in tracks.columns.items()},
    )
