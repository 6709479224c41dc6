"""Samples of tracks, and the zones on them, for drawing."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..kinematics import Steps
from ..parts import Part, Row, tables_of

DRAWN_STEPS = 12_000
FEWEST_DRAWN_STEPS = 1_500


def zone_drawings(parts: Sequence[Part]) -> dict[str, pd.DataFrame]:
    """`zones`, the boxes, and `paths`, a sample of each movie's tracks in the xy plane."""
    movies = {part.movie: part.whole for part in parts}
    budget = max(DRAWN_STEPS // len(movies), FEWEST_DRAWN_STEPS)
    paths = [{**sampled_paths(steps, budget), "movie": name} for name, steps in movies.items()]
    corners = ("x0", "y0", "x1", "y1")
    boxes = [{**p.key, **dict(zip(corners, (*p.low[:2], *p.high[:2]), strict=True))} for p in parts]
    return tables_of({"zones": boxes, "paths": paths})


def sampled_paths(steps: Steps, most_steps: int, most_tracks: int = 600) -> Row:
    """Evenly chosen tracks as one line, x and y, that NaN breaks. Very long tracks are cut short."""
    count = min(steps.track_count, most_tracks, math.ceil(most_steps * steps.track_count / max(len(steps), 1)))
    chosen = np.linspace(0, steps.track_count - 1, count).astype(int)
    steps = steps.take(np.flatnonzero(np.isin(steps.track_index, chosen))[: 2 * most_steps])
    last = np.flatnonzero(np.roll(steps.previous, -1) < 0)
    endings = np.stack([steps.end[last], np.full_like(steps.end[last], np.nan)], axis=1).reshape(-1, steps.dimensions)
    line = np.insert(steps.start, np.repeat(last + 1, 2), endings, axis=0)
    return {"x": line[:, 0], "y": line[:, 1]}
