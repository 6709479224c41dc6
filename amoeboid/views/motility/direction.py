"""The page on directed migration."""

from typing import Any

import numpy as np

from amoeboid.analysis.collective import FLOCK, NO_CUE_NEEDED
from amoeboid.analysis.motility import FIRM, PETALS, DirectionOptions, senses_of
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import INK, Axis, Bars, Figure, Panel, Points, Rule
from amoeboid.views.headed import CELL, LEVEL, VERDICT, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import cells_of, sample_note
from amoeboid.views.words import Scale, adjusted, capitalised, count, interval, number, over, speed_scale

INDICES = {"fmi_along": "Index along", "fmi_across": "Index across"}
CLASSIC = {"test": "Test", "statistic": "Statistic", "value": "Value", "p": "p", "tracks": "Tracks"}


def present(findings: Findings, options: DirectionOptions) -> Page:
    tests, scale = findings.tables["tests"], speed_scale(findings.units)
    along, across = rows = list(tests.itertuples())
    senses = senses_of(options)
    found = [
        f"{sense[int(row.velocity < 0)]} at {scale.value(abs(row.velocity))}"
        for row, sense in zip(rows, senses, strict=True)
        if row.significant
    ]
    tracks = count(along.tracks, "track")
    if found:
        clearest = min((row for row in rows if row.significant), key=lambda row: row.p)
        claim = (
            "Migration is directed" if clearest.p_adjusted <= FIRM else "There is weak evidence of directed migration"
        )
        evidence = f"{adjusted(clearest.p_adjusted)}, {over(clearest.level, clearest.replicates)}"
        indices = [f"{senses[0][0]} is {number(along.fmi, 2)}"]
        if across.significant:
            indices.insert(int(along.significant), f"{senses[1][int(across.fmi < 0)]} is {number(abs(across.fmi), 2)}")
        headline = (
            f"{claim}: cells drift {' and '.join(found)} ({evidence}). "
            f"The forward migration index {', and that '.join(indices)}."
        )
    elif along.level == FLOCK:
        headline = f"There is no telling whether migration is directed. {NO_CUE_NEEDED}"
    elif np.isnan(along.p) and np.isnan(across.p):
        headline = f"Too few cells or frames, or no random motion, to test for a direction ({tracks})."
    else:
        headline = f"No evidence of directed migration {_scope(options)} ({over(along.level, along.replicates)})."
        headline += _why_a_lean_is_not_enough(findings, options)
    details = [_component(row, sense[0], findings) for row, sense in zip(rows, senses, strict=True)]
    if options.place and along.significant and along.without_drift / along.velocity < 0.5:
        headline += f" This does not show that the cells respond to {options.place}."
        details.append(
            f"Most of the motion along is a uniform drift of the field: without it, {scale.value(along.without_drift)} "
            f"is left. These tracks cannot tell a response to {options.place} from one to a direction."
        )
    if options.place and across.low * across.high > 0 and across.p > 0.05:
        details.append(
            f"The motion around {options.place} is not established, because a uniform drift of the field can give it: "
            f"without that, {scale.value(across.without_drift)} is left."
        )
    if found:
        details.append(
            "A stage that creeps the same way in every repeat looks the same: check something that should stand still."
            if along.level == "repeats"
            else "The verdict holds for these movies. A stage or tissue that creeps steadily looks the same: check "
            "something that should stand still, or label three repeats."
        )
    velocity = with_interval("velocity", "Mean velocity", scale)
    verdict = {name: VERDICT[name] for name in ("p_adjusted", "significant")}
    headings = {"quantity": "Component", "fmi": "Index", **velocity, **verdict, **LEVEL}
    classic = headed(findings.tables["classic_tests"], CLASSIC)
    caption = "These take tracks as independent, which a shaking stage or a flow breaks, so they decide nothing."
    return Page(
        headline=headline,
        details=details,
        sections=[
            _plots(findings, options),
            Section(key="tests", title="The verdict's tests", table=headed(tests, headings)),
            Section(key="classic-tests", title="Rayleigh and Hotelling tests", caption=caption, table=classic),
            Section(
                key="movies",
                title="Index per movie",
                table=headed(findings.tables["movies"], {**CELL, "tracks": "Tracks", **INDICES}),
                folded=True,
            ),
        ],
    )


def _why_a_lean_is_not_enough(findings: Findings, options: DirectionOptions) -> str:
    """Where the rose plot and the classic tests seem to contradict the verdict."""
    if not (findings.tables["classic_tests"]["p"] <= options.alpha).any():
        return ""
    levels = findings.tables["tests"]["level"]
    if (levels == "cells").all():
        return " The tracks lean one way, but their mean velocity is within chance."
    level = levels[levels != "cells"].iloc[0]
    if level in ("repeats", "movies"):
        return f" The tracks lean one way, but the {level} are too few or differ too much to confirm it."
    return (
        " The tracks lean one way, but the cells move together, as with a shifting stage or a flow, so they do not "
        "confirm each other."
    )


def _scope(options: DirectionOptions) -> str:
    """What the two tests cover."""
    if options.place:
        return f"towards, away from or around {options.place}"
    return "in the xz plane" if options.towards in ("+z", "-z") else "in the xy plane"


def _component(row: Any, sense: str, findings: Findings) -> str:
    scale = speed_scale(findings.units)
    test = "" if np.isnan(row.p) else f"; {adjusted(row.p_adjusted)}"
    return (
        f"{capitalised(sense)}: index {number(row.fmi, 2)}, velocity {scale.value(row.velocity)} "
        f"({interval(row.low * scale.factor, row.high * scale.factor)}{test})."
    )


def _plots(findings: Findings, options: DirectionOptions) -> Section:
    rose, tracks, ends = findings.tables["rose"], findings.tables["tracks"], findings.drawings["ends"]
    (ahead, _), (left, right) = senses_of(options)
    angle = (-1 if options.y_down else 1) * rose["angle"].to_numpy() % 360
    petals = Bars(x=angle, y=100 * rose["tracks"].to_numpy() / rose["tracks"].sum(), width=360 / PETALS)
    points = [
        Rule(x=0),
        Rule(y=0),
        Points(x=ends["along"], y=ends["across"], size=5, opacity=0.6, cells=cells_of(ends)),
        Points(x=[tracks["along"].mean()], y=[tracks["across"].mean()], size=13, hollow=True, colour=INK),
    ]
    senses = (f"towards {options.place}", "around it") if options.place else (ahead, left)
    x, y = (f"Progress {sense} ({findings.units.length})" for sense in senses)
    panels = [
        Panel(layers=[petals], polar=True),
        Panel(layers=points, x=Axis(x), y=Axis(y, reversed=options.y_down), equal_aspect=True),
    ]
    caption = (
        f"Left: the percent of tracks with each net direction; 0° is {ahead}, and 90° is "
        f"{right if options.y_down else left}. Right: where each track ends, with the centre of mass as a ring."
    )
    caption += sample_note(len(ends), tracks["angle"].count())
    length = Scale(findings.units.length)
    progress = {"along": ("Along", length), "across": ("Across", length), "angle": ("Angle", Scale("°"))}
    table = headed(tracks, {**CELL, "steps": "Steps", **progress, **INDICES})
    return Section(key="rose", title="Where the cells go", caption=caption, figure=Figure(panels, 2, 360), table=table)
