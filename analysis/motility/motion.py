"""How fast and how far cells go: speed, mean squared displacement, and the tracks to draw."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import Array, Options, Tracks, UnsuitableData, option
from ..inference import Replication, ragged_average, skewed, widened_by_flow
from ..kinematics import in_xy_and_z, mean_squared_displacement, thinned_paths, whole_track_measures
from ..numerics import cell_means, norms
from ..quality import diagnose, repaired
from ..result import Findings, Result, per_condition
from .limits import limit_of

DRAWN_TRACKS = 500
DRAWN_POINTS = 25_000
HISTOGRAM_BINS = 30


@dataclass(frozen=True, kw_only=True)
class MotionOptions(Options):
    uses: ClassVar[tuple[str, ...]] = ("seed",)

    max_lag: int | None = option(
        None, "Longest lag", "Of the MSD, in frames. If empty: as far as the tracks reach.", low=1, high=10_000
    )


def motion(tracks: Tracks, options: MotionOptions = MotionOptions()) -> Result:
    """Speed and mean squared displacement (MSD), in all the dimensions that the tracks have.

    A step joins two points of one track in consecutive frames; a gap gives no step. Intervals are 95%, over
    repeats, else movies, else cells: `level` says which. Speeds are in length units per `units.time`.

    Returns
    -------
    Result
        ``msd``: a row per lag, see `kinematics.mean_squared_displacement`.
        ``speed``: one row, the mean over all steps with its interval; for 3-D tracks also `speed_xy` and `speed_z`.
        ``spread``: one row, whose `status` says whether cells are `still` or `confined` in xy, and within what radius.
        ``cells``: a row per track, with its duration, mean speed, path length, displacement and straightness.
        ``corrected_msd``, ``corrected_speed``: the same without the flaws that `quality` can undo, if there are any.
    """
    return _on_shared_bins(_with_quoted_lag(_motion(tracks, options)))


def to_report(findings: Findings, table: str) -> pd.DataFrame:
    """`speed` or `msd`, corrected for the recording's flaws if it has any that can be undone."""
    return findings.tables.get(f"corrected_{table}", findings.tables[table])


def _while_remaining(msd: pd.DataFrame, share: float) -> pd.DataFrame:
    """The rows up to the last lag that this share of the tracks reach."""
    tracks = msd["tracks"].to_numpy()
    return msd.iloc[: np.flatnonzero(tracks >= share * tracks.max())[-1] + 1]


def _with_quoted_lag(result: Result) -> Result:
    """Adds the drawing `quoted`: the MSD at the longest time that half of the tracks reach in every condition."""
    found = dict(result.by_condition)
    curves = {name: msd for name, own in found.items() if own.tables and len(msd := to_report(own, "msd"))}
    reach = {name: _while_remaining(msd, 1 / 2)["time"].iloc[-1] for name, msd in curves.items()}
    for name, msd in curves.items():
        time = min(reach[other] for other in curves if found[other].units.time == found[name].units.time)
        row = msd.iloc[[np.abs(msd["time"].to_numpy() - time).argmin()]].reset_index(drop=True)
        found[name] = replace(found[name], drawings={**found[name].drawings, "quoted": row})
    return Result(found, result.options)


