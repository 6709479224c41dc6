"""What was read, assumed and dropped, as plain values."""

from typing import Any

import numpy as np

from ..data import Tracks
from ..errors import UnsuitableData


def summarise(tracks: Tracks) -> dict[str, Any]:
    """The object that `amoeboid inspect --json` prints, totalled over all movies.

    A step joins two points of one track in consecutive frames. `frame_interval_s` is None while the interval is
    unconfirmed, and when the movies' intervals differ.
    """
    lengths = np.linalg.norm(np.diff(tracks.position, axis=0)[tracks.has_step[:-1]], axis=1)
    try:
        interval = tracks.units.frame_interval
    except UnsuitableData:
        interval = None
    provenance = tracks.provenance
    return {
        "loss": provenance.loss,
        "format": provenance.format,
        "files": list(provenance.files),
        "movies": int(tracks.cells["movie"].nunique()),
        "conditions": [name for name in tracks.conditions if name],
        "repeats": [name for name in tracks.cells["repeat"].unique() if name],
        "tracks": len(tracks.cells),
        "points": len(tracks.frame),
        "dimensions": tracks.dimensions,
        "level": tracks.level,
        "lab_shape": tracks.has_lab_shape,
        "steps": len(lengths),
        "gaps": len(tracks.frame) - len(tracks.cells) - len(lengths),
        "mean_step_length": float(lengths.mean()) if len(lengths) else None,
        "length_unit": tracks.length_unit,
        "frame_interval_s": interval,
        "measurements": tracks.measurements,
        "measurement_units": dict(tracks.measurement_units),
        "text_columns": tracks.texts,
        "structures": list(tracks.structures),
        "polarity_axis": provenance.polarity_axis,
        "dropped": dict(provenance.dropped),
        "notes": list(provenance.notes),
    }
