"""Zones, which are boxes or bands of distance, and sliding time windows. Cells are never paired across movies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from .. import AXES, Array, InputError, Options, Tracks, UnsuitableData, option
from ..kinematics import Steps
from ..structures import Nearest, Structure, facing, structure_of, structure_option
from .part import Part, Row, movies_of

WHOLE_FIELD = "all"
MOST_ZONES = 12
USUAL_BANDS = 5
MOST_WINDOWS = 200


@dataclass(frozen=True, kw_only=True)
class ZoneOptions(Options):
    movie: str | None = option(None, "Movie", "The movie shown in detail; the first by default.", instant=True)
    zones: str = option("", "Zones", "Rectangles to analyse apart, as x0,y0,x1,y1;x0,y0,x1,y1.")
    structure: str | None = structure_option("Zones are then bands of distance from it.")
    bands: tuple[float, ...] = option(
        (), "Edges of the bands", "Distances, as 0,25,50,100. If empty: five bands with equally many steps."
    )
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
        if bool(rectangles(self.zones)) + (self.split_parts > 1) + bool(self.structure) > 1:
            raise InputError("Give either zones, a number of equal zones (split_parts) or a structure, not both.")
        if self.bands and not (2 <= len(self.bands) <= MOST_ZONES + 1 and (np.diff(self.bands) > 0).all()):
            raise InputError(f"Edges of the bands (bands): give 2 to {MOST_ZONES + 1} rising distances, as 0,25,50.")
        if self.bands and not self.structure:
            raise InputError("Name the structure from which the bands are measured, or give no edges (bands).")


@dataclass(frozen=True, eq=False, kw_only=True)
class FacingSteps(Steps):
    """Their directions are given as seen from a structure: x points `towards` it, and y around it."""

    towards: Array

    def directions(self, sigma: float = 0.0) -> Array:
        return facing(super().directions(sigma), self.towards)


class Band(NamedTuple):
    """The steps whose middle is from `low` up to `high` away. `nearest` is of the movie's rows, from `of_steps`."""

    low: float
    high: float
    structure: Structure
    nearest: Nearest


@dataclass(frozen=True, eq=False, kw_only=True)
class Zone(Part):
    """What lies, of one movie, in the box from `low` up to but not including `high`, or in a `band`."""

    movie: Part
    low: Array
    high: Array
    band: Band | None = None

    @cached_property
    def steps(self) -> Steps:
        return self.movie.steps if self.inside is self.movie.inside else Steps.of(self.whole, self.inside)

    def facing_steps(self, part: Part) -> Steps:
        """Those of the zone or of one of its windows. In a band they face the structure, if its direction is known."""
        if self.band is None or part.inside is None or not self.band.structure.has_direction:
            return part.steps
        steps, towards = part.steps, self.band.nearest.direction[part.inside & self.whole.has_step]
        return FacingSteps(steps.cell, steps.frame, steps.start, steps.end, towards=towards)

    @property
    def distances(self) -> Row:
        """For a band: its edges, and the mean distance of its steps."""
        if self.band is None:
            return {}
        mean = self.band.nearest.distance[self.inside].mean() if len(self.steps) else np.nan
        return {"distance_from": self.band.low, "distance_to": self.band.high, "distance": mean}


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


def zones_of(tracks: Tracks, options: ZoneOptions) -> list[Zone]:
    """Each movie's zones, in order; one per movie when no zones are asked for."""
    if options.structure:
        return _bands(tracks, structure_of(tracks, options.structure), options.bands)
    zones = []
    for movie in movies_of(tracks):
        position = movie.whole.position
        for name, (low, high) in _boxes(position, options).items():
            own = movie
            if name != WHOLE_FIELD:
                own = movie.within(np.asarray(((position >= low) & (position < high)).all(axis=1)))
            key = movie.key | {"zone": name}
            zones.append(Zone(key, movie.whole, own.inside, own.around, movie=movie, low=low, high=high))
    return zones


def zones_filmed_together(tracks: Tracks, options: ZoneOptions) -> list[Zone]:
    """As `zones_of`, for analyses that pair cells. Raises `UnsuitableData` if no cells can be paired."""
    need = "This analysis needs cells filmed together: several cells in the same frames of one movie."
    if not tracks.provenance.shared_clock:
        raise UnsuitableData(f"{need} These files do not say in which frame each track starts; export that too.")
    zones = zones_of(tracks, options)
    if not any(zone.movie.steps_with_neighbours.crowd.max(initial=0) > 1 for zone in zones):
        raise UnsuitableData(f"{need} No movie here has two cells that take a step in the same frame.")
    return zones


def windows_of(zone: Zone, options: ZoneOptions) -> Iterator[Part]:
    """The time windows that have steps. The last one ends with the movie, so that all are equally long."""
    if options.window is None or not len(zone.steps):
        return
    starts = zone.whole.frame[zone.whole.has_step]
    first, end = int(starts.min()), int(starts.max()) + 1
    length, stride = min(options.window, end - first), options.window_step or options.window // 2
    count = math.ceil((end - length - first) / stride) + 1
    if count > MOST_WINDOWS:
        least = math.ceil((end - length - first) / (MOST_WINDOWS - 1))
        raise InputError(
            f"Movie {zone.key['movie']} would have {count:,} time windows, and {MOST_WINDOWS} is the limit. "
            f"Set the window step (window_step) to at least {least:,} frames."
        )
    frame = zone.whole.frame
    for start in (min(first + number * stride, end - length) for number in range(count)):
        window = zone.within((frame >= start) & (frame < start + length), first_frame=start, last_frame=start + length)
        if len(window.steps):
            yield window


def _bands(tracks: Tracks, structure: Structure, edges: tuple[float, ...]) -> list[Zone]:
    """The same in every movie that has the structure."""
    found = [(movie, structure.of_steps(movie.whole)) for movie in movies_of(tracks)]
    for _, nearest in found if structure.has_direction else ():
        nearest.distance[np.isnan(nearest.direction[:, 0])] = np.nan
    own = [nearest.distance if movie.inside is None else nearest.distance[movie.inside] for movie, nearest in found]
    found = [pair for pair, distances in zip(found, own, strict=True) if np.isfinite(distances).any()]
    if not found:
        raise UnsuitableData(f"No cell takes a step in a movie that has {structure.name}, other than its own.")
    zones, limits = [], edges or _equal_shares(np.concatenate(own))
    for movie, nearest in found:
        box = movie.whole.position.min(axis=0), movie.whole.position.max(axis=0)
        for number, (low, high) in enumerate(pairwise(limits), 1):
            part = movie.within((nearest.distance >= low) & (nearest.distance < high), zone=str(number))
            band = Band(low, high, structure, nearest)
            zones.append(
                Zone(part.key, part.whole, part.inside, part.around, movie=movie, low=box[0], high=box[1], band=band)
            )
    return zones


def _equal_shares(distances: Array) -> tuple[float, ...]:
    """Edges in round numbers, which enclose them all."""
    edges = np.nanquantile(distances, np.linspace(0, 1, USUAL_BANDS + 1))
    digits = 2 - math.floor(math.log10(np.ptp(edges) or 1))
    scaled = edges * 10.0**digits
    whole = np.unique([np.floor(scaled[0]), *np.rint(scaled[1:-1]), np.floor(scaled[-1]) + 1])
    return tuple(round(float(edge) / 10.0**digits, digits) for edge in whole)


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
