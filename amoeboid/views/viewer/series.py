"""One cell through time."""

import numpy as np

from amoeboid.analysis import Array, Tracks
from amoeboid.analysis.kinematics import OF_STEPS, OF_TRACKS, outcome, outcome_names
from amoeboid.analysis.viewing import distance_from_start
from amoeboid.views.drawing import INK, Axis, Figure, Line, Panel, Points
from amoeboid.views.viewer.colouring import OF_FRAMES, as_quoted
from amoeboid.views.words import Scale, count, duration, time_scale

COLUMNS = 3
MOST_PANELS = 6
MOST_DOTS = 200


def cell_title(cell: Tracks) -> str:
    names, span = cell.cells.iloc[0], duration(cell.spans[0] * cell.units.per_frame, cell.units)
    groups = [f"{name}: {names[name]}" for name in cell.texts if names.get(name)]
    return " · ".join([f"Cell {names['cell']}", f"{count(len(cell.frame), 'point')} over {span}", *groups])


def series_figure(cell: Tracks, colour: str, zero_frame: int) -> Figure:
    """Speed, distance, what gives the `colour`, and the first few measurements."""
    units, clock = cell.units, time_scale(cell.units)
    names = [name for name in outcome_names(cell.measurements, cell.dimensions) if name not in OF_STEPS | OF_TRACKS]
    kind, _, chosen = colour.partition(":")
    series = dict([as_quoted(outcome(cell, "speed"))])
    series[Scale(units.length).titled("distance from start")] = distance_from_start(cell)
    for name in [chosen] * (kind == OF_FRAMES) + names:
        title, values = as_quoted(outcome(cell, name))
        if len(series) < MOST_PANELS and np.isfinite(values).any():
            series[title] = values
    times = (cell.frame - zero_frame) * units.per_frame * clock.factor
    gaps = np.flatnonzero(np.diff(cell.frame) > 1) + 1

    def panel(title: str, values: Array) -> Panel:
        line = Line(x=np.insert(times, gaps, np.nan), y=np.insert(values, gaps, np.nan), colour=INK, width=1.2)
        dots = [Points(x=times, y=values, colour=INK, size=3)] * (len(times) <= MOST_DOTS or len(gaps) > 0)
        return Panel(layers=[line, *dots], title=title, x=Axis(clock.titled("time"), limits=(times[0], times[-1])))

    panels = [panel(*item) for item in series.items()]
    return Figure(panels, columns=min(COLUMNS, len(panels)), panel_height=180)
