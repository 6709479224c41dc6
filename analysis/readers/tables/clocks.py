"""A table's frames and times, as its cells give them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data import Array
from ...unit_names import seconds_per
from ..limits import LARGEST_FRAME
from .table import Body, Table
from .values import Column

_DAY = 86400
Labels = Mapping[str, pd.Categorical]


class Clock(NamedTuple):
    stamps: dict[str, Array]  # `frame`, `time` or both
    unit: str
    shared: bool  # by all tracks


def read_clock(table: Table, body: Body, roles: dict[str, str], labels: Labels, x: Array) -> Clock:
    stamps, unit, shared, roles = dict[str, Array](), "", True, dict(roles)
    if "frame" in roles and seconds_per(table.names[roles["frame"]].unit):
        roles["time"] = roles.pop("frame")  # `Time (s)` counts no frames, whatever it was chosen as
    if "time" in roles:
        column = body[roles["time"]]
        seconds = column.clock_times()
        unit = table.names[roles["time"]].unit if seconds is None else "s"
        if seconds is None and "frame" in roles and not unit and column.parse()[1].mean() > 0.5:
            body.notes.append(f"The column {column.name!r} holds no times that can be read, so only frames are used.")
        else:
            stamps["time"] = column.numbers() if seconds is None else _past_midnight(seconds, labels, body, roles)
    advances = "time" in stamps and np.fmin.reduce(stamps["time"]) < np.fmax.reduce(stamps["time"])
    if "order" in roles and "frame" not in roles and not advances:
        roles["frame"], shared = roles["order"], False
        body.notes.append(
            "No times tell the points apart, so they are ordered by their number within the track. Start frames are "
            "unknown, which rules out analyses of cells at the same moment."
        )
    role = "frame" if "frame" in roles else "time"
    column = body[roles[role]]
    if role == "frame":
        stamps = (stamps if advances else {}) | {"frame": _frame_numbers(column)}
    if (empty := np.isnan(stamps[role])).any() and (empty := empty & labels["track"].notna() & ~np.isnan(x)).any():
        raise column.refuse(empty, f"gives no {role} for this position. Fill it in, or delete the row.")
    return Clock(stamps, unit, shared)


def _past_midnight(seconds: Array, labels: Labels, body: Body, roles: dict[str, str]) -> Array:
    """Times of day as times that run on. A movie begins after the longest pause on the clock's dial."""
    moments = np.unique(seconds[np.isfinite(seconds)])
    if len(moments) < 2 or moments[-1] >= _DAY:
        return seconds
    pauses = np.diff(moments)
    if pauses.max() > 1.5 * (moments[0] + _DAY - moments[-1]):
        seconds = np.where(seconds <= moments[pauses.argmax()], seconds + _DAY, seconds)
    # One that lasts longer than a day goes round the dial, which shows only in the order of each track's rows.
    order = np.argsort(body[roles["frame"]].numbers(), kind="stable") if "frame" in roles else np.arange(len(seconds))
    tracks = [labels[label].codes[order] for label in ("movie", "track") if label in labels]
    steps = pd.Series(seconds[order]).groupby(tracks).diff()
    if not steps.between(-_DAY / 2, 0, "neither").any():
        seconds = seconds.copy()
        seconds[order] += _DAY * (steps <= -_DAY / 2).groupby(tracks).cumsum().to_numpy()
    return seconds


def _frame_numbers(column: Column) -> Array:
    frames = column.cells.to_numpy()
    if frames.dtype == np.int64 and -LARGEST_FRAME < frames.min() <= frames.max() < LARGEST_FRAME:
        return frames
    frames = np.round(numbers := column.numbers())
    if (bad := (np.abs(numbers - frames) > 1e-6) | (np.abs(frames) > LARGEST_FRAME)).any():
        raise column.refuse(bad, "is not a frame number. If the column holds times, choose it as time, not frame.")
    return frames
