"""Frames and the frame interval of one movie, from its frame numbers, its time stamps, or both.

All functions take rows that are ordered by track and then by time, and `inside`: for each row but the last, whether
the next belongs to the same track.
"""

import numpy as np

from ... import Array

# Jitter is forgiven up to these fractions of the interval: in any one step, as a root mean square, and as a lasting
# change of pace over ten points.
WORST_JITTER = 1 / 3
USUAL_JITTER = 0.15
CHANGE_OF_PACE = 0.07
_STRETCH = 10
_LEAST_SINGLE_STEPS = 0.3  # any times fit a fine enough grid with many gaps


class Irregular(Exception):
    """The times lie on no grid. The worst step is from `row` to the next."""

    def __init__(self, row: int, interval: float) -> None:
        self.row, self.interval = row, interval


def interval_of(frame: Array, time: Array, inside: Array) -> float:
    """The time per frame; NaN if no step has both. Raises `Irregular`."""
    frames, elapsed = np.diff(frame), np.diff(time)
    is_step = inside & (frames > 0) & np.isfinite(elapsed)
    if not is_step.any():
        return np.nan
    others = np.flatnonzero(~is_step)
    frames[others] = elapsed[others] = 0
    interval = elapsed.sum() / frames.sum()
    error = frames * interval
    error = np.abs(np.subtract(error, elapsed, out=error), out=error)
    if interval > 0 and error.max() <= 1e-6 * interval:
        return _tidied(interval)
    steps = np.flatnonzero(is_step)
    frames, elapsed, error = frames[steps], elapsed[steps], error[steps]
    usual = float(np.median(elapsed / frames))
    worst = Irregular(int(steps[np.argmax(np.abs(elapsed / frames - usual))]), usual)
    if not interval > 0 or error.max() > WORST_JITTER * interval or np.mean(error**2) > (USUAL_JITTER * interval) ** 2:
        raise worst
    track = np.cumsum(np.append(0, ~inside))
    whole = track[_STRETCH:] == track[:-_STRETCH]
    span = (frame[_STRETCH:] - frame[:-_STRETCH])[whole] * interval
    if (
        np.abs((time[_STRETCH:] - time[:-_STRETCH])[whole] - span) > CHANGE_OF_PACE * np.maximum(span, 10 * interval)
    ).any():
        raise worst
    return _tidied(interval)


def frames_of(time: Array, inside: Array) -> tuple[Array, float, bool]:
    """Frame numbers, the interval, and whether all tracks turned out to share one clock. Raises `Irregular`."""
    elapsed = np.where(inside, np.diff(time), 0)
    steps = elapsed[elapsed > 0]
    if not len(steps):
        return np.unique(time, return_inverse=True)[1], np.nan, True
    # The usual step is one frame, unless most steps cross a gap.
    failures = []
    for guess in dict.fromkeys(np.quantile(steps[:: 1 + len(steps) // 10**5], [0.5, 0.1], method="lower")):
        guess = steps[np.abs(steps - guess) < guess / 2].mean()
        counts = np.where(elapsed > 0, np.clip(np.round(elapsed / guess), 1, 2**31), 0).astype(np.int64)
        counted = np.cumsum(np.append(0, counts))
        try:
            interval = interval_of(counted, time, inside)
            if (counts == 1).sum() < _LEAST_SINGLE_STEPS * len(steps):
                raise Irregular(int(np.argmax(elapsed)), guess)
        except Irregular as failure:
            failures.append(failure)
            continue
        frame, shared = _on_one_clock(time, counted, inside, interval)
        return frame, interval, shared
    raise failures[0]


def _on_one_clock(time: Array, counted: Array, inside: Array, interval: float) -> tuple[Array, bool]:
    """Give each track its first frame. Counting the movie's distinct moments keeps jitter from adding up."""
    moments = np.unique(time)
    apart = np.diff(moments) / interval
    numbers = np.round(np.clip(moments[0] / interval, -(2**52), 2**52)) + np.cumsum(np.append(0, np.round(apart)))
    frame = numbers.clip(-(2**52), 2**52).astype(np.int64)[np.searchsorted(moments, time)]
    on_grid = np.abs(apart - np.round(apart)).max(initial=0) < 0.45
    if on_grid and (np.diff(frame) == np.diff(counted))[inside].all():
        return frame, True
    first = np.flatnonzero(np.append(True, ~inside))
    start = np.round((time[first] - moments[0]) / interval).clip(0, 2**52).astype(np.int64)
    return counted + np.repeat(start - counted[first], np.diff(first, append=len(time))), False


def _tidied(interval: float) -> float:
    """Without the last digits, which are rounding error."""
    return float(f"{interval:.10g}")
