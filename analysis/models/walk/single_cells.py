"""The one-time model, fitted to each cell by itself."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ... import Array
from ...inference import is_resolved, within_reach
from ...numerics import run_starts
from .fit import LOW, WalkFit, climb, free_parameters
from .likelihood import FIRST_TIME, NO_GROUP, NOISE_SHARE, log_likelihood, unit_walks
from .measured import SHORT_LAG
from .moves import BEGIN, REEL, SERIES, Moves
from .process import unit_msd
from .support import Support

FEWEST_CELL_MOVES = 10
CELLS_AT_ONCE = 4096
REJECTING_LOSS = 1.92  # of log-likelihood: half the 95% point of chi-square with one degree of freedom


def fit_single_cells(fit: WalkFit, support: Support) -> pd.DataFrame:
    """A row per cell with at least ten moves, indexed by the cell's number; in frames.

    Columns: `steps`, `time` (NaN unless `status` is ok), `diffusion_5`, `speed`, `noise` and `status`. What the
    pooled tracks do not `support` is withheld of each cell too.
    """
    moves = fit.moves
    cells = np.flatnonzero(moves.counts >= FEWEST_CELL_MOVES * moves.lens.stride)
    pieces = moves.pieces[np.isin(moves.cell, cells)]
    pieces = pieces[np.argsort(pieces[:, BEGIN])]
    owner = pieces[:, SERIES] // moves.lens.stride
    pieces[moves.crowded[owner], REEL] = -1  # only elsewhere is each cell's drift integrated out
    batches = np.split(pieces, np.searchsorted(owner, cells[CELLS_AT_ONCE::CELLS_AT_ONCE])) if len(cells) else []
    found = [_fit_batch(fit, replace(moves, pieces=batch)) for batch in batches]
    time, diffusion, noise, resolved = np.concatenate([np.empty((0, 4)), *found]).T
    resolved, failed = (resolved == 1) & support.supported, np.isnan(diffusion)
    diffusion = diffusion if support.short_lags else np.nan
    columns = {
        "steps": moves.counts[cells],
        "time": np.where(resolved, time, np.nan),
        "diffusion_5": diffusion * (unit_msd(SHORT_LAG + 1, time) - unit_msd(SHORT_LAG, time)) / 2,
        "speed": np.sqrt(moves.coordinates * diffusion * unit_msd(1, time)),
        "noise": np.sqrt(noise) if moves.lens.stride == 1 else np.nan,
        "status": np.select([failed, resolved], ["failed", "ok"], "unresolved"),
    }
    return pd.DataFrame(columns, cells)


def _fit_batch(fit: WalkFit, moves: Moves) -> Array:
    """For each cell of the pieces: time, diffusion coefficient, noise variance, and whether the time is resolved."""
    lens, first, free = moves.lens, run_starts(moves.cell), free_parameters("one", fit.noise)
    count = len(first) - 1
    jobs = np.column_stack([first[:-1], first[1:], np.full(count, NO_GROUP)])
    starts = np.tile(fit.fits["one"].shape, (count, 1))
    starts[:, FIRST_TIME], starts[:, NOISE_SHARE] = np.clip(starts[0, FIRST_TIME], 0, 3), 0.3 * fit.noise
    shapes, best = climb(moves, jobs, free, starts, LOW, fit.high)
    span, time = fit.recording.tracks.spans[moves.cell[first[:-1]]], np.exp(shapes[:, FIRST_TIME])
    tried = np.isfinite(best) & within_reach(time, span, lens.shortest_time)

    def rejects(end: Array | float) -> Array:
        starts[:, FIRST_TIME], loss = np.log(end), np.zeros(count)
        if tried.any():
            loss[tried] = best[tried] - climb(moves, jobs[tried], free[1:], starts[tried])[1]
        return loss > REJECTING_LOSS * lens.stride

    resolved = is_resolved(time, span, rejects, lens.shortest_time)
    variance = np.where(np.isfinite(best), log_likelihood(moves, jobs, shapes[:, None])[1][:, 0], np.nan)
    walks = unit_walks(shapes, lens)
    return np.column_stack([time, walks[:, 1] * variance, walks[:, 4] * variance, resolved])
