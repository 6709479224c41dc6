"""The measures that people check first: how fast, how far, how straight."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from .. import Array, Tracks, UnsuitableData, report_progress
from ..inference import (
    MOST_GROUPS,
    Estimate,
    Replication,
    deal,
    jackknife,
    ragged_average,
    skewed,
    uneven_freedom,
    widened_by_flow,
)
from ..kinematics import (
    curve_table,
    default_lags,
    in_xy_and_z,
    msd_measures,
    pooled_curve,
    track_curves,
    whole_track_measures,
)
from ..numerics import LaggedSums, cell_counts, cell_means, evenly, gathered, norms, ratio, squared_displacements
from ..parts import conditions_of
from ..quality import diagnose, repaired
from ..result import Findings, Result, per_condition
from .glossary import MEASURES
from .limits import OK, limit_of, moving_axes
from .track_measures import MeasureOptions, arrest_threshold, step_measures

DRAWN_TRACKS = 500
TURN_BINS = 12


def measures(tracks: Tracks, options: MeasureOptions = MeasureOptions()) -> Result:
    """Speed, displacement, straightness, arrest, turning, and the MSD's exponent and slope, per track and pooled.

    Jolts of the stage, filled-in and stray points and double tracks are taken out first, as in `compare`.
    A step joins consecutive frames, so none crosses a gap; only a track's path length does, in a straight line. Steps
    of length zero count towards speed and arrest, and have no direction. Intervals rest on repeats, else
    movies, else cells. The diffusion coefficient is per moving axis, and withheld for still or confined cells.
    The MSDs of all conditions are fitted up to the same time, which suits the one with the shortest tracks.

    Returns
    -------
    Tables `measures` (`pooled` over all steps or pairs with `low` and `high`, and `mean`, `median` and `sd` over
    tracks), `tracks`, `direction_autocorrelation`, `turning_angles`
    (a histogram), `settings`, and `spread` as in `motion`.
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


def _of_condition(recorded: Tracks, options: MeasureOptions, fit_times: dict[str, float]) -> Findings:
    tracks = repaired(recorded)
    per_row = step_measures(tracks, options)
    _, drawn = default_lags(tracks)
    fit_lag = options.fit_lag or max(round(fit_times[tracks.units.time] / tracks.units.per_frame), 2)
    report_progress(0.3, "Pairing points")
    max_lag = max(fit_lag, drawn)
    msd, memory = track_curves(tracks, max_lag)
    replication, axes, limit = diagnose(recorded).replication_of(tracks), moving_axes(recorded), limit_of(recorded)
    of_tracks, pooled = _msd_measures(tracks, msd, fit_lag, axes, replication)
    status = {"diffusion_coefficient": limit["status"]}
    if tracks.dimensions == 3:
        per_row |= {
            f"speed_{name}": norms(steps) / tracks.units.per_frame
            for name, steps in zip(("xy", "z"), in_xy_and_z(tracks.steps), strict=True)
        }
    if axes == 3:
        status = _status_in_space(limit["status"], limit_of(recorded, 0)["status"])
        of_z = gathered(
            squared_displacements(tracks.position[:, 2:], tracks.frame, tracks.starts, fit_lag), len(msd.cells), max_lag
        )
        for name, part, count in (
            ("diffusion_xy", msd._replace(sums=msd.sums - of_z.sums), 2),
            ("diffusion_z", of_z, 1),
        ):
            each, together = _msd_measures(tracks, part, fit_lag, count, replication)
            of_tracks[name], pooled[name] = each["diffusion_coefficient"], together["diffusion_coefficient"]
    per_track = whole_track_measures(tracks).assign(
        **{name: cell_means(values, tracks.starts) for name, values in per_row.items()}, **of_tracks
    )
    weights = {name: cell_counts(values, tracks.starts) for name, values in per_row.items()}
    settings = {"fit_lag": fit_lag, "arrest_speed": arrest_threshold(tracks.units, options)}
    curve = pooled_curve([memory], max_lag, replication)
    return Findings(
        tables={
            "measures": _summary(tracks, per_track, weights, pooled, status, replication),
            "tracks": per_track,
            "direction_autocorrelation": curve_table("autocorrelation", *curve, tracks.units.per_frame),
            "turning_angles": _turning_angles(per_row["turning_angle"]),
            "settings": pd.DataFrame([settings | {"dimensions": tracks.dimensions, "moving_axes": axes}]),
            "spread": pd.DataFrame([limit]),
        },
        drawings={"sample": per_track.iloc[evenly(len(per_track), DRAWN_TRACKS)].reset_index(drop=True)},
        units=tracks.units,
        warnings=replication.warnings + _warnings(per_row["speed"], per_track, fit_lag),
    )


