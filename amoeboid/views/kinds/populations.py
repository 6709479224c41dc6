"""The page of the kinds of cell."""

from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.kinds import IRREGULAR, PopulationOptions, Rule
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import INK, Axis, Figure, Panel, Points
from amoeboid.views.headed import CELL, LEVEL, Headings, headed, with_interval
from amoeboid.views.kinds.figures import PERCENT, colour_of, examples_section, percent, shares_section
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import cells_of, sample_note
from amoeboid.views.words import capitalised, count, duration, fitted_time, listed, over, speed_scale, time_scale

NUMERALS = {1: "One kind", 2: "Two kinds", 3: "Three kinds", 4: "Four kinds", 5: "Five kinds"}
KIND = {"population": "No.", "name": "Kind"}
TYPICAL = (
    "Here every cell counts alike, and a speed is the root mean square of its steps. Motion and Compare give the mean "
    "of all steps, which is lower where cells pause or slow ones stay longer in view."
)
ONE_TIME = "Each track gets one persistence time here. Where the Langevin model finds two, it blends them."
OBSTACLES = {
    "no gain": "One spread of speed and persistence describes the tracks as well as two kinds do.",
    "no valley": "Cells differ, but by degrees: there is no valley between slow and fast, or winding and straight.",
    "too rare": "A few tracks stand apart, but too few to call a kind: under 5%, or under four tracks.",
    "all still": "Cells differ in how much they jitter, but get nowhere.",
    "cells switch": "Tracks fall into groups, but cells do not stay in theirs: the two halves of a track often "
    "disagree. That points to states, such as stop and go, and not to kinds.",
}
STILL = "One population: the cells are still, or held in one place"
NO_TIME = "is not resolved", "is withheld: these cells do not spread as walks do, as when they are confined or circle"
APART = {
    "movies": " But they are found in different movies, so it may be the dishes or the recordings that differ.",
    "times": " But they are found at different times, so all cells may have changed together.",
    "": "",
}


def present(findings: Findings, options: PopulationOptions) -> Page:
    kinds, units, tracks = findings.tables["populations"], findings.units, findings.tables["tracks"]
    rows: list[Any] = list(kinds.itertuples())
    counted = int(kinds["tracks"].sum())
    basis = f"From {count(counted, 'track')}; intervals are {over(rows[0].level, rows[0].replicates)}."
    if short := len(tracks) - counted:
        basis += f" {count(short, 'track')} {'is' if short == 1 else 'are'} too short to count."
    sections = [_map(findings)]
    if len(kinds) == 1:
        still = rows[0].status == "still"
        headline = f"{STILL}." if still else "One population: no distinct kinds are found."
        if leaving := int(np.sum(tracks["name"] == IRREGULAR)):
            headline = f"{STILL}, but for {count(leaving, 'track')} marked {IRREGULAR}."
        details = [_why_one(findings.tables["search"]), *([] if still else [_moves(rows[0], "cell", units)]), basis]
    else:
        headline = _headline(rows, units) + APART[rows[0].apart]
        doubt = 1 - findings.drawings["sample"]["probability"].mean()
        details = [
            *(_described(row, units) for row in rows if row.tracks or row.status != IRREGULAR),
            *[TYPICAL] * any(row.speed > 0 for row in rows),
            *_by_repeat(findings.tables["repeats"]),
            f"{basis} In all, {percent(doubt) if doubt > 0.01 else 'under 1%'} are expected to get the wrong kind.",
            "The kinds are the same in all conditions. To analyse each kind by itself, group by population.",
        ]
        sections.append(shares_section(kinds, findings.tables["repeats"], "population"))
    details += [ONE_TIME] * any(row.status == "ok" for row in rows)
    if "delta_bic" in findings.tables:
        details.insert(0, _by_rule(findings.tables["delta_bic"], options, units))
    sections += [
        examples_section(findings.drawings["paths"], dict(zip(kinds["population"], kinds["name"], strict=True)), units),
        Section(key="tracks", title="Each track", table=headed(tracks, _track_headings(units)), folded=True),
        _search(findings.tables["search"]),
    ]
    return Page(headline=headline, details=details, sections=sections)


def _headline(rows: list[Any], units: Units) -> str:
    kinds = [row for row in rows if row.status != IRREGULAR]
    found, absent = [row for row in rows if row.tracks], [row for row in kinds if not row.tracks]
    shares = listed([f"{percent(row.share)} {row.name}" for row in found if absent or row in kinds])
    if absent:
        none = listed([row.name for row in absent], " or ")
        headline = f"All cells are {found[0].name}, and" if len(found) == 1 else f"{shares};"
        headline += f" none is {none}."
    else:
        headline = f"{NUMERALS[len(kinds)]} of cell: {shares}."
        headline += "".join(f" The other {percent(row.share)} are {IRREGULAR}." for row in found if row not in kinds)
    if (last := rows[-1]).name == "moving" and last.status == "ok" and last.speed > 0:
        speed, time = speed_scale(units).value(last.speed), duration(last.persistence_time, units)
        headline += f" Moving ones typically go at {speed}, with a persistence time of {time}."
    return headline


