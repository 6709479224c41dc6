"""Which cells are compared, how long each is, and how far Eq. 14 reaches in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from .. import Array, Tracks, UnsuitableData
from ..inference import FEWEST_CELLS, Replication, typical_span
from ..kinematics import Sector
from ..kinematics.moments import Sectors, batches_of, few_and_long
from ..quality import Diagnosis

FEWEST_RUNS = 5  # of four frames, which a diffusivity needs
MOST_CLASSES = 12
SIMULATED_ROWS = 8_000  # at a time
# Moment matching, the additive correction and a window of a ninth of a track are biased, which only few and long
# tracks like the paper's can bear. A wider window trusts the model less, but is noisier.
NARROW, WIDE = 1 / 9, 1 / 5
WIDEST = 3 / 8  # of any one track


@dataclass(frozen=True, kw_only=True, eq=False)
class ComparedCells:
    """Attributes
    ----------
    cells : the numbers of the cells that are long enough.
    replication : what is independent among them.
    sizes : each one's usable frames, the paper's N. Without gaps, its length.
    classes : each one's class of similar size, from 0. The model is simulated per class.
    window, memory_window : S of Eq. 14 in frames, for variability and for the test of long memory.
    """

    cells: Array
    replication: Replication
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

    def batches(self, sectors: Sectors, members: Array) -> Iterator[tuple[Array, Sectors]]:
        for own, batch in batches_of(sectors, self.cells[members], SIMULATED_ROWS, len(members)):
            yield members[own], batch


def compared_cells(
    tracks: Tracks, sectors: Iterable[Sector], recorded: Diagnosis, window: int | None = None
) -> ComparedCells:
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
    typical, like_paper = typical_span(sizes, sizes), few_and_long(sizes)
    return ComparedCells(
        cells=cells,
        replication=recorded.replication_of(replace(tracks, columns={}).take_cells(runs >= FEWEST_RUNS)),
        sizes=sizes,
        classes=_classes(sizes),
        few_and_long=like_paper,
        window=window or max(3, round(typical * (NARROW if like_paper else WIDE))),
        memory_window=2 * (window or max(3, round(typical * NARROW))),
    )


def _classes(sizes: Array) -> Array:
    if len(np.unique(sizes)) > MOST_CLASSES:
        sizes = np.digitize(sizes, np.geomspace(sizes.min(), sizes.max(), MOST_CLASSES + 1)[1:-1])
    return np.unique(sizes, return_inverse=True)[1]
