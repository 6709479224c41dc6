"""How shape goes with motion in cells without a polarity axis."""

from typing import Any

import pandas as pd

from amoeboid.analysis.couplings.third_order import ALONG, COMPARED_LAGS, NARROW_END, ORDER
from amoeboid.analysis.result import Findings
from amoeboid.views.couplings.many_tests import COLUMNS, TOO_FEW, tested_over
from amoeboid.views.drawing import GREY, Axis, Band, Figure, Line, Panel, Rule
from amoeboid.views.headed import headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, adjusted, capitalised, number, time_scale

UNKNOWN = {
    ALONG: "No evidence that cells move along or across their long axis",
    ORDER: "Whether cells stretch before or after they move is not resolved",
    NARROW_END: "No evidence that either the narrow end or the broad side leads",
}
DOUBTED = " The interval leaves out 0, but p also allows for errors of the outlines and for the other tests."
SLIGHT = 0.02  # a mean cosine below this is said to be slight
PANELS = {ALONG: ("Motion along the long axis", "Mean cos 2θ"), NARROW_END: ("Narrow end first", "Mean cos θ")}


def present(findings: Findings, tests: pd.DataFrame) -> Page:
    section = Section(key="shape-tests", title="Shape and motion: the tests", table=headed(tests, COLUMNS))
    rows = sorted(tests[tests["p"].notna()].itertuples(), key=lambda row: not row.significant)
    if not rows:
        return Page(headline=TOO_FEW, sections=[section])
    headline, *details = map(_sentence, rows)
    details.append(
        f"From {tested_over(tests)}. Values are mean cosines between step and shape, weighted towards long steps. "
        "Errors in single outlines cancel in them. A finding also passed checks for longer errors, jumps and divisions."
    )
    return Page(headline=headline, details=details, sections=[_curves(findings), section])


def _sentence(row: Any) -> str:
    evidence = f"{number(row.estimate, 2)}, 95% interval {number(row.low, 2)} to {number(row.high, 2)}"
    slight = ", though only slightly" * bool(abs(row.estimate) < SLIGHT)
    claim = capitalised(row.reading) + slight if row.significant else UNKNOWN[row.quantity]
    doubted = not row.significant and row.low * row.high > 0
    return f"{claim} ({evidence}; {adjusted(row.p_adjusted)}).{DOUBTED * bool(doubted)}"


def _curves(findings: Findings) -> Section:
    table, clock = findings.tables["shape_motion"], time_scale(findings.units)
    lag = Scale(clock.unit, findings.units.per_frame * clock.factor)
    panels = []
    for name, own in table.groupby("quantity", sort=False):
        time, (title, axis) = own["lag"].to_numpy() * lag.factor, PANELS[str(name)]
        band = Band(x=time, low=own["low"].to_numpy(), high=own["high"].to_numpy())
        layers = [Rule(y=0, colour=GREY), Rule(x=0, colour=GREY), band, Line(x=time, y=own["value"].to_numpy())]
        panels.append(Panel(layers=layers, title=title, x=Axis(clock.titled("shape after the step")), y=Axis(axis)))
    headings = {"quantity": "Quantity", "lag": ("Lag", lag), **with_interval("value", "Weighted cosine")}
    return Section(
        key="shape-motion",
        title="Shape before and after a step",
        caption="θ is the angle between a step and the long axis, or the narrow end, at another time; bands are 95% "
        f"intervals. The test of which comes first compares the long axis in the {COMPARED_LAGS} frames on each side. "
        "A jump at zero for the narrow end is no lead or lag: a bulge that comes or goes shifts the centroid too.",
        figure=Figure(panels, columns=2, conditions="overlay"),
        table=headed(table, {**headings, "cosine": "Plain cosine, with any noise"}),
    )
