"""Contacts: how many, how long, and how cells move in them, each beside chance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.result import Findings
from amoeboid.analysis.surroundings import ALL, ContactOptions
from amoeboid.views.drawing import GREY, INK, Axis, Band, Figure, Layer, Line, Panel, Points
from amoeboid.views.headed import CELL, Headings, IfFilled, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.surroundings.paired import pairs_in_words
from amoeboid.views.words import Scale, adjusted, capitalised, count, duration, over, speed_scale, time_scale

Row = dict[Any, Any]

MOST_NAMED = 2
FLICKERING = 0.25  # of the contacts
LONG_CURVE = 100  # frames, from which time is drawn on a log scale
MOST_LISTED = 2000
# What is said when a quantity is below chance, and above.
CLAIMS = {
    "speed during": ("Cells move slower in contact", "Cells move faster in contact"),
    "duration": ("Contacts are shorter", "Contacts last longer"),
    "count": ("Contacts are rarer", "Contacts are more frequent"),
    "speed before": ("Cells arrive slower", "Cells arrive faster"),
    "speed after": ("Cells leave slower", "Cells leave faster"),
}
NAMES = {"count": "Contacts seen to begin", "duration": "Mean duration"}
SPEEDS = ("speed before", "speed during", "speed after")
OR_PLACE = (
    "“Or place” means that only displaced tracks differ, and tracks shifted in time do not confirm it. Cells that "
    "share favoured places give the same, and so do partners that hardly move."
)
NO_RECOGNITION = "Slowing does not show recognition: a cell that is merely obstructed slows too."
CHANCE = {
    "cells": "Chance is the same tracks, shifted in time to keep their places, or displaced to keep their times.",
    "structure": "Chance is the same tracks, displaced as if no structure were there. It is not told from its place.",
    "column": "Chance is each cell's speed at other times; before and after, that at edges laid at random.",
}


def present(findings: Findings, options: ContactOptions) -> Page:
    tables, units = findings.tables, findings.units
    about = tables["summary"].to_dict("records")[0]
    tests, place = (
        {row["quantity"]: row for row in tables[name].to_dict("records")} if name in tables else {}
        for name in ("tests", "place")
    )
    plain = [name for name in CLAIMS if tests[name]["significant"]]
    hedged = [name for name in CLAIMS if name not in plain and place and place[name]["significant"]]
    claims = [_claim(tests[name], units, "") for name in plain]
    claims += [_claim(place[name], units, ", through contact or place") for name in hedged]
    tested = [row for row in tests.values() if not row["reason"]]
    if not claims and tested:
        what = "speed during contact" if about["partner_is"] == "column" else "their number, duration or speed"
        what = what if len(tested) > 1 or about["partner_is"] == "column" else "their number"
        claims = [f"No difference from chance is found in {what} ({adjusted(min(r['p_adjusted'] for r in tested))})."]
    if tests["count"]["reason"] in findings.warnings:
        claims = ["Nothing is tested, since tracks are lost in contact."]
    reasons = [row["reason"] for name in CLAIMS if (row := tests[name])["reason"] not in ("", *findings.warnings)]
    during = (tests if "speed during" in plain else place).get("speed during")
    share, limit = tests["share of time"], f"{about['contact_distance']:g} {about['distance_unit']}".rstrip()
    flicker, matters = _flicker(tables, about, units)
    details = [
        *claims[MOST_NAMED:],
        *[OR_PLACE] * bool(hedged),
        *[NO_RECOGNITION] * bool(during and during["significant"] and during["estimate"] < during["chance"]),
        flicker * (not matters),
        f"Cells are in contact, at {limit} or less, for {share['estimate']:.1%} of the time.",
        f"{about['cut']:,} of the {count(about['episodes'], 'contact')} are cut short by the start or end of a track, "
        "which the durations allow for." * bool(about["cut"]),
        *dict.fromkeys(reasons),
        f"Intervals and tests are {over(about['level'], about['replicates'])}.",
    ]
    opening = [_lasting(about, tests["duration"], tables["survival"], units), *[flicker] * matters]
    opening += claims[:MOST_NAMED]
    if "paired" in tables:
        apart, turns, _ = pairs_in_words(tables["paired"], units)
        details[:0] = ["The page Pairs has each pair.", *opening]
        opening = [f"The two cells of each movie lie {apart} apart, and turn about each other by {turns}."]
    return Page(
        headline=" ".join(opening),
        details=list(filter(None, details)),
        sections=_sections(findings, about, plain, hedged),
    )


def _partners(about: Row) -> str:
    if about["kind"] == about["partner"]:
        return "between cells" if about["kind"] == ALL else f"between {about['kind']} cells"
    kind, partner = ("any cell" if name == ALL else name for name in (about["kind"], about["partner"]))
    if about["partner_is"] == "column":
        return f"({partner} ≤ {about['contact_distance']:g})"
    return f"with {partner}" if about["kind"] == ALL else f"of {kind} with {partner}"


def _flicker(tables: Mapping[str, pd.DataFrame], about: Row, units: Units) -> tuple[str, bool]:
    """A sentence if many contacts are brief, and whether it qualifies the durations so much as to stand beside them."""
    survival = tables["survival"]
    if len(survival) < 2 or (brief := 1 - survival["share"].iloc[1]) < FLICKERING:
        return "", False
    share = f"{brief:.0%} last a single frame"
    if "releases" in tables:
        for row in tables["releases"].to_dict("records"):
            if row["single_frame"] < FLICKERING and np.isfinite(row["median_duration"]):
                beyond = f"{row['release_distance']:g} {about['distance_unit']}".rstrip()
                median = duration(row["median_duration"], units)
                return f"But {share}: if contacts end only beyond {beyond}, half end within {median}.", True
    return f"Of the contacts, {share}. If the distance flickers, raise “Contact ends beyond”.", False


def _lasting(about: Row, per_exit: Row, survival: pd.DataFrame, units: Units) -> str:
    if not about["episodes"]:
        return f"There is no contact {_partners(about)}."
    subject, median = f"{count(about['episodes'], 'contact')} {_partners(about)}", about["median_duration"]
    if np.isnan(median):
        return f"{subject}: too few are seen to begin, so their duration is not known."
    if np.isinf(median):
        return f"{subject}: more than half last longer than {duration(survival['time'].max(), units)}."
    interval = f" ({time_scale(units).interval(about['low'], about['high'])})" * (about["low"] != about["high"])
    return f"{subject}: half end within {duration(median, units)}{interval}" + (
        f", and the mean duration is {duration(per_exit['estimate'], units)}."
        if np.isfinite(per_exit["estimate"]) and not per_exit["significant"]
        else "."
    )


def _scale(quantity: str, units: Units) -> Scale:
    return {"duration": time_scale(units), "share of time": Scale("%", 100)}.get(quantity, Scale(""))


def _claim(row: Row, units: Units, hedge: str) -> str:
    name, scale = row["quantity"], _scale(row["quantity"], units)
    seen = f"{row['estimate']:,.0f} seen to begin" if name == "count" else scale.value(row["estimate"])
    seen += " of their own mean speed" * (name in SPEEDS)
    if name == "duration":  # contacts that outlast their tracks can leave it very uncertain
        seen += f" on average ({scale.interval(row['low'], row['high'])})"
    claim, chance = CLAIMS[name][bool(row["estimate"] > row["chance"])], scale.value(row["chance"])
    return f"{claim} than by chance{hedge}: {seen}, against {chance} ({adjusted(row['p_adjusted'])})."


def _chances(about: Row) -> dict[str, tuple[str, Any]]:
    """The columns that hold chance, with their names and colours."""
    if about["partner_is"] == "cells":
        return {"chance": ("chance, shifted in time", INK), "chance_space": ("chance, displaced", GREY)}
    return {"chance": ("chance", INK)}


def _sections(findings: Findings, about: Row, plain: list[str], hedged: list[str]) -> list[Section]:
    tables, units, chances = findings.tables, findings.units, _chances(about)
    time, tests, curve = time_scale(units), tables["tests"], tables["survival"]
    values: Headings = {"estimate": "Seen", "low": IfFilled("Low"), "high": IfFilled("High")}
    by_chance = {name: IfFilled(capitalised(words)) for name, (words, _) in chances.items()}

    def quoted(table: pd.DataFrame) -> pd.DataFrame:
        scales = {name: _scale(name, units) for name in tests["quantity"]}
        words = {
            name: own.titled(NAMES.get(name, "relative " * (name in SPEEDS) + name)) for name, own in scales.items()
        }
        factor = table["quantity"].map({name: own.factor for name, own in scales.items()})
        numbers = {name: table[name] * factor for name in (*values, *chances) if name in table}
        return table.assign(**numbers, quantity=table["quantity"].map(words))

    verdicts = dict.fromkeys(tests["quantity"][tests["reason"] == ""], "no evidence")
    verdicts |= dict.fromkeys(plain, "differs") | dict.fromkeys(hedged, "differs, or place")
    judged = quoted(tests).assign(verdict=[verdicts.get(name, "not tested") for name in tests["quantity"]])
    verdict: Headings = {"verdict": "From chance", "p_adjusted": "Adjusted p", "speed": ("speed", speed_scale(units))}
    lives: Headings = {"time": ("longer than", time), "share": "Share", "low": "Low", "high": "High", **by_chance}
    episodes: Headings = {**CELL, "partner": "Partner", "frame": "First frame", "duration": ("duration", time)}
    listed = f"The first {MOST_LISTED:,} are listed. " * (about["episodes"] > MOST_LISTED)
    sections = [
        Section(
            key="survival",
            title="Duration and speed",
            caption="Left: the contacts that were seen to begin, allowing for those cut short. Right: speed in the "
            f"three steps before, during, and in the three after. {CHANCE[about['partner_is']]}",
            figure=Figure([_survival(curve, chances, time), _speeds(tests, chances)], 2, 340, "overlay"),
            table=headed(curve, {**lives, "at_risk": "Contacts left"}),
        ),
        Section(
            key="tests",
            title="Beside chance",
            caption="The mean duration is the time in contact per exit seen. Speeds are relative to each cell's own "
            "mean. Cells that are fast arrive more often, so speed falls at a contact by chance too.",
            table=headed(judged, {"quantity": "Quantity", **values, **by_chance, **verdict}),
        ),
        Section(
            key="movies",
            title="Each movie",
            table=headed(quoted(tables["movies"]), {"movie": "Movie", "quantity": "Quantity", **values, **by_chance}),
            folded=True,
        ),
        Section(
            key="episodes",
            title="Each contact",
            caption=f"{listed}One whose start or end was not seen lasted at least so long.",
            table=headed(
                tables["episodes"].head(MOST_LISTED), {**episodes, "start_seen": "Start seen", "end_seen": "End seen"}
            ),
            folded=True,
        ),
    ]
    if not about["episodes"]:
        return sections[1:3]
    if "releases" in tables:
        sections.insert(2, _releases(tables["releases"], Scale(about["distance_unit"]), time))
    return sections


def _releases(releases: pd.DataFrame, length: Scale, time: Scale) -> Section:
    headings: Headings = {
        "release_distance": ("ends beyond", length),
        "episodes": "Contacts",
        "single_frame": ("of one frame", Scale("%", 100)),
        "median_duration": ("median duration", time),
        "duration": ("mean duration", time),
    }
    return Section(
        key="releases",
        title="If contacts ended farther out",
        caption="A distance that flickers, as by one plane of a stack, cuts a contact into many. The first row is "
        "this page's. To use another, type its distance into “Contact ends beyond”, under More options.",
        table=headed(releases, headings),
    )


def _survival(curve: pd.DataFrame, chances: dict[str, tuple[str, Any]], time: Scale) -> Panel:
    x, log = curve["time"].to_numpy().repeat(2)[1:] * time.factor, len(curve) > LONG_CURVE
    x[0] = x[1] / 2 if log else 0

    def steps(name: str) -> Any:
        return 100 * curve[name].fillna(curve["share"] if name in ("low", "high") else np.nan).to_numpy().repeat(2)[:-1]

    layers: list[Layer] = [Band(x=x, low=steps("low"), high=steps("high")), Line(x=x, y=steps("share"), name="seen")]
    for name, (words, colour) in chances.items():
        if curve[name].notna().any():
            layers.append(Line(x=x, y=steps(name), name=words, colour=colour, dashed=True, width=1.4))
    return Panel(
        layers=layers,
        x=Axis(time.titled("time since contact began"), log),
        y=Axis("Still in contact (%)", limits=(0, 102)),
    )


def _speeds(tests: pd.DataFrame, chances: dict[str, tuple[str, Any]]) -> Panel:
    own, x = tests.set_index("quantity").loc[list(SPEEDS)], np.arange(len(SPEEDS))
    layers: list[Layer] = [
        Line(x=x, y=own[name], name=words, colour=colour, dashed=True, width=1.4)
        for name, (words, colour) in chances.items()
    ]
    layers += [
        Line(x=x, y=own["estimate"], name="seen"),
        Points(x=x, y=own["estimate"], y_interval=(own["low"], own["high"]), size=9),
    ]
    return Panel(layers=layers, x=Axis(ticks=("before", "during", "after")), y=Axis("Speed, over the cell's own mean"))
