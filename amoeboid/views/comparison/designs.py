"""Two factors and doses: the verdict in words, and the conditions as lines."""

from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis.comparison import INTERACTION, MAIN, TREND, TRENDS, CompareOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.comparison.compared import glossary, shown
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Layer, Line, Panel, Points
from amoeboid.views.headed import headed
from amoeboid.views.page import Section
from amoeboid.views.words import adjusted, capitalised, count, interval, listed, number

MOST_TOLD, MOST_LINES, MOST_PANELS = 4, 4, 6


def design_table(findings: Findings) -> pd.DataFrame | None:
    return findings.tables.get("trend", findings.tables.get("factors"))


def design_answer(rows: pd.DataFrame, findings: Findings, options: CompareOptions) -> list[str]:
    """The first sentence is the verdict. There are none if nothing could be tested."""
    doses = "trend" in findings.tables
    lead = rows[(rows["term"] == (TREND if doses else INTERACTION)) & rows["p"].notna()]
    source = findings.tables["layout"]["source"].iloc[0]
    origin = f"{'Doses' if doses else 'The two factors'} were taken from {source}, as the figure shows."
    if lead.empty or options.unit != "repeat":
        return []
    found, words = _largest(lead[lead["significant"]]), listed(list(lead["words"].unique()), " or ")
    if len(found):
        verdict = listed([_finding(row, findings) for row in found.head(MOST_TOLD).itertuples()], "; ", "; ")
        verdict += f"; and {len(found) - MOST_TOLD:,} more in the table" * (len(found) > MOST_TOLD)
    elif doses:
        verdict = f"no trend of {words} with dose is established"
    else:
        verdict = f"the two factors are not shown to interact in {words}"
    others = _largest(rows[rows["significant"] & ~rows.index.isin(found.index)])
    told = pd.concat([found.head(2) if len(found) else _largest(lead).head(1), others.head(MOST_TOLD)])
    sentences = [f"{capitalised(verdict)} ({count(int(lead['n'].min()), 'repeat')}).", origin]
    sentences[1:1] = [_sentence(row, findings) for row in told.itertuples()]
    if not doses and (lead["scale"] == "log").any():
        sentences.append("Effects count as ratios: a half and a half that make a quarter are no interaction.")
    return sentences


