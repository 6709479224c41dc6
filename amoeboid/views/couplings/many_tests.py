"""Hundreds or thousands of tests, as a few sentences and a plot of the clearest."""

from dataclasses import replace
from textwrap import fill

import numpy as np
import pandas as pd

from amoeboid.analysis.couplings import FAMILIES, ManyTestsOptions
from amoeboid.analysis.data import Array
from amoeboid.analysis.inference import CHIRALITY
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing.figure import Figure
from amoeboid.views.effects import TOO_FEW, about_cells, effects_figure, evidence, none_established, too_small
from amoeboid.views.headed import TESTED, Headings, headed, with_interval
from amoeboid.views.page import Section
from amoeboid.views.words import Scale, capitalised, count

NOTHING_TO_TEST = "The chosen sectors have no such quantity in these data."
LISTED = 2
LABEL_WIDTH, SECOND_LINE = 46, 14  # letters, pixels
EXPLAINED = 0.3  # the share from which the shape map is a serious explanation
COLUMNS: Headings = {
    **TESTED,
    "agreeing": "Cells with that sign",
    "family": "Family",
    **with_interval("estimate", "Normalised value"),
    "value": "Value, in frames",
    "t": "t",
    "t_paper": "Paper's t",
    "shape_map": ("From the shape map", Scale("%", 100)),
    "measurement_error": ("From measurement error", Scale("%", 100)),
}


def size_column(tests: pd.DataFrame) -> str:
    """`effect` if the least effect applies, and `effect_size` if p alone decides."""
    return "effect" if "effect" in tests else "effect_size"


def matching(table: pd.DataFrame, wanted: str | None) -> pd.DataFrame:
    """The rows whose name or reading has each of the words in `wanted`."""
    if not wanted:
        return table
    text = (table["quantity"] + " " + table["reading"]).str.lower()
    return table[np.all([text.str.contains(word, regex=False) for word in wanted.lower().split()], axis=0)]


def summary(tests: pd.DataFrame, options: ManyTestsOptions, noun: str, meaning: str) -> list[str]:
    """The verdict, the largest findings, and what fell short."""
    found = map(capitalised, strongest(tests, LISTED))
    return [verdict(tests, options, noun, meaning), *found, *too_small(tests, options.alpha, options.min_effect)]


def verdict(tests: pd.DataFrame, options: ManyTestsOptions, noun: str, meaning: str) -> str:
    """How many tests are findings. `meaning` is what a finding would say of the cells."""
    tested, significant = int(tests["p"].notna().sum()), int(tests["significant"].sum())
    if not tested:
        return TOO_FEW if len(tests) else NOTHING_TO_TEST
    among, cells = count(tested, noun), count(int(tests["cells"].max()), "cell")
    if not significant:
        return none_established(among, cells)
    found = f"{significant:,} of {among} {'is' if significant == 1 else 'are'} significant"
    if firm(tests, options).any():
        return f"{meaning}: {found} ({cells})."
    families = tests["family"].nunique()
    return f"Borderline: {found}, but not once all {families} families of tests are allowed for ({cells})."


def firm(tests: pd.DataFrame, options: ManyTestsOptions) -> Array:
    """Each family spends the whole level, so a verdict on all of them needs more than one narrow pass."""
    adjusted = tests["p_adjusted"].to_numpy() * tests["family"].nunique()
    return tests["significant"].to_numpy(bool) & (adjusted <= options.alpha)


def strongest(tests: pd.DataFrame, most: int) -> list[str]:
    """The largest findings, with third-order trends and what the shape map could explain last."""
    size, rows = size_column(tests), np.flatnonzero(tests["significant"].to_numpy(bool))
    last = tests["shape_map"].to_numpy() > EXPLAINED if "shape_map" in tests else tests["family"] == FAMILIES[3]
    rows = rows[np.lexsort((-np.abs(tests[size].to_numpy(float)[rows]), np.asarray(last)[rows]))[:most]]
    return [
        f"{row['reading']}: {evidence(row, size)}; {row['agreeing']:,} of {count(row['cells'], 'cell')} have that sign."
        for row in (tests.iloc[row] for row in rows)
    ]


def chirality_sentences(findings: Findings) -> list[str]:
    handed = findings.tables[CHIRALITY]
    if found := strongest(handed, 1):
        return [f"Cells are chiral. {capitalised(found[0])}"]
    tested = int(handed["p"].notna().sum())
    return [f"No chirality was found ({count(tested, 'test')})."] if tested else []


def effects_section(
    everything: pd.DataFrame,
    findings: Findings,
    options: ManyTestsOptions,
    *,
    key: str,
    title: str,
    note: str,
    axis_title: str = "Effect size (no unit)",
    minor: bool = False,
) -> list[Section]:
    """Findings first and by size, the rest by p. A `minor` section is folded unless it has a finding."""
    if everything.empty:
        return []
    tests, size = matching(everything, options.containing), size_column(everything)
    significant = tests["significant"].to_numpy(bool)
    within = np.where(significant, -np.abs(tests[size].to_numpy(float)), tests["p"].to_numpy(float))
    tests = tests.iloc[np.lexsort((within, ~significant))]
    shown = tests.head(options.rows)
    if "shape_map" in shown and (doubtful := shown["significant"] & (shown["shape_map"] > EXPLAINED)).any():
        shown = shown.assign(reading=shown["reading"].mask(doubtful, "† " + shown["reading"]))
        note += " † marks a finding that may come from the way shape is measured; the answer above quotes others first."
    caption = f"{len(shown)} of {count(len(everything), 'test')}"
    caption += f" ({len(tests):,} match the filter)" if options.containing else ""
    caption += f": the largest findings, then those with the smallest p. {note} Bars are 95% intervals, not corrected "
    caption += f"for that choice. {about_cells(everything)}"
    least, cells = options.min_effect if size == "effect" else None, findings.drawings["cells"]
    figure = effects_figure(shown, cells, least, size=size, axis_title=axis_title, symbols=False)
    section = Section(
        key=key,
        title=title,
        caption=caption + " Dashed lines mark the least effect." * bool(least),
        figure=figure and _on_two_lines(figure),
        table=headed(tests, COLUMNS),
        folded=minor and not everything["significant"].any(),
    )
    return [section]


def _on_two_lines(figure: Figure) -> Figure:
    """Labels of three or four variables would otherwise leave no room for the plot."""
    (panel,) = figure.panels
    ticks = [fill(tick, max(LABEL_WIDTH, len(tick) // 2 + 12)) for tick in panel.y.ticks or ()]
    panel = replace(panel, y=replace(panel.y, ticks=ticks))
    return replace(figure, panels=[panel], panel_height=figure.panel_height + SECOND_LINE * len(ticks))


def chirality_section(findings: Findings, options: ManyTestsOptions) -> list[Section]:
    mirror = "A mirror reverses these, so a finding means that cells are left- or right-handed."
    handed = findings.tables[CHIRALITY]
    return effects_section(handed, findings, options, key=CHIRALITY, title="Chirality", note=mirror, minor=True)
