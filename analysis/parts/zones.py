"""Zones and sliding time windows. Every result belongs to one movie, so cells are never paired across movies."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from ..data import AXES, Array, Tracks
from ..errors import InputError, UnsuitableData
from ..kinematics import Steps
from ..options import Options, option

Row = dict[str, Any]

WHOLE_FIELD = "all"
MOST_ZONES = 12
MOST_WINDOWS = 200


@dataclass(frozen=True, kw_only=True)
class ZoneOptions(Options):
    movie: str | None = option(None, "Movie", "The movie shown in detail; the first by default.", instant=True)
    zones: str = option("", "Zones", "Rectangles to analyse apart, as x0,y0,x1,y1;x0,y0,x1,y1.")
    split_parts: int = option(
        1, "Equal zones", "Cut each movie into this many zones of equal width.", low=1, high=MOST_ZONES
    )
    split_axis: Literal["x", "y", "z"] = option(
        "x", "Cut along", "The axis along which equal zones follow one another."
    )
    window: int | None = option(None, "Time window", "Also analyse sliding windows of this many steps.", low=2)
    window_step: int | None = option(
        None, "Window step", "Frames from one window to the next; half a window by default.", low=1, advanced=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if rectangles(self.zones) and self.split_parts > 1:
            raise InputError("Give either zones or a number of equal zones (split_parts), not both.")


@dataclass(frozen=True, eq=False)
class Part:
    """The steps of one movie that start in one zone, the box from `low` up to but not including `high`."""

    movie: str
    zone: str
    low: Array
    high: Array
    steps: Steps
    whole: Steps  # all the movie's steps

    @property
    def key(self) -> Row:
        return {"movie": self.movie, "zone": self.zone}


def rectangles(text: str) -> list[tuple[Array, Array]]:
    """The lower and upper corner of each rectangle in `x0,y0,x1,y1;...`."""
    found = []
    for piece in filter(str.strip, text.split(";")):
        try:
            corners = np.sort(np.reshape([float(number) for number in piece.split(",")], (2, 2)), axis=0)
        except ValueError:
            corners = np.full((2, 2), np.nan)
        if not (np.isfinite(corners).all() and (corners[0] < corners[1]).all()):
            raise InputError(f"Zones (zones): {piece.strip()!r} is no rectangle. Give opposite corners: x0,y0,x1,y1.")
        found.append((corners[0], corners[1]))
    if len(found) > MOST_ZONES:
        raise InputError(f"Zones (zones): give at most {MOST_ZONES} rectangles, not {len(found)}.")
    return found


def parts_of(tracks: Tracks, options: ZoneOptions) -> list[Part]:
    """Each movie's zones, in order; one part per movie when no zones are asked for."""
    parts = []
    for name, movie in tracks.split("movie").items():
        steps = Steps.of(movie)
        for zone, (low, high) in _boxes(movie.position, options).items():
            inside = np.asarray(((steps.start >= low) & (steps.start < high)).all(axis=1))
            parts.append(Part(name, zone, low, high, steps if inside.all() else steps.take(inside), steps))
    return parts


def parts_filmed_together(tracks: Tracks, options: ZoneOptions) -> list[Part]:
    """As `parts_of`, for analyses that pair cells. Raises `UnsuitableData` if no cells can be paired."""
    need = "This analysis needs cells filmed together: several cells in the same frames of one movie."
    if not tracks.provenance.shared_clock:
        raise UnsuitableData(f"{need} These files do not say in which frame each track starts; export that too.")
    parts = parts_of(tracks, options)
    if not any(part.whole.crowd.max(initial=0) > 1 for part in parts):
        raise UnsuitableData(f"{need} No movie here has two cells that take a step in the same frame.")
    return parts


def window_rows(part: Part, options: ZoneOptions, describe: Callable[[Steps], Row]) -> list[Row]:
    """`describe` in each window that has steps. The last one ends with the movie, so that all are equally long."""
    if options.window is None or not len(part.steps):
        return []
    first, end = int(part.whole.frame.min()), int(part.whole.frame.max()) + 1
    length, stride = min(options.window, end - first), options.window_step or options.window // 2
    count = math.ceil((end - length - first) / stride) + 1
    if count > MOST_WINDOWS:
        raise InputError(
            f"Movie {part.movie} would have {count:,} time windows, and {MOST_WINDOWS} is the limit. Set the window "
            f"step (window_step) to at least {math.ceil((end - length - first) / (MOST_WINDOWS - 1)):,} frames."
        )
    rows = []
    for start in (min(first + number * stride, end - length) for number in range(count)):
        inside = (part.steps.frame >= start) & (part.steps.frame < start + length)
        if inside.any():
            frames = {"first_frame": start, "last_frame": start + length}
            rows.append({**frames, **describe(part.steps.take(inside))})
    return rows


def _boxes(position: Array, options: ZoneOptions) -> dict[str, tuple[Array, Array]]:
    low, high = position.min(axis=0), np.nextafter(position.max(axis=0), np.inf)
    boxes = [(np.append(a, low[2:]), np.append(b, high[2:])) for a, b in rectangles(options.zones)]
    if options.split_parts > 1:
        axis = AXES.index(options.split_axis)
        if axis >= len(low):
            raise InputError("Cut along (split_axis): these tracks have no z. Choose x or y.")
        edges, along = np.linspace(low[axis], high[axis], options.split_parts + 1), np.arange(len(low)) == axis
        boxes = [(np.where(along, a, low), np.where(along, b, high)) for a, b in pairwise(edges)]
    return {str(number): box for number, box in enumerate(boxes, 1)} or {WHOLE_FIELD: (low, high)}
