"""What the pages of kinds and of classes share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.views.drawing import Axis, Bars, Figure, Line, Panel, Points
from amoeboid.views.drawing.scales import on_one_scale
from amoeboid.views.drawing.theme import INK, group_colour
from amoeboid.views.headed import Headings, headed
from amoeboid.views.page import Section
from amoeboid.views.panels import broken, cells_of, field_panel
from amoeboid.views.words import Scale, capitalised, over

PERCENT = Scale("%", 100)


def colour_of(label: int) -> str:
    """Kinds and classes count from 1. The palette is left to the conditions."""
    return group_colour(label - 1)


def percent(share: float) -> str:
    return f"{share:.0%}"


def examples_section(paths: pd.DataFrame, names: Mapping[int, str], units: Units) -> Section:
    panels = []
    for label, name in names.items():
        own = paths[paths["label"] == label]
        ends, colour = own.drop_duplicates("track", keep="last"), colour_of(label)
        line = Line(x=broken(own["x"], own["track"]), y=broken(own["y"], own["track"]), colour=colour, width=1.3)
        dots = Points(x=ends["x"], y=ends["y"], colour=colour, size=5, cells=cells_of(ends))
        panels.append(field_panel([line, dots], units.length, capitalised(name)))
    return Section(
        key="examples",
        title="Example tracks",
        caption="Evenly picked, from a common origin and on one scale.",
        figure=Figure(on_one_scale(panels), columns=min(len(panels), 3 if len(panels) != 4 else 2), panel_height=300),
    )


def shares_section(shares: pd.DataFrame, repeats: pd.DataFrame, label: str) -> Section:
    """Both tables have `share`, and the column `label`, which counts from 1."""
    at, share = shares[label].to_numpy() - 1, 100 * shares["share"].to_numpy()
    layers: list = [Bars(x=[x], y=[y], colour=colour_of(x + 1)) for x, y in zip(at, share, strict=True)]
    layers.append(Points(x=at, y=share, y_interval=(100 * shares["low"], 100 * shares["high"]), colour=INK, size=3))
    repeat = pd.factorize(repeats["repeat"])[0]
    if repeat.max() > 0:
        x = repeats[label] - 1 + np.linspace(-0.3, 0.3, repeat.max() + 1)[repeat]
        labels = repeats["repeat"].tolist()
        layers.append(Points(x=x, y=100 * repeats["share"], colour=INK, hollow=True, labels=labels, name="Repeats"))
    ticks = [capitalised(name) for name in shares["name"]]
    headings: Headings = {
        "repeat": "Repeat or movie",
        "name": "Cells",
        "share": ("Share", PERCENT),
        "tracks": "Of tracks",
    }
    basis = over(shares["level"].iloc[0], shares["replicates"].iloc[0])
    return Section(
        key="shares",
        title="Shares",
        caption=f"With 95% intervals {basis}. Fast cells leave the field sooner, and so make more tracks.",
        figure=Figure([Panel(layers=layers, x=Axis(ticks=ticks), y=Axis("Share of tracks (%)", limits=(0, 103)))]),
        table=headed(repeats, headings),
    )
