"""J and H against the distance from a structure."""

from typing import Any

import pandas as pd

from amoeboid.views.collective.parts import Parts, joined_points
from amoeboid.views.drawing import GREY, Axis, Band, Figure, Layer, Panel, Points, Rule
from amoeboid.views.headed import LEVEL, headed, with_interval
from amoeboid.views.page import Section
from amoeboid.views.words import number, over

TITLES = {"H towards": "Field H towards it", "J": "Coupling J", "H around": "Field H around it"}
COLUMNS = {"J": "J", "H towards": "Hx", "H around": "Hy"}
TURNED = (
    "Each step is seen from the structure: x points at it and y around it, so Hx is the field towards it. H describes "
    "the net flow, which ends once the cells have gathered, and which cells that merely spread into a gap have too."
)


def band_words(bands: pd.DataFrame, parts: Parts) -> str:
    """Describes the strongest field whose interval excludes 0."""
    couplings, towards = (bands[bands["multiplier"] == name] for name in ("J", "H towards"))
    low, high = (number(value, 2) for value in couplings["estimate"].agg(["min", "max"]))
    coupling = f"J is {low} in every band" if low == high else f"J ranges from {low} to {high}"
    if towards.empty:
        return f"By {parts.distance_words}, {coupling}"
    if (resolved := towards[towards["low"] * towards["high"] > 0]).empty:
        return f"By {parts.distance_words}, no field H towards it is resolved, and {coupling}"
    row: Any = resolved.loc[resolved["estimate"].abs().idxmax()]
    return (
        f"By {parts.distance_words}, the field H towards it is strongest at {parts.name_of(row.zone)}: "
        f"{number(row.estimate, 2)} (95% interval {number(row.low, 2)} to {number(row.high, 2)}, "
        f"{over(row.level, row.replicates)}). {coupling}"
    )


def band_section(bands: pd.DataFrame, solutions: pd.DataFrame, parts: Parts) -> Section:
    solved, names, panels = solutions[solutions["status"] == "ok"], set(bands["multiplier"]), []
    for name in [name for name in (*TITLES, "Hx", "Hy") if name in names]:
        own, layers = bands[bands["multiplier"] == name], list[Layer]([Rule(y=0, colour=GREY)])
        layers.append(Band(x=own["distance"], low=own["low"], high=own["high"]))
        if len(parts.movies) > 1:
            each = solved[COLUMNS.get(name, name)]
            layers.append(Points(x=solved["distance"], y=each, size=4, opacity=0.35, labels=parts.labels(solved)))
        layers += joined_points(own["distance"], own["estimate"], 0, "")
        panels.append(Panel(layers=layers, x=Axis(parts.distance_title), y=Axis(TITLES.get(name, f"Field {name}"))))
    columns = {"multiplier": "Multiplier", "distance_from": "From", "distance_to": "To", "distance": "Mean distance"}
    return Section(
        key="by-distance",
        title="J and H by distance",
        caption="Each band of each movie is fitted by itself. The line is the movies' mean, with its 95% interval"
        + ("; small points are movies." if len(parts.movies) > 1 else "."),
        figure=Figure(panels, columns=3, panel_height=300, conditions="overlay"),
        table=headed(bands, {**columns, **with_interval("estimate", "Estimate"), **LEVEL}),
    )
