"""The t-SNE page: the test's verdict first, then the maps that cannot give one."""

from typing import Any

import numpy as np

from amoeboid.analysis.kinematics import VXY
from amoeboid.analysis.result import Findings
from amoeboid.analysis.states import ACTIVITY, GRID, LEAST_FRAMES, TWO_DIRECTIONS, TWO_GROUPS, TsneOptions
from amoeboid.views.drawing import GREY, Axis, Figure, Heatmap, Panel, Points, Rule
from amoeboid.views.headed import CELL, VERDICT, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.simulated_tests import undecided
from amoeboid.views.words import adjusted, capitalised, count, listed, p_value

TITLES = {TWO_GROUPS: "Two groups", TWO_DIRECTIONS: "Two directions", ACTIVITY: "Activity"}
NO_STATES = {
    "one state": "finds one state",
    "speed varies": "finds that speed varies, but not by a switch between two levels",
    "unresolved": "cannot resolve them",
}
MAP_AXES: dict[str, Any] = {"x": Axis("t-SNE 1 (no unit)"), "y": Axis("t-SNE 2 (no unit)")}


def present(findings: Findings, options: TsneOptions) -> Page:
    tests = list(findings.tables["tests"].itertuples())
    maps = findings.tables["maps"]
    mapped = next(maps.itertuples())
    peaks = maps["peaks"].to_numpy()
    others = " to ".join(map(str, sorted({peaks[1:].min(), peaks[1:].max()})))
    headline, details = _verdict(tests, mapped, options)
    headline, details = _with_motion(headline, details, tests, findings.drawings["motion"]["verdict"].iloc[0])
    details.append(
        f"The map of the data has {count(peaks[0], 'peak')}; maps of the model, which has no states, have {others}: "
        "t-SNE makes clumps out of any series."
    )
    sections = [_maps(findings, mapped), _tests(findings, tests), _densities(findings)]
    return Page(headline=headline, details=details, sections=sections)


def _verdict(tests: list[Any], mapped: Any, options: TsneOptions) -> tuple[str, list[str]]:
    tested = [test for test in tests if test.cells]
    if not tested:
        return f"The tracks are too short to test for states: that takes {LEAST_FRAMES} usable frames in a track.", []
    variables = listed(list(dict.fromkeys(test.variables for test in tested)), "; and ", "; ")
    details = [
        f"Tested on {variables}, in {count(tested[0].cells, 'cell')} and {count(tested[0].frames, 'frame')}. "
        f"p is adjusted for {len(tested)} tests."
    ]
    # The clearest of each kind of test.
    found = {test.quantity: test for test in sorted(tested, key=lambda test: -test.p) if test.significant}
    if groups := found.get(TWO_GROUPS) or found.get(TWO_DIRECTIONS):
        if groups.variables == VXY.words:
            what = "values of speed" if groups.quantity == TWO_GROUPS else "velocities along one axis"
        else:
            what = f"values of {groups.variables}"
        evidence = adjusted(groups.p_adjusted)
        headline = f"Within cells, {what} fall into two groups more than the linear model allows ({evidence})."
        details.append(
            "Switching between states does this, but so do a ceiling on the values, an oscillation, and a sudden "
            "change in the movie: look at single cells' time courses before calling them states."
        )
    elif found:
        evidence = adjusted(found[ACTIVITY].p_adjusted)
        headline = f"No evidence of discrete states, but activity varies over time ({evidence})."
    else:
        subject = variables.replace(VXY.words, "speed")
        headline = undecided(tested, options) or f"No evidence of discrete states in {subject}."
    if ACTIVITY in found:
        details.append(
            f"In {found[ACTIVITY].variables}, cells have calm and active spells, beyond any that the cells of a movie "
            "share. These may change gradually, or come from the imaging of one cell. The Variability page looks for "
            "bursts with other tests, and can miss what this one finds."
        )
    if not groups:
        details.append(
            "States would be missed if they are close together, rare, shorter than three frames or longer than tracks. "
            "The model can still fail in other ways: see Model check."
        )
    return headline, details


def _with_motion(headline: str, details: list[str], tests: list[Any], motion: str) -> tuple[str, list[str]]:
    """Whether motion has states is for the States page to say. Its model sees more than the scores here do."""
    groups = any(test.significant and test.quantity != ACTIVITY for test in tests)
    if motion == "states":
        found = "Cells switch between a slow and a fast state, which the States page describes."
        if groups:
            return found, [headline, details[0], *details[2:]]
        return found, [
            "The test on this page does not resolve them: it needs values that fall into two groups.",
            *details[:1],
        ]
    if groups and motion:
        details = [*details, f"The States page, which fits a slow and a fast state to the motion, {NO_STATES[motion]}."]
    return headline, details


