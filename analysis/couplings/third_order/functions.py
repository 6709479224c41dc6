"""Third-order covariance functions Re⟨p(t + lag) q(t + lag) z(t)⟩ (Low, Figs. 5 and 6)."""

from functools import partial

import numpy as np
import pandas as pd

from ... import Array, report_progress
from ...inference import Replication, RunningAverage
from ...kinematics.moments import (
    Sectors,
    Signals,
    batches_of,
    factors_of,
    invariant_products,
    is_odd,
    label,
    sectors_involved,
    series_of,
    symbols_of,
)
from ...numerics import Clock

SPACED_LAGS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 28, 32])


def covariance_functions(sectors: Sectors, replication: Replication) -> pd.DataFrame:
    """A row per product and lag (frames). p and q are positions, or velocities if there are none; z is either.

    A velocity belongs to the middle of its step, which makes some lags half-integers.
    """
    symbols, tracks = symbols_of(sectors), sectors[0].tracks
    every = factors_of(symbols)
    later = factors_of(symbols, only_positions=True) or every
    products = [(*pair, z) for pair, (z,) in invariant_products(symbols, (later, 2), (every, 1))]
    products = [factors for factors in products if not is_odd(symbols, factors)]
    monomials = np.reshape(products, (-1, 3)) + np.array([0, 0, 2 * len(symbols)])
    reach = SPACED_LAGS[np.median(tracks.lengths) / 2 >= SPACED_LAGS]
    lags = np.append(-reach[:0:-1], reach)
    running = RunningAverage((len(products), len(lags)), replication)
    for cells, batch in batches_of(sectors):
        report_progress(cells.start / len(tracks.cells), "Third-order covariance functions")
        series, own = series_of(batch), batch[0].tracks
        clock = Clock.of(own.frame, own.cell_index, reach[-1])
        signals = (Signals(partial(_with_earlier, series.x, clock, lag), own.starts) for lag in lags)
        running.add(np.dstack([at_lag.means(monomials).real for at_lag in signals]), own.lengths, cells)
    average = running.average
    offsets = [(symbols[z // 2].is_position - symbols[p // 2].is_position) / 2 for p, _, z in products]
    words = [[symbols[factor // 2].variable.words for factor in factors] for factors in products]
    names = {
        "sectors": [sectors_involved(symbols, factors) for factors in products],
        "quantity": ["<{} {} | {}>".format(*(label(symbols, factor) for factor in factors)) for factors in products],
        "reading": ["{} × {} after {}".format(*own) for own in words],
    }
    columns = {"lag": np.add.outer(offsets, lags), **average.columns("value")}
    table = pd.DataFrame(names, dtype=str).iloc[np.repeat(np.arange(len(products)), len(lags))]
    return table.assign(**{name: values.ravel() for name, values in columns.items()}).reset_index(drop=True)


def _with_earlier(x: Array, clock: Clock, lag: int, low: int, high: int) -> Array:
    rows, seen = clock.after(-lag, slice(low, high))
    return np.concatenate([x[:, low:high], np.where(seen, x[:, rows], np.nan)])