def _largest(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("estimate", key=np.abs, ascending=False, kind="stable")


def _size(row: Any, findings: Findings) -> str:
    return (
        f"{number(abs(row.percent), 2)}%"
        if row.scale == "log"
        else shown(row, findings).change.value(abs(row.estimate))
    )


def _subject(row: Any) -> str:
    if row.term == MAIN:
        return f"{row.level} against {row.against}, over the other factor"
    if row.term == INTERACTION:
        return f"the effect of {row.level} (against {row.against}) in {row.within}, against that in {row.beside}"
    against = f", against that of {row.against}" * (row.term == TRENDS)
    return f"the trend{f' of {row.series}' * bool(row.series)} from {row.lowest} to {row.highest}{against}"


def _finding(row: Any, findings: Findings) -> str:
    if row.term == TREND:
        change, of = "rises" if row.estimate > 0 else "falls", f" of {row.series}" * bool(row.series)
        return f"{row.words} {change} with the dose{of}, by {_size(row, findings)} from {row.lowest} to {row.highest}"
    values = findings.tables["layout"].set_index(["series", "level"])[row.measure]

    def effect(where: str) -> str:
        before, after = values[where, row.against], values[where, row.level]
        size = (
            f"{number(100 * (after / before - 1), 2)}%"
            if row.scale == "log"
            else shown(row, findings).change.value(after - before)
        )
        return f"{'+' * bool(after > before)}{size} in {where}"

    return f"the factors interact: {row.level} changes {row.words} by {effect(row.beside)}, but by {effect(row.within)}"


def _sentence(row: Any, findings: Findings) -> str:
    scale = shown(row, findings).change
    size = f"{scale.value(row.estimate)} ({scale.interval(row.low, row.high)}"
    if row.scale == "log":
        size = f"{number(row.percent, 2)}% ({interval(row.percent_low, row.percent_high)}%"
    size = f"{'+' * bool(row.estimate > 0)}{size}; {adjusted(row.p_adjusted)})"
    return f"{capitalised(row.words)}, {_subject(row)}: {size}."


def design_section(rows: pd.DataFrame, findings: Findings) -> Section:
    layout, doses, names = findings.tables["layout"], "trend" in findings.tables, glossary(findings)
    measures, lines = rows["measure"].unique().tolist(), layout["series"].unique().tolist()
    if doses:
        clearest = rows[rows["term"] == TREND].sort_values("p", kind="stable").drop_duplicates(["measure", "series"])
        drawn = [(row["measure"], [row["series"]]) for _, row in clearest.head(MOST_PANELS).sort_index().iterrows()]
    else:
        drawn = [(measure, lines[:MOST_LINES]) for measure in measures[:MOST_PANELS]]
    panels = [_panel(findings, measure, own, doses) for measure, own in drawn]
    caption = "Lines join the conditions' means, and small points are repeats. "
    caption += (
        "The trend is the change along a line through the doses, spaced evenly by rank."
        if doses
        else "Lines that are not parallel show an interaction."
    )
    if (len(clearest) > MOST_PANELS) if doses else (len(lines) > MOST_LINES):
        caption += " The table has those that are not drawn."
    factor = np.where(rows["scale"] == "log", np.nan, [names[name].change.factor for name in rows["measure"]])
    numbers = {
        column: (rows[column] * factor).fillna(rows[percent])
        for column, percent in (("estimate", "percent"), ("low", "percent_low"), ("high", "percent_high"))
    }
    table = rows.assign(
        **numbers,
        what=[capitalised(_subject(row)) for row in rows.itertuples()],
        measure_unit=np.where(rows["scale"] == "log", "%", [names[name].change.unit for name in rows["measure"]]),
    )
    headings = {"words": "Measure", "what": "What", "estimate": "Change", "low": "Low", "high": "High"}
    headings |= {"measure_unit": "Unit", "p_adjusted": "Adjusted p", "significant": "Significant", "n": "n"}
    return Section(
        key="trend" if doses else "factors",
        title="Over the doses" if doses else "The two factors",
        caption=caption,
        figure=Figure(panels, columns=min(len(panels), 2), panel_height=300),
        table=headed(table, headings | {"reason": "No verdict because"}),
    )


def _panel(findings: Findings, measure: str, lines: list[str], doses: bool) -> Panel:
    layout, (words, scale, _) = findings.tables["layout"], glossary(findings)[measure]
    layout = layout[layout["series"].isin(lines)].sort_values("step")
    levels, layers = pd.Index(layout["level"].unique()), list[Layer]()
    for variant, name in enumerate(lines):
        own = layout[layout["series"] == name]
        own = own.assign(x=levels.get_indexer(own["level"]) + 0.06 * (variant - (len(lines) - 1) / 2))
        repeats = findings.tables["replicates"].merge(own[["condition", "x"]])
        means: dict[str, Any] = {"x": own["x"], "y": own[measure] * scale.factor, "colour": INK, "variant": variant}
        layers += [
            Points(
                x=repeats["x"],
                y=repeats[measure] * scale.factor,
                colour=GREY,
                variant=variant,
                labels=repeats["replicate"].tolist(),
            ),
            Line(**means),
            Points(**means, size=11, name="" if doses else name, labels=own["condition"].tolist()),
        ]
    zero = Line(x=[-0.5, len(levels) - 0.5], y=[0, 0], colour=GREY, width=0.5)
    x = Axis("Dose" * doses, ticks=levels.tolist())
    return Panel(layers=[zero, *layers], title=lines[0] * doses, x=x, y=Axis(scale.titled(words)))
