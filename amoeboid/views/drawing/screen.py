"""A `Figure` as a Plotly figure. Plain dicts, because building `go.Figure` objects costs tens of milliseconds."""

import base64
import html
import math
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from amoeboid.views.drawing.figure import Axis, Band, Bars, Figure, Heatmap, Layer, Line, Panel, Points, Rule, extent
from amoeboid.views.drawing.grid import BRACKET_ROOM, LEGEND_LETTERS, RIGHT_ROOM, Grid, Labels, legend_room
from amoeboid.views.drawing.labels import wrapped
from amoeboid.views.drawing.legend import with_legend_keys
from amoeboid.views.drawing.theme import FONT, GREY, GRID, INK, SYMBOLS, hex_colour

Json = dict[str, Any]

# Without `showSendToCloud`, every graph offers to upload unpublished data to Plotly's cloud.
CONFIG: Any = {
    "showSendToCloud": False,
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "toImage"],
}
SYMBOLS_IN_3D = ("circle", "square", "diamond", "x")
VIEW = (0.62, -0.62, 0.48)  # from where a 3-D plot is seen
UPRIGHT_LABELS = 56  # pixels beside a 3-D plot, for its z axis
FIELD_OF_VIEW = math.radians(45)  # Plotly's, from top to bottom
# Browsers drop WebGL contexts when a page has many, so only large clouds get one.
MOST_SVG_POINTS = 12_000


