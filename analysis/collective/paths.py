"""Samples of tracks, and the zones on them, for drawing."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..kinematics import Steps
from ..numerics import evenly
from ..parts import Part, Row, Zone, tables_of
from ..structures import Fixed

DRAWN_STEPS = 12_000
FEWEST_DRAWN_STEPS = 1_500


def zone_drawings(zones: Sequence[Zone]) -> dict[str, pd.DataFrame]:
    """`zones`, the boxes, and `paths`, a sample of each movie's tracks in the xy plane.

    Bands have a sample each, and `outlines` draws their structure if it is fixed.
    """
    movies = {zone.movie: zone.band for zone in zones}
    budget = max(DRAWN_STEPS // len(movies), FEWEST_DRAWN_STEPS)
    parts: Sequence[Part] = zones if zones[0].band else list(movies)
    paths = [sampled_paths(part.steps, budget * len(movies) // len(parts)) | part.key for part in parts]
    outlines = []
    for movie, band in movies.items():
        if band and isinstance(shape := band.structure.shape_in(movie.key["movie"]), Fixed):
            x, y = np.concatenate(
                [np.vstack([line[:, :2], [np.nan] * 2]) for line in shape.outlines() or [np.empty((0, 2))]]
            ).T
            outlines.append(movie.key | {"x": x, "y": y})
    corners = ("x0", "y0", "x1", "y1")
    boxes = [zone.key | dict(zip(corners, (*zone.low[:2], *zone.high[:2]), strict=True)) for zone in zones]
    for box, zone in zip(boxes, zones, strict=True):
        if zone.band:
            box |= zone.distances | {"structure": zone.band.structure.name, "unit": zone.band.structure.unit}
    return tables_of({"zones": boxes, "paths": paths, "outlines": outlines})


def sampled_paths(steps: Steps, most_steps: int, most_tracks: int = 600) -> Row:
    """Evenly chosen tracks as one line, x and y, that NaN breaks. Very long tracks are cut short."""
    count = min(most_tracks, math.ceil(most_steps * steps.track_count / max(len(steps), 1)))
    chosen = evenly(steps.track_count, count)
    steps = steps.take(np.flatnonzero(np.isin(steps.track_index, chosen))[: 2 * most_steps])
    last = np.flatnonzero(np.roll(steps.previous, -1) < 0)
    endings = np.stack([steps.end[last], np.full_like(steps.end[last], np.nan)], axis=1).reshape(-1, steps.dimensions)
    line = np.insert(steps.start, np.repeat(last + 1, 2), endings, axis=0)
    return {"x": line[:, 0], "y": line[:, 1]}
