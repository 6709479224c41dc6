"""The measured MSD and step covariance, without drift, beside those of the fitted walk."""

import numpy as np
import pandas as pd

from ... import Array, Tracks
from ...inference import Estimate, skewed
from ...kinematics import SECTOR_AXES, pooled_curve
from ...models.walk import WalkFit
from ...numerics import LaggedSums, lagged_products, squared_displacements, well_sampled

FEWEST_LAGS, MOST_LAGS = 12, 200


def measured_and_fitted(tracks: Tracks, m: int, fit: WalkFit) -> pd.DataFrame:
    """A row per `curve` (msd, step_covariance) and `lag`, summed over the sector's axes; all pairs weigh alike."""
    layout, coordinates = (tracks.frame, tracks.starts), fit.moves.coordinates
    position = tracks.position[:, SECTOR_AXES[m]] - fit.drift[tracks.cell_index] * tracks.age[:, None]
    reach = int(np.clip(min(fit.moves.typical_span, 8 * fit.walk.times[0]), FEWEST_LAGS, MOST_LAGS))
    lags = np.arange(reach + 1)
    msd, _ = pooled_curve(squared_displacements(position, *layout, reach), reach)
    steps = tracks.increments(position @ [1, 1j] if m else position[:, 0])[:, None]
    covariance, _ = pooled_curve(map(LaggedSums.traced, lagged_products(steps, *layout, reach)), reach)

    def rows(name: str, curve: Estimate, fitted: Array, one_time: Array) -> pd.DataFrame:
        keys = {"curve": name, "lag": lags, "time": lags * tracks.units.per_frame}
        walks = {"fitted": coordinates * fitted, "one_time": coordinates * one_time}
        return pd.DataFrame({**keys, **curve.columns("measured"), "cells": curve.n, **walks})[well_sampled(curve.n)]

    walks = (fit.walk, fit.walks["one"])
    of_msd = rows("msd", skewed(msd), *(walk.msd(lags) for walk in walks))
    of_steps = rows("step_covariance", covariance, *(walk.step_covariance(lags) for walk in walks))
    return pd.concat([of_msd[of_msd["lag"] > 0], of_steps], ignore_index=True)
