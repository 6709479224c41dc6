"""The shape page: one cell's track, axis and modes, and a check of every cell's axis."""

from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import AXES, Array
from amoeboid.analysis.result import Findings
from amoeboid.analysis.surfaces import SUDDEN_TURN, ShapeOptions
from amoeboid.views.conditions import MOST_DRAWN
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Layer, Line, Panel, Points, Rule
from amoeboid.views.headed import CELL, Headings, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, count, number, time_scale

REBUILT = "The table holds no surfaces, so the cell is drawn as a sphere or circle deformed by its shape variables."
COUPLINGS = "How shape goes with motion is under Langevin model, Three-way tests."
NO_AXIS = (
    "It counts only in the lab frame. An axis needs a side that keeps leading as the cell moves, or a row in the "
    "uropod table."
)
MOST_CELLS = 5000
SERIES = {"words": "Variable", "variable": "Symbol", "real": "Real part", "imag": "Imaginary part"}
AXIS_CHECKS = {
    **CELL,
    "points": "Points",
    "with_axis": "Points with an axis",
    "angle_to_motion": "Median angle to the step (°)",
    "largest_turn": "Largest turn (°)",
    "turn_frame": "At frame",
    "sudden_turns": f"Turns over {SUDDEN_TURN:g}°",
}


def present(findings: Findings, options: ShapeOptions) -> Page:
    track, series, about = findings.tables["track"], findings.tables["series"], findings.drawings["about"].iloc[0]
    name, axes = cell_name(track["cell"].iloc[0]), findings.tables.get("axes")
    span = f"{count(len(track), 'frame')}, from {track['frame'].iloc[0]:,} to {track['frame'].iloc[-1]:,}"
    if axes is None:
        headline = "These shapes are shown without a polarity axis."
        details = [about["no_axis"], COUPLINGS, f"Shown here is {name}: {span}."]
    elif track["uropod_x"].isna().all():
        headline, details = f"No polarity axis was found in {name}.", [NO_AXIS, _axis_summary(axes)]
    else:
        headline = _description(name, series)
        details = [f"It has {span}. Its axis rests on {about['polarity_axis']}.", _axis_summary(axes)]
    sections = [
        Section(
            key="track",
            title="Track and shape",
            caption=REBUILT if about["rebuilt"] else "The boundary is drawn slightly smoothed.",
            figure=Figure([_track_panel(findings)], panel_height=440),
            table=_track_table(findings),
            folded=True,
        )
    ]
    if panels := series_panels(findings):
        table = headed(series, {**_when(findings), **SERIES})
        figure = Figure(panels, columns=2, panel_height=210)
        sections.append(Section(key="series", title="Shape through time", figure=figure, table=table, folded=True))
    if "mean_shapes" in findings.tables:
        sections.append(_mean_shapes(findings.tables["mean_shapes"], has_axis=axes is not None, solid="z" in track))
    if axes is not None:
        sections.append(_axes_section(axes))
    return Page(headline=headline, details=details, sections=sections)


def cell_name(name: str, capital: bool = False) -> str:
    return name if name.lower().startswith("cell") else f"{'Cell' if capital else 'cell'} {name}"


def series_panels(findings: Findings) -> list[Panel]:
    """A panel for each variable of the cell."""
    series, spatial = findings.tables["series"], "z" in findings.tables["track"]
    breaks = np.flatnonzero(np.diff(findings.tables["track"]["frame"]) > 1) + 1
    clock = time_scale(findings.units)
    time = np.insert(findings.tables["track"]["time"].to_numpy() * clock.factor, breaks, np.nan)
    measured = {"area": f"{findings.units.length}²", "elongation": "length / width"}
    panels = []
    for (m, name, words), rows in series.groupby(["m", "variable", "words"], sort=False):
        real, imag = (np.insert(rows[part].to_numpy(), breaks, np.nan) for part in ("real", "imag"))
        layers: list[Layer] = [Line(x=time, y=real, colour=INK, width=1.5)]
        if m and spatial:
            layers = [
                Line(x=time, y=real, name="real part", colour=0, width=1.5),
                Line(x=time, y=imag, name="imaginary part", colour=1, width=1.5),
            ]
        panels.append(
            Panel(
                layers=[*layers, Rule(y=0, colour=GREY)] if m else layers,
                title=words.capitalize(),
                x=Axis(clock.titled("time")),
                y=Axis(measured.get(name, name)),
            )
        )
    return panels


def _when(findings: Findings) -> Headings:
    return {**CELL, "frame": "Frame", "time": ("Time", time_scale(findings.units))}


def _track_table(findings: Findings) -> pd.DataFrame:
    length = Scale(findings.units.length)
    points = {"": "Centroid", "uropod_": "Rear"}
    places = {prefix + axis: (f"{name} {axis}", length) for prefix, name in points.items() for axis in AXES}
    return headed(findings.tables["track"], {**_when(findings), **places})


def _description(name: str, series: pd.DataFrame) -> str:
    means = series.groupby("words")["real"].mean().dropna()
    if not {"stretch", "front narrowing"} <= set(means.index):
        return f"The track and polarity axis of {name}."
    stretch, narrowing = means["stretch"], means["front narrowing"]
    return (
        f"On average, {name} is {'stretched' if stretch > 0 else 'shortened'} along its axis (stretch "
        f"{number(stretch, 2)}) and {'narrower' if narrowing > 0 else 'wider'} at the front than at the rear "
        f"(front narrowing {number(narrowing, 2)})."
    )


