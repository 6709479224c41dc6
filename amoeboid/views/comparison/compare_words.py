"""The verdict of a comparison in words."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis.comparison import CompareOptions
from amoeboid.analysis.motility import MEASURES
from amoeboid.analysis.result import Findings
from amoeboid.views.words import Scale, capitalised, count, listed, number, p_value

MOST_SENTENCES = 3
MOST_HEADLINED, MOST_NAMED = 5, 50
# These rise (1) or fall (−1) with speed, even if nothing else changes.
WITH_SPEED = dict.fromkeys(("speed_xy", "speed_z", "displacement", "diffusion_coefficient", "model_diffusion"), 1) | {
    "arrest_coefficient": -1
}


def measure_words(measure: str, findings: Findings) -> str:
    """A measure's name, with the window if it has one."""
    window = f" over {findings.tables['settings']['window'].iloc[0]} steps"
    return MEASURES[measure].words + window * MEASURES[measure].windowed


def measures_listed(rows: pd.DataFrame) -> str:
    return listed([MEASURES[name].words for name in rows["measure"].unique()])


def size_of(rows: pd.DataFrame) -> str:
    """The column that tells how large one measure's differences are."""
    return "percent" if rows["percent"].notna().all() else "difference"


def ranked(rows: pd.DataFrame) -> pd.DataFrame:
    """One measure's rows, the largest first. A halving is as large as a doubling."""
    ratios = size_of(rows) == "percent"
    size = np.log((1 + rows["percent"] / 100).clip(1e-9)) if ratios else rows["difference"]
    return rows.iloc[np.argsort(-size.abs().to_numpy(), kind="stable")]


def headline(findings: Findings, options: CompareOptions) -> str:
    comparison = findings.tables["comparison"]
    tested, (found, _) = comparison[comparison["p"].notna()], _found(comparison)
    if tested.empty and comparison["n"].max() < 2:
        return (
            f"With a single {options.unit}, these data can describe a difference, but cannot show that the conditions "
            "cause it."
        )
    if tested.empty:
        reasons = " ".join(comparison["reason"].unique()).strip() or f"The {options.unit}s do not vary."
        return f"The conditions cannot be tested fairly. {reasons}"
    lead, first = tested[tested["measure"] == tested["measure"].iloc[0]], comparison.iloc[0]
    least, most = lead["n"].min(), lead["n"].max()
    n = "at least " * bool(least == most and (lead["n_first"] != lead["n_second"]).any()) + f"{least:,}"
    paired = "paired " * bool((lead["test"] == "paired").all())
    basis = f"{n}{f' to {most:,}' * bool(most > least)} {paired}{options.unit}s per condition"
    pairs = len(comparison) // comparison["measure"].nunique()
    subject = f"{first['first']} and {first['second']}" if pairs == 1 else "the conditions"
    if found.empty:
        return f"No difference between {subject} is established ({basis})."
    if options.unit != "repeat":
        return (
            f"These {options.unit}s of {subject} differ in {measures_listed(found)}; repeats were not tested ({basis})."
        )
    if pairs == 1:
        speed = found["percent"].iloc[0] if found["measure"].iloc[0] == "speed" else np.nan
        change = f": {first['second']} is {number(abs(speed), 2)}% {'faster' if speed > 0 else 'slower'}"
        change *= bool(np.isfinite(speed))
        return f"Between {subject} there is a difference in {measures_listed(found)}{change} ({basis})."
    leading = found["measure"] == found["measure"].iloc[0]
    clauses = (
        f"{measures_listed(found[leading])} differs in {_named(found[leading], findings, options, MOST_HEADLINED)}"
    )
    if len(rest := found[~leading]):
        clauses += f"; some also differ in {measures_listed(rest)}"
    scope = f"of {pairs:,} conditions against {options.control}, " * bool(options.control)
    return f"{capitalised(scope + clauses)}, with {basis}."


