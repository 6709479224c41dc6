"""The artefacts page: whether the spectrum has a peak, and the rhythm that wavelets show either way."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Array
from amoeboid.analysis.result import Findings
from amoeboid.analysis.states import DATA, MODEL, WHITE_NOISE, ArtefactOptions
from amoeboid.views.drawing import GREY, INK
from amoeboid.views.drawing.figure import Axis, Colour, Figure, Line, Panel, Rule, extent
from amoeboid.views.headed import VERDICT, Headings, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.simulated_tests import beside_simulations, simulated_band, undecided
from amoeboid.views.words import Scale, adjusted, count, duration, listed, number, time_scale

COLOURS: dict[str, Colour] = {DATA: 0, MODEL: INK, WHITE_NOISE: 4}
NAMES = {DATA: "Data", MODEL: "Linear model", WHITE_NOISE: "White noise"}


def present(findings: Findings, options: ArtefactOptions) -> Page:
    tests, units = list(findings.tables["tests"].itertuples()), findings.units
    if not tests:
        return Page(headline="The chosen sectors have no series in these data.")
    first = max(tests, key=lambda test: test.height if test.significant else 0)
    wavelets = _of_one_sector(findings, getattr(first, "m", None))
    table, clock = wavelets.tables["oscillation"], time_scale(units)
    periods = dict(zip(COLOURS, clock.factor * table["period"].to_numpy().reshape(-1, len(COLOURS)).T, strict=True))
    widths = table["width"].to_numpy()[:: len(COLOURS)]
    chosen = int(np.abs(widths - options.width).argmin())
    details = []
    if not np.isnan(first.p):
        shortest, longest = number(first.shortest_period * clock.factor), duration(first.longest_period, units)
        searched = f"Searched for periods of {shortest} to {longest}, in {count(first.cells, 'cell')}."
        details.append(f"{searched} Other periods, and weak rhythms, are missed.")
    if first.significant:
        headline = (
            f"The spectrum of {first.words} has a peak at a period of about {duration(first.period, units)}, "
            f"{number(first.height, 2)} times the power beside it ({adjusted(first.p_adjusted)})."
        )
        details.append("This rhythm is in the data. It may be the cells' or the microscope's, such as a refocusing.")
    elif np.isnan(first.p):
        headline = "No rhythm can be looked for: smoothing has removed the periods that tracks of this length can show."
    else:
        names = listed([test.words for test in tests], " or ")
        headline = undecided(tests, options) or f"No rhythm is found in {names}, at periods of up to {longest}."
    own, noise = (duration(periods[name][chosen] / clock.factor, units) for name in (DATA, WHITE_NOISE))
    details.append(
        f"Wavelets show an oscillation in any series: at a width of {widths[chosen]:g} frames, one turn takes {own} in "
        f"your data and {noise} in white noise. A period that follows the width belongs to the wavelet."
    )
    peak_headings: Headings = {"words": "Variable", "period": ("Period", clock), "height": "Height (ratio)", **VERDICT}
    sections = [
        _spectra(findings, tests),
        _loops(wavelets, widths[chosen], {name: p[chosen] for name, p in periods.items()}, options),
        _periods(wavelets, widths, periods, widths[chosen]),
        Section(
            key="peaks",
            title="The test of each spectrum's highest peak",
            table=headed(findings.tables["tests"], peak_headings),
            folded=True,
        ),
    ]
    return Page(headline=headline, details=details, sections=sections)


def _of_one_sector(findings: Findings, m: int | None) -> Findings:
    """Wavelets are shown for the sector with the highest peak, or else the lowest."""

    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table if m is None else table[table["m"] == m]

    tables, drawings = {"oscillation": own(findings.tables["oscillation"])}, {"loops": own(findings.drawings["loops"])}
    return replace(findings, tables=tables, drawings=drawings)


def _spectra(findings: Findings, tests: list[Any]) -> Section:
    table, clock = findings.tables["spectra"], time_scale(findings.units)
    time = clock.unit.replace("frames", "frame")
    columns = ("frequency", "power", "model", "model_low", "model_high")
    factors = dict.fromkeys(columns, clock.factor) | {"frequency": 1 / clock.factor}
    panels, rows = [], table.groupby("variable").indices
    for test in tests:
        layers = beside_simulations(*(factors[name] * table[name].to_numpy()[rows[test.quantity]] for name in columns))
        if test.significant:
            layers.append(Rule(x=1 / (test.period * clock.factor), colour=1, name="peak"))
        x, y = Axis(f"Frequency (cycles per {time})", log=True), Axis(f"Power / variance ({time})", log=True)
        panels.append(Panel(layers=layers, title=f"{test.words.capitalize()} ({test.quantity})", x=x, y=y))
    power = {"power": "Power", "model": "Model", "model_low": "Model, low", "model_high": "Model, high"}
    headings = {name: (words, Scale(time, clock.factor)) for name, words in power.items()}
    frequency = ("Frequency", Scale(f"cycles per {time}", 1 / clock.factor))
    return Section(
        key="spectra",
        title="Power spectra",
        caption="A true rhythm is a peak with less power on both sides. The lowest frequency is reduced by taking away "
        "the mean, in data and model alike.",
        figure=Figure(panels, columns=min(len(panels), 2)),
        table=headed(table, {"variable": "Variable", "frequency": frequency, **headings}),
    )


def _loops(findings: Findings, width: float, periods: dict[str, float], options: ArtefactOptions) -> Section:
    loops = findings.drawings["loops"]
    own = loops["width"].to_numpy() == width
    hats, slopes = (loops[name].to_numpy()[own].reshape(len(COLOURS), -1) for name in ("hat", "slope"))
    panels = [
        Panel(
            layers=[Line(x=hat, y=slope, colour=colour, width=1.5)],
            title=NAMES[name],
            x=Axis("Mexican hat (SD)"),
            y=Axis("Gaussian derivative (SD)"),
            equal_aspect=True,
        )
        for (name, colour), hat, slope in zip(COLOURS.items(), hats, slopes, strict=True)
    ]
    unit = time_scale(findings.units).unit
    turns = [f"{number(period)} {unit} ({name})" for name, period in periods.items()]
    limited = ", the widest that these tracks allow" if options.width > width + 0.25 else ""
    return Section(
        key="loops",
        title="Wavelets turn anything into loops",
        caption=f"Two wavelet coefficients along the longest unbroken track, at a width of {width:g} frames{limited}. "
        f"Move the width slider to see them change. Over all tracks, a turn takes {listed(turns)}.",
        figure=Figure(panels, columns=3, panel_height=280),
    )


def _periods(findings: Findings, widths: Array, periods: dict[str, Array], width: float) -> Section:
    table, clock = findings.tables["oscillation"], time_scale(findings.units)
    low, high = (clock.factor * table[end].to_numpy()[table["source"].to_numpy() == MODEL] for end in ("low", "high"))
    panel = Panel(
        layers=[
            simulated_band(widths, low, high),
            *(Line(x=widths, y=periods[name], colour=colour, name=NAMES[name]) for name, colour in COLOURS.items()),
            Rule(x=width, colour=GREY),
        ],
        x=Axis("Wavelet width σ (frames)"),
        # A short simulation can turn very slowly by chance.
        y=Axis(clock.titled("time per turn"), limits=(0, 1.3 * max(extent(own)[1] for own in periods.values()))),
    )
    headings: Headings = {
        "width": "Width (frames)",
        "source": "Series",
        **with_interval("period", "Time per turn", clock),
        "one_way": ("Steps turning the usual way", Scale("%", 100)),
    }
    return Section(
        key="oscillation",
        title="Period against wavelet width",
        caption="The band is what the fitted model gives at each width. A true rhythm holds the data's curve level "
        "while white noise rises. Chance also gives level stretches, and any misfit of the model can take the data out "
        "of the band, so only the test of the spectrum decides. The dashed line is the width drawn above.",
        figure=Figure([panel]),
        table=headed(table, headings),
    )
