"""The second-order tests: what is coupled to what, what comes first, and whether cells are handed."""

from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.couplings.second_order import MEASUREMENTS, SecondOrderOptions, second_order
from amoeboid.analysis.inference import CHIRALITY
from amoeboid.analysis.result import Findings
from amoeboid.views.couplings import lab_frame as tracks_only_tests
from amoeboid.views.effects import (
    MOST_ROWS,
    TOO_FEW,
    about_cells,
    effects_figure,
    evidence,
    none_established,
    too_small,
)
from amoeboid.views.headed import TESTED, headed, with_interval
from amoeboid.views.page import Analysis, Page, Section
from amoeboid.views.words import capitalised, count, listed, uncapitalised

LISTED = 2
TITLES: dict[object, str] = {0: "Couplings along the axis", 1: "Sideways couplings", 2: "Couplings of flattening"}
FRONT_SHAPES = ("s30", "s31", "c3_even", "c3_odd")
GEOMETRY = (
    "In shapes from outlines or surfaces, stretch goes with front narrowing, and tilt with bend, by geometry alone: "
    "a coupling within either pair need not be the cells' doing."
)


def present(findings: Findings, options: SecondOrderOptions) -> Page:
    tests = findings.tables["tests"]
    if "effect_size" in tests:
        return _of_tracks_alone(findings, options)
    handed, cells = findings.tables[CHIRALITY], findings.drawings["cells"]
    if tests.empty and handed.empty:
        return Page(headline="The chosen sectors have no pair of variables to test in these data.")
    headline, *details = _sentences(tests, "effect", options.alpha, options.min_effect)
    if any(name in quantity for quantity in tests["quantity"].tolist() for name in FRONT_SHAPES):
        details.append(GEOMETRY)
    if np.isfinite(handed["p"].to_numpy(float)).any():
        found = _strongest(handed, "effect")
        tested = count(int(handed["p"].notna().sum()), "test")
        details.append(f"Cells are chiral: {found[0]}" if found else f"No chirality was found ({tested}).")
    # A section per sector, so that ticking one off draws nothing again.
    groups = [(f"tests-{m}", f"{TITLES[m]} (m = {m})", own) for m, own in tests.groupby("m")]
    sections = [
        Section(
            key=key,
            title=title,
            caption=_caption(table) + " Dashed lines mark the least effect.",
            figure=effects_figure(table, cells, options.min_effect),
            table=_table(table),
            folded=key == CHIRALITY and not table["significant"].any(),
        )
        for key, title, table in (*groups, (CHIRALITY, "Chirality", handed))
        if len(table)
    ]
    return Page(headline=headline, details=details, sections=sections)


def _of_tracks_alone(findings: Findings, options: SecondOrderOptions) -> Page:
    tests = findings.tables["tests"]
    measured = (tests["family"] == MEASUREMENTS).to_numpy()
    page = tracks_only_tests.present(replace(findings, tables={**findings.tables, "tests": tests[~measured]}), options)
    if not measured.any():
        return page
    tests = tests[measured]
    headline, *details = _sentences(tests, "effect_size", options.alpha, None)
    if tests["p"].notna().any():
        headline = f"{capitalised(listed([*options.measurements, 'speed']))}: {uncapitalised(headline)}"
        leading = tests["reading"][tests["significant"]].str.contains(" leads ").any()
        details += ["None of them is shown to come before another."] * (not leading)
    section = Section(
        key=MEASUREMENTS,
        title="Measurements and speed",
        caption=_caption(tests),
        figure=effects_figure(tests, findings.drawings["cells"], None, size="effect_size"),
        table=_table(tests),
    )
    return Page(headline=headline, details=[*details, page.headline, *page.details], sections=[section, *page.sections])


def _sentences(tests: pd.DataFrame, size: str, alpha: float, least_effect: float | None) -> list[str]:
    tested, significant = int(tests["p"].notna().sum()), tests["significant"].to_numpy(bool)
    if not tested:
        return [TOO_FEW]
    cells, found = count(int(tests["cells"].max()), "cell"), _strongest(tests, size)
    if found:
        verb = "is" if significant.sum() == 1 else "are"
        large = "" if least_effect is None else " and large enough to matter"
        sentences = [f"{significant.sum()} of {count(tested, 'coupling')} {verb} significant{large} ({cells})."]
        sentences += [capitalised(sentence) for sentence in found]
    else:
        sentences = [none_established(count(tested, "coupling"), cells)]
    if ordered := sum(name.startswith("L(") for name in tests["quantity"][significant]):
        momenta = "one finding, an angular momentum" if ordered == 1 else f"{ordered} findings, the angular momenta"
        sentences.append(f"The movies would look different run backwards: one variable leads another in {momenta} L.")
    return sentences if least_effect is None else [*sentences, *too_small(tests, alpha, least_effect)]


def _strongest(tests: pd.DataFrame, size: str) -> list[str]:
    rows = np.flatnonzero(tests["significant"].to_numpy(bool))
    rows = rows[np.argsort(-np.abs(tests[size].to_numpy(float)[rows]), kind="stable")[:LISTED]]
    return [
        f"{row['reading']}: {row['quantity']} has {evidence(row, size)}." for row in (tests.iloc[row] for row in rows)
    ]


def _table(tests: pd.DataFrame) -> pd.DataFrame:
    return headed(tests, {**TESTED, **with_interval("estimate", "Normalised value"), "value": "Value, in frames"})


def _caption(tests: pd.DataFrame) -> str:
    caption = "Labels read the measured sign, and 'with' is to the same side for sideways variables."
    if any("or noise" in reading for reading in tests["reading"].tolist()):
        caption += " 'Or noise' marks what a measurement error in both could cause."
    caption += f" Bars are 95% intervals, not corrected. {about_cells(tests)}"
    return caption + (f" The first {MOST_ROWS} of {len(tests)} are drawn." if len(tests) > MOST_ROWS else "")


SECOND_ORDER = Analysis(
    name="second-order",
    title="Tests",
    question="Is motion directed, persistent or handed, and which changes of shape and speed come first?",
    options=SecondOrderOptions,
    compute=second_order,
    present=present,
)
