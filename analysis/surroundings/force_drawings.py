"""What the figures of `forces` need besides its tables. Times are in frames."""

import numpy as np
import pandas as pd

from .. import Array
from ..models.forces import Curve, ForceFit
from ..numerics import end_to_end, evenly, means_by

STARTS = (7, 4)  # of the flow's lines, along the coordinate and along the velocity
LINE_POINTS, LINE_LENGTH = 36, 0.8  # of the width of the figure
DRAWN_POINTS = 1200
ARROWS = 15  # along the longer side of the map
FEWEST_PER_ARROW = 5


def phase_flow(fit: ForceFit, curve: Curve, line: int) -> pd.DataFrame:
    """Rows of three `part`s in the plane of a coordinate and its velocity.

    `steps` are a sample of the data. `flow` has the courses that cells would take without kicks, from `start`.
    """
    series, own = fit.series, fit.dynamics
    rows = np.flatnonzero(series.counted & (series.gap == 1))
    before, after = (series.coordinates[rows - back, line] for back in (1, 0))
    at, velocity = (before + after) / 2, (after - before) / series.stride
    rate = own.rate if series.landscape.by_distance else own.friction[line, line]

    def change(state: Array) -> Array:
        square = (state[1] * series.stride / series.length) ** 2 / series.landscape.axes
        drag = (rate + own.drag(square)) / series.stride
        return np.array([state[1], np.interp(state[0], curve.at, curve.acceleration.value) - drag * state[1]])

    top = max(np.nanquantile(np.abs(velocity), 0.99), 1e-300)
    sizes = np.array([[np.ptp(curve.at)], [2 * top]])
    places = np.linspace(curve.at[0], curve.at[-1], 2 * STARTS[0] + 1)[1::2]
    courses = [np.array(np.meshgrid(places, np.linspace(-top, top, STARTS[1]))).reshape(2, -1)]
    for _ in range(LINE_POINTS):
        # Even steps along the line, which shorten as it comes to rest.
        first = change(courses[-1])
        time = 1 / np.maximum(np.linalg.norm(first / sizes, axis=0) * LINE_POINTS / LINE_LENGTH, 2 / series.stride)
        courses.append(courses[-1] + time * change(courses[-1] + time * first / 2))
    flow = np.transpose(courses, (2, 0, 1))
    flow[np.maximum.accumulate((flow[..., 0] < curve.at[0]) | (flow[..., 0] > curve.at[-1]), axis=1)] = np.nan
    parts = {
        "steps": np.column_stack([at, velocity])[evenly(len(at), DRAWN_POINTS)],
        "flow": end_to_end(flow),
        "start": courses[0].T,
    }
    table = pd.DataFrame(np.concatenate(list(parts.values())), columns=["at", "velocity"])
    return table.assign(part=np.repeat(list(parts), list(map(len, parts.values()))))


def force_map(fit: ForceFit) -> pd.DataFrame:
    """The mean force in the first two coordinates, in each square that cells visit, and the square's `side`."""
    visited, series = fit.series.visited, fit.series
    low = visited[:, :2].min(axis=0)
    side = np.ptp(visited[:, :2], axis=0).max() / ARROWS * (1 + 1e-9)
    squares, square = np.unique(((visited[:, :2] - low) // side).astype(int) @ [ARROWS, 1], return_inverse=True)
    force = means_by(square, fit.terms.at(visited).force(fit.coefficients)) * series.length / series.stride**2
    x, y = (low + side * (np.column_stack(np.divmod(squares, ARROWS)) + 0.5)).T
    table = pd.DataFrame({"x": x, "y": y, "along_x": force[:, 0], "along_y": force[:, 1], "side": side})
    return table[np.bincount(square) >= FEWEST_PER_ARROW].reset_index(drop=True)