def literal(text: str) -> str:
    """Plotly reads tags and $…$ in any label; this keeps them as typed."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def _lines(text: str) -> str:
    return literal(text).replace("\n", "<br>")


def plotly_figure(figure: Figure) -> Json:
    figure = with_legend_keys(figure)
    grid = Grid(figure)
    traces: list[Json] = []
    layout: Json = {"annotations": [], "shapes": []}
    in_legend: dict[str, None] = {}
    scaled = [layer for layer in figure.layers if isinstance(layer, Heatmap | Points)]
    scales = {(layer.name, layer.span) for layer in scaled if layer.has_colour_scale}
    one_scale = len(scales) == 1
    for number, panel in enumerate(figure.panels):
        domain, labels, suffix = grid.domain(number), grid.labels[number], str(number + 1) if number else ""
        if grid.columns > 1 and not one_scale and any(layer.has_colour_scale for layer in panel.layers):
            domain["x"][1] -= 0.24 * grid.width
        anchor = _add_axes(layout, panel, suffix, domain, grid)
        if "xaxis" in anchor:
            _add_labels(layout[f"xaxis{suffix}"], layout[f"yaxis{suffix}"], labels)
        if panel.title:
            place = {"xref": "paper", "x": domain["x"][0], "xanchor": "left", "xshift": -grid.title_shift(number)}
            place |= {"yref": "paper", "y": domain["y"][1], "yanchor": "bottom"}
            words = {"text": f"<b>{_lines(labels.title)}</b>", "align": "left", "showarrow": False}
            layout["annotations"].append(words | place | {"yshift": BRACKET_ROOM * len(panel.brackets)})
        _add_brackets(layout, panel, anchor)
        for layer in panel.layers:
            if isinstance(layer, Rule):
                layout["shapes"].append(_rule(layer, anchor))
                continue
            listed = bool(layer.name) and not layer.has_colour_scale and not layer.condition
            name = _lines(wrapped(": ".join(filter(None, (layer.condition, layer.name))), LEGEND_LETTERS))
            legend = {"name": name, "showlegend": listed and layer.name not in in_legend}
            group = {"legendgroup": layer.condition or layer.name} if listed or layer.condition else {}
            trace = _trace(layer, panel)
            if isinstance(layer, Heatmap | Points) and layer.has_colour_scale:
                scale = "coloraxis" if one_scale or not traces else f"coloraxis{len(traces) + 1}"
                layout[scale] = _colour_scale(
                    layer, {"x": [0, 1], "y": [max(0, 1 - 300 / grid.height), 1]} if one_scale else domain
                )
                trace.get("marker", trace)["coloraxis"] = scale
            traces.append({"opacity": layer.opacity, **trace, **anchor, **legend, **group})
            in_legend |= {layer.name: None} if listed else {}
    top_margin = legend_room(in_legend)
    corner = {"xref": "container", "x": 0.02, "yref": "container", "y": 1, "yanchor": "top"}
    layout.update(
        height=round(grid.height + top_margin + grid.axis_room),
        margin={"l": grid.left_room, "r": RIGHT_ROOM, "t": top_margin, "b": grid.axis_room, "pad": 2},
        font={"family": FONT, "size": 12, "color": INK},
        legend={"orientation": "h", "maxheight": 0.7, "tracegroupgap": 4, **corner},
        showlegend=bool(in_legend),
        paper_bgcolor="white",
        plot_bgcolor="white",
        hovermode="closest",
        barmode="overlay",
    )
    return {"data": traces, "layout": layout}


def _add_labels(x: Json, y: Json, labels: Labels) -> None:
    for axis, title, ticks in ((x, labels.x_title, labels.x_ticks), (y, labels.y_title, labels.y_ticks)):
        axis["title"]["text"] = _lines(title)
        if ticks:
            axis.update(ticktext=list(map(_lines, ticks)), tickfont={"size": 11})
    if labels.x_ticks:
        x["tickangle"] = 60 * labels.slanted


def _camera(sides: list[float], shape: float) -> Json:
    """From just so far that a box with these sides fits, with its labels, a panel of this width over height."""
    towards = np.array(VIEW) / np.linalg.norm(VIEW)
    right = np.cross([0, 0, 1], towards) / np.hypot(*towards[:2])
    centre = np.array([0, 0, -0.12])  # most labels are below the box
    halves = np.array(sides) / 2
    labelled = [(x + 0.26 * np.sign(x), y + 0.26 * np.sign(y), z) for x, y, z in product(*np.c_[-halves, halves])]
    corners, slope = np.array(labelled) - centre, math.tan(FIELD_OF_VIEW / 2)
    across = np.maximum(np.abs(corners @ right) / shape, np.abs(corners @ np.cross(towards, right)))
    eye = centre + towards * np.max(corners @ towards + across / slope)
    return {name: dict(zip("xyz", at.tolist(), strict=True)) for name, at in (("eye", eye), ("center", centre))}


def _add_axes(layout: Json, panel: Panel, suffix: str, domain: Json, grid: Grid) -> Json:
    """Add the panel's axes to the layout, and return the keys that attach a trace to them."""
    if panel.polar:
        lines = {"gridcolor": GRID, "linecolor": GREY}
        turning = "clockwise" if panel.y.reversed else "counterclockwise"
        (left, right), (bottom, top) = domain["x"], domain["y"]
        layout[f"polar{suffix}"] = {
            "domain": {
                "x": [left, right - 0.14 * (right - left)],
                "y": [bottom, top - 0.09 * (top - bottom)],
            },  # room for the angles
            "barmode": "overlay",
            "radialaxis": {**lines, "nticks": 4, **({"range": list(panel.y.span)} if panel.y.span else {})},
            "angularaxis": {**lines, "direction": turning, "rotation": 0},
        }
        return {"subplot": f"polar{suffix}"}
    if panel.z is not None:
        axes = {f"{name}axis": _axis(panel, name) for name in "xyz"}
        aspect: Json = {"aspectmode": "cube"}
        if panel.equal_aspect:
            # Plotly's own equal aspect keeps the box's volume, so a long track runs out of the picture.
            ends = [getattr(panel, name).span or _extent_along(panel, name) for name in "xyz"]
            longest = max(high - low for low, high in ends) or 1.0
            sides = {
                name: 1.06 * max(high - low, 0.15 * longest) for name, (low, high) in zip("xyz", ends, strict=True)
            }
            for (name, side), (low, high) in zip(sides.items(), ends, strict=True):
                axes[f"{name}axis"]["range"] = [(low + high - side) / 2, (low + high + side) / 2]
                axes[f"{name}axis"]["nticks"] = 2 + round(3 * side / longest)
            aspect = {
                "aspectmode": "manual",
                "aspectratio": {name: 1.4 * side / longest for name, side in sides.items()},
            }
        shape = (grid.panel_width - UPRIGHT_LABELS) / grid.axes_height
        camera = _camera(list(aspect.get("aspectratio", dict.fromkeys("xyz", 1.0)).values()), shape)
        for axis in axes.values():
            axis["tickfont"] = {"size": 11}
        layout[f"scene{suffix}"] = {"domain": domain, **aspect, "camera": camera, **axes}
        return {"scene": f"scene{suffix}"}
    frame = {"automargin": True, "showline": True, "ticks": "outside", "ticklen": 3, "tickcolor": GREY}
    equal = {"scaleanchor": f"x{suffix}"} if panel.equal_aspect else {}
    layout[f"xaxis{suffix}"] = {
        **_axis(panel, "x", grid.panel_width),
        **frame,
        "domain": domain["x"],
        "anchor": f"y{suffix}",
    }
    layout[f"yaxis{suffix}"] = {**_axis(panel, "y"), **frame, "domain": domain["y"], "anchor": f"x{suffix}", **equal}
    return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}


