"""The page of `maxent`."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis import Array
from amoeboid.analysis.collective import FLOCK, NO_CUE_NEEDED, MaxentOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.collective import box, verdicts as words
from amoeboid.views.collective.bands import TURNED, band_section, band_words
from amoeboid.views.collective.parts import Curves, Parts, field_size, joined_points
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Heatmap, Layer, Panel, Points, Rule
from amoeboid.views.headed import with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import field_panel
from amoeboid.views.words import count, interval, number, over, p_value

FIT = {"status": "Status", **box.MULTIPLIERS, "n": "N", "sigma": "σ", "undefined": "Undefined share"}

SEPARATE = "Whether cells move together is a separate test, and need not agree with J."
BLIND_TO_DISTANCE = (
    "J measures what all cells of a frame share, near or far: alignment between neighbours can leave it at 0, and a "
    "shaking stage can raise it."
)

FEW_UNDEFINED = 0.01


def present(findings: Findings, options: MaxentOptions) -> Page:
    parts, tables = Parts(findings, options), findings.tables
    solutions, verdicts = tables["solution"], tables["verdict"]
    sections = [_overview(findings, parts)] if len(solutions) > 1 else []
    if "bounds" in tables:
        sections.append(box.box_section(parts.by_zone(tables["bounds"]), tables["bounds"], parts.table, parts.note))
    if solutions["replicates"].any():
        sections.append(_intervals(solutions, parts))
    sections.append(_against_sigma(findings, parts))
    if "image" in findings.drawings:
        sections.append(_image(findings, parts))
    if (windows := tables.get("windows")) is not None:
        caption = "Each window is fitted by itself. Windows that overlap are not independent."
        sections.append(parts.windows_section(windows, _curves(windows), caption, {"verdict": "Verdict", **FIT}))
    sections += [parts.zones_section(), _constraints(tables["constraints"], parts)]
    if "consistency" in tables:
        sections.append(_consistency(tables["consistency"], parts))
    if "cases" in tables:
        sections.append(box.cases_section(parts.shown(tables["cases"]), parts.table, parts.note, folded=True))
    if len(solutions) == 1:  # to stand beside conditions that have several
        sections.append(replace(_overview(findings, parts), folded=True))
    fit, details = _one_fit(findings, parts) if len(solutions) == 1 else _many_fits(findings, parts)
    details += [BLIND_TO_DISTANCE, " ".join(words.details(verdicts, parts))]
    if windows is not None:
        details.append(f"{_over_time(windows)} {words.in_windows(windows)}")
    verdict = words.headline(verdicts, parts)
    if (bands := tables.get("by_distance")) is not None:
        sections.insert(0, band_section(bands, solutions, parts))
        details = [TURNED] * ("H towards" in set(bands["multiplier"])) + [f"{verdict}. {fit}.", *details]
        return Page(headline=f"{band_words(bands, parts)}.", details=[*details, box.NO_PROOF], sections=sections)
    return Page(
        headline=parts.scoped(f"{verdict}. {fit}."),
        details=[f"{SEPARATE} {box.NO_PROOF}", *details],
        sections=sections,
    )


def _one_fit(findings: Findings, parts: Parts) -> tuple[str, list[str]]:
    row, drift = findings.tables["solution"].iloc[0], findings.tables["drift"].iloc[0]
    if row["status"] != "ok":
        return box.solution_words(row), [row["reason"]]
    basis = (
        f"Report J and H with the rounding step, σ = {number(row['sigma'])} {parts.length}, which leaves "
        f"{number(100 * row['undefined'], 2)}% of steps without a direction. They depend on σ."
    )
    if row["constraints"] == "equality" or row["undefined"] == 0:
        basis = "Nothing is rounded, so even independent cells would get J and H other than zero: see the intervals."
    elif row["undefined"] < FEW_UNDEFINED:
        basis += " With so few, the bounds are almost a point, and even independent cells would get J ≠ 0."
    found = "The cells have a net drift" if drift["significant"] else "No net drift is resolved"
    evidence = f"{p_value(drift['p'])}, {over(drift['level'], drift['replicates'])}"
    net = "Drift cannot be tested." if math.isnan(drift["p"]) else f"{found} ({evidence})."
    if drift["level"] == FLOCK:
        net = f"Drift is not tested. {NO_CUE_NEEDED}"
    if drift["significant"] and not field_size(findings.tables["solution"])[0]:
        net = f"There is a net drift ({evidence}), too small for these bounds to show."
    sampling = f"J has the {interval(row['J_low'], row['J_high'])}, {over(row['level'], row['replicates'])}"
    sampling = sampling if row["replicates"] else "There are too few frames for an interval"
    return box.solution_words(row), [f"{sampling}. Fitted to {count(row['n'], 'cell')} per frame. {basis}", net]


def _many_fits(findings: Findings, parts: Parts) -> tuple[str, list[str]]:
    solutions, drift = findings.tables["solution"], findings.tables["drift"]
    solved = solutions[solutions["status"] == "ok"]
    if solved.empty:
        return f"No {parts.noun} has a finite J", [solutions["reason"].iloc[0]]
    coupling = solved["J"].to_numpy()
    kinds = {"positive": coupling > 0, "zero": coupling == 0, "negative": coupling < 0}
    signs = ", ".join(f"{name} in {found.sum()}" for name, found in kinds.items() if found.any())
    unsolved = f" {len(solutions) - len(solved)} more could not be fitted." * (len(solved) < len(solutions))
    medians = f"Median J = {number(np.median(coupling))}, median |H| = {number(np.median(field_size(solved)))}."
    net = f"A net drift is resolved in {drift['significant'].sum() or 'none'}, after correcting for their number."
    return f"The coupling J is {signs} of {count(len(solved), parts.noun)}", [f"{medians}{unsolved} {net}"]


def _over_time(windows: pd.DataFrame) -> str:
    solved = windows[windows["status"] == "ok"]
    if solved.empty:
        return "No sliding window has a finite J."

    def span(values: Array) -> str:
        low, high = number(values.min()), number(values.max())
        return f"is {low}" if low == high else f"ranges from {low} to {high}"

    among = "sliding windows" if len(solved) == len(windows) else f"the {len(solved):,} sliding windows with a finite J"
    return (
        f"In {among}, J {span(solved['J'].to_numpy())} and |H| {span(field_size(solved))}. Short windows scatter by "
        "chance, and no change over time is tested."
    )


def _curves(fits: pd.DataFrame) -> Curves:
    return {"Coupling J": (fits["J"], 0), "Field |H|": (field_size(fits), 0)}


def _overview(findings: Findings, parts: Parts) -> Section:
    solutions, verdicts, drift = (findings.tables[name] for name in ("solution", "verdict", "drift"))
    table = solutions.assign(verdict=verdicts["verdict"], drift=drift["p_adjusted"])
    return Section(
        key="solutions",
        title=f"J and H of each {parts.noun}",
        caption="Colours give the verdict on alignment, which does not depend on J.",
        figure=words.overview(verdicts, _curves(solutions), parts),
        table=parts.table(table, {"verdict": "Verdict", **FIT, "drift": "Drift, adjusted p", "reason": "Note"}),
    )


def _intervals(solutions: pd.DataFrame, parts: Parts) -> Section:
    rows = [
        solutions.assign(name=name, value=solutions[name], low=solutions[f"{name}_low"], high=solutions[f"{name}_high"])
        for name in ("J", "Hx", "Hy", "Hz")
    ]
    table = pd.concat(rows).sort_index(kind="stable").dropna(subset="value").reset_index(drop=True)
    return Section(
        key="intervals",
        title="Sampling intervals of J and H",
        caption="The bounds allow for rounding. These 95% intervals say how far J and H would differ in another "
        "stretch of the same movie, at the same σ. They rest on 3 to 10 blocks of frames.",
        table=parts.table(table, {"name": "Multiplier", **with_interval("value", "Estimate")}),
        folded=len(solutions) > 2,
    )


def _against_sigma(findings: Findings, parts: Parts) -> Section:
    sweep, used = findings.tables["sigma"], parts.shown(findings.tables["solution"])["sigma"].iloc[0]
    curves: dict[str, list[Layer]] = {"Coupling J": [], "Field |H|": [], "Undefined steps (%)": []}
    for colour, name, own in parts.by_zone(sweep):
        for layers, y in zip(curves.values(), (own["J"], field_size(own), 100 * own["undefined"]), strict=True):
            layers += joined_points(own["sigma"], y, colour, name)
    rules = [Rule(x=used, colour=INK), Rule(y=0, colour=GREY)]
    panels = [Panel(layers=[*rules, *own], x=Axis(f"σ ({parts.length})"), y=Axis(name)) for name, own in curves.items()]
    return Section(
        key="sigma",
        title="How the fit depends on the rounding step σ",
        caption="Coarser rounding widens the bounds, until J and H are zero. The upright line is the σ in use. "
        "At σ = 0 even independent cells have J ≠ 0." + parts.note,
        figure=Figure(panels, columns=3, panel_height=280),
        table=parts.table(sweep, FIT),
    )


def _image(findings: Findings, parts: Parts) -> Section:
    panels = []
    for name, title in (("image", "Original"), ("resampled", "One resampled image")):
        pixels = findings.drawings[name]
        x, y = pixels["x"].unique(), pixels["y"].unique()
        values = pixels["intensity"].to_numpy().reshape(len(y), len(x))
        panels.append(field_panel([Heatmap(x=x, y=y, values=values, name="counts")], parts.length, title))
    centres = findings.drawings["centres"]
    offsets = Points(x=centres["x"] - centres["x"].mean(), y=centres["y"] - centres["y"].mean(), size=3)
    return Section(
        key="image",
        title="σ from the image",
        caption=f"It gives σ = {number(findings.tables['solution']['sigma'].iloc[0])} {parts.length}. "
        "Each pixel's counts are dealt at random among its four quarters, and σ is the scatter of the "
        "resulting centres (Fig. S11). It leaves out segmentation and tracking errors, which are usually larger.",
        figure=Figure([*panels, field_panel([offsets], parts.length, "Centres, about their mean")], columns=2),
    )


def _constraints(fits: pd.DataFrame, parts: Parts) -> Section:
    return Section(
        key="constraints",
        title="Term-wise bounds, tight bounds and equality constraints",
        caption="The narrower the bounds, the more readily J differs from zero, also by chance.",
        table=parts.table(fits, {"constraints": "Constraints", **FIT}),
        folded=True,
    )


def _consistency(checks: pd.DataFrame, parts: Parts) -> Section:
    layers: list[Layer] = [Rule(y=0, colour=GREY)]
    components = list(dict.fromkeys(checks["component"].tolist()))
    for colour, name, own in parts.by_zone(checks):
        x = np.arange(len(own)) + 0.6 * ((colour + 0.5) / len(parts.zones) - 0.5)
        layers.append(
            Points(x=x, y=own["data"], y_interval=(own["low"], own["high"]), colour=colour, name=name or "data")
        )
        layers.append(Points(x=x, y=own["model"], colour=INK, hollow=True, size=10, name="model"))
    tested = checks[checks["low"].notna()]
    inside = int(((tested["low"] <= tested["model"]) & (tested["model"] <= tested["high"])).sum())
    result = f" The model lies within the data's 95% interval for {inside} of {len(tested)}." * bool(len(tested))
    axis = Axis("Component of M", ticks=components, limits=(-0.5, len(components) - 0.5))
    columns = {"component": "Component", "data": "Data", "low": "Low", "high": "High", "model": "Model"}
    return Section(
        key="consistency",
        title="Consistency: a moment that was not fitted",
        caption="How correlation and polarization vary together between frames (Fig. S3)." + result + parts.note,
        figure=Figure([Panel(layers=layers, x=axis, y=Axis("⟨CM⟩ − ⟨C⟩⟨M⟩"))], panel_height=280),
        table=parts.table(checks, columns),
        folded=True,
    )
