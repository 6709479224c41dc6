"""The page that compares conditions: the verdict in words, then its figures."""

from typing import Any

import numpy as np

from amoeboid.analysis.comparison import CompareOptions
from amoeboid.analysis.motility import MEASURES
from amoeboid.analysis.result import Findings
from amoeboid.views.comparison.compare_figures import curves_section, effects_section, measure_words, superplot_sections
from amoeboid.views.headed import headed
from amoeboid.views.motility.tables import by_measure
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, capitalised, count, duration, listed, number, p_value

MOST_SENTENCES = 3


def present(findings: Findings, options: CompareOptions) -> Page:
    comparison = findings.tables["comparison"]
    rows = list(comparison.itertuples())
    tested = [row for row in rows if not np.isnan(row.p)]
    found = sorted((row for row in tested if row.significant), key=lambda row: row.p)
    leading = [row for row in rows if row.measure == rows[0].measure]
    told = list({row.Index: row for row in (*leading[:2], *found)}.values())
    details = [_sentence(row, findings) for row in told[:MOST_SENTENCES]]
    superplots, model_superplots = superplot_sections(findings, options)
    sections = [superplots, effects_section(findings), curves_section(findings, options), _table(findings)]
    return Page(
        headline=_headline(rows, tested, found, options),
        details=[*details, *_reading(rows, tested, findings, options)],
        sections=[section for section in (*sections, model_superplots) if section is not None],
    )


def _headline(rows: list[Any], tested: list[Any], found: list[Any], options: CompareOptions) -> str:
    if not tested:
        reason = f"a single {options.unit}" if max(row.n for row in rows) < 2 else f"{options.unit}s that do not vary"
        return f"With {reason}, these data can describe a difference, but cannot show that the conditions cause it."
    sizes = sorted({row.n for row in tested if row.measure == tested[0].measure})
    paired = "paired " * all(row.test == "paired" for row in tested)
    n = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    least = "at least " * (len(sizes) == 1 and tested[0].n_first != tested[0].n_second)
    basis = f"{least}{n} {paired}{options.unit}s per condition"
    one_pair = len({(row.first, row.second) for row in rows}) == 1
    subject = f"{rows[0].first} and {rows[0].second}" if one_pair else "the conditions"
    if not found:
        return f"No difference between {subject} is established ({basis})."
    names = {row.measure for row in found}
    differing = listed([measure.words for name, measure in MEASURES.items() if name in names])
    if options.unit != "repeat":
        return f"These {options.unit}s of {subject} differ in {differing}; repeats were not tested ({basis})."
    if one_pair:
        return f"Between {subject} there is a difference in {differing} ({basis})."
    return f"Some of the conditions differ in {differing} ({basis})."


def _sentence(row: Any, findings: Findings) -> str:
    scale, words = Scale.of(row.measure_unit, findings.units), capitalised(measure_words(row.measure, findings))
    values = f"{scale.value(row.mean_first)} in {row.first} and {scale.value(row.mean_second)} in {row.second}"
    change = scale.value(row.difference)
    if not np.isnan(row.percent):
        change = f"{number(row.percent, 2)}%, or {change}"
    test = "not tested"
    if not np.isnan(row.p):
        evidence = f"{row.test} t-test, {p_value(row.p)}, adjusted {p_value(row.p_adjusted)}"
        test = f"{scale.interval(row.low, row.high)}; {evidence}"
    return f"{words}: {values}, a change of {change} ({test})."


def _reading(rows: list[Any], tested: list[Any], findings: Findings, options: CompareOptions) -> list[str]:
    """What the verdict does not say."""
    sentences = [f"Each {options.unit} counts once in these means, so they can differ from those of the other pages."]
    if options.unit == "repeat" and any(row.n < 2 for row in rows if row.measure == rows[0].measure):
        sentences.append(
            "Two dishes of one condition differ too, often by more than their cells suggest, and one repeat cannot "
            "tell that from an effect. If the movies come from independent experiments, assign them to repeats."
        )
    if near := [row for row in tested if row.p <= options.alpha and not row.significant]:
        names = ", ".join(dict.fromkeys(MEASURES[row.measure].words for row in near))
        sentences.append(f"Significant alone, but not after correcting for {count(len(tested), 'test')}: {names}.")
    if tested and not any(row.significant for row in tested):
        sentences.append(
            "A difference that is not established may still exist: its interval says how large it could be."
        )
    return sentences


def _table(findings: Findings) -> Section:
    comparison, settings = findings.tables["comparison"], next(findings.tables["settings"].itertuples())
    pairs = comparison["second"] + " − " + comparison["first"]
    one_pair = pairs.nunique() == 1

    # The verdict comes first, because a narrow window hides the last columns.
    table = by_measure(comparison, {"difference": "Difference", "low": "Low", "high": "High"}, findings.units)
    if not one_pair:
        table.insert(1, "Pair", pairs)
    verdict = {"p_adjusted": "Adjusted p", "n": "n", "significant": "Significant", "p": "p", "test": "t-test"}
    means = by_measure(comparison, {"mean_first": "In first", "mean_second": "In second"}, findings.units)
    table = table.assign(**headed(comparison, verdict | {"first": "First", "second": "Second"}), **means)
    caption = (
        f"The difference is {pairs.iloc[0] if one_pair else 'second minus first'}, with its 95% interval. "
        f"Displacement and straightness are taken over {settings.window} steps, and the MSD is fitted up to a lag of "
        f"{duration(settings.fit_lag * findings.units.per_frame, findings.units)}."
    )
    return Section(key="comparison", title="Every comparison", caption=caption, table=table)