def _axis(panel: Panel, name: str, pixels: float = math.inf) -> Json:
    axis: Axis = getattr(panel, name)
    drawn: Json = {
        "title": {"text": literal(axis.title), "font": {"size": 12}, **({} if panel.z else {"standoff": 6})},
        "type": "log" if axis.log else "linear",
        "gridcolor": GRID,
        "linecolor": GREY,
        "zeroline": False,
        "exponentformat": "power",
        "minexponent": 4,
    }
    if axis.log:
        drawn.update(_log_ticks(axis, [getattr(layer, name, None) for layer in panel.layers], pixels))
    if axis.ticks is not None:
        drawn.update(tickvals=list(range(len(axis.ticks))), ticktext=list(map(_lines, axis.ticks)))
    if limits := axis.span:
        ends = [math.log10(end) if axis.log else float(end) for end in limits]
        drawn["range"] = ends[::-1] if axis.reversed else ends
    elif axis.reversed:
        drawn["autorange"] = "reversed"
    return drawn


def _extent_along(panel: Panel, name: str) -> tuple[float, float]:
    coordinates = [getattr(layer, name, None) for layer in panel.layers]
    return extent(np.concatenate([[], *(np.ravel(part) for part in coordinates if part is not None)]))


def _log_ticks(axis: Axis, coordinates: list[Any], pixels: float) -> Json:
    """Plotly's own labels between the decades are bare digits, or overlap."""
    values = np.concatenate([np.ravel(part) for part in [axis.span or (), *coordinates] if part is not None])
    values = values[np.isfinite(values) & (values > 0)]
    decades = np.ptp(np.log10(values)) if values.size else 0
    if decades > np.clip(pixels / 85, 1.3, 2.5):
        plain = values.min() > 1e-4 and values.max() < 1e5
        return {"dtick": math.ceil(decades / 6), **({"tickformat": "~g"} if plain else {})}
    return {"tickformat": "~g", **({"dtick": "D2"} if decades > 0.8 else {"nticks": 5})}


def _add_brackets(layout: Json, panel: Panel, anchor: Json) -> None:
    for row, bracket in enumerate(panel.brackets):
        place, rise = {"xref": anchor["xaxis"], "yref": f"{anchor['yaxis']} domain"}, BRACKET_ROOM * row + 6
        path = f"M{bracket.left},{rise - 4}V{rise}H{bracket.right}V{rise - 4}"
        line = {"type": "path", "path": path, "ysizemode": "pixel", "yanchor": 1, "line": {"color": INK, "width": 1}}
        layout["shapes"].append(line | place)
        x, side = bracket.anchor(len(panel.x.ticks or ()))
        text = f"<b>{literal(bracket.text)}</b>" if bracket.bold else literal(bracket.text)
        words = {"text": text, "font": {"size": 11}, "showarrow": False, "borderpad": 1}
        layout["annotations"].append(
            words | place | {"x": x, "xanchor": side, "y": 1, "yanchor": "bottom", "yshift": rise}
        )


def _rule(rule: Rule, anchor: Json) -> Json:
    x, y = anchor["xaxis"], anchor["yaxis"]
    if rule.x is None:
        place = {"xref": f"{x} domain", "x0": 0, "x1": 1, "yref": y, "y0": rule.y, "y1": rule.y}
    else:
        place = {"yref": f"{y} domain", "y0": 0, "y1": 1, "xref": x, "x0": rule.x, "x1": rule.x}
    line = {"color": hex_colour(rule.colour), "width": 1, "dash": "dot" if rule.dashed else "solid"}
    return {"type": "line", "line": line, "opacity": rule.opacity, **place}


