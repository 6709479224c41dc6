"""The second-order page for tracks alone: drift, persistence, anisotropy and circling."""

import math
from typing import Any

import pandas as pd

from amoeboid.analysis import Options, Units
from amoeboid.analysis.collective import FLOCK
from amoeboid.analysis.couplings.second_order import MEASUREMENTS, SHAPES
from amoeboid.analysis.result import Findings
from amoeboid.views.dynamics.langevin.walk_tables import NO_SECTOR
from amoeboid.views.effects import effects_figure
from amoeboid.views.headed import CELL, LEVEL, VERDICT, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, adjusted, capitalised, count, listed, over

SMALL = 0.3  # the paper's least effect


def present(findings: Findings, options: Options) -> Page:
    tests = findings.tables["tests"]
    tests = tests[~tests["family"].isin((MEASUREMENTS, SHAPES))]
    tests = tests[tests["level"] != FLOCK]  # a warning says why
    rows = tests.to_dict("records")
    if not rows:
        return Page(headline=NO_SECTOR)
    found = [row for row in rows if row["significant"]]
    untested = [row["quantity"] for row in rows if math.isnan(row["p"])]
    absent = [row["quantity"] for row in rows if not row["significant"] and row["quantity"] not in untested]
    cells = count(max(row["cells"] for row in rows), "cell")
    if found:
        headline = _headline(found, rows, cells, options.alpha)
    elif absent:
        headline = f"The {cells} give no evidence of {_absent(rows, absent)}{_basis(rows)}."
    else:
        headline = "The tracks are too few, too short or too still to be tested."
    clearest = sorted(found, key=lambda row: row["p_adjusted_all"])
    details = [_finding(row, findings.units) for row in clearest]
    if small := [row["quantity"] for row in found if abs(row["effect_size"]) < SMALL]:
        which = "All these effects are" if len(small) == len(found) > 1 else f"The effect of {listed(small)} is"
        details.append(f"{which} small, under {SMALL}.")
    if any(row["kind"] == "drift" for row in found):
        details.append("A creeping stage or tissue also gives a drift: check objects that should lie still.")
    if found and absent:
        details.append(f"There is no evidence of {_absent(rows, absent)}{_basis(rows)}.")
    if untested and len(untested) < len(rows):
        details.append(f"The tracks are too few, too short or too still to test {listed(untested, ' or ')}.")
    drawn = tests.assign(reading="", quantity=[row["quantity"].capitalize() for row in rows])
    sections = [
        Section(
            key="effects",
            title="Effects",
            caption="Each effect with its 95% interval. Drift is the mean step over the root-mean-square step; "
            "the others are correlations, between −1 and 1. Persistence compares steps two frames apart, or more in "
            "smoothed tracks. Significance rests on p alone, whatever the size. Evidence is weak if it fails the "
            "correction over all tests together. "
            "The table has each estimate, with angles from +x towards +y.",
            figure=effects_figure(drawn, None, options),
            table=_table(tests, findings.units),
        ),
        Section(
            key="movies",
            title="Drift and anisotropy of each movie",
            caption="Angles are in degrees from +x towards +y. These p-values are not adjusted.",
            table=_table(findings.tables["movies"], findings.units),
            folded=True,
        ),
    ]
    return Page(headline=headline, details=details, sections=sections)


def _absent(rows: list[dict[Any, Any]], absent: list[str]) -> str:
    return listed(_named([row for row in rows if row["quantity"] in absent], rows), " or ")


def _named(chosen: list[dict[Any, Any]], rows: list[dict[Any, Any]]) -> list[str]:
    """In plain words. A kind of test is named once if all of its tests are among the chosen."""
    quantities = {row["quantity"] for row in chosen}
    whole = {row["kind"] for row in rows if row["m"] == 1}
    whole -= {row["kind"] for row in rows if row["quantity"] not in quantities}
    names = (row["kind"] if row["kind"] in whole else row["quantity"] + _in_xy(row, rows) for row in chosen)
    return list(dict.fromkeys(name.replace("anisotropy", "a preferred axis") for name in names))


def _in_xy(row: dict[Any, Any], rows: list[dict[Any, Any]]) -> str:
    return " in xy" * (row["m"] == 1 and any(other["m"] == 0 and other["kind"] == row["kind"] for other in rows))


def _basis(rows: list[dict[Any, Any]]) -> str:
    """That of the first test, unless it is the cells."""
    return f" ({over(rows[0]['level'], rows[0]['replicates'])})" * (rows[0]["level"] in ("repeats", "movies"))


def _table(tests: pd.DataFrame, units: Units) -> pd.DataFrame:
    scales = [Scale.of(unit, units) for unit in tests["unit"].tolist()]
    values = {name: tests[name] * [scale.factor for scale in scales] for name in ("estimate", "low", "high")}
    names = [scale.titled(name) for name, scale in zip(tests["quantity"].tolist(), scales, strict=True)]
    headings = {**CELL, "quantity": "Quantity", **with_interval("estimate", "Estimate"), **VERDICT}
    return headed(tests.assign(quantity=names, **values), {**headings, "angle": "Angle (°)", "cells": "Cells", **LEVEL})


def _headline(found: list[dict[Any, Any]], rows: list[dict[Any, Any]], cells: str, alpha: float) -> str:
    """Says flatly only what also survives the correction over all sectors together."""
    firm = _named([row for row in found if row["p_adjusted_all"] <= alpha], rows)
    weak = _named([row for row in found if row["p_adjusted_all"] > alpha], rows)
    if not firm:
        return f"The {cells} give weak evidence of {listed(weak)}."
    return f"The {cells} show {listed(firm)}." + (f" There is weaker evidence of {listed(weak)}." if weak else "")


def _finding(row: dict[Any, Any], units: Units) -> str:
    kind, estimate = row["kind"], row["estimate"]
    scale = Scale.of(row["unit"], units)
    angle = f"{row['angle']:.0f}°"
    if kind == "drift":
        particulars = f"towards {angle}, at {scale.value(estimate)}" if row["m"] else scale.value(estimate)
    elif kind == "anisotropy":
        particulars = f"axis at {angle}, anisotropy {scale.value(estimate)}"
    elif kind == "circling":
        sense = "+x towards +y" if estimate > 0 else "+y towards +x"
        particulars = f"they turn from {sense}, correlation {scale.value(estimate)}"
    else:
        particulars = f"correlation {scale.value(estimate)}"
    evidence = f"{scale.interval(row['low'], row['high'])}; {adjusted(row['p_adjusted'])}"
    evidence += f", {over(row['level'], row['replicates'])}"
    return f"{capitalised(row['reading'])}: {particulars} ({evidence})."
