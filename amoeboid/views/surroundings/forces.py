"""The page on forces: where cells are pushed, the potential that they move in, and the friction."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Array, Units
from amoeboid.analysis.numerics import end_to_end, run_starts
from amoeboid.analysis.result import Findings
from amoeboid.analysis.surroundings import DISTANCE, ROUND_WALL, ForceOptions
from amoeboid.views.drawing import GREY, INK, Axis, Band, Figure, Line, Panel, Points, Rule
from amoeboid.views.headed import LEVEL, VERDICT, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, count, listed, number, over, p_value, speed_scale

WITHHELD = {
    "coarse frames": "Cells forget their velocity too soon for these frames to show an acceleration.",
    "steep": "The force changes too much within one step to be measured, as at a hard wall. Film more often.",
    "misfit": "No force is given: the cells have a longer memory, or are held more closely or by a harder wall, "
    "than the model describes.",
    "wrong links": "No force is given, since links that join different cells would pass for one.",
    "lost steps": "No force is given, since the missing long steps would pass for friction.",
    "sway": "No force is given, since the whole field moves in a way that changes with time.",
    "still": "No force is given, since the cells hardly move beyond the noise.",
    "failed": "No force is given, since its fit did not settle.",
}
MOST_RESTS = 3  # that a sentence lists
BARBS = np.array([-1, 0, -0.3 + 0.17j, 0, -0.3 - 0.17j])  # an arrow as one line, from its tip


def present(findings: Findings, options: ForceOptions) -> Page:
    (test,), force, units = findings.tables["tests"].itertuples(), findings.tables["force"], findings.units
    reason, drifts = force["reason"].iloc[0], force["drift"].notna().any()
    shown = "drift" if reason and drifts else "" if reason else "acceleration"
    headline = _verdict(test, findings, shown, options)
    details = [*_kept(findings), f"This rests on {count(test.steps, 'step')} of {count(test.cells, 'cell')}."]
    if reason:
        why = WITHHELD[reason] + " The drift that the force keeps up is shown instead." * bool(shown)
        headline, details = (headline, [why, *details]) if shown else (f"{headline} {why}", details)
    if force["varies"].any() and not test.significant:
        details.insert(0, "The test does not confirm the fitted force, so read its curve as a hint only.")
    if not test.significant or (reason == "misfit" and not test.structure):
        details.append(
            "The test sees smooth changes only. For wells or micropatterns at different places, choose them as the "
            "structure, and lay its copies on one another."
            if not test.structure
            else "The test sees smooth changes only."
        )
    else:
        details.append(
            "A force here is whatever changes the cells' velocity with their place: a wall, a cue, a flow or a crowd."
        )
    verdict = {"quantity": "Depends on", "p": "p", "significant": VERDICT["significant"], **LEVEL, "steps": "Steps"}
    tests = Section(key="tests", title="The test", table=headed(findings.tables["tests"], verdict), folded=True)
    sections = [_force(force, shown, options, test, units)] if shown else []
    if "flow" in findings.drawings:
        sections.append(_flow(findings, options, test))
    if shown == "acceleration":
        sections += _friction(findings)
    return Page(headline=headline, details=details, sections=[*sections, tests])


def _scale(units: Units, lengths: int, times: int) -> Scale:
    """Of length to the power `lengths` per time to the power `times`, in the time unit of speeds."""
    speed, powers = speed_scale(units), ("", "", "²", "³")
    top = f"{units.length}{powers[lengths]}" if lengths else "1"
    return Scale(f"{top}/{speed.unit.rpartition('/')[2]}{powers[times]}", speed.factor**times)


def _verdict(test: Any, findings: Findings, shown: str, options: ForceOptions) -> str:
    force, what = findings.tables["force"], "where they are"
    if test.structure:
        what = (
            f"their place in the nearest copy of {test.structure}"
            if options.overlay
            else f"their distance to {test.structure}"
        )
    if np.isnan(test.p):
        return f"There are too few cells to test whether their motion depends on {what}."
    evidence = f"({p_value(test.p)}, {over(test.level, test.replicates)})"
    if not test.significant:
        return f"No evidence that the cells' motion depends on {what} {evidence}."
    found = f"The cells' motion depends on {what} {evidence}."
    if not shown:
        return found
    curves = {str(name): own for name, own in force.groupby("coordinate", sort=False) if own["varies"].any()}
    if not curves:
        return f"{found} The force is too weak for its shape to be measured."
    if ROUND_WALL in findings.tables["terms"]["term"].tolist():
        return f"{found} A round wall turns them back."
    return f"{found} {_course(curves, shown, findings.units)}".strip()


def _course(curves: dict[str, pd.DataFrame], shown: str, units: Units) -> str:
    """Only what the band shows: where cells come to rest along an axis, or else where they are pushed hardest."""
    rests, pushes, prefix = [], [], "drift_" * (shown == "drift")
    for name, curve in curves.items():
        at, value = curve["at"].to_numpy(), curve[shown].to_numpy()
        sign = (curve[f"{prefix}low"].to_numpy() > 0).astype(int) - (curve[f"{prefix}high"].to_numpy() < 0)
        if name != DISTANCE and 0 < len(places := _rests(at, value, sign)) <= MOST_RESTS:
            rests.append(f"{name} ≈ {listed(places)} {units.length}")
        elif sign.any():
            peak, starts = np.abs(value * sign).argmax(), run_starts(sign)
            first, last = at[starts[starts <= peak][-1]], at[starts[starts > peak][0] - 1]
            ways = ("towards it", "away from it")
            ways = ways if name == DISTANCE else (f"towards smaller {name}", f"towards larger {name}")
            reach = " to ".join(dict.fromkeys([number(first, 2), number(last, 2)]))
            pushes.append(f"{ways[int(sign[peak] > 0)]}, at {reach} {units.length}")
    apart = "Along each axis by itself, they" if sum(" and " in rest for rest in rests) > 1 else "They"
    sentences = [f"{apart} are drawn to {listed(rests, ', and to ', ', to ')}."] if rests else []
    return " ".join(sentences + ([f"The clearest push is {listed(pushes, ', and ')}."] if pushes else []))


def _rests(at: Array, value: Array, sign: Array) -> list[str]:
    """Each lies between a clear push up the coordinate and a clear one down. A wide one is given by its ends."""
    digits, places = 1 - int(np.floor(np.log10(np.ptp(at)))), []
    for ends in (list(pair) for pair in pairwise(np.flatnonzero(sign)) if sign[pair[0]] > sign[pair[1]]):
        where = at[ends] if ends[1] - ends[0] > len(at) / 4 else np.interp([0], -value[ends], at[ends])
        places.append(" to ".join(number(round(own, digits) + 0, 6) for own in where))
    return places


def _kept(findings: Findings) -> list[str]:
    friction = findings.tables["parameters"].iloc[0]
    if friction["status"] != "ok":
        return []
    terms, scale = findings.tables["terms"]["term"].tolist(), _scale(findings.units, 0, 1)
    rate = Scale(f"per {scale.unit.removeprefix('1/')}", scale.factor)
    return [
        f"Friction at a typical speed is {rate.value(friction['estimate'])} "
        f"({rate.interval(friction['low'], friction['high'])}).",
        f"Besides friction, the fit keeps {listed(terms)}." if terms else "The fit keeps no term besides friction.",
    ]


def _coordinate(name: str, options: ForceOptions, test: Any, units: Units) -> str:
    words = (
        f"Distance to {test.structure}" if name == DISTANCE else f"{name} from the centre" if options.overlay else name
    )
    return f"{words} ({units.length})"


def _banded(at: Any, curve: pd.DataFrame, name: str, prefix: str, scale: Scale) -> list[Any]:
    value, low, high = (curve[own].to_numpy() * scale.factor for own in (name, f"{prefix}low", f"{prefix}high"))
    return [Rule(y=0), Band(x=at, low=low, high=high), Line(x=at, y=value)]


def _force(force: pd.DataFrame, shown: str, options: ForceOptions, test: Any, units: Units) -> Section:
    scales = {"acceleration": _scale(units, 1, 2), "potential": _scale(units, 2, 2), "drift": speed_scale(units)}
    words = {"acceleration": "force", "potential": "potential", "drift": "drift"}
    curves = dict(list(force.groupby("coordinate", sort=False)))
    panels = [
        Panel(
            layers=_banded(curve["at"].to_numpy(), curve, own, f"{own}_" * (own != "acceleration"), scales[own]),
            x=Axis(_coordinate(str(name), options, test, units)),
            y=Axis(scales[own].titled(words[own])),
        )
        for own in (["drift"] if shown == "drift" else ["acceleration", "potential"])
        for name, curve in curves.items()
    ]
    headings: dict[str, Any] = {"coordinate": "Coordinate", "at": ("At", Scale(units.length))}
    headings |= with_interval("acceleration", "Force", scales["acceleration"])
    for own in ("potential", "drift"):
        headings |= {
            own: (own, scales[own]),
            **{f"{own}_{end}": (f"{own}, {end}", scales[own]) for end in ("low", "high")},
        }
    sense = (
        "Above 0, cells are pushed away from the structure; distances are negative inside it."
        if DISTANCE in curves
        else "Above 0, cells are pushed towards larger values of the coordinate."
    )
    caption = f"{sense} Each point has its own 95% band."
    if shown != "drift":
        caption += " The force is per unit of mass, and cells gather where its potential is low."
    return Section(
        key="force",
        title="The drift" if shown == "drift" else "The force and its potential",
        caption=caption,
        figure=Figure(panels, max(len(curves), 2 - (shown == "drift")), 280, "overlay"),
        table=headed(force.dropna(axis=1, how="all"), headings),
    )


def _flow(findings: Findings, options: ForceOptions, test: Any) -> Section:
    units, scale, panels = findings.units, speed_scale(findings.units), []
    for name, own in findings.drawings["flow"].groupby("coordinate", sort=False):
        steps, flow, start = (
            {"x": own["at"].to_numpy()[rows], "y": own["velocity"].to_numpy()[rows] * scale.factor}
            for rows in (own["part"].to_numpy() == part for part in ("steps", "flow", "start"))
        )
        layers = [Points(**steps, size=3, colour=GREY, opacity=0.4), Line(**flow, width=1.2), Points(**start, size=5)]
        velocity = "velocity away from it" if name == DISTANCE else f"velocity along {name}"
        x = Axis(_coordinate(str(name), options, test, units))
        panels.append(Panel(layers=layers, x=x, y=Axis(scale.titled(velocity))))
    caption = "From each dot, a line shows how a cell would move on without random kicks. Grey: a sample of the steps."
    if len(arrows := findings.drawings.get("map", ())):
        panels.append(_map(findings, options, test))
        longest = _scale(units, 1, 2).value(np.hypot(arrows["along_x"], arrows["along_y"]).max())
        caption += f" The map shows the force where cells have been; its longest arrow is {longest}."
    return Section(
        key="flow", title="The flow of position and velocity", caption=caption, figure=Figure(panels, 2, 340)
    )


def _map(findings: Findings, options: ForceOptions, test: Any) -> Panel:
    arrows, names = findings.drawings["map"], findings.tables["force"]["coordinate"].unique()
    force = (arrows["along_x"] + 1j * arrows["along_y"]).to_numpy()
    length = 1.5 * arrows["side"].to_numpy() * force / max(np.abs(force).max(), 1e-300)
    points = ((arrows["x"] + 1j * arrows["y"]).to_numpy() + length / 2)[:, None] + length[:, None] * BARBS
    x, y = (Axis(_coordinate(name, options, test, findings.units)) for name in names[:2])
    line = Line(x=end_to_end(points.real), y=end_to_end(points.imag), colour=INK, width=1.2)
    return Panel(layers=[line], x=x, y=y, equal_aspect=True)


def _friction(findings: Findings) -> list[Section]:
    friction, units = findings.tables["friction"], findings.units
    speed, slowing = speed_scale(units), _scale(units, 1, 2)
    layers = _banded(friction["speed"].to_numpy() * speed.factor, friction, "acceleration", "", slowing)
    panel = Panel(layers=layers, x=Axis(speed.titled("speed")), y=Axis(slowing.titled("change of speed")))
    scales = {"friction": _scale(units, 0, 1), "kicks": _scale(units, 2, 3), "noise": Scale(units.length)}
    words = {"friction": "friction", "kicks": "variance of the kicks", "noise": "localisation noise"}
    table = findings.tables["parameters"]
    numbers = table[["estimate", "low", "high"]].mul([scales[name].factor for name in table["quantity"]], axis=0)
    numbers = numbers.assign(quantity=[scales[name].titled(words[name]) for name in table["quantity"]])
    return [
        Section(
            key="friction",
            title="The friction",
            caption="How fast cells lose their speed. A straight line is the friction of a persistent random walk.",
            figure=Figure([panel], 1, 280, "overlay"),
            table=headed(friction, {"speed": ("Speed", speed), **with_interval("acceleration", "Change", slowing)}),
        ),
        Section(
            key="parameters",
            title="The model's numbers",
            caption="For a cell of typical speed.",
            table=headed(numbers, {"quantity": "Quantity", **with_interval("estimate", "Estimate")}),
            folded=True,
        ),
    ]
