"""The page of `attraction`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.result import Findings
from amoeboid.analysis.surroundings import (
    ALL,
    LEVEL,
    PLACE_LEVEL,
    SHORTEST_MOVIE,
    WITHHELD,
    AttractionOptions,
    is_finding,
)
from amoeboid.views.drawing import GREY, Axis, Band, Figure, Layer, Line, Panel, Points, Rule
from amoeboid.views.page import Page, Section
from amoeboid.views.words import capitalised, count, listed, number, over, p_value, speed_scale

SIDES = {"all": "All", "ahead": "Ahead", "behind": "Behind"}


def present(findings: Findings, options: AttractionOptions) -> Page:
    tables, units = findings.tables, findings.units
    found, curve = tables["verdict"].iloc[0], tables["curve"]
    sections = [_curve(curve, units), _sides(curve, units)]
    details = _details(found, units)
    if (curve["status"] == WITHHELD).any():
        details.append("No size is given: a cell's last steps predict nearly all of its next, so a drift is hidden.")
    if "kinds" in tables:
        details[:0] = [_answer(row, units) for _, row in tables["kinds"].iterrows() if is_finding(row["verdict"])]
        sections.append(_kinds(tables["kinds"], tables["kind_curves"], units))
    if len(movies := tables["movies"]) > 1 and (movies["verdict"] != "too little data").any():
        tally = [f"{verdict} in {amount:,}" for verdict, amount in movies["verdict"].value_counts().items()]
        details.append(f"Of the {count(len(movies), 'movie')}, each on its own: {listed(tally)}.")
    sections.append(_movies(movies, units))
    return Page(headline=_answer(found, units), details=details, sections=sections)


def _answer(found: Any, units: Units) -> str:
    verdict = found["verdict"]
    cells = "cells" if found["responding"] == ALL else f"“{found['responding']}” cells"
    others = (
        "others" if found["to"] == ALL else f"{'other ' * (found['to'] == found['responding'])}“{found['to']}” cells"
    )
    if verdict == "too little data":
        return f"There is too little data to tell whether {cells} move towards {others} or away from them."
    if verdict == "no evidence":
        return f"There is no evidence that {cells} move towards {others}, or away from them, before they touch."
    within = "" if math.isnan(found["range"]) else f", within about {number(found['range'], 2)} {units.length}"
    shown = capitalised(f"{cells} move {'towards' if found['z'] > 0 else 'away from'} where {others} are{within}")
    if verdict.endswith("place"):
        return f"{shown}, but the cause may be the place rather than the cells."
    return f"{shown}, and no fixed place explains it."


def _details(found: Any, units: Units) -> list[str]:
    scale, between = speed_scale(units), f"{number(found['nearest'])} to {number(found['farthest'])}"
    basis = (
        f"{count(found['steps'], 'step')} of {count(found['cells'], 'cell')} had a neighbour at {between} "
        f"{units.length}. Steps near a contact or the edge of the view are left out, which kept "
        f"{found['steps_kept']:.0%} of all."
    )
    if found["verdict"] == "too little data":
        return [
            basis,
            "If cells nearly always touch, try a shorter contact distance; if they are sparse, a farther one.",
        ]
    test = f"{p_value(found['p'])}, {over(found['level'], found['replicates'])}"
    if not is_finding(found["verdict"]):
        return [f"The test gave {test}. The band shows how large a response could have been missed.", basis]
    size = f"Neighbours predict a cell's next step beyond its own past ({test})."
    if not math.isnan(found["drift"]):
        way, sign = ("towards it", 1) if found["drift"] > 0 else ("away from it", -1)
        size = (
            f"Each neighbour goes with a drift {way} of {scale.value(sign * found['drift'])} "
            f"({scale.interval(*sorted(sign * found[['low', 'high']]))}; {test})."
        )
    if math.isnan(found["p_place"]):
        place = (
            f"Place cannot be ruled out in movies of fewer than {SHORTEST_MOVIE} frames, nor where neighbours move "
            "together, as in a flow."
        )
    else:
        place = (
            f"The present neighbours {'do not clearly ' * found['verdict'].endswith('place')}predict steps better "
            f"than cells that visit the same spot at other times ({p_value(found['p_place'])})."
        )
    return [size, place, basis]


def _panel(curves: dict[str, pd.DataFrame], units: Units, title: str = "", first_colour: int = 0) -> Panel:
    scale = speed_scale(units)
    layers: list[Layer] = [Rule(y=0, colour=GREY)]
    for colour, (name, own) in enumerate(curves.items(), first_colour):
        x, (y, low, high) = own["distance"].to_numpy(), own[["drift", "low", "high"]].to_numpy().T * scale.factor
        layers += [
            Band(x=x, low=low, high=high, colour=colour),
            Line(x=x, y=y, colour=colour, name=name),
            Points(x=x, y=y, colour=colour, name=name, y_interval=(low, high) if np.isfinite(y).sum() == 1 else None),
        ]
    distance, drift = Axis(f"Distance to the neighbour ({units.length})"), Axis(scale.titled("drift towards it"))
    return Panel(layers=layers, title=title, x=distance, y=drift)


def _curve_table(curve: pd.DataFrame, units: Units) -> pd.DataFrame:
    scale = speed_scale(units)
    return pd.DataFrame(
        {
            "Neighbours": curve["neighbours"].map(SIDES),
            f"From ({units.length})": curve["nearest"],
            f"To ({units.length})": curve["farthest"],
            scale.titled("drift"): curve["drift"] * scale.factor,
            "Low": curve["low"] * scale.factor,
            "High": curve["high"] * scale.factor,
            "Pairs": curve["pairs"],
            "Status": curve["status"],
        }
    )


def _curve(curve: pd.DataFrame, units: Units) -> Section:
    every = curve[curve["neighbours"] == "all"]
    figure = Figure([_panel({"": every}, units)], panel_height=340, conditions="overlay")
    return Section(
        key="curve",
        title="Drift towards a neighbour, against its distance",
        caption="Above zero a cell moves towards the neighbour, and below zero away. It is the drift that one "
        "neighbour would build up by staying at that distance, with its 95% band. The pull of a place shows here too.",
        figure=figure if every["drift"].notna().any() else None,
        table=_curve_table(every, units),
    )


def _sides(curve: pd.DataFrame, units: Units) -> Section:
    sides = curve[curve["neighbours"] != "all"]
    figure = Figure([_panel({SIDES[name]: own for name, own in sides.groupby("neighbours")}, units, first_colour=1)])
    return Section(
        key="sides",
        title="Neighbours ahead and behind",
        caption="Ahead is the side to which the cell last stepped. Away from those ahead and towards those behind "
        "both mean that a cell slows down. The verdict does not use these curves.",
        figure=figure if sides["drift"].notna().any() else None,
        table=_curve_table(sides, units),
    )


def _verdict_table(verdicts: pd.DataFrame, first: dict[str, str], units: Units) -> pd.DataFrame:
    names = {"verdict": "Verdict", "cells": "Cells", "steps": "Steps", "z": "z", "p": "p", "p_place": "Place, p"}
    columns = first | names | {"range": f"Range ({units.length})"}
    return verdicts[list(columns)].rename(columns=columns)


def _kinds(kinds: pd.DataFrame, curves: pd.DataFrame, units: Units) -> Section:
    by_pair = curves[curves["neighbours"] == "all"].groupby(["responding", "to"], sort=False)
    panels = [
        _panel({"": own}, units, f"{responding} to {to}: {verdict}")
        for ((responding, to), own), verdict in zip(by_pair, kinds["verdict"], strict=True)
        if own["drift"].notna().any()
    ]
    return Section(
        key="kinds",
        title="Within and between kinds",
        caption=f"How the first kind responds to the second. These verdicts share their levels among the {len(kinds)} "
        "pairs. To ask about one pair alone, type it into Between.",
        figure=Figure(panels, columns=2, panel_height=260) if panels else None,
        table=_verdict_table(kinds, {"responding": "Responding", "to": "To"}, units),
    )


def _movies(movies: pd.DataFrame, units: Units) -> Section:
    return Section(
        key="movies",
        title="Each movie's verdict",
        caption=f"A response needs p ≤ {LEVEL}, and z is positive towards neighbours. Place is ruled out at "
        f"p ≤ {PLACE_LEVEL}. These verdicts are not corrected for the number of movies: report the pooled one.",
        table=_verdict_table(movies, {"movie": "Movie"}, units),
        folded=len(movies) == 1,
    )
