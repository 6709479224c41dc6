"""The MSD and the direction autocorrelation of each condition and replicate, in xy."""

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..inference import average_from_sums, power_sums
from ..numerics import LaggedSums, end_to_end, gathered, lagged_products, sum_by, unit_vectors
from .design import Design
from .replicates import in_plane, weighted_means

DRAWN_REPLICATES = 60
Curves = dict[str, Array]  # (replicates, lags from 1)


def replicate_curves(tracks: Tracks, design: Design, msd: Array) -> Curves:
    max_lag = msd.shape[1] - 1
    products = lagged_products(unit_vectors(in_plane(tracks).steps), tracks.frame, tracks.starts, max_lag)
    cosines = gathered(map(LaggedSums.traced, products), len(tracks.cells), max_lag).means
    memory = weighted_means(cosines, tracks.step_counts, design.replicate)
    return {"msd": msd[:, 1:], "direction_autocorrelation": memory[:, 1:]}


def condition_curves(curves: Curves, design: Design, per_frame: float) -> pd.DataFrame:
    """With intervals over replicates."""
    tables, conditions = [], design.conditions
    for name, values in curves.items():
        sums = [sum_by(design.condition, own).ravel() for own in power_sums(values[None], np.ones(1))]
        mean = average_from_sums(np.array(sums))
        lag = np.tile(np.arange(1, values.shape[1] + 1), len(conditions))
        labels = {"curve": name, "condition": conditions.repeat(values.shape[1]), "lag": lag, "time": lag * per_frame}
        tables.append(pd.DataFrame(labels | mean.columns("mean") | {"n": mean.n}))
    return pd.concat(tables, ignore_index=True)


def drawn_curves(curves: Curves, design: Design, conditions: Array, per_frame: float) -> pd.DataFrame:
    """Those of these conditions' replicates, unless they are too many. A NaN ends each, so one line draws them all."""
    rows = np.flatnonzero(np.isin(design.condition, conditions))
    rows = rows if len(rows) <= DRAWN_REPLICATES else rows[:0]
    time = np.broadcast_to(np.arange(1, curves["msd"].shape[1] + 1) * per_frame, curves["msd"].shape)
    columns = {name: end_to_end(values[rows]) for name, values in ({"time": time} | curves).items()}
    return pd.DataFrame({"condition": design.conditions[design.condition[rows]].repeat(time.shape[1] + 1), **columns})