def _trace(layer: Layer, panel: Panel) -> Json:
    colour = hex_colour(layer.colour)
    match layer:
        case Line():
            dash = ",".join(f"{length}px" for length in layer.pattern) if layer.z is None else "dash" * layer.dashed
            line = {"color": colour, "width": layer.width, "dash": dash or "solid"}
            hover = "skip" if _is_long(layer) else "x+y+name"
            return {**_coordinates(layer, panel), "mode": "lines", "line": line, "hoverinfo": hover}
        case Points():
            return _points(layer, panel)
        case Band():
            x, y = layer.outline()
            fill = {"fill": "toself", "fillcolor": colour, "line": {"width": 0}, "hoverinfo": "skip"}
            return {"type": "scatter", "mode": "lines", "x": _packed(x), "y": _packed(y), **fill}
        case Bars():
            bars = {"width": layer.width, "marker": {"color": colour}}
            if panel.polar:
                return {"type": "barpolar", "theta": _packed(layer.x), "r": _packed(layer.y), **bars}
            return {"type": "bar", "x": _packed(layer.x), "y": _packed(layer.y), **bars}
        case Heatmap():
            grid = {"x": _packed(layer.x), "y": _packed(layer.y), "z": _packed(layer.values)}
            return {"type": "heatmap", **grid, "hoverinfo": "x+y+z"}
    raise TypeError(f"{type(layer).__name__} cannot be drawn")


def _is_long(layer: Line | Points) -> bool:
    """Searching such a line for the point under the mouse stutters, so it is only looked at."""
    return isinstance(layer, Line) and np.size(layer.x) > 2000


def _coordinates(layer: Line | Points, panel: Panel) -> Json:
    if panel.polar:
        return {"type": "scatterpolar", "theta": _packed(layer.x), "r": _packed(layer.y)}
    flat = {"x": _packed(layer.x, _is_long(layer)), "y": _packed(layer.y, _is_long(layer))}
    if layer.z is not None:
        return {"type": "scatter3d", **flat, "z": _packed(layer.z, _is_long(layer))}
    large = isinstance(layer, Points) and np.size(layer.x) > MOST_SVG_POINTS
    return {"type": "scattergl" if large else "scatter", **flat}


def _points(points: Points, panel: Panel) -> Json:
    colour = hex_colour(points.colour)
    size = points.size if points.z is None else points.size / 2  # Plotly draws 3-D markers twice as large
    symbols = [name for name, _ in SYMBOLS] if points.z is None else SYMBOLS_IN_3D
    marker: Json = {
        "color": colour,
        "size": size,
        "symbol": symbols[points.variant % len(symbols)] + "-open" * points.hollow,
    }
    if points.outlined:
        marker["line"] = {"color": INK, "width": 1.2}
    if points.shade is not None:
        marker["color"] = _packed(points.shade)
    trace = {**_coordinates(points, panel), "mode": "markers", "marker": marker, "hoverinfo": "x+y+name"}
    for name, centre, bounds in (("x", points.x, points.x_interval), ("y", points.y, points.y_interval)):
        if bounds is not None:
            below, above = (_packed(np.abs(np.asarray(end, float) - np.asarray(centre, float))) for end in bounds)
            trace[f"error_{name}"] = {"array": above, "arrayminus": below, "color": colour, "width": 0}
    if points.cells is not None:
        trace["customdata"] = [list(cell) for cell in points.cells]
    labels = points.labels if points.labels is not None or points.cells is None else [c[1] for c in points.cells]
    if labels is not None:
        escaped = {label: literal(label) for label in set(labels)}
        trace.update(hovertext=[escaped[label] for label in labels], hoverinfo="x+y+text")
    return trace


def _colour_scale(layer: Heatmap | Points, domain: Json) -> Json:
    low, high = domain["y"]
    title = {"text": literal(layer.name), "side": "right"}
    place = {"x": domain["x"][1], "xpad": 4, "y": (low + high) / 2, "len": high - low}
    colours = "RdBu" if isinstance(layer, Heatmap) and layer.diverging else "Viridis"
    bar = {"title": title, "thickness": 10, "outlinewidth": 0, **place}
    return {"colorscale": colours, "cmin": layer.span[0], "cmax": layer.span[1], "colorbar": bar}


def _packed(values: ArrayLike, only_seen: bool = False) -> Json:
    """Plotly's typed-array form, which is smaller and quicker than a JSON list and keeps NaN."""
    array = np.ascontiguousarray(values, "<f8")
    array = np.where(np.isinf(array), np.nan, array)
    if only_seen:  # half the bytes, unless the line is so far from the origin that its steps would show
        low, high = extent(array)
        array = array.astype("<f4") if 1e-30 < max(-low, high) < min(100 * (high - low), 1e30) else array
    shape = {"shape": ", ".join(map(str, array.shape))} if array.ndim > 1 else {}
    return {"dtype": f"f{array.itemsize}", "bdata": base64.b64encode(array.tobytes()).decode(), **shape}
