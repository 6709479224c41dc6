"""Variability: in what cells differ from each other, and whether one cell changes over time."""

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.kinematics.moments import DRAWN_CELLS
from amoeboid.analysis.result import Findings
from amoeboid.analysis.variability import MEAN_SPEED, MOVIES, SECOND_ORDER, SIZE, VariabilityOptions
from amoeboid.views.couplings.many_tests import NEGLIGIBLE, matters, tested_over
from amoeboid.views.drawing import INK, Axis, Figure, Panel, Points, Rule
from amoeboid.views.effects import effects_figure
from amoeboid.views.headed import TESTED, VERDICT, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import cells_of
from amoeboid.views.words import (
    Scale,
    adjusted,
    capitalised,
    count,
    duration,
    interval,
    listed,
    number,
    speed_scale,
)

PANELS = 6
MOST_ROWS = 30
LISTED = 2
LISTED_PAIRS = 200
IN_UNITS = ("mean", "spread", "spread_low", "spread_high")
REFERENCE = "For a mean, 1 says that cells differ from each other as much as one cell varies over time. "
SPREADS = {
    **TESTED,
    "mean": "Mean",
    "spread": "SD between cells",
    "spread_low": "SD, low",
    "spread_high": "SD, high",
    "unit": "Unit",
    "ratio": "Ratio",
    "doubt": "p raised for",
}
PAIRS = {
    "first": "Quantity",
    "second": "Paired with",
    **VERDICT,
    "p_paper": "Paper's p",
    "ratio": "Ratio",
    "scaled_covariance": "Scaled covariance",
}
OVER_TIME = (
    ("temporal", "Changes within a cell", "Fluctuations beyond the model's (1 is twice as large)"),
    ("memory", "Long memory", "Integrated autocorrelation beyond the model's (1 is twice as large)"),
)


def present(findings: Findings, options: VariabilityOptions) -> Page:
    tables = findings.tables
    tests, handed = tables["variability"], tables["chirality"]
    if tests.empty:
        return Page(headline="The chosen sectors have nothing to compare between cells in these data.")
    order = np.lexsort((-tests["effect_size"], tests["kind"] == SECOND_ORDER, ~matters(tests)))
    leading = _as_quoted(tests.iloc[order[:PANELS]], findings.units).to_dict("records")
    cells = int(tests["cells"].iloc[0])
    sample = f"A random {DRAWN_CELLS} cells" if cells > DRAWN_CELLS else "Cells"
    sections = [
        Section(
            key="cells",
            title="Cell by cell",
            caption=f"{sample} in order of their value. If all were alike, 95% of the "
            f"bars would cross the mean. Where no unit is given, any length is in {findings.units.length} and any "
            "time in frames.",
            figure=_cells_figure(leading, findings.drawings["cells"]),
        )
    ]
    spread_axis = "Spread between cells, over the reference (no unit)"
    for key, title, axis in (
        ("variability", "Spread between cells", spread_axis),
        ("chirality", "Spread of chirality", spread_axis),
        *OVER_TIME,
    ):
        if len(table := tables[key]):
            spread, symbols = axis == spread_axis, bool(table["effect"].notna().any())
            figure = effects_figure(
                table, None, options, axis_title=axis, most=MOST_ROWS, symbols=symbols, signed=not spread
            )
            cut = f" The first {MOST_ROWS} of {len(table)} are drawn." if len(table) > MOST_ROWS else ""
            sections.append(
                Section(
                    key=key,
                    title=title,
                    caption=f"{REFERENCE * spread}Bars are 95% intervals, not corrected.{cut}",
                    figure=figure,
                    table=headed(_as_quoted(table, findings.units) if spread else table, SPREADS),
                    folded=key != "variability" and not table["significant"].any(),
                )
            )
    sections += [_pairs_section(tables["pairs"])] if len(tables["pairs"]) else []
    details = [_spread_sentence(row) for row in leading if row["significant"] or row is leading[0]]
    details += _doubts(tests, options.alpha)
    details.append(_others(handed, tables["temporal"], tables["memory"]))
    window = duration(tables["windows"]["time"].iloc[0], findings.units)
    details.append(f"A difference here is one that lasts longer than {window}; it need not be permanent.")
    if tests["level"].iloc[0] != "cells":
        details.append(f"Cells are compared within their movie. Changes within cells: {tested_over(tests)}.")
    return Page(headline=_headline(tests, handed, leading, options.alpha), details=details, sections=sections)


def _as_quoted(tests: pd.DataFrame, units: Units) -> pd.DataFrame:
    """With speeds in the unit that people quote, and the `factor` that does the same for single cells."""
    speed, pace = (tests["kind"] == MEAN_SPEED).to_numpy(), speed_scale(units)
    factor = np.where(speed, pace.factor, 1)
    scaled = {name: tests[name].to_numpy() * factor for name in IN_UNITS}
    return tests.assign(**scaled, factor=factor, unit=np.where(speed, pace.unit, tests["unit"]))


