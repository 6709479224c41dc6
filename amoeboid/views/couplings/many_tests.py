"""Tests of many quantities, as a few sentences and a plot of the clearest."""

import numpy as np
import pandas as pd

from amoeboid.analysis import Array, Options
from amoeboid.analysis.couplings import ManyTestsOptions
from amoeboid.analysis.inference import CHIRALITY
from amoeboid.analysis.kinematics.moments import DRAWN_CELLS
from amoeboid.analysis.result import Findings
from amoeboid.views.effects import effects_figure
from amoeboid.views.headed import TESTED, Headings, headed, with_interval
from amoeboid.views.page import Section
from amoeboid.views.words import Scale, adjusted, capitalised, count, number

NOTHING_TO_TEST = "The chosen sectors have no such quantity in these data."
LISTED = 2
INTRICATE = "No finding has a simple reading. The table lists them."
NEGLIGIBLE = 0.1  # where p alone decides, a finding with a smaller effect is not headlined
TOO_FEW = "Too few cells: these tests compare cells, and need at least two in which the variables change."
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


def matching(table: pd.DataFrame, wanted: str | None) -> pd.DataFrame:
    """The rows whose name or reading has each of the words in `wanted`."""
    if not wanted:
        return table
    text = (table["quantity"] + " " + table["reading"]).str.lower()
    return table[np.all([text.str.contains(word, regex=False) for word in wanted.lower().split()], axis=0)]


def summary(tests: pd.DataFrame, options: Options, noun: str, meaning: str) -> list[str]:
    """The verdict, the largest findings, and what fell short."""
    found = list(map(capitalised, strongest(tests, LISTED))) or [INTRICATE] * bool(matters(tests).any())
    return [verdict(tests, options, noun, meaning), *found, *too_small(tests, options)]


def verdict(tests: pd.DataFrame, options: Options, noun: str, meaning: str) -> str:
    """How many tests are findings. `meaning` is what a finding would say of the cells, if the page is to say so."""
    tested, significant = int(tests["p"].notna().sum()), int(tests["significant"].sum())
    if not tested:
        return TOO_FEW if len(tests) else NOTHING_TO_TEST
    among, cells = count(tested, noun), tested_over(tests)
    if not significant:
        return f"None of {among} is established ({cells}). That does not rule them out."
    found = f"{significant:,} of {among} {'is' if significant == 1 else 'are'} significant"
    if not matters(tests).any():
        return f"Nothing large enough to matter is found: {found}, with an effect under {NEGLIGIBLE} ({cells})."
    if not meaning:
        return f"{found}{' and large enough to matter' * bool(tests['effect'].notna().any())} ({cells})."
    if firm(tests, options).any():
        return f"{meaning}: {found} ({cells})."
    families = tests["family"].nunique()
    return f"Borderline: {found}, but not once all {families} families of tests are allowed for ({cells})."


def tested_over(tests: pd.DataFrame) -> str:
    """The cells, and the level of replication if that is a higher one."""
    level, replicates, tracks = tests["level"].iloc[0], int(tests["replicates"].max()), int(tests["cells"].max())
    return (
        count(min(replicates, tracks), "cell")
        if level == "cells"
        else f"{count(tracks, 'track')}, tested over {replicates} {level}"
    )


def matters(tests: pd.DataFrame) -> Array:
    """The findings that are large enough to be headlined."""
    slight = np.isnan(tests["effect"].to_numpy(float)) & (np.abs(tests["effect_size"].to_numpy(float)) < NEGLIGIBLE)
    return tests["significant"].to_numpy(bool) & ~slight


def firm(tests: pd.DataFrame, options: Options) -> Array:
    """Each family spends the whole level, so a verdict on all of them needs more than one narrow pass."""
    adjusted = tests["p_adjusted"].to_numpy() * tests["family"].nunique()
    return matters(tests) & (adjusted <= options.alpha)


def quotable(tests: pd.DataFrame) -> pd.DataFrame:
    """The findings that have a plain reading: the largest first, and the `secondary` ones last."""
    order = np.lexsort((-np.abs(tests["effect_size"].to_numpy()), tests["secondary"]))
    return tests.iloc[order[(matters(tests) & tests["plain"].to_numpy(bool))[order]]]


def strongest(tests: pd.DataFrame, most: int) -> list[str]:
    return [_finding(row) for _, row in quotable(tests).head(most).iterrows()]


def _finding(row: pd.Series) -> str:
    agreeing = f"{row['agreeing']:,.0f} of {count(row['cells'], 'cell')}"
    return f"{row['reading']} (effect {number(row['effect_size'], 2)}, {adjusted(row['p_adjusted'])}, {agreeing})."


def too_small(tests: pd.DataFrame, options: Options) -> list[str]:
    small = int(((tests["p_adjusted"] <= options.alpha) & ~tests["significant"]).sum())
    passed = f"{small:,}{' more' if tests['significant'].any() else ''} passed the test"
    return [f"{passed}, but fell short of the least effect, {options.min_effect:g}."] if small else []


def about_cells(tests: pd.DataFrame, options: Options) -> str:
    """Ends the caption of a figure with single cells."""
    sample = f", a random {DRAWN_CELLS} of them" if tests["cells"].max() > DRAWN_CELLS else ""
    return (
        "The test first divides each cell's value by its own scale, so p can be smaller or larger than a bar suggests. "
        f"Grey dots are cells{sample}, and extreme ones may lie off the axis."
    ) + " Dashed lines mark the least effect." * bool(options.min_effect and tests["effect"].notna().any())


def chirality_sentences(findings: Findings) -> list[str]:
    handed = findings.tables[CHIRALITY]
    if matters(handed).any():
        return [" ".join(["Cells are chiral: left- or right-handed.", *map(capitalised, strongest(handed, 1))])]
    tested = int(handed["p"].notna().sum())
    if slight := int(handed["significant"].sum()):
        return [f"No chirality large enough to matter was found: {slight:,} passed, with an effect under {NEGLIGIBLE}."]
    return [f"No chirality (left- or right-handedness) was found in {count(tested, 'test')}."] if tested else []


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
    tests = matching(everything, options.containing)
    significant = tests["significant"].to_numpy(bool)
    within = np.where(significant, -np.abs(tests["effect_size"].to_numpy(float)), tests["p"].to_numpy(float))
    tests = tests.iloc[np.lexsort((within, ~significant))]
    shown = tests.head(options.rows)
    caption = f"{len(shown)} of {count(len(everything), 'test')}"
    caption += f" ({len(tests):,} match the filter)" if options.containing else ""
    caption += f": the largest findings, then those with the smallest p. {note} Bars are 95% intervals, not corrected "
    figure = effects_figure(
        shown, findings.drawings["cells"], options, axis_title=axis_title, symbols=False, two_lines=True
    )
    caption += f"for that choice. {about_cells(everything, options)}"
    folded = minor and not everything["significant"].any()
    return [Section(key=key, title=title, caption=caption, figure=figure, table=headed(tests, COLUMNS), folded=folded)]


def chirality_section(findings: Findings, options: ManyTestsOptions) -> list[Section]:
    mirror = "A mirror reverses these, so a finding means that cells are left- or right-handed."
    handed = findings.tables[CHIRALITY]
    return effects_section(handed, findings, options, key=CHIRALITY, title="Chirality", note=mirror, minor=True)
