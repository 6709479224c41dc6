"""Does a cell switch between two ways of moving? The verdict, the states' numbers, and the state of every step."""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .. import AXES, Array, Options, Tracks, UnsuitableData, option, report_progress
from ..inference import UNKNOWN, Estimate, is_resolved, ragged_average
from ..kinematics import FAST_STATE
from ..models import ModelOptions
from ..models.switching import Contest, Rivals, StateEstimates, SwitchingModel, estimate_states
from ..numerics import cell_counts, cell_means, cell_sums, evenly, norms, ratio
from ..quality import diagnose
from ..result import Findings, per_condition, single_threaded_blas

STATES, DESCRIPTION = "states", "description"
DRAWN_TRACKS, DRAWN_POINTS = 16, 4000
SPEED_BINS = 30


@dataclass(frozen=True, kw_only=True)
class BehaviourOptions(Options):
    uses: ClassVar[tuple[str, ...]] = ("seed",)

    always_two: bool = option(
        False, "Always two states", "Split the steps in two whatever the verdict. That describes, and proves nothing."
    )


@per_condition
def behaviours(tracks: Tracks, options: BehaviourOptions) -> Findings:
    """Ask whether cells switch between a slow and a fast state, or keep to one, or have a speed that merely wanders.

    It uses positions alone, in 2-D or 3-D. In a gap the state runs on unseen. Unless the verdict is `states`, all steps
    are in state 1 and there are no dwell times.

    Returns
    -------
    verdict : the `verdict` and its `reason`; each rival's `gain` and `advantage`; the `switching_rate` with `low` and
        `high`; the share of tracks that are `still`; and the SD of ln speed along a track (`wander`) with its time.
    states : per `state`, 1 being the slower, its `share` of the time, `dwell_time`, `leaving_rate`, mean step `speed`
        and `persistence_time`, each with its interval, and the `status` of the dwell time.
    frames : `movie`, `cell`, `frame`, and the `state` of the step that starts there, with its `probability`.
    tracks : per track, the share of its time in the fast state.
    """
    rivals, units, replication = _rivals(tracks, options.seed), tracks.units, diagnose(tracks).replication
    report_progress(0.1, "Comparing one state, two, and a wandering speed")
    verdict, _ = rivals.verdict
    report_progress(0.5, "Labelling the steps")
    split = verdict == STATES or options.always_two
    fast = rivals.fast if split else rivals.steps.on_rows(np.zeros(len(rivals.steps.known)))
    found = estimate_states(rivals.states, rivals.two, replication) if split else None
    chances = np.column_stack([1 - fast, fast][: 1 + split])
    diagnosis = diagnose(tracks)
    measured = diagnosis.measured & np.roll(diagnosis.measured, -1) & np.isfinite(fast)
    speed = np.where(measured, norms(diagnosis.steadied.steps), np.nan) / units.per_frame

    weights = cell_sums(chances * np.isfinite(speed)[:, None], tracks.starts)
    speeds = ragged_average(ratio(cell_sums(chances * speed[:, None], tracks.starts), weights), weights, replication)
    states = _states(found, speeds, rivals).assign(
        status="ok" if verdict == STATES else DESCRIPTION if split else verdict, **replication.columns
    )
    rows = np.flatnonzero(np.isfinite(fast))
    frames = tracks.cells[["movie", "cell"]].iloc[tracks.cell_index[rows]].reset_index(drop=True)
    frames = frames.assign(
        frame=tracks.frame[rows], state=1 + (fast[rows] > 0.5), probability=chances[rows].max(axis=1)
    )
    cells = tracks.cells[["movie", "cell", "repeat"]].assign(
        frames=cell_counts(fast, tracks.starts), fast_share=cell_means(fast, tracks.starts) if split else np.nan
    )
    state = 1 + np.rint(fast)
    return Findings(
        tables={"verdict": _verdict(rivals, found), "states": states, "frames": frames, "tracks": cells},
        drawings={"paths": _paths(tracks, state, speed), "speeds": _speeds(state, speed)},
        units=units,
        warnings=(*_warnings(rivals), *replication.warnings),
    )


def with_states(tracks: Tracks, options: Options) -> Tracks:
    """With the column `FAST_STATE`, if an option names it: 1 for a step in the fast state, and 0 in the slow one.

    All conditions share one model, so that a state is the same in each. Raises `UnsuitableData` without states.
    """
    if FAST_STATE in (*tracks.columns, *tracks.cells) or not re.search(rf"\b{FAST_STATE}\b", str(options.changed())):
        return tracks
    _ = tracks.units  # refuses movies whose frame intervals differ
    with single_threaded_blas():
        rivals = _rivals(tracks, options.seed)
        if (verdict := rivals.verdict[0]) != STATES:
            raise UnsuitableData(
                f"These cells have no fast state to measure: for all conditions together, the verdict of the States "
                f"page is “{verdict}”. Use a threshold instead, such as speed > 2."
            )
        return replace(tracks, columns={**tracks.columns, FAST_STATE: np.rint(rivals.fast)})


