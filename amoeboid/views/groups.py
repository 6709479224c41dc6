"""The page that shows how a threshold parts the cells."""

import numpy as np
import pandas as pd

from amoeboid.analysis.result import Findings
from amoeboid.views.conditions import MOST_DRAWN
from amoeboid.views.drawing import Axis, Figure, Layer, Line, Panel, Rule
from amoeboid.views.drawing.theme import group_colour
from amoeboid.views.headed import Headings, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import broken, field_panel, sample_note
from amoeboid.views.words import Scale, capitalised, count, listed, number

SHARES: Headings = {
    "condition": "Condition",
    "repeat": "Repeat",
    "group": "Group",
    "tracks": "Tracks",
    "share": ("share", Scale("%", 100)),
}


def present_cut(findings: Findings, colours: dict[str, str]) -> Page:
    """The page for `preview_cut`. `colours` are those of the conditions."""
    about = findings.drawings["about"].iloc[0]
    details = [f"{count(about['without'], 'track')} have no value, and are in no group."] * bool(about["without"])
    sections = [_histogram(findings, colours)]
    if "shares" not in findings.tables:
        headline = f"The median {about['title']} is {number(about['median'])}. Type a threshold to part the cells."
        return Page(headline=headline, details=details, sections=sections)
    shares = findings.tables["shares"]
    totals = shares.groupby("group", sort=False)["tracks"].sum()
    parts = [f"{amount:,} “{name}” ({amount / totals.sum():.0%})" for name, amount in totals.items()]
    headline = f"This parts the tracks into {listed(parts)}."
    if (several := shares["condition"].nunique() > 1) and len(empty := shares[shares["tracks"] == 0]):
        first = empty[empty["group"] == empty["group"].iloc[0]]
        where = listed(list(first["condition"])) if len(first) <= MOST_DRAWN else count(len(first), "condition")
        headline += f" None is “{first['group'].iloc[0]}” in {where}."
    details.append("A threshold parts any cells, so this does not show that there are kinds. The Kinds tab tests that.")
    tables = {name: own if several else own.drop(columns="condition") for name, own in findings.tables.items()}
    sections.append(Section(key="shares", title="Shares", table=headed(tables["shares"], SHARES)))
    sections.append(_tracks(findings, list(totals.index)))
    if "repeats" in tables:
        sections.append(Section(key="repeats", title="Shares in each repeat", table=headed(tables["repeats"], SHARES)))
    return Page(headline=headline, details=details, sections=sections)


def _histogram(findings: Findings, colours: dict[str, str]) -> Section:
    about, limits = findings.drawings["about"].iloc[0], findings.tables.get("limits", pd.DataFrame({"at": []}))
    conditions = list(findings.drawings["histogram"].groupby("condition", sort=False))
    layers: list[Layer] = []
    for name, bins in conditions[:MOST_DRAWN]:
        x, y = bins[["from", "to"]].to_numpy().ravel(), np.repeat(100 * bins["share"], 2)
        layers.append(Line(x=x, y=y, name=str(name) * (len(conditions) > 1), colour=colours.get(str(name), 0)))
    drawn = limits[limits["condition"].isin([name for name, _ in conditions[:MOST_DRAWN]])] if len(limits) else limits
    for at, own in drawn[(drawn["at"] > 0) | (not about["log"])].groupby("at"):
        alone = len(own) == 1 and len(conditions) > 1
        layers.append(Rule(x=at, **({"colour": colours[own["condition"].item()]} if alone else {})))  # type: ignore[arg-type]
    panel = Panel(layers=layers, x=Axis(capitalised(about["title"]), log=bool(about["log"])), y=Axis("Tracks (%)"))
    caption = "A value per track. Dashed lines are the thresholds."
    caption += f" The first {MOST_DRAWN} conditions are drawn." * (len(conditions) > MOST_DRAWN)
    return Section(key="histogram", title="The measure", caption=caption, figure=Figure([panel]))


def _tracks(findings: Findings, groups: list[str]) -> Section:
    paths, layers = findings.drawings["paths"], []
    for code, name in enumerate(groups):
        if len(own := paths[paths["group"] == code]):
            x, y = broken(own[["x", "y"]], own["track"]).T
            layers.append(Line(x=x, y=y, name=name, colour=group_colour(code), width=1.2))
    caption = "All movies are overlaid."
    caption += sample_note(paths["track"].nunique(), findings.drawings["about"]["tracks"].item())
    figure = Figure([field_panel(layers, findings.units.length)], 1, 420)
    return Section(key="tracks", title="Tracks by group", caption=caption, figure=figure)