def _axis_summary(axes: pd.DataFrame) -> str:
    polarised = axes[axes["with_axis"] > 0]
    doubtful = polarised[(polarised["sudden_turns"] > 0) | (polarised["angle_to_motion"] > 90)]
    tally = f"{len(polarised):,} of {count(len(axes), 'cell')} {'has' if len(polarised) == 1 else 'have'} an axis."
    if doubtful.empty:
        return f"{tally} None turns by more than {SUDDEN_TURN:g}° in a frame or points against the motion."
    names = ", ".join(doubtful.nlargest(5, "largest_turn")["cell"]) + (", ..." if len(doubtful) > 5 else "")
    return (
        f"{tally} In {count(len(doubtful), 'cell')} it turns by more than {SUDDEN_TURN:g}° in a frame or points "
        f"against the motion, and is worth a look: {names}."
    )


def _track_panel(findings: Findings) -> Panel:
    track, snapshots = findings.tables["track"], findings.drawings["snapshots"]
    names = [axis for axis in AXES if axis in track]

    def line(points: Array, name: str, colour: int | str, width: float) -> Line:
        z = points[:, 2] if len(names) == 3 else None
        return Line(x=points[:, 0], y=points[:, 1], z=z, name=name, colour=colour, width=width)

    position = track[names].to_numpy()
    layers = [line(snapshots[names].to_numpy(), "boundary", GREY, 1), line(position, "centroid", 0, 3)]
    if "uropod_x" in track:
        uropods = track[[f"uropod_{axis}" for axis in names]].to_numpy()
        shown = np.stack([uropods, position, position * np.nan], axis=1)[np.isin(track["frame"], snapshots["frame"])]
        layers += [line(uropods, "rear", 1, 1.5), line(shown.reshape(-1, len(names)), "polarity axis", INK, 3)]
    x, y, *z = (Axis(f"{axis} ({findings.units.length})") for axis in names)
    return Panel(layers=layers, x=x, y=y, z=z[0] if z else None, equal_aspect=True)


def _mean_shapes(table: pd.DataFrame, has_axis: bool, solid: bool) -> Section:
    conditions = table["condition"].unique()
    drawn = table[table["condition"].isin(conditions[:MOST_DRAWN])]
    reach = 1.05 * float(np.abs(drawn[["x", "y"]].to_numpy()).max())
    x, y = (Axis(f"{axis} (cell radii)", limits=(-reach, reach)) for axis in "xy")
    panels = []
    for condition, own in drawn.groupby("condition", sort=False):
        mean = _ring(own[own["variation"] == 0], name="mean", colour=INK)
        for rank, rows in own[own["variation"] > 0].groupby("variation"):
            sides = [
                _ring(side, name=f"{number(sd)} SD" if sd < 0 else f"+{number(sd)} SD", colour=GREY, dashed=sd < 0)
                for sd, side in rows.groupby("sd")
            ]
            title = f"{condition}: variation" if condition else "Variation"
            title += f" {rank} ({np.nan_to_num(rows['share'].iloc[0]):.0%})"
            panels.append(Panel(layers=[*sides, mean], title=title, x=x, y=y, equal_aspect=True))
    pose = (
        "with its front to the right"
        if has_axis
        else "with its long axis level and its narrower end to the right, which alone makes the mean taper a little"
    )
    what = "surface is seen from its two widest sides," if solid else "outline is"
    caption = (
        f"Each {what} scaled to the same area and turned {pose}. The variations are principal components, with "
        "their share of the variance, and each condition has its own. To test a difference, choose area or elongation "
        "under Compare."
    ) + f" The first {MOST_DRAWN} conditions are drawn." * (len(conditions) > MOST_DRAWN)
    headings: Headings = {
        **({"condition": "Condition"} if any(conditions) else {}),
        "variation": "Variation",
        "sd": "SD",
        "share": ("Share", Scale("%", 100)),
        "cells": "Cells",
    }
    return Section(
        key="mean-shapes",
        title="Mean shape and its main variations",
        caption=caption,
        figure=Figure(panels, columns=3, panel_height=260),
        table=headed(table, {**headings, "x": "x (cell radii)", "y": "y (cell radii)"}),
    )


def _ring(points: pd.DataFrame, **look: Any) -> Line:
    x, y = (np.append(points[axis], points[axis].iloc[0]) for axis in "xy")
    return Line(x=x, y=y, **look)


def _axes_section(axes: pd.DataFrame) -> Section:
    shown = axes[axes["with_axis"] > 1].nlargest(MOST_CELLS, "largest_turn")
    cells: list[Any] = list(zip(*(shown[name].tolist() for name in ("movie", "cell", "turn_frame")), strict=True))
    labels = [f"{cell_name(cell)}, frame {frame}" for _, cell, frame in cells]
    points = Points(x=shown["angle_to_motion"], y=shown["largest_turn"], cells=cells, labels=labels, size=8)
    panel = Panel(
        layers=[points, Rule(x=90, colour=GREY), Rule(y=SUDDEN_TURN, colour=GREY)],
        x=Axis("Median angle between axis and step (°)", limits=(0, 180)),
        y=Axis("Largest turn in one frame (°)", limits=(0, 180)),
    )
    sample = f" The {MOST_CELLS:,} cells with the largest turns are shown." if len(shown) == MOST_CELLS else ""
    return Section(
        key="axes",
        title="Which axes need a look",
        caption="A point per cell. Above the line, the rear may have jumped to another tip; to the right of it, front "
        f"and rear may be swapped. Each stands for its cell's largest turn.{sample}",
        figure=Figure([panel]),
        table=headed(axes, AXIS_CHECKS),
    )