def _by_repeat(repeats: pd.DataFrame) -> list[str]:
    """So few that they can be read out."""
    parts = [
        f"{name}: {listed([f'{percent(share)} {kind}' for kind, share in own[['name', 'share']].to_numpy()])}."
        for name, own in repeats.groupby("repeat", sort=False)
    ]
    return [f"By repeat or movie. {' '.join(parts)}"] * (1 < len(parts) <= 4)


def _why_one(search: pd.DataFrame) -> str:
    obstacle = "cells switch" if (search["obstacle"] == "cells switch").any() else search["obstacle"].iloc[0]
    return OBSTACLES[obstacle] + " Kinds that overlap much would be missed." * (obstacle in ("no gain", "no valley"))


def _described(row: Any, units: Units) -> str:
    share = f"{capitalised(row.name)}: {percent(row.share)} (95% interval {percent(row.low)} to {percent(row.high)})."
    if row.status == IRREGULAR:
        return f"{share} These leave their place with little persistence: by drifting, in bouts, or by wrong links."
    return share if row.status in ("still", "too few") else f"{share} {_moves(row, 'one', units)}"


def _moves(row: Any, noun: str, units: Units) -> str:
    scale, time = speed_scale(units), (row.persistence_time, row.persistence_time_low, row.persistence_time_high)
    speed = f"{scale.value(row.speed)} ({scale.interval(row.speed_low, row.speed_high)})"
    return (
        f"The speed of a typical {noun}, without noise, is {'not resolved' if np.isnan(row.speed) else speed}, and its "
        f"persistence time {fitted_time(*time, units) if row.status == 'ok' else NO_TIME[row.status == 'misfit']}."
    )


def _map(findings: Findings) -> Section:
    kinds, sample, units = findings.tables["populations"], findings.drawings["sample"], findings.units
    speed, clock = speed_scale(units), time_scale(units)

    def place(table: pd.DataFrame) -> dict[str, Any]:
        return {"x": table["speed"] * speed.factor, "y": table["persistence_time"] * clock.factor}

    layers = []
    for label, name in zip(kinds["population"], kinds["name"], strict=True):
        own, colour = sample[sample["population"] == label], colour_of(label)
        layers.append(
            Points(**place(own), name=capitalised(name), colour=colour, size=5, opacity=0.6, cells=cells_of(own))
        )
    layers.append(
        Points(**place(kinds[kinds["status"] == "ok"]), name="Typical cell", colour=INK, size=13, hollow=True)
    )
    x, y = Axis(speed.titled("speed without noise"), log=True), Axis(clock.titled("persistence time"), log=True)
    headings: Headings = {
        **KIND,
        **with_interval("share", "Share", PERCENT),
        **{f"speed{end}": (f"Typical speed{words}", speed) for end, words in _ENDS},
        **{f"persistence_time{end}": (f"Typical persistence time{words}", clock) for end, words in _ENDS},
        "status": "Status",
        "tracks": "Tracks",
        "share_of_steps": ("Share of steps", PERCENT),
        **LEVEL,
    }
    withheld = bool((kinds["status"] == "misfit").any())
    return Section(
        key="kinds",
        title="Speed and persistence of each track",
        caption="A single track's values are rough, and those of a still cell mean little. A typical cell has the "
        "geometric mean of its kind."
        + " Where a kind's time is withheld, those of its tracks only serve to sort them." * withheld
        + sample_note(len(sample), int(kinds["tracks"].sum())),
        figure=Figure([Panel(layers=[own for own in layers if np.size(own.x)], x=x, y=y)], panel_height=380),
        table=headed(kinds, headings),
    )


_ENDS = (("", ""), ("_low", ", low"), ("_high", ", high"))


def _by_rule(counts: pd.DataFrame, options: PopulationOptions, units: Units) -> str:
    if counts.empty:
        return "No track has the four points that the ΔBIC rule needs."
    each = [
        f"{percent(still / tracks)} of the {name} kind"
        for name, tracks, still in counts[["name", "tracks", "still"]].to_numpy()
    ]
    return (
        f"With σ = {options.sigma:g} {units.length}, celltrackR's ΔBIC rule calls "
        f"{percent(counts['still'].sum() / counts['tracks'].sum())} of the tracks still"
        f"{f': {listed(each)}' * (len(each) > 1)}. "
        f"That depends on σ. To use its groups, group by “{Rule(options).name}”."
    )


def _track_headings(units: Units) -> Headings:
    values = {
        "speed": ("Speed without noise", speed_scale(units)),
        "persistence_time": ("Persistence time", time_scale(units)),
    }
    return {
        **CELL,
        **KIND,
        "probability": "Probability",
        "steps": "Steps",
        **values,
        "delta_bic": "ΔBIC",
        "by_delta_bic": "By ΔBIC",
    }


def _search(search: pd.DataFrame) -> Section:
    headings = {
        "components": "Components",
        "gain": "Gain",
        "kinds": "Kinds",
        "obstacle": "Why fewer",
        "chosen": "Chosen",
    }
    caption = (
        "The gain is twice the log-likelihood over one component fewer, of any skew or flatness. It must exceed 8."
    )
    return Section(
        key="search", title="How many kinds were tried", caption=caption, table=headed(search, headings), folded=True
    )
