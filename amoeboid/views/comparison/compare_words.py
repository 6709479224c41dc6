"""The verdict of a comparison in words."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis.comparison import CompareOptions
from amoeboid.analysis.motility import MEASURES
from amoeboid.analysis.result import Findings
from amoeboid.views.comparison.compared import measure_words, shown
from amoeboid.views.words import adjusted, capitalised, count, listed, number, p_value

MOST_SENTENCES = 3
MOST_HEADLINED, MOST_NAMED = 5, 50
# These rise (1) or fall (−1) with speed, even if nothing else changes.
_DISTANCES = ("displacement", "diffusion_coefficient", "diffusion_xy", "diffusion_z", "model_diffusion")
WITH_SPEED = dict.fromkeys(("speed_xy", "speed_z", *_DISTANCES), 1) | {"arrest_coefficient": -1}
# What cells do when a measure is higher, and when it is lower.
READINGS = {
    "speed": ("are {size} faster", "are {size} slower"),
    "speed_xy": ("are {size} faster in xy", "are {size} slower in xy"),
    "speed_z": ("are {size} faster along z", "are {size} slower along z"),
    "arrest_coefficient": ("pause more", "pause less"),
    "turning_angle": ("turn more", "turn less"),
    "direction_autocorrelation": ("turn less", "turn more"),
    "fmi_along": ("move more towards the cue", "move less towards the cue"),
    **dict.fromkeys(_DISTANCES, ("get further", "get less far")),
    **dict.fromkeys(
        ("straightness", "msd_exponent", "persistence_time"), ("are more persistent", "are less persistent")
    ),
}


def measures_listed(rows: pd.DataFrame) -> str:
    return listed(list(rows["words"].unique()))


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
        what = f" in {measures_listed(tested)}" * (tested["measure"].nunique() == 1)
        return f"No difference{what} between {subject} is established ({basis})."
    if options.unit != "repeat":
        return (
            f"These {options.unit}s of {subject} differ in {measures_listed(found)}; repeats were not tested ({basis})."
        )
    if pairs == 1:
        claim = f"cells {_plainly(found, findings)}"
        if found["words"].str.startswith("share of cells").all():
            claim = claim.replace("cells have", "has", 1).replace(" have a ", " a ")
        return f"Compared with {first['first']}, {first['second']} {claim} ({basis})."
    leading = found["measure"] == found["measure"].iloc[0]
    clauses = (
        f"{measures_listed(found[leading])} differs in {_named(found[leading], findings, options, MOST_HEADLINED)}"
    )
    if len(rest := found[~leading]):
        clauses += f"; some also differ in {measures_listed(rest)}"
    scope = f"of {pairs:,} conditions against {options.control}, " * bool(options.control)
    return f"{capitalised(scope + clauses)}, with {basis}."


def _plainly(found: pd.DataFrame, findings: Findings) -> str:
    """What the second condition's cells do. A measure with no plain reading is left to the table, if others have."""
    readings, others = [], []
    for row in list[Any](found.itertuples()):
        (words, scale, change), lower = shown(row, findings), bool(row.difference < 0)
        size = change.value(abs(row.difference)) if np.isnan(row.percent) else f"{number(abs(row.percent), 2)}%"
        if row.measure in READINGS:
            readings.append(READINGS[row.measure][lower].format(size=size))
        elif row.kind == "share":
            values = f"{scale.value(row.mean_second)} against {scale.value(row.mean_first)}"
            readings.append(f"have a {'smaller' if lower else 'larger'} {words}, {values}")
        elif row.measure in MEASURES:
            others.append(words)
        else:
            readings.append(f"have a {size} {'lower' if lower else 'higher'} {words}")
    if not readings:
        return f"differ in {listed(others)}"
    return listed([*dict.fromkeys(readings), *[f"differ in {count(len(others), 'more measure')}"] * bool(others)])


def repeats_needed(findings: Findings, options: CompareOptions) -> list[str]:
    """For the first measure."""
    rows, first = findings.tables["repeats_needed"], findings.tables["comparison"].iloc[0]
    rows = rows[(rows["measure"] == first["measure"]) & (rows["change"] == options.planned_change)]
    if rows.empty or options.unit != "repeat" or np.isnan(first["p"]):
        return []
    repeats, low, high = (
        "over 1,000" if np.isnan(own) else f"{own:.0f}" for own in rows.iloc[0][["repeats", "low", "high"]]
    )
    change = f"{options.planned_change:g}{' points' if first['kind'] == 'share' else '%'}"
    return [
        f"With this spread between repeats, finding a fall in {first['words']} by {change} takes about {repeats} "
        f"repeats ({low} to {high})."
    ]


