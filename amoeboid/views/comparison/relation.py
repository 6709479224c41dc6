"""One measure against another."""

from typing import Any

import pandas as pd

from amoeboid.analysis.comparison import BETWEEN, OVER_FRAMES, RelationOptions
from amoeboid.analysis.kinematics import APPROACH, DISTANCE
from amoeboid.analysis.numerics import end_to_end
from amoeboid.analysis.result import Findings
from amoeboid.views.comparison.compared import Shown, shown
from amoeboid.views.drawing import Axis, Band, Figure, Layer, Line, Panel, Points, Rule
from amoeboid.views.headed import CELL, LEVEL, VERDICT, Headings, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import cells_of, sample_note
from amoeboid.views.words import capitalised, interval, number, over, p_value

MOST_LINES = 12


def present(findings: Findings, options: RelationOptions) -> Page:
    y, x, *_ = measures = [shown(row, findings) for row in findings.tables["measures"].itertuples()]
    tests: list[Any] = list(findings.tables["tests"].itertuples())
    clauses = [_clause(row, y, x) for row in tests if row.significant]
    verdict = "; ".join(clauses) or f"no relation between {y.words} and {x.words} is established"
    details = [
        f"Rank correlation {row.quantity}: {number(row.correlation, 2)} "
        f"({interval(row.low, row.high)}; {'not tested' if row.reason else 'adjusted ' + p_value(row.p_adjusted)})."
        for row in tests
    ]
    if clauses:
        turns = any(word in own.words for own in (x, y) for word in ("turning", "autocorrelation", "straightness"))
        details.append("This does not say which causes which." + " Noise makes slow cells seem to turn more." * turns)
    sample, bins, replicates = findings.drawings["sample"], findings.tables["bins"], findings.tables["replicates"]
    cells = cells_of(sample)
    layers: list[Layer] = [
        Points(
            x=sample["against"] * x.scale.factor, y=sample["value"] * y.scale.factor, size=4, opacity=0.35, cells=cells
        )
    ]
    caption = "Points are tracks." + sample_note(len(sample), len(findings.tables["tracks"]))
    if len(replicates) <= MOST_LINES:
        across, up = (bins.pivot(index="replicate", columns="class", values=own) for own in ("against", "value"))
        across, up = (end_to_end(own.ffill(axis=1).to_numpy()) for own in (across, up))
        layers.append(Line(x=across * x.scale.factor, y=up * y.scale.factor))
        caption += " Each line is one repeat, or movie: the means of its tracks in six classes."
    panel = Panel(layers=layers, x=Axis(x.scale.titled(x.words)), y=Axis(y.scale.titled(y.words)))
    values: Headings = {"replicate": "Repeat", **CELL, "against": (x.words, x.scale), "value": (y.words, y.scale)}
    columns = {"quantity": "Where", **with_interval("correlation", "Rank correlation"), **LEVEL}
    columns |= {name: VERDICT[name] for name in ("p_adjusted", "significant")}
    each = {
        "replicate": "Repeat",
        "tracks": "Tracks",
        "between_cells": "Between cells",
        "within_a_cell": "Within a cell",
        "over_frames": "Over frames",
    }
    sections = [
        Section(
            key="relation",
            title=f"{capitalised(y.words)} against {x.words}",
            caption=caption,
            figure=Figure([panel], panel_height=380, conditions="overlay"),
            table=headed(findings.tables["tracks"], values),
        ),
        Section(key="tests", title="Correlations", table=headed(findings.tables["tests"], columns)),
        Section(key="replicates", title="Each repeat", table=headed(replicates, each), folded=True),
    ]
    if "curve" in findings.tables and len(curves := findings.tables["curve"]):
        names = list(findings.tables["measures"]["measure"])
        is_distance = names[1].startswith(DISTANCE)
        sections.insert(0 if is_distance else 1, _curves(curves, dict(zip(names, measures, strict=True)), x))
        details[:0] = [_ends(curves[curves["measure"] == names[0]], y, x)] * is_distance
    headline = f"{capitalised(verdict)} ({over(tests[0].level, tests[0].replicates)})."
    if tests[0].reason:
        headline = f"{capitalised(y.words)} is drawn against {x.words}. {tests[0].reason}"
    return Page(headline=headline, details=details, sections=sections)


def _clause(row: Any, y: Shown, x: Shown) -> str:
    way, opposite = ("higher", "lower") if row.correlation > 0 else ("lower", "higher")
    if row.quantity == OVER_FRAMES and x.words.startswith("distance to "):
        return f"{y.words} is {opposite} nearer to {x.words.removeprefix('distance to ')}"
    if row.quantity == OVER_FRAMES:
        return f"{y.words} is {way} where {x.words} is higher"
    if row.quantity == BETWEEN:
        return f"cells with a higher {x.words} have a {way} {y.words}"
    return f"while a cell's {x.words} is higher, its {y.words} is {way}"


def _ends(curve: pd.DataFrame, y: Shown, x: Shown) -> str:
    near, far = (
        f"{y.scale.value(row['mean'])} at {x.scale.value(row['against'])} ({y.scale.interval(row['low'], row['high'])})"
        for _, row in curve.iloc[[0, -1]].iterrows()
    )
    return f"The mean {y.words} is {near}, and {far}."


def _curves(curves: pd.DataFrame, measures: dict[str, Shown], x: Shown) -> Section:
    panels, tables = [], []
    for name, own in curves.groupby("measure", sort=False):
        y = measures[str(name)]
        across, (mean, low, high) = (
            own["against"] * x.scale.factor,
            own[["mean", "low", "high"]].to_numpy().T * y.scale.factor,
        )
        layers: list[Layer] = [
            Band(x=across, low=low, high=high),
            Line(x=across, y=mean),
            Points(x=across, y=mean, size=5),
        ]
        layers[:0] = [Rule(y=0)] * str(name).startswith(APPROACH)
        panels.append(Panel(layers=layers, x=Axis(x.scale.titled(x.words)), y=Axis(y.scale.titled(y.words))))
        tables.append(own.assign(measure=y.scale.titled(y.words), mean=mean, low=low, high=high))
    columns: Headings = {"measure": "Measure", "against": (x.words, x.scale), **with_interval("mean", "Mean")}
    return Section(
        key="curve",
        title=f"Means by {x.words}",
        caption="Each point is a tenth of the frames, or more where values are tied. The band is the 95% interval "
        f"{over(curves['level'].iloc[0], curves['replicates'].iloc[0])}.",
        figure=Figure(panels, columns=len(panels), panel_height=340, conditions="overlay"),
        table=headed(pd.concat(tables, ignore_index=True), {**columns, "cells": "Tracks"}),
    )
