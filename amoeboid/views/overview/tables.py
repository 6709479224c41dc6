"""The Overview's table: in words for a glance, and in numbers to sort and export."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.motility import OK
from amoeboid.analysis.overview import EARLY, IN_ALL_REPEATS, PENDING, ROWS, SLOWER
from amoeboid.analysis.result import Findings
from amoeboid.views.page import Glance
from amoeboid.views.words import Scale, adjusted, number, time_scale

MOST_COLUMNS = 4  # conditions that stand side by side
MOST_VERDICTS = 3
WAITING = "…"
BY_CHANCE = ". Each is tested alone, so some pass by chance"
QUANTITIES = {quantity.name: quantity for quantity in ROWS}
QUANTITIES[IN_ALL_REPEATS] = replace(
    QUANTITIES["speed"],
    name=IN_ALL_REPEATS,
    words="Speed of all tracks",
    meaning="Compare leaves out repeats without a partner, and evens out very unequal ones. Report the speed above it, "
    "which is what was tested.",
    compared="",
)
STATUS_WORDS = {
    PENDING: WAITING,
    "unresolved": "not resolved",
    "still": "cells do not move",
    "misfit": "the model does not fit",
    "unsafe links": "unsafe links",
    "mixed dimensions": "movies are too unlike",
    "failed": "no fit",
}


def glance(rows: pd.DataFrame, findings: Findings) -> Glance:
    conditions, sources = (
        rows["condition"].unique().tolist(),
        findings.drawings["sources"].set_index("source")["status"],
    )
    many, compared = len(conditions) > MOST_COLUMNS, sources.get("compare") in (OK, PENDING)
    lines, pages = [], []
    for name, own in rows.groupby("quantity", sort=False):
        quantity, units = QUANTITIES[str(name)], [unit for unit in own["unit"].unique() if unit]
        if many and not quantity.usual and (own["status"] == OK).mean() < 0.5:
            continue  # the table of each condition has it
        worded = bool((own["verdict"] != "").any())
        unit = Scale.of(units[0], findings.units).unit if len(units) == 1 and not worded else ""
        label = f"{words_of(str(name), findings)}\n{unit}".strip()
        if not many:
            cells = [_cell(row, findings.units, len(units) > 1) for row in own.itertuples()]
        else:
            cells = [_tally(own) if worded else _range(own, findings.units)]
            cells[0] += BY_CHANCE * (quantity.source == "direction" and "\n" in cells[0])
        lines.append([label, *cells, *[_difference(quantity.compared, findings)] * compared])
        pages.append(own["analysis"].iloc[0])
    columns = [f"{len(conditions):,} conditions"] if many else conditions
    leads = [""] * (1 + len(columns)) + ["compare"] * compared
    return Glance(["", *columns, *["Difference"] * compared], lines, pages, leads)


def words_of(name: str, findings: Findings) -> str:
    words = QUANTITIES[name].words
    if name == "distance":
        words += f" in {time_scale(findings.units).value(findings.drawings['motion/quoted']['time'].iloc[0])}"
    return words


def _cell(row: Any, units: Units, with_unit: bool) -> str:
    if row.verdict:
        return str(row.verdict)
    scale = Scale.of(row.unit, units)
    value, low, high = (own * scale.factor for own in (row.estimate, row.low, row.high))
    shown = scale.value(row.estimate) if with_unit else number(value)
    if row.status in (OK, EARLY):
        remarks = [f"{number(low)} to {number(high)}"] * bool(np.isfinite(low)) + [EARLY] * (row.status == EARLY)
        remarks += [SLOWER] * (row.reason == SLOWER)
        return f"{shown}\n{'; '.join(remarks)}".strip()
    bounds = [f"{side} {number(bound)}" for side, bound in (("over", low), ("under", high)) if 0 < bound < np.inf]
    remark = f"noise of {shown}" if np.isfinite(value) else ", ".join(bounds) * (row.status == "unresolved")
    return f"{STATUS_WORDS.get(row.status, row.status)}\n{remark}".strip()


def _range(rows: pd.DataFrame, units: Units) -> str:
    known = rows[rows["status"] == OK]
    if known.empty or known["unit"].nunique() > 1:
        return _tally(rows)
    low, median, high = map(
        number, known["estimate"].quantile([0, 0.5, 1]) * Scale.of(known["unit"].iloc[0], units).factor
    )
    missing = len(rows) - len(known)
    return f"median {median}\nfrom {low} to {high}" + f"; no value in {missing:,}" * bool(missing)


def _tally(rows: pd.DataFrame) -> str:
    counts = _worded(rows).replace("", "has a value").value_counts()
    if len(counts) == 1:
        return str(counts.index[0])
    if counts.iloc[:MOST_VERDICTS].sum() < len(rows) / 2:
        return "varies\nsee each condition below"
    first, *others = [f"{words} in {amount:,}" for words, amount in counts.head(MOST_VERDICTS).items()]
    rest = counts.iloc[MOST_VERDICTS:].sum()
    return f"{first}\n" + "; ".join(others + [f"others in {rest:,}"] * bool(rest))


def _worded(rows: pd.DataFrame) -> pd.Series:
    """The verdict, or why there is no value."""
    return rows["verdict"].where(rows["verdict"] != "", rows["status"].replace({OK: "", **STATUS_WORDS}))


def _difference(measure: str, findings: Findings) -> str:
    if not measure:
        return ""
    if "comparison" not in findings.tables:
        return WAITING * (measure != "fmi_along")
    comparison = findings.tables["comparison"]
    rows = comparison[comparison["measure"] == measure]
    found = rows[rows["significant"]].sort_values("p")
    # Only the change in speed is that of the values beside it.
    seen = "".join(
        f"{_size(row)}, "
        for row in rows.dropna(subset="difference").itertuples()
        if measure == "speed" and len(rows) == 1
    )
    if rows["p"].isna().all():
        return f"{seen}not tested" * (measure != "fmi_along" or len(rows) > 0)
    if found.empty:
        return f"{seen}not established" + f"\n{adjusted(rows['p_adjusted'].iloc[0])}" * (len(rows) == 1)
    clearest: Any = next(found.itertuples())
    size, p = _size(clearest), adjusted(clearest.p_adjusted)
    if len(rows) == 1:
        return f"{size}\n{p}"
    return f"in {len(found):,} of {len(rows):,} pairs\n{'clearest: ' * (len(found) > 1)}{size}, {p}"


def _size(row: Any) -> str:
    size = f"{number(row.percent, 2)}%" if np.isfinite(row.percent) else number(row.difference, 2)
    return "+" * bool(row.difference > 0) + size


def numbers_table(rows: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """A row per condition."""
    table = pd.DataFrame(index=pd.Index(rows["condition"].unique(), name="Condition"))
    for name, own in rows.set_index("condition").groupby("quantity", sort=False):
        words = words_of(str(name), findings)
        if (own["verdict"] != "").any():
            table[words] = _worded(own)
            continue
        for unit, alike in own[own["unit"] != ""].groupby("unit", sort=False):
            scale = Scale.of(str(unit), findings.units)
            for column, heading in {"estimate": words, "low": f"{words}, low", "high": f"{words}, high"}.items():
                table[scale.titled(heading)] = alike[column] * scale.factor
        if (own["status"] != OK).any():
            table[f"{words}, remark"] = _worded(own)
    if len(changes := changes_of_speed(findings)):
        against = changes.set_index("second")
        table.insert(min(3, table.shape[1]), f"Speed against {against['first'].iloc[0]} (%)", against["percent"])
        table.insert(min(4, table.shape[1]), "Adjusted p", against["p_adjusted"])
    return table.reset_index(drop=len(table) == 1)


def changes_of_speed(findings: Findings) -> pd.DataFrame:
    """The rows of the comparison, if all are against one condition."""
    if "comparison" not in findings.tables:
        return pd.DataFrame()
    rows = findings.tables["comparison"].query("measure == 'speed'")
    return rows if rows["first"].nunique() == 1 else rows.head(0)
