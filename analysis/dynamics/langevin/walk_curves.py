"""The measured MSD and step covariance, without drift, beside those of the fitted walk."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...data import Tracks
from ...inference import POWER_SUMS, Estimate, average_from_sums, power_sums, skewed_interval
from ...kinematics import SECTOR_AXES
from ...models.walk import WalkFit
from ...numerics import LaggedSums, lagged_products, squared_displacements, well_sampled

FEWEST_LAGS, MOST_LAGS = 12, 200


def measured_and_fitted(tracks: Tracks, m: int, fit: WalkFit) -> pd.DataFrame:
    """A row per `curve` (msd, step_covariance) and `lag`, summed over the sector's axes; all pairs weigh alike."""
    layout, coordinates = (tracks.frame, tracks.starts), fit.moves.coordinates
    age = tracks.age
    position = tracks.position[:, SECTOR_AXES[m]] - fit.drift[tracks.cell_index] * age[:, None]
    reach = int(np.clip(min(fit.moves.typical_span, 8 * fit.walk.times[0]), FEWEST_LAGS, MOST_LAGS))
    lags = np.arange(reach + 1)
    msd = _pooled(squared_displacements(position, *layout, reach), reach)
    steps = tracks.increments(position @ [1, 1j] if m else position[:, 0])[:, None]
    covariance = _pooled(lagged_products(steps, *layout, reach), reach)
    walks = (fit.walk, fit.walks["one"])
    curves = (
        (msd.value, *skewed_interval(msd), msd.n, *(coordinates * walk.msd(lags) for walk in walks)),
        (*covariance[:3], covariance.n, *(coordinates * walk.step_covariance(lags) for walk in walks)),
    )
    shown = np.append(well_sampled(msd.n) & (lags > 0), well_sampled(covariance.n))
    names = ("curve", "lag", "time", "measured", "low", "high", "cells", "fitted", "one_time")
    keys = (
        np.repeat(["msd", "step_covariance"], len(lags)),
        np.tile(lags, 2),
        np.tile(lags, 2) * tracks.units.per_frame,
    )
    columns = (*keys, *map(np.concatenate, zip(*curves, strict=True)))
    return pd.DataFrame({name: column[shown] for name, column in zip(names, columns, strict=True)})


def _pooled(batches: Iterable[LaggedSums], reach: int) -> Estimate:
    sums = np.zeros((POWER_SUMS, reach + 1))
    for batch in batches:
        shape = batch.pairs.shape[:2]
        sums[:, : shape[1]] += power_sums(batch.means.real.reshape(shape), batch.pairs.reshape(shape))
    return average_from_sums(sums)
