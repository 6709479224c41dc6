"""Frame numbers and intervals for ordered rows, movie by movie."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ... import Array, InputError
from ...numerics import run_starts
from ..spots import Spots
from .clock import Irregular, frames_of, interval_of
from .rows import Cells, Rows, joined_names


def number_frames(spots: Spots, rows: Rows, cells: Cells) -> tuple[Array, Array]:
    """Each row's frame, and each cell's time per frame in the file's unit (NaN if it states none)."""
    steps = np.full(len(cells["track"]), np.nan)
    has_frames = "frame" in rows.values
    if "time" not in rows.values:
        return rows["frame"], steps
    time, inside = rows["time"], rows.inside
    frame = rows["frame"].copy() if has_frames else np.zeros(len(time), np.int64)
    starts = np.searchsorted(rows["cell"], np.arange(len(steps) + 1, dtype=rows["cell"].dtype))
    movies = run_starts(pd.factorize(cells["movie"])[0])

    def fit(first: int, stop: int) -> None:
        own, joined = slice(starts[first], starts[stop]), inside[starts[first] : starts[stop] - 1]
        if has_frames:
            steps[first:stop] = interval_of(frame[own], time[own], joined)
        elif not spots.time_unit and _counts_by_one(time[own], joined):
            frame[own], steps[first:stop] = time[own], 1
        else:
            frame[own], steps[first:stop], shared = frames_of(time[own], joined)
            spots.shared_clock &= shared

    for first, stop in pairwise(movies.tolist()):
        try:
            fit(first, stop)
        except Irregular as found:
            error = _irregular(spots, rows, starts[first] + found.row, found.interval)
            if not has_frames or np.median(np.diff(starts[first : stop + 1])) < 5:
                raise error from None
            try:
                for cell in range(first, stop):
                    fit(cell, cell + 1)
            except Irregular:
                raise error from None
            cells["movie"][first:stop] = joined_names(cells["movie"][first:stop], cells["track"][first:stop])
            spots.notes.append("The tracks have different frame intervals, so each is taken as a movie of its own.")
            continue
        begins = starts[first:stop]
        if has_frames and np.ptp(frame[begins]) == 0 and np.ptp(time[begins]) > steps[first] / 2:
            # Frames that restart in every track: the times say when each began.
            delay = np.round((time[begins] - time[begins].min()) / steps[first]).clip(0, 2**40).astype(np.int64)
            frame[starts[first] : starts[stop]] += np.repeat(delay, np.diff(starts[first : stop + 1]))
    if not has_frames and not spots.shared_clock:
        spots.notes.append("The tracks' times lie on no common grid, which rules out pairing cells at one moment.")
    return frame, steps


def _counts_by_one(time: Array, inside: Array) -> bool:
    """Whether a time column without a unit holds frame numbers."""
    return bool((time == np.round(time)).all() and np.abs(time).max() < 2**40 and (np.diff(time)[inside] == 1).any())


def _irregular(spots: Spots, rows: Rows, at: int, interval: float) -> InputError:
    before, after = rows["time"][at : at + 2]
    fix = (
        "If the frames are evenly spaced after all, leave the time column out (--column time=) and give the interval."
        if "frame" in rows.values
        else "If the movies in this file differ in interval, add a movie column; else bring an evenly timed part."
    )
    return InputError(
        f"{spots.name}, row {spots.points.index[rows['row'][at + 1]]}: the times are irregular. They go from "
        f"{before:g} to {after:g}, where the usual step is {interval:.4g}. The analyses need evenly spaced frames "
        f"(gaps and some jitter are fine). {fix}"
    )


def frame_stride(rows: Rows) -> int:
    """How many frames apart the points are, where only every n-th frame of the movie was tracked."""
    frame = rows["number"]
    if ((np.diff(rows["cell"][:1000]) == 0) & (np.diff(frame[:1000]) == 1)).any():
        return 1
    steps = np.diff(frame)[rows.inside]
    stride = int(np.gcd.reduce(steps)) if len(steps) >= 5 else 1
    return stride if stride > 1 and np.median(steps) == stride else 1
