"""The figures of the Langevin page. Each takes one sector's rows, as a column name to values."""

from collections.abc import Mapping

import numpy as np

from amoeboid.analysis import Array, Units
from amoeboid.analysis.inference import SHORTEST_RESOLVED
from amoeboid.views.drawing import GREY, INK, Axis, Band, Heatmap, Layer, Panel, Points, Rule
from amoeboid.views.words import time_scale

Rows = Mapping[str, Array]

MOST_NAMED_CELLS = 12


def times_panel(times: Rows, moments: Rows, title: str, units: Units) -> Panel:
    place, clock = times["rank"] - 1.0, time_scale(units)
    layers = _estimates(times, place, "Likelihood", units)
    if (matched := moments["status"] == "matched").any():
        x, y = moments["rank"][matched] - 0.75, moments["time"][matched] * clock.factor
        layers.append(Points(x=x, y=y, name="Moment matching", colour=1, hollow=True))
    x_axis = Axis("Mode, slowest first", ticks=[str(rank) for rank in times["rank"]], limits=(-0.5, len(place) - 0.4))
    return Panel(layers=layers, title=title, x=x_axis, y=Axis(clock.titled("correlation time"), log=True))


def eigenmodes_panel(modes: Rows, title: str) -> Panel:
    ranks, meanings = modes["rank"].max(), modes["meaning"][modes["rank"] == 1].tolist()
    shares = modes["share"].reshape(ranks, -1).T
    layer = Heatmap(x=np.arange(ranks), y=np.arange(len(meanings)), values=shares, limits=(0, 1), name="Share")
    x = Axis("Mode, slowest first", ticks=[str(rank + 1) for rank in range(ranks)])
    return Panel(layers=[layer], title=title, x=x, y=Axis(ticks=meanings, reversed=True))


def cells_panel(cells: Rows, pooled: Rows, title: str, units: Units) -> Panel:
    """The longest time of each cell that could be fitted."""
    order = np.flatnonzero((cells["rank"] == 1) & (cells["status"] != "failed"))
    named = len(order) <= MOST_NAMED_CELLS
    if not named:
        order = order[np.argsort(cells["best_fit"][order])]
    shown, ends = {name: values[order] for name, values in cells.items()}, (-0.6, len(order) - 0.4)
    layers: list[Layer] = []
    clock = time_scale(units)
    if pooled["status"][0] == "ok":
        time, low, high = (pooled[name][0] * clock.factor for name in ("time", "low", "high"))
        layers += [Band(x=ends, low=[low] * 2, high=[high] * 2, name="All cells pooled"), Rule(y=time, colour=INK)]
    layers += _estimates(shown, np.arange(len(order)), "One cell", units)
    x = Axis(ticks=shown["cell"].tolist(), limits=ends) if named else Axis("Cells, by their best fit", limits=ends)
    return Panel(layers=layers, title=title, x=x, y=Axis(clock.titled("longest time"), log=True))


def _estimates(rows: Rows, place: Array, name: str, units: Units) -> list[Layer]:
    """Resolved times with intervals. The others are grey, and cut off at half a frame and at the track's span."""
    limits, factor = (SHORTEST_RESOLVED * units.per_frame, rows["span"]), time_scale(units).factor
    time, low, high = (np.clip(rows[column], *limits) * factor for column in ("best_fit", "low", "high"))
    layers: list[Layer] = []
    for status, label, colour in (("ok", name, 0), ("unresolved", "Not resolved", GREY)):
        if (own := rows["status"] == status).any():
            cells = list(zip(rows["movie"][own], rows["cell"][own], strict=True)) if "cell" in rows else None
            layers.append(
                Points(
                    x=place[own],
                    y=time[own],
                    y_interval=(low[own], high[own]),
                    name=label,
                    colour=colour,
                    hollow=status != "ok",
                    cells=cells,
                    labels=[cell for _, cell in cells] if cells else None,
                )
            )
    return layers
