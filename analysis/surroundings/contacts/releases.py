"""How durations depend on the distance at which a contact ends. Where that flickers, one contact is seen as many."""

import numpy as np
import pandas as pd

from ...inference import median_life, survival_curve
from ...kinematics import Limits
from ...numerics import ratio
from ..followed import Followed
from ..sightings import Sightings

FARTHER = (1, 2, 4)  # usual changes of the distance in a frame


def releases(followed: Followed, limits: Limits) -> pd.DataFrame:
    """A row for the `limits`, and for some that end farther out."""
    distance, per_frame = followed.distance, followed.tracks.units.per_frame
    outside = np.isfinite(followed.step[:-1]) & (distance[:-1] > limits.ends)
    change = np.sqrt(np.sum(np.diff(distance)[outside] ** 2) / max(outside.sum(), 1))
    farther = [float(f"{limits.ends + times * change:.2g}") for times in FARTHER]
    rows = []
    for ends in sorted({limits.ends, *(own for own in farther if own > limits.ends)}):
        seen = Sightings.below(followed, distance, ends)
        found = seen.contacts(limits._replace(ends=ends))
        new = found.take(found.entered)
        curve = survival_curve(new.frames, new.ended, followed.replication.take(seen.owner[new.first]))
        rows.append(
            {
                "release_distance": ends,
                "episodes": len(found.first),
                "single_frame": 1 - curve.value[1] if len(curve.value) > 1 else np.nan,
                "median_duration": median_life(curve).value * per_frame,
                "duration": float(ratio(np.sum(found.frames - ~found.ended), found.ended.sum())) * per_frame,
            }
        )
    return pd.DataFrame(rows)
