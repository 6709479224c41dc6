"""A measure over time: whether it changes, and whether the conditions take different courses."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.courses import DIVISION, PARTS, TimeCourseOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.conditions import MOST_DRAWN
from amoeboid.views.drawing import Axis, Band, Figure, Layer, Line, Panel, Rule
from amoeboid.views.headed import LEVEL, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import broken
from amoeboid.views.words import Scale, adjusted, capitalised, count, listed, over, time_scale

MOST_NAMED = 3
FEWEST_DRAWN = 3  # cells at a time
VERDICT = {"p_adjusted": "Adjusted p", "significant": "Significant", "p": "p", "reason": "Why not tested"}
THESE_MOVIES = " That holds for these movies: there are too few repeats to say that it recurs."
MIRRORED = (
    "This event seems to come more often while a cell moves fast, as reaching a place does. Motion then peaks at it "
    "without any response, so only a slowing is tested: after it, against equal times before."
)
DOUBTS = {
    "turnover": "the cells that are followed do not confirm it: it may come from cells that enter and leave",
    "noise": "errors of position that grow or shrink, as when cells bleach, could make that",
    "flicker": "no more than all cells vary together from one frame to the next",
}


def present(findings: Findings, options: TimeCourseOptions) -> Page:
    tests, units = findings.tables["tests"], findings.units
    rows = [{"condition": ""} | row for row in tests.to_dict("records")]
    tested = [row for row in rows if not row["reason"]]
    unlike = len({row["level"] for row in tested}) > 1  # a test over cells finds what one over repeats cannot
    changes = [_change(row, options, units, unlike) for row in rows if row["significant"]]
    words = listed(list(dict.fromkeys(row["words"] for row in rows)), " or ")
    when = f"around {_event(options)}" if options.event else "over the movie"
    if changes:
        headline = " ".join(changes[:MOST_NAMED])
        headline += THESE_MOVIES * any(row["scope"] for row in rows if row["significant"])
        headline += f" The table has {count(len(changes) - MOST_NAMED, 'more change')}." * (len(changes) > MOST_NAMED)
    elif tested:
        headline = f"No change is found in {words} {when} ({adjusted(min(row['p_adjusted'] for row in tested))})."
        headline += " Faster motion cannot be tested at this event." * any(row["mirrored"] for row in tested)
    else:
        headline = f"{capitalised(words)} {when} is drawn. {rows[0]['reason']}"
    differences = findings.tables.get("differences")
    details = [] if differences is None else [_differences(differences, {row["measure"]: row["words"] for row in rows})]
    if differences is not None and differences["significant"].any():
        headline += " " + details.pop()
    if changes and 0 < len(steady := [row for row in tested if not row["significant"]]) <= MOST_NAMED:
        details[:0] = [_unproven(row, options, units, unlike) for row in steady]
    if changes and not (options.event or options.zero_frames):
        details.append(f"The values quoted are means over {PARTS} successive parts of the movie.")
    details += [sentence for row in tested if (sentence := _caution(row, options))][:MOST_NAMED]
    details += [MIRRORED for row in tested if row["mirrored"]]
    details += [row["reason"] for row in rows if row["reason"]]
    details = [sentence for sentence in dict.fromkeys(details) if sentence not in headline]
    if tested and len(rows) <= MOST_DRAWN:
        details.append(f"Tests are {_bases(tested)}.")
    return Page(headline=headline, details=details, sections=_sections(findings, options, rows))


def _bases(rows: list[dict[Any, Any]]) -> str:
    bases = [over(row["level"], row["replicates"]) for row in rows]
    if len(set(bases)) > 1:
        bases = [f"{basis} {_of(row)}".strip() for basis, row in zip(bases, rows, strict=True)]
    return listed(list(dict.fromkeys(bases)))


def _of(row: dict[Any, Any]) -> str:
    return f"in {row['condition']} " * bool(row["condition"])


def _event(options: TimeCourseOptions) -> str:
    return DIVISION if options.event == DIVISION else f"the first time that {options.event}"


def _scale(row: dict[Any, Any], units: Units) -> Scale:
    return Scale("%", 100) if row["is_share"] else Scale.of(row["unit"], units) if row["unit"] else Scale("")


def _parts(row: dict[Any, Any]) -> np.ndarray:
    return np.array([row[f"part_{number + 1}"] for number in range(PARTS)])


def _value(row: dict[Any, Any], units: Units, number: float) -> str:
    return _scale(row, units).value(number).replace(" %", "%")


def _subject(row: dict[Any, Any]) -> str:
    words = "the " * row["is_share"] + row["words"]
    return capitalised(f"in {row['condition']}, {words}" if row["condition"] else words)


def _evidence(row: dict[Any, Any], with_level: bool) -> str:
    return adjusted(row["p_adjusted"]) + f", {over(row['level'], row['replicates'])}" * with_level


def _unproven(row: dict[Any, Any], options: TimeCourseOptions, units: Units, with_level: bool) -> str:
    """With what was seen, which may be as large as a change that is established beside it."""
    value, parts = partial(_value, row, units), _parts(row)
    if options.event:
        seen = f"is {value(row['before'])} before and {value(row['after'])} after"
    else:
        seen = f"lies between {value(parts.min())} and {value(parts.max())}"
    return f"{_subject(row)} {seen}, and no change is established ({_evidence(row, with_level)})."


def _change(row: dict[Any, Any], options: TimeCourseOptions, units: Units, with_level: bool) -> str:
    value, parts, subject = partial(_value, row, units), _parts(row), _subject(row)
    first, last, p = parts[0], parts[-1], _evidence(row, with_level)
    if options.event:
        sides = f"{value(row['before'])} before it and {value(row['after'])} after"
        if row["mirrored"]:
            return f"{subject} changes at {_event(options)}: {sides} ({p})."
        return f"{subject} departs from chance around {_event(options)}: {sides} ({p})."
    hump, dip = parts.max() - max(first, last), min(first, last) - parts.min()
    if max(hump, dip) > np.ptp(parts) / 3:
        there, turn, back = ("rises", parts.max(), "falls") if hump > dip else ("falls", parts.min(), "rises")
        return f"{subject} {there} from {value(first)} to {value(turn)}, and then {back} to {value(last)} ({p})."
    if options.zero_frames and np.isfinite(row["before"] - row["after"]):
        way = "rises" if row["after"] > row["before"] else "falls"
        return f"{subject} {way} from {value(row['before'])} before time zero to {value(row['after'])} after ({p})."
    fades = row["is_recorded"] and not (row["is_share"] or options.bleaching) and (np.diff(parts) < 0).all()
    caveat = ", steadily, as an intensity also does by bleaching" * bool(fades)
    return f"{subject} {'rises' if last > first else 'falls'} from {value(first)} to {value(last)} ({p}){caveat}."


def _caution(row: dict[Any, Any], options: TimeCourseOptions) -> str:
    if row["p_mean"] <= options.alpha < row["p"] and row["doubt"] in DOUBTS:
        return f"The mean of {row['words']} {_of(row)}seems to change, but {DOUBTS[row['doubt']]}."
    return ""


def _differences(table: pd.DataFrame, words: dict[str, str]) -> str:
    found = table[table["significant"]].sort_values("p", kind="stable")
    if table["p"].isna().all():
        return str(table["reason"].iloc[0])
    if found.empty:
        return f"No difference in course is found between the conditions ({adjusted(table['p_adjusted'].min())})."
    pairs = [
        f"{row['first']} and {row['second']} in {words[row['measure']]} ({adjusted(row['p_adjusted'])})"
        for row in found.head(MOST_NAMED).to_dict("records")
    ]
    return f"The course differs between {listed(pairs)}{', among others' * (len(found) > MOST_NAMED)}."


def _sections(findings: Findings, options: TimeCourseOptions, rows: list[dict[Any, Any]]) -> list[Section]:
    tables, time = findings.tables, time_scale(findings.units)
    # Of many conditions, the control and those with the clearest change.
    ranked = sorted(rows, key=lambda row: (row["condition"] != options.control, np.nan_to_num(row["p"], nan=2)))
    chosen = list(dict.fromkeys(row["condition"] for row in ranked))[:MOST_DRAWN]
    drawn = [name for name in dict.fromkeys(row["condition"] for row in rows) if name in chosen]
    x = Axis(
        time.titled("time since the event" if options.event else "time since zero" if options.zero_frames else "time")
    )

    def figure(layers_of: Any, table: pd.DataFrame) -> Figure:
        panels = []
        for measure, row in {row["measure"]: row for row in rows}.items():
            scale, own = _scale(row, findings.units), table[table["measure"] == measure]
            layers: list[Layer] = [Rule(x=0)] if options.event or options.zero_frames else []
            for colour, name in enumerate(drawn):
                curve = own[own["condition"] == name] if name else own
                layers += (
                    layers_of(curve, time.factor, scale.factor, colour=colour, condition=name) if len(curve) else []
                )
            panels.append(Panel(layers=layers, x=x, y=Axis(scale.titled(row["words"]))))
        return Figure(panels, min(len(panels), 2), 360, "side by side" if drawn[0] else "overlay")

    course = tables["course"]
    course = course[course["cells"] >= min(FEWEST_DRAWN, course["cells"].max())]
    columns = {"condition": "Condition", "measure": "Measure"}
    values = {"mean": "Mean", "low": "Low", "high": "High", "followed": "Cells followed", "chance": "Chance"}
    factor = tables["course"]["measure"].map({row["measure"]: _scale(row, findings.units).factor for row in rows})
    units = tables["course"]["measure"].map({row["measure"]: _scale(row, findings.units).unit for row in rows})
    shown = tables["course"].assign(unit=units, **{name: tables["course"][name] * factor for name in values})
    banded = [row for row in rows if row["condition"] in drawn]
    caption = f"The mean over the cells in view, with its 95% interval {_bases(banded)}."
    if len({row["level"] for row in banded}) > 1:
        caption += " A band that does not rest on repeats leaves out how they differ, and is narrower for that."
    if options.event:
        caption += " Dashed: chance, which is what these cells would show at these times without an event"
        caption += ", or roughly what aligning alone makes of the measure, where it or motion defines the event."
    headings = columns | {"time": ("time", time)} | values | {"unit": "Unit", "cells": "Cells"}
    sections = [
        Section(
            key="course",
            title="Around the event" if options.event else "Over time",
            caption=caption
            + f" {len(drawn)} conditions are drawn." * (len(chosen) < len({r["condition"] for r in rows})),
            figure=figure(_mean_layers, course),
            table=headed(shown.dropna(axis=1, how="all"), headings),
        )
    ]
    if "repeats" in tables:
        figure_of_repeats = figure(_repeat_layers, tables["repeats"])
        sections.append(
            Section(key="repeats", title="Each repeat", caption="A line per repeat.", figure=figure_of_repeats)
        )
    if course["followed"].notna().any():
        caption = (
            "Dashed: the course within tracks, each at its own level. Where it parts from the mean, the cells that "
            "enter or leave differ from those that stay. Stationarity counts time from the start of each track instead."
        )
        followed = figure(_followed_layers, course)
        sections.append(
            Section(key="followed", title="The same cells, followed", caption=caption, figure=followed, folded=True)
        )
    sections.append(
        Section(
            key="tests", title="Does it change?", table=headed(_explained(tables["tests"]), columns | VERDICT | LEVEL)
        )
    )
    if "differences" in tables:
        pairs = {"measure": "Measure", "first": "First", "second": "Second", "test": "Test", "n": "Repeats"}
        caption = "Over repeats, and over the times that all of them cover. Differences in level are for Compare."
        table = headed(_explained(tables["differences"]), pairs | VERDICT)
        sections.append(Section(key="differences", title="Do the courses differ?", caption=caption, table=table))
    return sections


def _explained(tests: pd.DataFrame) -> pd.DataFrame:
    return tests if (tests["reason"] != "").any() else tests.drop(columns="reason")


def _mean_layers(curve: pd.DataFrame, per_time: float, factor: float, **look: Any) -> list[Layer]:
    x = curve["time"] * per_time
    band = Band(x=x, low=curve["low"] * factor, high=curve["high"] * factor, **look)
    chance = Line(x=x, y=curve["chance"] * factor, name="chance", dashed=True, **look)
    return [band, Line(x=x, y=curve["mean"] * factor, **look), *([chance] if curve["chance"].notna().any() else [])]


def _repeat_layers(curves: pd.DataFrame, per_time: float, factor: float, **look: Any) -> list[Layer]:
    x, y = broken(curves[["time", "mean"]], pd.Series(pd.factorize(curves["repeat"])[0])).T
    return [Line(x=x * per_time, y=y * factor, width=1.2, **look)]


def _followed_layers(curve: pd.DataFrame, per_time: float, factor: float, **look: Any) -> list[Layer]:
    x = curve["time"] * per_time
    followed = Line(x=x, y=curve["followed"] * factor, name="followed", dashed=True, **look)
    return [Line(x=x, y=curve["mean"] * factor, name="in view", **look), followed]
