"""The measures that people check first: how fast, how far, how straight."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..errors import UnsuitableData
from ..inference import MOST_GROUPS, Estimate, deal, jackknife, ragged_average, skewed
from ..kinematics import curve_table, default_lags, msd_measures, pooled_curve, track_curves
from ..numerics import LaggedSums, cell_counts, cell_means, evenly, ratio
from ..parts import conditions_of
from ..progress import report_progress
from ..result import Findings, Result, per_condition
from .glossary import MEASURES
from .track_measures import MeasureOptions, arrest_threshold, step_measures, whole_track_measures

DRAWN_TRACKS = 500
TURN_BINS = 12


def measures(tracks: Tracks, options: MeasureOptions = MeasureOptions()) -> Result:
    """Speed, displacement, straightness, arrest, turning, and the MSD's exponent and slope, per track and pooled.

    A step joins consecutive frames, so none crosses a gap; only a track's path length does, in a straight line. Steps
    of length zero count towards speed and arrest, and have no direction. Intervals take tracks as independent.
    The MSDs of all conditions are fitted up to the same time, which suits the one with the shortest tracks.

    Returns
    -------
    Tables `measures` (`pooled` over all steps or pairs with `low` and `high`, and `mean`, `median` and `sd` over
    tracks), `tracks`, `direction_autocorrelation`, `turning_angles` (a histogram) and `settings`.
    """
    conditions = [tracks] if options.pool_conditions else [part.tracks for part in conditions_of(tracks)]
    return per_condition(partial(_of_condition, fit_times=_fit_times(conditions)))(tracks, options)


def _fit_times(conditions: Iterable[Tracks]) -> dict[str, float]:
    """The shortest of the conditions' default fitted lags, for each unit of time that they have."""
    times: dict[str, float] = {}
    for part in conditions:
        with suppress(UnsuitableData):  # such a condition is refused in its own turn
            if part.has_step.any():
                time = default_lags(part)[0] * part.units.per_frame
                times[part.units.time] = min(time, times.get(part.units.time, time))
    return times


def _of_condition(tracks: Tracks, options: MeasureOptions, fit_times: dict[str, float]) -> Findings:
    per_row = step_measures(tracks, options)
    _, drawn = default_lags(tracks)
    fit_lag = options.fit_lag or max(round(fit_times[tracks.units.time] / tracks.units.per_frame), 2)
    report_progress(0.3, "Pairing points")
    max_lag = max(fit_lag, drawn)
    msd, memory = track_curves(tracks, max_lag)
    per_track = whole_track_measures(tracks).assign(
        **{name: cell_means(values, tracks.starts) for name, values in per_row.items()},
        **msd_measures(msd.means, fit_lag, tracks),
    )
    weights = {name: cell_counts(values, tracks.starts) for name, values in per_row.items()}
    settings = {"fit_lag": fit_lag, "arrest_speed": arrest_threshold(tracks.units, options)}
    autocorrelation = curve_table("autocorrelation", *pooled_curve([memory], max_lag), tracks.units.per_frame)
    return Findings(
        tables={
            "measures": _summary(tracks, per_track, weights, _pooled_msd_measures(tracks, msd, fit_lag)),
            "tracks": per_track,
            "direction_autocorrelation": autocorrelation,
            "turning_angles": _turning_angles(per_row["turning_angle"]),
            "settings": pd.DataFrame([settings | {"dimensions": tracks.dimensions}]),
        },
        drawings={"sample": per_track.iloc[evenly(len(per_track), DRAWN_TRACKS)].reset_index(drop=True)},
        units=tracks.units,
        warnings=_warnings(per_row["speed"], per_row["turning_angle"], per_track),
    )


def _summary(
    tracks: Tracks, per_track: pd.DataFrame, weights: dict[str, Array], of_msd: dict[str, Estimate]
) -> pd.DataFrame:
    rows = []
    for name, measure in MEASURES.items():
        if name not in per_track or per_track[name].isna().all():
            continue
        values = per_track[name]
        average = ragged_average(values.to_numpy(), weights.get(name, np.ones(len(values))))
        pooled = of_msd.get(name, skewed(average) if measure.skewed else average).interval
        spread = (values.mean(), values.median(), values.std(), values.count())
        rows.append((name, measure.unit_in(tracks.units), *map(float, pooled), *spread, measure.depends_on))
    columns = ["measure", "measure_unit", "pooled", "low", "high", "mean", "median", "sd", "tracks", "depends_on"]
    return pd.DataFrame(rows, columns=columns)


def _pooled_msd_measures(tracks: Tracks, msd: LaggedSums, fit_lag: int) -> dict[str, Estimate]:
    """By a jackknife over groups that the tracks are dealt into by length."""
    weights = msd.pairs[:, fit_lag]
    _, sums, pairs = msd.grouped(deal(weights, int(np.clip(np.count_nonzero(weights), 1, MOST_GROUPS))))
    whole = msd_measures(ratio(sums.sum(axis=0), pairs.sum(axis=0))[None], fit_lag, tracks)
    without = msd_measures(ratio(sums.sum(axis=0) - sums, pairs.sum(axis=0) - pairs), fit_lag, tracks)
    found = {name: jackknife(value, without[name]) for name, (value,) in whole.items()}
    # The slope is as skewed over cells as the MSD that it is read from.
    last, slope = ragged_average(ratio(msd.sums[:, fit_lag], weights), weights), found["diffusion_coefficient"]
    stretch = np.fmax(ratio(skewed(last).high - last.value, last.high - last.value), 1)
    return found | {"diffusion_coefficient": slope._replace(high=slope.value + (slope.high - slope.value) * stretch)}


def _turning_angles(turn: Array) -> pd.DataFrame:
    counts, edges = np.histogram(turn[~np.isnan(turn)], TURN_BINS, (0, 180))
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "turns": counts, "share": counts / max(counts.sum(), 1)})


def _warnings(speed: Array, turn: Array, per_track: pd.DataFrame) -> tuple[str, ...]:
    sentences = []
    if stepless := int((per_track["steps"] == 0).sum()):
        sentences.append(f"{stepless:,} of {len(per_track):,} tracks have no step, and so no speed.")
    if (still := np.count_nonzero(speed == 0) / per_track["steps"].sum()) > 0.05:
        sentences.append(f"{still:.0%} of steps have length zero. They count towards speed, and have no direction.")
    if np.count_nonzero(turn > 90) > 0.55 * np.count_nonzero(~np.isnan(turn)) > 50:
        sentences.append(
            "Most steps turn back on the one before, as localisation noise makes them do. Much of this speed is then "
            "noise: keep every n-th frame, or fit the Langevin model, which separates the two."
        )
    return tuple(sentences)
