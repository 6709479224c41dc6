"""The measured MSD and step covariance, without drift, beside those of the fitted walk."""

import numpy as np
import pandas as pd

from ...inference import Estimate, skewed
from ...kinematics import pooled_curve
from ...models.walk import WalkSector
from ...numerics import LaggedSums, lagged_products, squared_displacements, well_sampled

FEWEST_LAGS, MOST_LAGS = 12, 200


def measured_and_fitted(sector: WalkSector) -> pd.DataFrame:
    """A row per `curve` (msd, step_covariance) and `lag`, summed over the fitted axes; all pairs weigh alike.

    The fit is empty at the short lags that smoothing or rounding keep it from.
    """
    fit, recording = sector.fit, sector.fit.recording
    layout, position = (recording.frame, recording.starts), fit.without_drift()
    reach = int(np.clip(min(recording.span, 8 * fit.walk.times[0]), FEWEST_LAGS, MOST_LAGS))
    # Where the walk fails, the longest lags are the evidence.
    longest = reach if sector.support.supported else max(recording.longest_lag, reach)
    msd, _ = pooled_curve(squared_displacements(position, *layout, longest), longest)
    steps = np.diff(position @ [1, 1j] if recording.coordinates == 2 else position[:, 0], append=np.nan)
    steps[:-1][~recording.joined] = np.nan
    covariance, _ = pooled_curve(map(LaggedSums.traced, lagged_products(steps[:, None], *layout, reach)), reach)

    def rows(name: str, curve: Estimate, offsets: list[int], weights: list[float]) -> pd.DataFrame:
        lags = np.arange(len(curve.value))
        keys = {"curve": name, "lag": lags, "time": lags * recording.tracks.units.per_frame}
        walks = {
            column: recording.coordinates * recording.lens.fitted_msd(walk, lags[:, None] + offsets) @ weights
            for column, walk in (("fitted", fit.walk), ("one_time", fit.walks["one"]))
        }
        return pd.DataFrame({**keys, **curve.columns("measured"), "cells": curve.n, **walks})[well_sampled(curve.n)]

    of_msd = rows("msd", skewed(msd), [0], [1])
    of_steps = rows("step_covariance", covariance, [-1, 0, 1], [0.5, -1, 0.5])
    return pd.concat([of_msd[of_msd["lag"] > 0], of_steps], ignore_index=True)
