"""How far the cells of a recording spread: what a fitted walk is judged by."""

import numpy as np

from ... import Array
from ...numerics import squared_displacements
from ..spread import Spread, judged_lags
from .moves import Moves
from .recording import Recording

SHORT_LAG = 5  # frames over which diffusion is measured when its long-time value is out of reach
SHORT_LAGS = SHORT_LAG + np.arange(2)  # between which that is the MSD's slope


def spread_of(recording: Recording, moves: Moves, position: Array, scales: Array) -> Spread:
    """From the stride to nearly the span of a typical track, at the lags that enough tracks reach."""
    first = int(moves.gaps.min())
    last = max(round(0.9 * recording.longest_lag), first)
    lags = np.union1d(judged_lags(first, last), SHORT_LAGS.clip(first, last))
    sums, pairs = np.zeros((2, len(moves.movie), len(lags)))
    for batch in squared_displacements(position, recording.frame, recording.starts, last):
        held, cells = lags[lags < batch.sums.shape[1]], recording.cell[recording.starts[batch.cells]]
        sums[cells, : len(held)], pairs[cells, : len(held)] = batch.sums[:, held], batch.pairs[:, held]
    pairs[pairs[:, 0] == 0] = 0
    sums = sums.clip(0) * (pairs > 0) / recording.coordinates
    return Spread(lags, sums, pairs, recording.coordinates, scales**2).take(slice(None))
