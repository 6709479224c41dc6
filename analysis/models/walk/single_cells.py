"""The one-time model, fitted to each cell by itself."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ... import Array
from ...inference import is_resolved, within_reach
from .estimates import SHORT_LAG
from .fit import WalkFit, climb, free_parameters
from .likelihood import FIRST_TIME, NO_GROUP, NOISE_SHARE, log_likelihood, unit_walks
from .moves import CELL, FEWEST_TRACKS, Moves
from .process import unit_msd

FEWEST_CELL_MOVES = 10
CELLS_AT_ONCE = 4096
REJECTING_LOSS = 1.92  # of log-likelihood: half the 95% point of chi-square with one degree of freedom


def fit_single_cells(fit: WalkFit) -> pd.DataFrame:
    """A row per cell with at least ten moves, indexed by the cell's number; in frames.

    Columns: `steps`, `time` (NaN unless `status` is ok), `diffusion_5`, `speed`, `noise` and `status`.
    """
    moves = fit.moves
    cells, ends = np.flatnonzero(moves.counts >= FEWEST_CELL_MOVES), moves.counts.cumsum()
    # The mean velocity of a few cells is mostly their own motion, so there each cell's drift is integrated out.
    crowded = np.bincount(moves.movie, moves.counts > 0)[moves.movie] >= FEWEST_TRACKS
    numbers, movie = np.arange(len(ends)), np.where(crowded, -1, moves.movie)
    pieces = np.column_stack([ends - moves.counts, ends, numbers, movie, np.zeros_like(movie)])[cells]
    batches = np.array_split(pieces, len(pieces) // CELLS_AT_ONCE + 1) if len(pieces) else []
    found = [_fit_batch(fit, replace(moves, pieces=batch)) for batch in batches]
    time, diffusion, noise, resolved = np.concatenate([np.empty((0, 4)), *found]).T
    columns = {
        "steps": moves.counts[cells],
        "time": np.where(resolved == 1, time, np.nan),
        "diffusion_5": diffusion * (unit_msd(SHORT_LAG + 1, time) - unit_msd(SHORT_LAG, time)) / 2,
        "speed": np.sqrt(moves.coordinates * diffusion * unit_msd(1, time)),
        "noise": np.sqrt(noise),
        "status": np.select([np.isnan(diffusion), resolved == 1], ["failed", "ok"], "unresolved"),
    }
    return pd.DataFrame(columns, cells)


def _fit_batch(fit: WalkFit, moves: Moves) -> Array:
    """For each piece: time, diffusion coefficient, noise variance, and whether the time is resolved."""
    count, free = len(moves.pieces), free_parameters("one", fit.noise)
    jobs = np.column_stack([np.arange(count), np.arange(count) + 1, np.full(count, NO_GROUP)])
    starts = np.tile(fit.fits["one"].shape, (count, 1))
    starts[:, FIRST_TIME], starts[:, NOISE_SHARE] = np.clip(starts[0, FIRST_TIME], 0, 3), 0.3 * fit.noise
    shapes, best = climb(moves, jobs, free, starts)
    span, time = moves.spans[moves.pieces[:, CELL]], np.exp(shapes[:, FIRST_TIME])
    tried = np.isfinite(best) & within_reach(time, span)

    def rejects(end: Array | float) -> Array:
        starts[:, FIRST_TIME], loss = np.log(end), np.zeros(count)
        if tried.any():
            loss[tried] = best[tried] - climb(moves, jobs[tried], free[1:], starts[tried])[1]
        return loss > REJECTING_LOSS

    resolved = is_resolved(time, span, rejects)
    variance = np.where(np.isfinite(best), log_likelihood(moves, jobs, shapes[:, None])[1][:, 0], np.nan)
    walks = unit_walks(shapes)
    return np.column_stack([time, walks[:, 1] * variance, walks[:, 4] * variance, resolved])
