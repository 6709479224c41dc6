"""Which cells are compared, how long each is, and how far Eq. 14 reaches in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data import Array, Tracks
from ..errors import UnsuitableData
from ..inference import typical_span
from ..kinematics import Sector

FEWEST_CELLS = 3
FEWEST_RUNS = 5  # of four frames, which a diffusivity needs
MOST_CLASSES = 12
BATCH_ROWS = 8_000
# Moment matching, the additive correction and a window of a ninth of a track are biased, which only few and long
# tracks like the paper's can bear. A wider window trusts the model less, but is noisier.
FEW_CELLS, LONG_TRACK = 10, 150
NARROW, WIDE = 1 / 9, 1 / 5
WIDEST = 3 / 8  # of any one track


class Batch(NamedTuple):
    """Some of a design's cells, which may repeat: their numbers in it, their rows, and tracks made of those rows."""

    members: Array
    rows: Array
    tracks: Tracks


@dataclass(frozen=True, kw_only=True, eq=False)
class Design:
    """Attributes
    ----------
    cells : the numbers in `tracks` of the cells that are long enough.
    sizes : each one's usable frames, the paper's N. Without gaps, its length.
    classes : each one's class of similar size, from 0. The model is simulated per class.
    window, memory_window : S of Eq. 14 in frames, for variability and for the test of long memory.
    """

    tracks: Tracks
    cells: Array
    sizes: Array
    classes: Array
    few_and_long: bool
    window: int
    memory_window: int

    @property
    def examples(self) -> list[tuple[int, int]]:
        """For each class, the size and the window of one of its cells."""
        members = np.unique(self.classes, return_index=True)[1]
        return list(zip(self.sizes[members], self.windows(members), strict=True))

    def windows(self, members: Array) -> Array:
        return np.minimum(self.window, WIDEST * self.sizes[members]).astype(np.int64)

    def memory_windows(self, members: Array) -> Array:
        return np.minimum(self.memory_window, 2 * WIDEST * self.sizes[members]).astype(np.int64)

    def batches(self, members: Array) -> Iterator[Batch]:
        tracks, lengths = self.tracks, self.tracks.lengths[self.cells[members]]
        cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // BATCH_ROWS)) + 1
        for own, length in zip(np.split(members, cuts), np.split(lengths, cuts), strict=True):
            cells, starts = self.cells[own], np.append(0, np.cumsum(length))
            rows = np.arange(starts[-1]) + np.repeat(tracks.starts[cells] - starts[:-1], length)
            position, frame, labels = tracks.position[rows], tracks.frame[rows], tracks.cells.iloc[cells]
            yield Batch(own, rows, Tracks(position=position, frame=frame, starts=starts, cells=labels))


def design_of(tracks: Tracks, sectors: Iterable[Sector], window: int | None = None) -> Design:
    whole = tracks.has_step.copy()
    for sector in sectors:
        whole &= np.isfinite(tracks.increments(sector.x)).all(axis=1) & np.isfinite(sector.w).all(axis=1)
    runs = np.add.reduceat(whole & np.roll(whole, -1) & np.roll(whole, -2), tracks.starts[:-1], dtype=np.int64)
    cells = np.flatnonzero(runs >= FEWEST_RUNS)
    if len(cells) < FEWEST_CELLS:
        raise UnsuitableData(
            f"Comparing cells needs at least {FEWEST_CELLS} with {FEWEST_RUNS + 3} consecutive frames, or as many "
            f"steps in shorter runs. These data have {len(cells)}."
        )
    sizes = runs[cells] + 3
    typical = typical_span(sizes, sizes)
    few_and_long = bool(len(cells) <= FEW_CELLS and sizes.mean() >= LONG_TRACK)
    return Design(
        tracks=tracks,
        cells=cells,
        sizes=sizes,
        classes=_classes(sizes),
        few_and_long=few_and_long,
        window=window or max(3, round(typical * (NARROW if few_and_long else WIDE))),
        memory_window=2 * (window or max(3, round(typical * NARROW))),
    )


def _classes(sizes: Array) -> Array:
    if len(np.unique(sizes)) > MOST_CLASSES:
        sizes = np.digitize(sizes, np.geomspace(sizes.min(), sizes.max(), MOST_CLASSES + 1)[1:-1])
    return np.unique(sizes, return_inverse=True)[1]