def motion_verdict(tracks: Tracks, seed: int) -> str:
    """The verdict of `behaviours`, for another page that speaks of states; empty if there are too few steps."""
    try:
        return _rivals(tracks, seed).verdict[0]
    except UnsuitableData:
        return ""


def _rivals(tracks: Tracks, seed: int) -> Rivals:
    return SwitchingModel(tracks, ModelOptions(seed=seed)).rivals


def _verdict(rivals: Rivals, found: StateEstimates | None) -> pd.DataFrame:
    steps, (verdict, reason) = rivals.steps, rivals.verdict
    per_step = steps.stride * (per_frame := steps.recording.tracks.units.per_frame)
    wander = rivals.wandering.values if verdict == "speed varies" else {}
    row: dict[str, Any] = {"verdict": verdict, "reason": reason}
    for name, contest in rivals.contests.items():
        row |= {f"{name}_{part}": value for part, value in zip(Contest._fields, contest, strict=True)}
    row |= (found.switching_rate if found else UNKNOWN).scaled(1 / per_frame).columns("switching_rate")
    row |= (found.still if found else UNKNOWN).columns("still", "still_")
    row |= {
        "wander": abs(wander.get("speed_change", np.nan)),
        "wander_time": wander.get("wander_time", np.nan) * per_step,
        "least_gain": rivals.least_gain,
        "shortest_dwell": rivals.reach[0] * per_step,
        "longest_dwell": rivals.reach[1] * per_step,
        "tracks": len(np.unique(steps.track)),
        "steps": steps.seen,
    }
    return pd.DataFrame([row])


def _states(found: StateEstimates | None, speeds: Estimate, rivals: Rivals) -> pd.DataFrame:
    steps = rivals.steps
    share, dwell, time = found[:3] if found else (UNKNOWN._replace(value=1.0), UNKNOWN, UNKNOWN)
    span, shortest = steps.span * steps.stride, steps.recording.lens.shortest_time
    resolved = is_resolved(time.value, span, lambda end: (time.low > end) | (time.high < end), shortest)
    per_frame = steps.recording.tracks.units.per_frame
    dwell = dwell.scaled(per_frame)
    estimates = {
        "share": share,
        "dwell_time": dwell,
        "leaving_rate": Estimate(1 / dwell.value, 1 / dwell.high, 1 / dwell.low),
        "speed": speeds,
        "persistence_time": time.scaled(np.where(resolved, per_frame, np.nan)),
    }
    columns = {key: value for name, own in estimates.items() for key, value in own.columns(name, f"{name}_").items()}
    return pd.DataFrame({"state": 1 + np.arange(len(speeds.value)), **columns})


def _paths(tracks: Tracks, state: Array, speed: Array) -> pd.DataFrame:
    """Evenly spaced tracks of the longer half, cut to a length that can be drawn."""
    counts = cell_counts(state, tracks.starts)
    longer = np.flatnonzero(counts >= np.median(counts[counts > 0]))
    chosen = (
        np.flatnonzero(counts)
        if np.count_nonzero(counts) <= DRAWN_TRACKS
        else longer[evenly(len(longer), DRAWN_TRACKS)]
    )
    rows = np.flatnonzero(np.isin(tracks.cell_index, chosen) & (tracks.age < DRAWN_POINTS // len(chosen)))
    labels = tracks.cells[["movie", "cell"]].iloc[tracks.cell_index[rows]].reset_index(drop=True)
    position = dict(zip(AXES, tracks.position[rows].T, strict=False))
    own = {"frame": tracks.frame[rows], "age": tracks.age[rows], "state": state[rows], "speed": speed[rows]}
    return labels.assign(track=np.searchsorted(chosen, tracks.cell_index[rows]), **position, **own)


def _speeds(state: Array, speed: Array) -> pd.DataFrame:
    """Each state's part of the histogram of speeds."""
    edges = np.linspace(0, np.nanquantile(speed, 0.99) or 1, SPEED_BINS + 1)
    shares = [np.histogram(speed[state == own], edges)[0] / np.isfinite(speed).sum() for own in (1, 2)]
    return pd.DataFrame({"speed": (edges[1:] + edges[:-1]) / 2, "slow": shares[0], "fast": shares[1]})


def _warnings(rivals: Rivals) -> list[str]:
    steps, warnings = rivals.steps, []
    if steps.stride > 1:
        warnings.append(
            f"Steps were taken over {steps.stride} frames, since smoothing or rounding ties nearer points together."
        )
    if steps.coordinates == 2 < steps.recording.tracks.dimensions and not steps.recording.flattened:
        warnings.append("States were sought in x and y alone: z is measured more coarsely, or moves in another way.")
    if rivals.sample is not steps:
        warnings.append(f"The verdict rests on a sample of {rivals.sample.seen:,} of the {steps.seen:,} steps.")
    return warnings