def details(findings: Findings, options: CompareOptions, many: bool) -> list[str]:
    comparison = findings.tables["comparison"]
    (found, following), lead = _found(comparison), comparison[comparison["measure"] == comparison["measure"].iloc[0]]
    sentences = []
    if not many:
        told = pd.concat([ranked(lead).head(1), found.sort_values("p"), lead.head(2)]).drop_duplicates()
        sentences += [_sentence(row, findings) for row in told.head(MOST_SENTENCES).itertuples()]
    elif not lead["significant"].any():
        largest = _named(lead.dropna(subset="difference"), findings, options, MOST_SENTENCES, rest=False)
        sentences += [f"The largest changes in {measures_listed(lead)}, none of them established: {largest}."]
    for place, (name, rows) in enumerate(found.groupby("measure", sort=False) if len(lead) > 1 else ()):
        if place or (len(rows) > MOST_HEADLINED and options.control):
            named = _named(rows, findings, options, MOST_NAMED)
            sentences.append(f"{capitalised(measure_words(str(name), findings))} differs in {named}.")
    if len(following):
        sentences.append(f"These differ too, in the direction that speed takes them: {measures_listed(following)}.")
    for reason, rows in comparison[comparison["reason"] != ""].groupby("reason", sort=False):
        if not many or rows["p"].isna().all():
            pairs = len(rows[["first", "second"]].drop_duplicates())
            where = f" in {count(pairs, 'pair')}" * (len(lead) > 1)
            sentences.append(f"No verdict{where} on {measures_listed(rows)}. {reason}")
    return sentences + _reading(comparison, lead, options, many)


def _found(comparison: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The significant rows: those that say something of their own, and those that go with a change of speed."""
    found = comparison[comparison["significant"]]
    speed = found[["first", "second"]].merge(found[found["measure"] == "speed"], how="left")["difference"].to_numpy()
    follows = found["measure"].map(WITH_SPEED).astype(float) * found["difference"] * speed > 0
    return found[~follows], found[follows]


def _named(rows: pd.DataFrame, findings: Findings, options: CompareOptions, most: int, rest: bool = True) -> str:
    """The conditions of one measure's rows, largest change first. Without a control, the fewest that cover them."""
    scale, in_percent = Scale.of(rows["measure_unit"].iloc[0], findings.units), size_of(rows) == "percent"
    left, names = list(ranked(rows).itertuples()), []

    def change(row: Any, name: str) -> str:
        own, other = (row.mean_second, row.mean_first)[:: 1 if name == row.second else -1]
        size = f"{number(100 * (own / other - 1), 2)}%" if in_percent and other else scale.value(own - other)
        return "+" * bool(own > other) + size

    if options.control:
        names = [f"{row.second} ({change(row, row.second)})" for row in left]
    while left and not options.control:
        name = Counter(own for row in left for own in (row.second, row.first)).most_common(1)[0][0]
        own = [row for row in left if name in (row.first, row.second)]
        left = [row for row in left if name not in (row.first, row.second)]
        usual = own[len(own) // 2]
        other = usual.first if name == usual.second else usual.second
        names.append(
            f"{name} ({change(usual, name)} against {other}" + f", one of {len(own)} pairs" * (len(own) > 1) + ")"
        )
    return listed(names[:most] + [f"{len(names) - most:,} more"] * (rest and len(names) > most))


def _sentence(row: Any, findings: Findings) -> str:
    scale, words = Scale.of(row.measure_unit, findings.units), capitalised(measure_words(row.measure, findings))
    values = f"{scale.value(row.mean_first)} in {row.first} and {scale.value(row.mean_second)} in {row.second}"
    change = scale.value(row.difference)
    if not np.isnan(row.percent):
        change = f"{number(row.percent, 2)}%, or {change}"
    test = "not tested"
    if not np.isnan(row.p):
        kind = f"{row.test} {'t-test' if row.variance == 'own' else 'test'}{' of logarithms' * (row.scale == 'log')}"
        test = f"{scale.interval(row.low, row.high)}; {kind}, {p_value(row.p)}, adjusted {p_value(row.p_adjusted)}"
    return f"{words}: {values}, a change of {change} ({test})."


def _reading(comparison: pd.DataFrame, lead: pd.DataFrame, options: CompareOptions, many: bool) -> list[str]:
    """What the verdict does not say."""
    sentences, tests = [], int(comparison["p"].count())
    if options.unit == "repeat" and (lead["n"] < 2).any():
        sentences.append(
            "Two dishes of one condition differ too, often by more than their cells suggest, and one repeat cannot "
            "tell that from an effect. If the movies come from independent experiments, assign them to repeats."
        )
    near = comparison[(comparison["p"] <= options.alpha) & ~comparison["significant"]]
    if len(near) and not many:
        sentences.append(
            f"Significant alone, but not after correcting for {count(tests, 'test')}: {measures_listed(near)}."
        )
    if tests and not comparison["significant"].any():
        sentences.append(
            "A difference that is not established may still exist: its interval says how large it could be."
        )
    return sentences