def _maps(findings: Findings, mapped: Any) -> Section:
    embedding, size = findings.tables["embedding"], mapped.points
    x, y, value = (embedding[name].to_numpy().reshape(-1, size) for name in ("x", "y", "value"))
    own = embedding.iloc[:size]
    cells: list[Any] = list(zip(*(own[name].tolist() for name in ("movie", "cell", "frame")), strict=True))
    labels = [f"cell {cell}, frame {frame}" for _, cell, frame in cells]
    panels = [
        Panel(
            layers=[
                Points(
                    x=x[number],
                    y=y[number],
                    size=4,
                    shade=value[number].clip(-2, 2),
                    name=f"{mapped.value} (SD)",
                    cells=None if number else cells,
                    labels=None if number else labels,
                )
            ],
            title=_map_title(number),
            equal_aspect=True,
            **MAP_AXES,
        )
        for number in range(len(x))
    ]
    shown = "Each point is a frame" if size == mapped.points_available else (
        f"Each point is one of a random {size:,} of the {mapped.points_available:,} frames (the test uses all)"
    )  # fmt: skip
    caption = (
        f"{shown}, placed by the {mapped.wavelet_frames} frames around it and coloured by {mapped.value} relative to "
        "its cell's mean."
    )
    figure = Figure(panels, columns=2, panel_height=340)
    headings = {"source": "Source", **CELL, "frame": "Frame", "x": "t-SNE 1", "y": "t-SNE 2"}
    table = headed(embedding, {**headings, "value": capitalised(f"{mapped.value} (SD)")})
    return Section(
        key="maps", title="The data beside a model without states", caption=caption, figure=figure, table=table
    )


def _map_title(number: int) -> str:
    return f"Linear model, simulation {number}" if number else "Data"


def _tests(findings: Findings, tests: list[Any]) -> Section:
    null, panels = findings.drawings["null"], []
    for row in tests:
        name, m = row.quantity, getattr(row, "m", None)
        own = (null["quantity"] == name) & (m is None or null["m"] == m)
        simulated = null["statistic"][own].to_numpy()[:400]
        spread = 0.5 * (np.arange(len(simulated)) * 0.618 % 1 - 0.5)
        layers = [
            Points(x=spread, y=simulated, colour=GREY, size=5, opacity=0.7, name="Simulations"),
            Points(x=[1], y=[row.statistic], size=12, name="Data"),
            Rule(y=row.statistic - row.margin, colour=GREY),
        ]
        axis = Axis(ticks=["Model", "Data"], limits=(-0.5, 1.5))
        y = Axis("Rank autocorrelation" if name == ACTIVITY else "Score (no unit)")
        title = f"{TITLES[name]}{f' (m = {m})' * (m is not None)}: {p_value(row.p_adjusted)}"
        panels.append(Panel(layers=layers, title=title, x=axis, y=y))
    return Section(
        key="tests",
        title="The test",
        caption="Data far above the simulations depart from the model. The dashed line is the data's score less a "
        "margin, which keeps a slight misfit of the model from passing for a state. p is about the share of "
        "simulations above that line, multiplied by up to the number of tests.",
        figure=Figure(panels, columns=min(len(panels), 3), panel_height=280) if len(null) else None,
        table=headed(
            findings.tables["tests"],
            {"variables": "Variables", "quantity": "Test", "statistic": "Score", "margin": "Margin", **VERDICT},
        ),
    )


def _densities(findings: Findings) -> Section:
    maps, density = findings.tables["maps"], findings.drawings["density"]
    x, y, values = (density[name].to_numpy().reshape(-1, GRID, GRID) for name in ("x", "y", "density"))
    panels = [
        Panel(
            layers=[Heatmap(x=x[n, 0], y=y[n, :, 0], values=values[n], limits=(0, 1), name="relative density")],
            title=f"{_map_title(n)}: {count(peaks, 'peak')}",
            equal_aspect=True,
            **MAP_AXES,
        )
        for n, peaks in enumerate(maps["peaks"])
    ]
    return Section(
        key="densities",
        title="The maps as densities",
        caption="The form in which peaks are often read as states. A peak counts if it reaches a fifth of the highest.",
        figure=Figure(panels, columns=2, panel_height=340),
        table=headed(maps, {"source": "Source", "peaks": "Peaks", "points": "Points"}),
        folded=True,
    )