def _headline(tests: pd.DataFrame, handed: pd.DataFrame, leading: list[dict], alpha: float) -> str:
    significant, cells = matters(tests), tested_over(tests).partition(",")[0]
    if not significant.any():
        if matters(handed).any():
            return f"The {cells} differ more than by chance only in chirality (left- or right-handedness)."
        if tests["significant"].any():
            return f"The {cells} differ more than by chance, but too little to matter (effect under {NEGLIGIBLE})."
        if (tests["p_adjusted"] <= alpha).any():
            return f"The {cells} differ more than by chance, but in nothing by as much as the least effect."
        if (tests["p_unchecked"][tests["doubt"] == MOVIES] <= alpha / len(tests)).any():
            return f"The {cells} differ from movie to movie, but no difference within a movie is established."
        return f"No difference between the {cells} is established. That does not show that they are alike."
    names = " and ".join(_name(row) for row in leading[: min(LISTED, significant.sum())])
    more = f" (in all, {significant.sum()} of the {len(tests)} quantities tested)" * int(significant.sum() > LISTED)
    if not (tests["p_adjusted_all"].to_numpy()[significant] <= alpha).any():
        return f"The {cells} may differ in {names}{more}, but not once all sectors are corrected together."
    return f"The {cells} differ more than by chance in {names}{more}."


def _name(row: dict) -> str:
    return "size" if SIZE.name in row["quantity"] and row["kind"] != SECOND_ORDER else row["reading"]


def _doubts(tests: pd.DataFrame, alpha: float) -> list[str]:
    """On quantities that would have passed but for a check."""
    passes = tests["p_unchecked"] * tests.groupby("family")["p"].transform("size") <= alpha
    doubted = tests[passes & (tests["doubt"] != "") & (tests["p_adjusted"] > alpha)]
    return [
        f"Tracks differ in {listed(own['reading'].tolist()[:LISTED])}, but that cannot be told from {doubt}."
        for doubt, own in doubted.groupby("doubt")
    ]


def _unit(row: dict) -> str:
    """A second-order quantity has none that could be named."""
    return "" if row["kind"] == SECOND_ORDER else row["unit"]


def _spread_sentence(row: dict) -> str:
    """Only a mean has a value worth quoting; and the spread of the logarithm of size is one in percent."""
    evidence, scale = (
        f"effect {number(row['effect_size'], 2)}, {adjusted(row['p_adjusted'])}",
        Scale(_unit(row)),
    )
    if row["kind"] == SECOND_ORDER:
        return f"Between cells, {row['reading']} varies with an {evidence}."
    if _name(row) == "size":
        ends = interval(100 * row["spread_low"], 100 * row["spread_high"])
        return f"Between cells, the radius varies by {number(100 * row['spread'], 2)}% (SD; {ends}; {evidence})."
    return (
        f"{capitalised(row['subject'])} averages {scale.value(row['mean'])}, and varies between cells by "
        f"{scale.value(row['spread'])} (SD; {interval(row['spread_low'], row['spread_high'])}; {evidence})."
    )


def _others(handed: pd.DataFrame, temporal: pd.DataFrame, memory: pd.DataFrame) -> str:
    found, absent = [], []
    for table, name in (
        (handed, "differences in chirality"),
        (temporal, "bursts or changes within a cell"),
        (memory, "correlations that outlive the model's"),
    ):
        if (large := matters(table)).any():
            found.append(f"There are {name} ({table['reading'][table['p'][large].idxmin()]}).")
        elif table["significant"].any():
            found.append(f"Any {name} are too slight to matter.")
        elif table["p"].notna().any():
            absent.append(name)
    found += [f"Not established: {'; '.join(absent)}."] * bool(absent)
    if temporal["p"].notna().any() and not temporal["significant"].any():
        found.append("The States page has a different test for calm and active spells, which can find what these miss.")
    return " ".join(found)


def _cells_figure(leading: list[dict], cells: pd.DataFrame) -> Figure:
    rows = cells.groupby("quantity", sort=False).indices
    value, error, cell = (cells[name].to_numpy() for name in ("value", "error", "cell"))
    panels = []
    for row in leading:
        own = rows[row["quantity"]][np.argsort(value[rows[row["quantity"]]])]
        y, margin = row["factor"] * value[own], row["factor"] * 1.96 * error[own]
        points = Points(
            x=np.arange(len(own)) + 1,
            y=y,
            y_interval=(y - margin, y + margin),
            labels=cell[own].tolist(),
            cells=cells_of(cells.iloc[own]),
            hollow=not row["significant"],
        )
        panels.append(
            Panel(
                layers=[Rule(y=row["mean"], colour=INK), points],
                title=capitalised(row["reading"]),
                x=Axis("Cell, by rank"),
                y=Axis(Scale(_unit(row)).titled("the cell's value")),
            )
        )
    return Figure(panels, columns=min(2, len(panels)), panel_height=260)


def _pairs_section(pairs: pd.DataFrame) -> Section:
    found = int(pairs["significant"].sum())
    order = np.lexsort((pairs["p"].to_numpy(), ~pairs["significant"].to_numpy()))
    cut = f" The first {LISTED_PAIRS} are listed." if len(pairs) > LISTED_PAIRS else ""
    return Section(
        key="pairs",
        title="Pairs of quantities",
        caption=f"For {found} of {count(len(pairs), 'pair')}, one hidden factor cannot explain how both quantities "
        f"vary between cells. The test does not show that two quantities are correlated.{cut}",
        table=headed(pairs.iloc[order[:LISTED_PAIRS]], PAIRS),
        folded=True,
    )
