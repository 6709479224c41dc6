"""The t-SNE page: the test's verdict first, then the maps that cannot give one."""

from typing import Any

import numpy as np

from amoeboid.analysis.result import Findings
from amoeboid.analysis.states import ACTIVITY, GRID, LEAST_FRAMES, TWO_DIRECTIONS, TWO_GROUPS, TsneOptions
from amoeboid.views.drawing import GREY, Axis, Figure, Heatmap, Panel, Points, Rule
from amoeboid.views.headed import CELL, VERDICT, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.simulated_tests import UNDECIDED, adjusted, out_of_simulations
from amoeboid.views.words import capitalised, count, p_value

TITLES = {TWO_GROUPS: "Two groups", TWO_DIRECTIONS: "Two directions", ACTIVITY: "Activity"}
MAP_AXES: dict[str, Any] = {"x": Axis("t-SNE 1 (no unit)"), "y": Axis("t-SNE 2 (no unit)")}


def present(findings: Findings, options: TsneOptions) -> Page:
    tests = {row.quantity: row for row in findings.tables["tests"].itertuples()}
    maps = findings.tables["maps"]
    mapped = next(maps.itertuples())
    peaks = maps["peaks"].to_numpy()
    others = " to ".join(map(str, sorted({peaks[1:].min(), peaks[1:].max()})))
    headline, details = _verdict(tests, mapped, options)
    details.append(
        f"The map of the data has {count(peaks[0], 'peak')}; maps of the model, which has no states, have {others}: "
        "t-SNE makes clumps out of any series."
    )
    sections = [_maps(findings, mapped), _tests(findings, tests), _densities(findings)]
    return Page(headline=headline, details=details, sections=sections)


def _verdict(tests: dict[str, Any], mapped: Any, options: TsneOptions) -> tuple[str, list[str]]:
    groups = tests[TWO_GROUPS]
    if not groups.cells:
        return f"The tracks are too short to test for states: that takes {LEAST_FRAMES} usable frames in a track.", []
    subject = mapped.value if TWO_DIRECTIONS in tests else mapped.variables
    listed = ", ".join(f"{name} {p_value(row.p_adjusted)}" for name, row in tests.items())
    details = [
        f"Tested on {mapped.variables}, in {count(groups.cells, 'cell')} and {count(groups.frames, 'frame')} "
        f"(adjusted for {len(tests)} tests: {listed})."
    ]
    found = {name for name, row in tests.items() if row.significant}
    if found - {ACTIVITY}:
        name = TWO_GROUPS if TWO_GROUPS in found else TWO_DIRECTIONS
        what = f"values of {subject}" if name == TWO_GROUPS else "velocities along one axis"
        headline = (
            f"Within cells, {what} fall into two groups more than the linear model allows ({adjusted(tests[name])})."
        )
        details.append(
            "Switching between states does this, but so do a ceiling on the values, an oscillation, and a sudden "
            "change in the movie: look at single cells' time courses before calling them states."
        )
    elif found:
        headline = f"No evidence of discrete states, but activity varies over time ({adjusted(tests[ACTIVITY])})."
    elif out_of_simulations(tests.values(), options.simulations):
        headline = UNDECIDED
    else:
        headline = f"No evidence of discrete states in {subject}."
    if ACTIVITY in found:
        details.append(
            "Cells have calm and active spells, which may change gradually, or come from the imaging (such as "
            "tracking that grows noisier with bleaching). The Variability page looks for bursts with other tests, and "
            "can miss what this one finds."
        )
    if not found - {ACTIVITY}:
        details.append(
            "States would be missed if they are close together, rare, shorter than three frames or longer than tracks. "
            "The model can still fail in other ways: see Model check."
        )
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
        "its cell's mean. Click a point of the data to see that frame on its cell's track."
    )
    figure = Figure(panels, columns=2, panel_height=340)
    headings = {"source": "Source", **CELL, "frame": "Frame", "x": "t-SNE 1", "y": "t-SNE 2"}
    table = headed(embedding, {**headings, "value": capitalised(f"{mapped.value} (SD)")})
    return Section(
        key="maps", title="The data beside a model without states", caption=caption, figure=figure, table=table
    )


def _map_title(number: int) -> str:
    return f"Linear model, simulation {number}" if number else "Data"


def _tests(findings: Findings, tests: dict[str, Any]) -> Section:
    null, panels = findings.drawings["null"], []
    for name, row in tests.items():
        simulated = null[name].to_numpy()[:400]
        spread = 0.5 * (np.arange(len(simulated)) * 0.618 % 1 - 0.5)
        layers = [
            Points(x=spread, y=simulated, colour=GREY, size=5, opacity=0.7, name="Simulations"),
            Points(x=[1], y=[row.statistic], size=12, name="Data"),
            Rule(y=row.statistic - row.margin, colour=GREY),
        ]
        axis = Axis(ticks=["Model", "Data"], limits=(-0.5, 1.5))
        y = Axis("Rank autocorrelation" if name == ACTIVITY else "Score (no unit)")
        panels.append(Panel(layers=layers, title=f"{TITLES[name]}: {p_value(row.p_adjusted)}", x=axis, y=y))
    return Section(
        key="tests",
        title="The test",
        caption="Data far above the simulations depart from the model. The dashed line is the data's score less a "
        "margin, which keeps a slight misfit of the model from passing for a state. p is about the share of "
        "simulations above that line, multiplied by up to the number of tests.",
        figure=Figure(panels, columns=len(panels), panel_height=280) if len(null) else None,
        table=headed(
            findings.tables["tests"], {"quantity": "Test", "statistic": "Score", "margin": "Margin", **VERDICT}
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
