"""One cell's track, as shown when its point in another figure is clicked."""

from typing import Any

import numpy as np

from amoeboid.analysis import AXES, Array, Tracks
from amoeboid.views.drawing import GREY, Axis, Figure, Line, Panel, Points

MOST_POINTS = 5000


def track_figure(tracks: Tracks, cell: int, frame: int | None = None) -> Figure:
    """With a mark on `frame`, if the track has it."""
    start, end = tracks.starts[cell : cell + 2]

    def place(rows: Array) -> dict[str, Any]:
        return dict(zip(AXES, tracks.position[rows].T, strict=False))

    rows = np.arange(start, end, -(-(end - start) // MOST_POINTS))
    x, y, *z = (Axis(f"{axis} ({tracks.length_unit})") for axis in AXES[: tracks.dimensions])
    layers = [Line(**place(rows), colour=GREY), Points(**place(rows), shade=tracks.frame[rows], name="Frame")]
    if len(marked := start + np.flatnonzero(tracks.frame[start:end] == frame)):
        layers.append(Points(**place(marked), colour=1, size=16, opacity=0.8, name=f"Frame {frame}"))
    return Figure([Panel(layers=layers, x=x, y=y, z=z[0] if z else None, equal_aspect=True)], panel_height=360)