def _on_shared_bins(result: Result) -> Result:
    """Histograms are laid over one another, and a wider bin would hold a larger share. So all get the widest."""
    found = dict(result.by_condition)
    for drawing in ("step_speeds", "track_speeds"):
        histograms = {name: own.drawings[drawing] for name, own in found.items() if drawing in own.drawings}
        widest: dict[str, float] = {}
        for name, own in histograms.items():
            if len(own) > 1:  # cells that never move fill one bin, of any width
                time = found[name].units.time
                widest[time] = max(widest.get(time, 0), 2 * own["speed"].iloc[0])
        for name, own in histograms.items():
            width = widest.get(found[name].units.time, 1)
            starts = own["speed"].to_numpy() - own["speed"].iloc[0]
            shares = np.bincount((starts // width).astype(int), own["share"], minlength=2)
            found[name] = replace(found[name], drawings={**found[name].drawings, drawing: _bins(shares, width)})
    return Result(found, result.options)


@per_condition
def _motion(tracks: Tracks, options: MotionOptions) -> Findings:
    if tracks.lengths.max() < 2:
        raise UnsuitableData("Motion needs a track with at least two points. Every track here has one.")
    recording, cells = diagnose(tracks), whole_track_measures(tracks)
    replication, (of_steps, of_tracks) = recording.replication, _speeds(tracks)
    cells.insert(cells.columns.get_loc("path_length"), "speed", of_tracks)
    tables = _pooled(tracks, of_tracks, replication, options.max_lag)
    if (mended := repaired(tracks)) is not tracks:
        corrected = _pooled(mended, _speeds(mended)[1], recording.replication_of(mended), options.max_lag)
        tables |= {f"corrected_{name}": table for name, table in corrected.items()}
    speed = tables.get("corrected_speed", tables["speed"])
    speed["low"] *= np.sqrt(1 - recording.size("sway"))  # it may be the stage that sways
    # Not its root: the fastest cells' short pieces are often dropped too.
    speed["high"] /= 1 - recording.size("lost steps")
    no_steps = "No track has points in two consecutive frames, so there is no step speed."
    drawn = np.random.default_rng(options.seed).permutation(np.flatnonzero(tracks.lengths > 1))[:DRAWN_TRACKS]
    return Findings(
        tables={**tables, "cells": cells, "spread": pd.DataFrame([limit_of(tracks)])},
        drawings={
            "paths": thinned_paths(tracks, np.sort(drawn), DRAWN_POINTS),
            "step_speeds": _histogram(of_steps),
            "track_speeds": _histogram(of_tracks),
        },
        units=tracks.units,
        warnings=replication.warnings if tracks.has_step.any() else (no_steps,),
    )


def _speeds(tracks: Tracks) -> tuple[Array, Array]:
    """Of each step, and the mean of each track."""
    step, per_frame = norms(tracks.steps), tracks.units.per_frame
    return step / per_frame, cell_means(step, tracks.starts) / per_frame


def _pooled(tracks: Tracks, speeds: Array, replication: Replication, max_lag: int | None) -> dict[str, pd.DataFrame]:
    counts, units = tracks.step_counts, tracks.units
    average = ragged_average(speeds[:, None], counts, replication)
    speed = skewed(widened_by_flow(average, tracks, replication)).columns("speed")
    speed |= {"steps": counts.sum(), "tracks": average.n, "unit": f"{units.length}/{units.time}", **replication.columns}
    if tracks.dimensions == 3 and counts.any():
        parts = in_xy_and_z(tracks.steps / units.per_frame)
        speed["speed_xy"], speed["speed_z"] = (norms(own)[tracks.has_step].mean() for own in parts)
    msd = mean_squared_displacement(tracks, max_lag, replication).assign(level=replication.level)
    return {"msd": msd, "speed": pd.DataFrame(speed)}


def _histogram(speeds: Array) -> pd.DataFrame:
    """Shares in equal bins from zero. The fastest half percent may lie beyond, or one jump would set the scale.

    The width is a power of two, so that the bins of one condition merge exactly into those of another.
    """
    speeds = speeds[~np.isnan(speeds)]
    top = min(speeds.max(), 1.5 * np.quantile(speeds, 0.995)) if len(speeds) else 0
    bins = np.clip(2 * np.sqrt(len(speeds)), 8, HISTOGRAM_BINS)
    width = 2 ** np.round(np.log2((top or 1) / bins))
    counts = np.bincount((speeds[speeds <= top] / width).astype(int), minlength=1)
    return _bins(counts / max(len(speeds), 1), width)


def _bins(shares: Array, width: float) -> pd.DataFrame:
    return pd.DataFrame({"speed": (np.arange(len(shares)) + 0.5) * width, "share": shares})