def _status_in_space(in_xy: str, along_z: str) -> dict[str, str]:
    whole = in_xy if along_z == OK or in_xy != OK else f"{along_z} along z"
    return {"diffusion_coefficient": whole, "diffusion_xy": in_xy, "diffusion_z": along_z}


def _summary(
    tracks: Tracks,
    per_track: pd.DataFrame,
    weights: dict[str, Array],
    of_msd: dict[str, Estimate],
    status: dict[str, str],
    replication: Replication,
) -> pd.DataFrame:
    rows = []
    for name, measure in MEASURES.items():
        if name not in per_track or per_track[name].isna().all():
            continue
        values, own = per_track[name], status.get(name, OK)
        average = ragged_average(values.to_numpy(), weights.get(name, np.ones(len(values))), replication)
        average = widened_by_flow(average, tracks, replication) if name == "speed" else average
        pooled = of_msd.get(name, skewed(average) if measure.skewed else average).interval
        numbers = np.where(own == OK, [*pooled, values.mean(), values.median(), values.std()], np.nan)
        rows.append((name, measure.unit_in(tracks.units), *numbers, values.count(), measure.depends_on, own))
    numbered = ["pooled", "low", "high", "mean", "median", "sd", "tracks"]
    table = pd.DataFrame(rows, columns=["measure", "measure_unit", *numbered, "depends_on", "status"])
    return table.assign(**replication.columns)


def _msd_measures(
    tracks: Tracks, msd: LaggedSums, fit_lag: int, axes: float, replication: Replication
) -> tuple[dict[str, Array], dict[str, Estimate]]:
    """Of each track; and pooled, by a jackknife over groups of tracks or, if wider, over the replication's units."""
    weights = msd.pairs[:, fit_lag]
    read = partial(msd_measures, fit_lag=fit_lag, tracks=tracks, axes=axes)

    def over(group: Array) -> dict[str, Estimate]:
        _, sums, pairs = msd.grouped(group)
        without = read(ratio(sums.sum(axis=0) - sums, pairs.sum(axis=0) - pairs))
        whole = read(ratio(sums.sum(axis=0), pairs.sum(axis=0))[None])
        freedom = uneven_freedom(sums[:, fit_lag]) if sums[:, fit_lag].any() else None  # fast cells outweigh the rest
        return {name: jackknife(value, without[name], freedom) for name, (value,) in whole.items()}

    found = over(deal(weights, int(np.clip(np.count_nonzero(weights), 1, MOST_GROUPS))))
    if replication.joins_tracks:
        found = {name: found[name].widened(own) for name, own in over(deal(weights, replication=replication)).items()}
    # The slope is as skewed over cells as the MSD that it is read from.
    last = ragged_average(ratio(msd.sums[:, fit_lag], weights), weights, replication)
    stretch = np.fmax(ratio(skewed(last).high - last.value, last.high - last.value), 1)
    slope = found["diffusion_coefficient"]
    found["diffusion_coefficient"] = slope._replace(high=slope.value + (slope.high - slope.value) * stretch)
    return read(msd.means), found


def _turning_angles(turn: Array) -> pd.DataFrame:
    counts, edges = np.histogram(turn[~np.isnan(turn)], TURN_BINS, (0, 180))
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "turns": counts, "share": counts / max(counts.sum(), 1)})


def _warnings(speed: Array, per_track: pd.DataFrame, fit_lag: int) -> tuple[str, ...]:
    sentences = []
    if stepless := int((per_track["steps"] == 0).sum()):
        sentences.append(f"{stepless:,} of {len(per_track):,} tracks have no step, and so no speed.")
    if (still := np.count_nonzero(speed == 0) / per_track["steps"].sum()) > 0.05:
        sentences.append(f"{still:.0%} of steps have length zero. They count towards speed, and have no direction.")
    if per_track["diffusion_coefficient"].isna().all():
        sentences.append(
            f"The MSD exponent and the diffusion coefficient are left out: no track has every lag up to {fit_lag:,} "
            "frames." + " Shorten the longest fitted lag." * (fit_lag > 2)
        )
    return tuple(sentences)