def between_groups(findings: Findings) -> list[str]:
    """How the groups differ from each other within each condition."""
    rows = findings.tables.get("between_groups")
    found = _found(rows)[0] if rows is not None else rows
    pairs = [] if found is None else list[Any](found.groupby(["condition", "first", "second"], sort=False))
    return [
        f"In {condition}, compared with “{first}”, the cells in “{second}” {_plainly(own, findings)}."
        for (condition, first, second), own in pairs[:MOST_HEADLINED]
    ]


def details(findings: Findings, options: CompareOptions, many: bool) -> list[str]:
    comparison = findings.tables["comparison"]
    (found, following), lead = _found(comparison), comparison[comparison["measure"] == comparison["measure"].iloc[0]]
    sentences = []
    if not many:
        told = pd.concat([ranked(lead).head(1), found.sort_values("p"), lead.head(2)]).drop_duplicates()
        sentences += [_sentence(row, findings) for row in told.head(MOST_SENTENCES).itertuples()]
    elif not lead["significant"].any() and lead["difference"].notna().any():
        largest = _named(lead.dropna(subset="difference"), findings, options, MOST_SENTENCES, rest=False)
        sentences += [f"The largest changes in {measures_listed(lead)}, none of them established: {largest}."]
    for place, (name, rows) in enumerate(found.groupby("measure", sort=False) if len(lead) > 1 else ()):
        if place or (len(rows) > MOST_HEADLINED and options.control):
            named = _named(rows, findings, options, MOST_NAMED)
            sentences.append(f"{capitalised(measure_words(str(name), findings))} differs in {named}.")
    if len(following):
        sentences.append(f"These differ too, in the direction that speed takes them: {measures_listed(following)}.")
    for reason, rows in comparison[comparison["reason"] != ""].groupby("reason", sort=False):
        if comparison["p"].notna().any() and (not many or rows["p"].isna().all()):
            pairs = len(rows[["first", "second"]].drop_duplicates())
            where = f" in {count(pairs, 'pair')}" * (len(lead) > 1)
            sentences.append(f"No verdict{where} on {measures_listed(rows)}. {reason}")
    return sentences + _reading(comparison, lead, options, many)


def _found(comparison: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The significant rows: those that say something of their own, and those that go with a change of speed."""
    found = comparison[comparison["significant"]]
    pair = [name for name in ("condition", "first", "second") if name in found]
    speed = found[pair].merge(found[found["measure"] == "speed"], how="left")["difference"].to_numpy()
    follows = found["measure"].map(WITH_SPEED).astype(float) * found["difference"] * speed > 0
    return found[~follows], found[follows]


def _named(rows: pd.DataFrame, findings: Findings, options: CompareOptions, most: int, rest: bool = True) -> str:
    """The conditions of one measure's rows, largest change first. Without a control, the fewest that cover them."""
    scale, in_percent = shown(rows.iloc[0], findings).change, size_of(rows) == "percent"
    left, names = list(ranked(rows).itertuples()), []

    def change(row: Any, name: str) -> str:
        own, other = (row.mean_second, row.mean_first)[:: 1 if name == row.second else -1]
        size = f"{number(100 * (own / other - 1), 2)}%" if in_percent and other else scale.value(own - other)
        return "+" * bool(own > other) + size

    if options.control or not rest:
        against = "" if options.control else " against {}"
        names = [f"{row.second} ({change(row, row.second)}{against.format(row.first)})" for row in left]
    while left and rest and not options.control:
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
    (_, scale, of_change), words = shown(row, findings), capitalised(measure_words(row.measure, findings))
    values = f"{scale.value(row.mean_first)} in {row.first} and {scale.value(row.mean_second)} in {row.second}"
    change = of_change.value(row.difference)
    if not np.isnan(row.percent):
        change = f"{number(row.percent, 2)}%, or {change}"
    test = "not tested"
    if not np.isnan(row.p):
        kind = f"{row.test} {'t-test' if row.variance == 'own' else 'test'}{' of logarithms' * (row.scale == 'log')}"
        test = f"{of_change.interval(row.low, row.high)}; {kind}, {p_value(row.p)}, {adjusted(row.p_adjusted)}"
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
        others = count(tests, "test") if tests > 1 else "the other tests"
        sentences.append(f"Significant alone, but not after correcting for {others}: {measures_listed(near)}.")
    if tests and not comparison["significant"].any():
        sentences.append(
            "A difference that is not established may still exist: its interval says how large it could be."
        )
    return sentences
