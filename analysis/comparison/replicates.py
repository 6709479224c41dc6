"""One value of each track measure per replicate: a repeat, a movie or a cell of one condition."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..errors import UnsuitableData
from ..inference import ragged_average
from ..kinematics import default_lags, msd_measures, require_steps, steps_ahead, track_curves
from ..motility import (
    CueOptions,
    MeasureOptions,
    arrest_threshold,
    forward_migration,
    resolved_steps,
    step_measures,
    window_measures,
)
from ..numerics import cell_means, end_to_end
from ..options import option
from ..parts import NO_CONDITION, Part
from ..progress import report_progress

DRAWN_REPLICATES = 60


class Replicates(NamedTuple):
    """`table` has a row per replicate: `condition`, `replicate` and `tracks`. `of_cell` leads each cell to its row."""

    table: pd.DataFrame
    of_cell: Array

    @classmethod
    def of(cls, tracks: Tracks, unit: str) -> "Replicates":
        cells = tracks.cells
        labels = pd.DataFrame({"condition": cells["condition"].replace("", NO_CONDITION), "replicate": cells[unit]})
        if unit == "cell":
            return cls(labels.assign(replicate=cells["movie"] + "/" + cells["cell"], tracks=1), np.arange(len(cells)))
        groups = labels.groupby(["condition", "replicate"], sort=False)
        return cls(groups.size().reset_index(name="tracks"), groups.ngroup().to_numpy())


class ReplicateValues(NamedTuple):
    per_track: dict[str, Array]
    per_replicate: pd.DataFrame
    curves: pd.DataFrame  # per condition, with intervals over its replicates
    replicate_curves: pd.DataFrame  # no rows if there are too many to draw
    settings: pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class ReplicateOptions(CueOptions, MeasureOptions):
    window: int | None = option(
        None,
        "Window",
        "Steps over which displacement and straightness are taken. If empty: what 3 in 4 tracks reach.",
        low=2,
        advanced=True,
    )


def measure_replicates(
    tracks: Tracks, conditions: list[Part], replicates: Replicates, options: ReplicateOptions
) -> ReplicateValues:
    """A replicate's value is the mean of its tracks' values; the MSD's are read off its pooled curve.

    Every condition gets the same window and the same lags, chosen to suit the one with the shortest tracks.
    """
    require_steps(tracks)
    window, fit_lag, drawn_lag = _common_lengths(conditions)
    window, fit_lag = options.window or window, options.fit_lag or fit_lag
    per_row = step_measures(tracks, options) | window_measures(tracks, window)
    per_track = {name: cell_means(values, tracks.starts) for name, values in per_row.items()}
    if options.cues:
        indices = forward_migration(tracks, resolved_steps(tracks, options))
        per_track |= {name: indices[name].to_numpy() for name in ("fmi_along", "fmi_across")}
    report_progress(0.4, "Pairing points")
    msd, memory = (curve.grouped(replicates.of_cell).means for curve in track_curves(tracks, max(fit_lag, drawn_lag)))
    means = {"msd": msd[:, 1:], "direction_autocorrelation": memory[:, 1:]}
    per_replicate = pd.DataFrame(per_track).groupby(replicates.of_cell).mean()
    settings = {"window": window, "fit_lag": fit_lag, "arrest_speed": arrest_threshold(tracks.units, options)}
    return ReplicateValues(
        per_track,
        per_replicate.assign(**msd_measures(msd, fit_lag, tracks)),
        _condition_curves(means, replicates, tracks.units.per_frame),
        _replicate_curves(means, replicates, tracks.units.per_frame),
        pd.DataFrame([settings]),
    )


def _common_lengths(conditions: list[Part]) -> Array:
    """The default window, fitted lag and drawn lag."""
    lengths = []
    for condition in conditions:
        part = condition.tracks
        if not part.has_step.any():
            raise UnsuitableData(f"No track of '{condition.key['condition']}' has points in two consecutive frames.")
        longest_run = np.maximum.reduceat(steps_ahead(part), part.starts[:-1])
        usable = longest_run[longest_run >= 2]
        lengths.append((int(np.quantile(usable, 0.25)) if len(usable) else 2, *default_lags(part)))
    return np.min(lengths, axis=0)


def _condition_curves(means: dict[str, Array], replicates: Replicates, per_frame: float) -> pd.DataFrame:
    tables = []
    for name, values in means.items():
        lag = np.arange(1, values.shape[1] + 1)
        for condition, rows in replicates.table.groupby("condition", sort=False).indices.items():
            mean = ragged_average(values[rows], np.ones(len(rows)))
            labels = {"curve": name, "condition": condition, "lag": lag, "time": lag * per_frame}
            tables.append(pd.DataFrame(labels | mean.columns("mean") | {"n": mean.n}))
    return pd.concat(tables, ignore_index=True)


def _replicate_curves(means: dict[str, Array], replicates: Replicates, per_frame: float) -> pd.DataFrame:
    """Each replicate's curves, ended by a NaN so that one line can draw them all."""
    drawn = len(replicates.table) if len(replicates.table) <= DRAWN_REPLICATES else 0
    time = np.tile(np.arange(1, means["msd"].shape[1] + 1) * per_frame, (drawn, 1))
    columns = {name: end_to_end(values[:drawn]) for name, values in ({"time": time} | means).items()}
    condition = replicates.table["condition"].iloc[:drawn].repeat(time.shape[1] + 1).reset_index(drop=True)
    return pd.DataFrame({"condition": condition, **columns})
