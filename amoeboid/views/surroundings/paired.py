"""Cells that stay paired: their distance, and how fast they turn about each other."""

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.result import Findings
from amoeboid.analysis.surroundings import PairedOptions
from amoeboid.views.drawing import Axis, Band, Figure, Line, Panel, Points, Rule
from amoeboid.views.headed import CELL, Headings, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import broken, cells_of
from amoeboid.views.words import Scale, count, over, time_scale

MOST_DRAWN = 2000


def pairs_in_words(summary: pd.DataFrame, units: Units) -> list[str]:
    """The distance, the turning rate and the net rotation, each with its interval."""
    scales = Scale(units.length), _rate(units), _rate(units)
    return [
        f"{scale.value(row['estimate'])} ({scale.interval(row['low'], row['high'])})"
        for row, scale in zip(summary.to_dict("records"), scales, strict=True)
    ]


def _rate(units: Units) -> Scale:
    return {"min": Scale("rad/h", 3600), "s": Scale("rad/min", 60)}.get(time_scale(units).unit, Scale("rad/frame"))


def present(findings: Findings, options: PairedOptions) -> Page:
    tables, units, angles = findings.tables, findings.units, findings.drawings["angles"]
    time, length, rate, pairs = time_scale(units), Scale(units.length), _rate(units), tables["pairs"]
    distance, (apart, turns, sense) = tables["summary"].iloc[0], pairs_in_words(tables["summary"], units)
    pair = "pair is the two cells of a movie"
    if not np.isnan(limit := distance["contact_distance"]):
        pair = f"pair is a contact, at {length.value(limit)}, that lasts {options.shortest} frames or more"
    details = [
        f"The turning rate is the mean angle, in either sense, through which the line between them turns in "
        f"{count(options.turn_frames, 'frame')}. Errors of position add to it, most over short times.",
        f"With its sign, from x towards y, the mean rotation is {sense}.",
        f"A {pair}. Every frame counts alike, and intervals are {over(distance['level'], distance['replicates'])}.",
    ]
    drawn, curve = pairs.head(MOST_DRAWN), tables["turning"]
    each = Points(x=drawn["distance"], y=drawn["turning_rate"] * rate.factor, cells=cells_of(drawn))
    x, y = broken(angles[["time", "angle"]], angles["pair"]).T
    panels = [
        Panel(layers=[each], x=Axis(length.titled("distance")), y=Axis(rate.titled("turning rate"))),
        Panel(
            layers=[Rule(y=0), Line(x=x * time.factor, y=y / (2 * np.pi), width=1, opacity=0.6)],
            x=Axis(time.titled("time together")),
            y=Axis("Rotation in xy (full turns)"),
        ),
    ]
    span, (mean, low, high) = (
        curve["time"] * time.factor,
        curve[["turning_rate", "low", "high"]].T.to_numpy() * rate.factor,
    )
    by_span = Panel(
        layers=[Rule(y=0), Band(x=span, low=low, high=high), Line(x=span, y=mean)],
        x=Axis(time.titled("time over which a turn is measured")),
        y=Axis(rate.titled("turning rate")),
    )
    headings: Headings = {
        **CELL,
        "partner": "Partner",
        "duration": ("time together", time),
        "distance": ("distance", length),
        "turning_rate": ("turning rate", rate),
        "net_rotation": ("net rotation", rate),
    }
    return Page(
        headline=f"The cells of {count(len(pairs), 'pair')} lie {apart} apart, and turn about each other by {turns}.",
        details=details,
        sections=[
            Section(
                key="pairs",
                title="Each pair",
                caption="Left: a point per pair. Right: a line per pair, or for a sample of many.",
                figure=Figure(panels, 2, 340, "overlay"),
                table=headed(pairs, headings),
            ),
            Section(
                key="turning",
                title="Steady rotation, or jitter?",
                caption="The rate of a steady rotation levels off. That of jitter keeps falling towards zero.",
                figure=Figure([by_span], conditions="overlay"),
                table=headed(curve, {"time": ("time", time), **with_interval("turning_rate", "turning rate", rate)}),
            ),
        ],
    )
