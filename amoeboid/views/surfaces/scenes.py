"""What the browser needs to play a cell through time, and to deform a sphere: Plotly figures and arrays, as JSON.

The browser makes each frame's boundary as `basis @ preview`, and fills it into the figure's first trace.
"""

import numpy as np

from amoeboid.analysis import AXES, Array, Tracks
from amoeboid.analysis.numerics import harmonics
from amoeboid.analysis.surfaces import ShapeOptions, likeness, shape, template
from amoeboid.views.drawing import Axis, Figure, Line, Panel, Points
from amoeboid.views.drawing.screen import Json, plotly_figure
from amoeboid.views.drawing.theme import GREY, INK, PALETTE
from amoeboid.views.surfaces.shape import REBUILT, cell_name, series_panels
from amoeboid.views.words import time_scale

MOST_FRAMES = 2000
HEIGHT = 460  # pixels
DRAWN_NODES = {2: 128, 3: 700}
EYE = (1.3, -1.9, 0.9)
LIGHT = {"lighting": {"ambient": 0.6, "diffuse": 0.5, "specular": 0.1}, "lightposition": {"x": 0, "y": 0, "z": 0}}


def cell_scene(cell: Tracks, sectors: tuple[int, ...]) -> Json:
    """One cell's playback. Its figure's traces are the boundary, the track, the track so far, the axis and the rear."""
    drawn, dimensions = likeness(cell), cell.dimensions
    rows = np.flatnonzero(np.isfinite(drawn.previews).all(axis=(1, 2)) & (drawn.radius > 0))
    stride = -(-len(rows) // MOST_FRAMES)
    rows, basis = rows[:: max(stride, 1)], template(dimensions, DRAWN_NODES[dimensions]).basis
    uropods = cell.vectors("uropod")
    reach = np.linalg.norm(basis @ drawn.previews[rows[:: 1 + len(rows) // 200]], axis=2).max(initial=1)
    figure = _figure(dimensions, [Axis(f"{axis} ({cell.length_unit})") for axis in AXES], HEIGHT)
    notes = [REBUILT] * drawn.rebuilt + [f"One frame in {stride} is played."] * (stride > 1)
    (movie, name), clock = cell.cells.loc[0, ["movie", "cell"]], time_scale(cell.units)
    return {
        "key": [movie, name],
        "title": cell_name(name, capital=True) + ("" if movie == name else f" of movie {movie}"),
        "figure": figure,
        "series": _stacked(series_panels(shape(cell, ShapeOptions(sectors=sectors)).by_condition[""])),
        "basis": _rounded(basis),
        "previews": _rounded(drawn.previews[rows].swapaxes(1, 2)),
        "radius": drawn.radius[rows].tolist(),
        "reach": float(reach * np.median(drawn.radius[rows])) if len(rows) else 1.0,
        "centroids": cell.position[rows].tolist(),
        "rears": [None if uropods is None or np.isnan(uropods[row]).any() else uropods[row].tolist() for row in rows],
        "frames": cell.frame[rows].tolist(),
        "times": ((cell.frame[rows] - cell.zero_frame) * cell.units.per_frame * clock.factor).tolist(),
        "time_unit": clock.unit if cell.units.frame_interval else None,
        "note": " ".join(notes),
    }


def sphere_scene(dimensions: int) -> Json:
    """The unit sphere or circle with its harmonics, drawn with the polarity axis along x."""
    directions = template(dimensions, DRAWN_NODES[dimensions]).directions
    own_frame = np.roll(directions, -1, axis=1) if dimensions == 3 else directions
    figure = _figure(dimensions, [Axis(limits=(-1.9, 1.9))] * 3, 340)
    axis, layout = figure["data"][3], figure["layout"]
    axis.update(dict(zip(AXES[:dimensions], np.outer(np.eye(3)[0], (-1.7, 1.7)).tolist(), strict=False)))
    axis.update(mode="lines+text", text=["rear", "front"], textposition="top center")
    figure["data"], layout["showlegend"], layout["margin"] = [figure["data"][0], axis], False, dict.fromkeys("lrtb", 0)
    for name in AXES[:dimensions]:
        layout.get("scene", layout)[f"{name}axis"]["visible"] = False
    if dimensions == 3:
        colours = [[0, PALETTE[0]], [0.5, "#e6ebf0"], [1, PALETTE[1]]]
        figure["data"][0].update(colorscale=colours, cmin=-0.4, cmax=0.4, showscale=False, opacity=1, hoverinfo="skip")
        layout["scene"]["camera"] = {"eye": {"x": 0.4, "y": 0.35, "z": 1.15}, "up": {"x": 0, "y": 1, "z": 0}}
    return {"figure": figure, "directions": _rounded(directions), "harmonics": _rounded(harmonics(own_frame))}


def _figure(dimensions: int, axes: list[Axis], height: int) -> Json:
    empty: Json = {"x": [], "y": [], "z": [] if dimensions == 3 else None}
    layers = [
        Line(**empty, colour=0),
        Line(**empty, colour=GREY, width=3),
        Line(**empty, name="track", colour=2, width=4),
        Line(**empty, name="polarity axis", colour=INK, width=5 if dimensions == 3 else 2),
        Points(**empty, name="rear", colour=1, size=12),
    ]
    panel = Panel(layers=layers, x=axes[0], y=axes[1], z=axes[2] if dimensions == 3 else None, equal_aspect=True)
    figure = plotly_figure(Figure([panel]))
    traces, layout = figure["data"], figure["layout"]
    for trace in traces:
        trace["hoverinfo"] = "skip"
    if dimensions == 3:
        # Plotly blends translucent faces in the order given, which looks blotchy unless that runs far to near.
        sphere = template(3, DRAWN_NODES[3])
        order = np.argsort(sphere.directions[sphere.faces].sum(axis=1) @ EYE)
        faces = dict(zip("ijk", sphere.faces[order].T.tolist(), strict=True))
        traces[0] = {"type": "mesh3d", **faces, "color": PALETTE[5], "opacity": 0.45, **LIGHT}
        layout["scene"].update(aspectmode="cube", domain={"x": [0, 1], "y": [0, 1]})
        layout["scene"]["camera"] = {"eye": dict(zip(AXES, EYE, strict=True)), "center": {"z": -0.1}}
        layout["margin"].update(l=0, r=0, b=0)
        layout["font"]["size"] = 10
    else:
        traces[0].update(fill="toself", fillcolor=f"{PALETTE[5]}55", hoveron="points")
        layout["yaxis"].update(domain=[0, 1], constrain="domain")
        layout["xaxis"]["constrain"] = "domain"
    traces[0]["hoverinfo"] = "none"  # no label, but it still takes clicks
    layout["height"] = height
    return figure


def _stacked(panels: list[Panel]) -> Json:
    """The panels one above the other, on one time axis."""
    figure = plotly_figure(Figure(panels))
    layout = figure["layout"]
    for number, title in enumerate(layout["annotations"]):
        suffix, top = str(number + 1) if number else "", 1 - number / len(panels) - 0.04
        title.update(y=top, font={"size": 11})
        layout[f"yaxis{suffix}"].update(domain=[max(0, 1 - (number + 1) / len(panels)), top], nticks=4)
        if number < len(panels) - 1:
            layout[f"xaxis{suffix}"].update(matches=f"x{len(panels)}", showticklabels=False, title=None, ticks="")
    layout["margin"].update(b=40, r=4, t=24)
    layout.update(height=HEIGHT, font={**layout["font"], "size": 11})
    return figure


def _rounded(values: Array) -> list[float]:
    return np.round(values.astype(float), 3).tolist()
