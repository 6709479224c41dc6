"""Samples of tracks, and the zones on them, for drawing."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..kinematics import Steps
from ..numerics import evenly
from ..parts import Row, Zone, tables_of

DRAWN_STEPS = 12_000
FEWEST_DRAWN_STEPS = 1_500


def zone_drawings(zones: Sequence[Zone]) -> dict[str, pd.DataFrame]:
    """`zones`, the boxes, and `paths`, a sample of each movie's tracks in the xy plane."""
    movies = dict.fromkeys(zone.movie for zone in zones)
    budget = max(DRAWN_STEPS // len(movies), FEWEST_DRAWN_STEPS)
    paths = [sampled_paths(movie.steps, budget) | movie.key for movie in movies]
    corners = ("x0", "y0", "x1", "y1")
    boxes = [zone.key | dict(zip(corners, (*zone.low[:2], *zone.high[:2]), strict=True)) for zone in zones]
    return tables_of({"zones": boxes, "paths": paths})


def sampled_paths(steps: Steps, most_steps: int, most_tracks: int = 600) -> Row:
    """Evenly chosen tracks as one line, x and y, that NaN breaks. Very long tracks are cut short."""
    count = min(most_tracks, math.ceil(most_steps * steps.track_count / max(len(steps), 1)))
    chosen = evenly(steps.track_count, count)
    steps = steps.take(np.flatnonzero(np.isin(steps.track_index, chosen))[: 2 * most_steps])
    last = np.flatnonzero(np.roll(steps.previous, -1) < 0)
    endings = np.stack([steps.end[last], np.full_like(steps.end[last], np.nan)], axis=1).reshape(-1, steps.dimensions)
    line = np.insert(steps.start, np.repeat(last + 1, 2), endings, axis=0)
    return {"x": line[:, 0], "y": line[:, 1]}
