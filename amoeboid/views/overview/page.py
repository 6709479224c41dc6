"""The Overview's answer, and what to report."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd

from amoeboid.analysis.motility import OK
from amoeboid.analysis.overview import PENDING, SLOWER, SOURCES, OverviewOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.comparison.compare_words import headline as compare_headline
from amoeboid.views.overview.figures import figures_section
from amoeboid.views.overview.tables import MOST_COLUMNS, QUANTITIES, glance, numbers_table
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, count, listed, number

CHANGES = {"speed": ("faster", "slower"), "persistence_time": ("more persistent", "less persistent")}
MOST_NAMED = 3  # conditions in the sentence, for each of those


def present(findings: Findings, options: OverviewOptions) -> Page:
    rows = findings.drawings["rows"]
    many = rows["condition"].nunique() > MOST_COLUMNS
    numbers = Section(
        key="overview",
        title="Each condition" if many else "The numbers",
        caption="Low and high bound a 95% interval. Beside an empty value they are bounds on it.",
        table=numbers_table(rows, findings),
        folded=not many,
    )
    return Page(
        headline=_headline(rows, findings, options),
        details=_details(rows, findings, options),
        glance=glance(rows, findings),
        sections=[figures_section(rows, findings), numbers],
    )


def _headline(rows: pd.DataFrame, findings: Findings, options: OverviewOptions) -> str:
    if rows["condition"].nunique() == 1:
        return _of_one({row.quantity: row for row in rows.itertuples()}, findings)
    return f"{_drifts(rows)} {_of_several(rows, findings, options)}".strip()


def _drifts(rows: pd.DataFrame) -> str:
    """Where migration is directed. Each condition is judged alone, so this claims no difference between them."""
    directions = rows[rows["quantity"] == "velocity_along"]
    directed = directions[directions["verdict"].str.startswith("yes, ")]
    if directed.empty:
        return ""
    if directed["verdict"].nunique() > MOST_NAMED:
        return f"Migration is directed in {len(directed):,} of {len(directions):,} conditions."
    clauses = []
    for verdict, own in directed.groupby("verdict", sort=False):
        where = listed(list(own["condition"])) if len(own) <= MOST_NAMED else count(len(own), "condition")
        everywhere = len(own) == len(directions)
        clauses.append(f"{str(verdict).removeprefix('yes, ')} in {'every condition' if everywhere else where}")
    return f"Migration is directed {listed(clauses, ', and ')}."


def _of_several(rows: pd.DataFrame, findings: Findings, options: OverviewOptions) -> str:
    sources = findings.drawings["sources"].set_index("source")
    if "compare" not in sources.index:
        return f"{_span(rows, findings)} No difference is tested here.".strip()
    if sources["status"]["compare"] == PENDING:
        return f"Comparing {count(rows['condition'].nunique(), 'condition')}…"
    if sources["status"]["compare"] != OK:
        return f"{_span(rows, findings)} {sources['reason']['compare']}".strip()
    if findings.tables["comparison"]["p"].isna().all():
        return f"{_span(rows, findings)} {_all_differences(findings, options)}".strip()
    return _differences(findings, options) or _all_differences(findings, options)


def _span(rows: pd.DataFrame, findings: Findings) -> str:
    speeds = rows[(rows["quantity"] == "speed") & rows["estimate"].notna()].sort_values("estimate")
    if len(speeds) < 2 or speeds["unit"].nunique() > 1:
        return ""
    scale = Scale.of(speeds["unit"].iloc[0], findings.units)
    slowest, fastest = (
        f"{scale.value(row['estimate'])} ({row['condition']})" for _, row in speeds.iloc[[0, -1]].iterrows()
    )
    return f"Speeds range from {slowest} to {fastest}."


def _differences(findings: Findings, options: OverviewOptions) -> str:
    """In speed and persistence, if any is established. The fewest conditions are named that account for them."""
    comparison, clauses, unnamed = findings.tables["comparison"], list[tuple[str, str, str]](), 0
    found = comparison[comparison["significant"] & comparison["percent"].notna()]
    for measure, (more, less) in CHANGES.items():
        left = list[Any](found[found["measure"] == measure].sort_values("p", kind="stable").itertuples())
        named: list[tuple[str, str, str]] = []
        while left and len(named) < MOST_NAMED:
            sides = Counter(name for row in left for name in (row.second, row.first) if name != options.control)
            name = sides.most_common(1)[0][0]
            row = min((row for row in left if name in (row.first, row.second)), key=lambda row: row.Index)
            left = [row for row in left if name not in (row.first, row.second)]
            other, factor = (row.first, 1) if name == row.second else (row.second, -1)
            change = 100 * ((1 + row.percent / 100) ** factor - 1)
            named.append((name, f"{number(abs(change), 2)}% {more if change > 0 else less}", other))
        clauses, unnamed = clauses + named, unnamed + len(left)
    if not clauses or options.unit != "repeat":
        return ""
    others = {other for _, _, other in clauses}
    parts = [
        f"{name} cells are {listed([change + f' than {other}' * (len(others) > 1) for _, change, other in own])}"
        for name in dict.fromkeys(name for name, _, _ in clauses)
        for own in [[clause for clause in clauses if clause[0] == name]]
    ]
    opening = f"Compared with {others.pop()}, " if len(others) == 1 else ""
    rest = f"; the table has {count(unnamed, 'more difference')}" * bool(unnamed)
    return f"{opening}{listed(parts, ', and ')}{rest}."


def _all_differences(findings: Findings, options: OverviewOptions) -> str:
    tables = {name.removeprefix("compare/"): own for name, own in findings.drawings.items() if "compare/" in name}
    compared: Any = SOURCES["compare"].options_under(options)
    return compare_headline(replace(findings, tables=tables), compared)


def _of_one(rows: dict[Any, Any], findings: Findings) -> str:
    def value(name: str) -> str:
        return Scale.of(rows[name].unit, findings.units).value(rows[name].estimate)

    speed, memory, direction = (rows.get(name) for name in ("speed", "persistence_time", "velocity_along"))
    assert speed and direction
    if speed.status == "still":
        return "The cells do not move: their steps are noise."
    if speed.status != OK:
        return "There is no speed: no track has points in two consecutive frames."
    if (kinds := rows.get("kinds")) and kinds.estimate > 1:
        return f"There are distinct kinds of cell: {kinds.verdict}. Together they average {value('speed')}."
    sentence = f"Cells move at {value('speed')}"
    if memory and memory.status == OK:
        longest = "up to " * (memory.reason == SLOWER)
        sentence += f" and keep their direction for {longest}{value('persistence_time')}"
    elif memory and memory.status == "confined":
        sentence += " and are confined"
    claim, _, way = direction.verdict.partition(", ")
    if way:
        return f"{sentence}, with {'weak evidence of ' * (claim != 'yes')}a drift {way}."
    return f"{sentence}{', with no evidence of a preferred direction' * (direction.verdict == 'no evidence')}."


def _details(rows: pd.DataFrame, findings: Findings, options: OverviewOptions) -> list[str]:
    """What each number is, and why some are missing."""
    sentences = ["Small print gives 95% intervals, and p after the correction for multiple tests."]
    if "comparison" in findings.tables and _differences(findings, options):
        sentences.insert(0, f"In all measures: {_all_differences(findings, options)}")
    said = set[str]()
    for name, own in rows.groupby("quantity", sort=False):
        quantity, reasons = QUANTITIES[str(name)], [reason for reason in _reasons(own) if reason not in said]
        said.update(reasons)
        if words := " ".join(filter(None, [quantity.meaning, *reasons])):
            sentences.append(f"{quantity.words.removesuffix('?')}. {words}")
    if "comparison" in findings.tables and "persistence_time" in rows["quantity"].to_numpy():
        sentences.append(
            "Differences in persistence and diffusion are tested on a fit of one time to each repeat, so their "
            "size need not be the ratio of the pooled values."
        )
    return sentences


def _reasons(rows: pd.DataFrame) -> list[str]:
    """Why values are missing, each with the conditions that it is about. Of many conditions, the commonest two."""
    limited = rows[(rows["status"] != OK) & (rows["reason"] != "")]
    about = limited.groupby("reason", sort=False)["condition"].agg(list).to_dict()
    sentences = []
    for reason, names in sorted(about.items(), key=lambda own: -len(own[1])):
        where = listed(names) if len(names) <= MOST_NAMED else count(len(names), "condition")
        sentences.append(str(reason) if len(names) == len(rows) else f"In {where}: {reason}")
    return sentences if len(rows) <= MOST_COLUMNS else sentences[:2]
