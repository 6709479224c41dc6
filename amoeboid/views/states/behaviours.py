"""The page of the states within a track."""

from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import AXES, Array, Tracks, Units
from amoeboid.analysis.result import Findings, Result
from amoeboid.analysis.states import BehaviourOptions
from amoeboid.views.drawing import INK, Axis, Bars, Figure, Layer, Line, Panel, Points
from amoeboid.views.drawing.theme import MARKS
from amoeboid.views.headed import CELL, LEVEL, Headings, headed
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import broken, cells_of, sample_note
from amoeboid.views.words import Scale, count, duration, fitted_time, number, over, speed_scale, time_scale

PERCENT = Scale("%", 100)
NAMES, COLOURS = ("Slow", "Fast"), (MARKS[2], MARKS[3])
COURSES = 4
UNRESOLVED = {
    "short tracks": "the tracks are too short.",
    "brief": "speed changes for under {shortest}, as it would through misplaced points. Film faster to tell.",
    "lasting": "cells change too rarely, with dwell times over {longest}. Film for longer to tell.",
    "wrong links": "speed changes not much more often than tracks seem to pass from one cell to another.",
    "shared": "the cells of a movie change together, as they would if the focus, frame rate or medium changed.",
    "not speed": "motion changes along a track, but in its noise or its turning and not in its speed.",
}
CONTESTS = {
    "two_over_one": "Two states over one",
    "wandering_over_one": "A wandering speed over one state",
    "two_over_wandering": "Two states over a wandering speed",
}


def present(findings: Findings, options: BehaviourOptions) -> Page:
    verdict, units = next(findings.tables["verdict"].itertuples()), findings.units
    states: list[Any] = list(findings.tables["states"].itertuples())
    headline, details = _verdict(verdict, states, units)
    if split := len(states) > 1:
        if verdict.verdict != "states":
            details.append("The split into two states that follows was asked for. It is a description, not a finding.")
        details += [*(_described(name, row, units) for name, row in zip(NAMES, states, strict=True))]
        details += _switching(verdict, findings.tables["frames"], units)
    details.append(
        f"From {count(verdict.steps, 'step')} in {count(verdict.tracks, 'track')}; intervals are "
        f"{over(states[0].level, states[0].replicates)}."
    )
    sections = [_tracks(findings, verdict, split), _numbers(findings, split), _courses(findings, split)]
    if split:
        headings: Headings = {**CELL, "frames": "Frames", "fast_share": ("Time in the fast state", PERCENT)}
        table = headed(findings.tables["tracks"], headings)
        sections += [_speeds(findings), Section(key="cells", title="Each track", table=table, folded=True)]
    return Page(headline=headline, details=details, sections=[*sections, _evidence(verdict)])


def named_states(result: Result, tracks: Tracks) -> pd.Categorical:
    """For each row of some of the tracks, to colour them by. A track's last point keeps the state that it came in."""
    place = ["movie", "cell", "frame"]
    found = [
        own["frames"].assign(state=own["frames"]["state"] - 1 if len(own["states"]) > 1 else len(NAMES))
        for own in (findings.tables for findings in result.by_condition.values() if findings.tables)
    ]
    rows = tracks.cells[place[:2]].iloc[tracks.cell_index].assign(frame=tracks.frame)
    codes = rows.merge(pd.concat(found).drop_duplicates(place), how="left")["state"].groupby(tracks.cell_index).ffill()
    return pd.Categorical.from_codes(codes.fillna(-1).astype(int), [*NAMES, "No states found"])


def _verdict(verdict: Any, states: list[Any], units: Units) -> tuple[str, list[str]]:
    reach = {"shortest": duration(verdict.shortest_dwell, units), "longest": duration(verdict.longest_dwell, units)}
    if verdict.verdict == "states":
        slow, fast = (duration(row.dwell_time, units, 2) for row in states)
        return f"Cells switch between two states: slow for {slow} at a time, and fast for {fast}.", []
    if verdict.verdict == "one state":
        return "One state: no evidence that a cell changes its speed or persistence along its track.", [
            "States would be missed if they are much alike, or last under {shortest} or over {longest}.".format(**reach)
            + " For states of shape or of direction, see the t-SNE page.",
            *["Single steps vary more than the model of one state allows, but nothing lasts beyond a step."]
            * bool(verdict.reason),
        ]
    if verdict.verdict == "unresolved":
        return "Whether cells have states is not resolved: " + UNRESOLVED[verdict.reason].format(**reach), []
    how = "about as well as" if verdict.reason == "undecided" else "better than"
    return "Speed varies along a track, but there is no evidence of two states.", [
        f"A speed that wanders, typically by a factor of {number(np.exp(verdict.wander), 2)} over "
        f"{duration(verdict.wander_time, units, 2)}, describes the tracks {how} two states do.",
        "Three states or more, or two whose own speeds wander, can look like this too.",
    ]


def _described(name: str, row: Any, units: Units) -> str:
    speed = speed_scale(units)
    time = fitted_time(row.persistence_time, row.persistence_time_low, row.persistence_time_high, units)
    return (
        f"{name}: {row.share:.0%} of the time (95% interval {row.share_low:.0%} to {row.share_high:.0%}), for "
        f"{fitted_time(row.dwell_time, row.dwell_time_low, row.dwell_time_high, units)} at a time, at a mean speed of "
        f"{speed.value(row.speed)}." + f" The persistence time is {time}." * (not np.isnan(row.persistence_time))
    )


def _switching(verdict: Any, frames: pd.DataFrame, units: Units) -> list[str]:
    rate = _rate_scale(units)
    sentences = [
        f"A cell switches at a rate of {rate.value(verdict.switching_rate)} "
        f"({rate.interval(verdict.low, verdict.high)}). About {1 - frames['probability'].mean():.0%} of the steps are "
        "expected to be given the wrong state."
    ]
    if verdict.still_low > 0.02:
        sentences.append(
            f"{verdict.still:.0%} of the tracks never move. They count as slow, and have no part in the times."
        )
    return sentences


def _rate_scale(units: Units) -> Scale:
    unit, factor = time_scale(units)
    return Scale(f"per {unit.replace('frames', 'frame')}", 1 / factor)


def _by_state(paths: pd.DataFrame, x: Array, y: Array, split: bool) -> list[Layer]:
    """A line for each state, through the steps that start in it."""
    layers: list[Layer] = []
    for own in range(1 + split):
        begins = (paths["state"] == own + 1).to_numpy() & (paths["track"].diff(-1) == 0).to_numpy()
        rows = np.flatnonzero(begins | np.roll(begins, 1))
        run = np.cumsum(~np.roll(begins, 1))[rows]
        colour = COLOURS[own] if split else MARKS[0]
        layers.append(Line(x=broken(x[rows], run), y=broken(y[rows], run), name=NAMES[own] * split, colour=colour))
    return layers


def _tracks(findings: Findings, verdict: Any, split: bool) -> Section:
    """On a grid, since the movies of a condition would lie on top of one another."""
    paths, unit = findings.drawings["paths"], findings.units.length
    position, track = paths[list(AXES[:2])].groupby(paths["track"]), paths["track"].to_numpy()
    low, high = position.min().to_numpy(), position.max().to_numpy()
    columns = int(np.ceil(np.sqrt(len(low))))
    places = np.column_stack(np.divmod(np.arange(len(low)), columns)[::-1]) * np.quantile((high - low).max(axis=1), 0.8)
    x, y = (paths[list(AXES[:2])].to_numpy() + (places - (low + high) / 2)[track]).T
    ends = np.flatnonzero(np.diff(track, append=-1))
    owners = cells_of(paths.iloc[ends])
    dots = Points(x=x[ends], y=y[ends], colour=INK, size=3, cells=owners, labels=[cell for _, cell in owners])
    slow = (paths["state"] == 1).to_numpy() & split  # a stop has no length to show it by
    layers = [*_by_state(paths, x, y, split)[::-1], Points(x=x[slow], y=y[slow], colour=COLOURS[0], size=5), dots]
    panel = Panel(layers=layers, x=Axis(f"x, shifted ({unit})"), y=Axis(f"y, shifted ({unit})"), equal_aspect=True)
    return Section(
        key="tracks",
        title="Tracks by state" if split else "Tracks",
        caption=f"Tracks are laid side by side{', seen along z' * ('z' in paths)}. A black dot marks where each ends."
        + sample_note(len(ends), verdict.tracks),
        figure=Figure([panel], panel_height=440),
    )


def _courses(findings: Findings, split: bool) -> Section:
    paths, speed, clock = findings.drawings["paths"], speed_scale(findings.units), time_scale(findings.units)
    panels = []
    ranks = paths.groupby("track").agg({"state": "nunique", "speed": "count"})
    for track in ranks.nlargest(COURSES, ["state", "speed"]).index:
        own = paths[paths["track"] == track]
        x, y = own["age"] * findings.units.per_frame * clock.factor, own["speed"] * speed.factor
        layers: list[Layer] = [Line(x=x, y=y, colour=MARKS[0], width=1)]
        for state in range(2 * split):
            rows = own["state"] == state + 1
            layers.append(Points(x=x[rows], y=y[rows], name=NAMES[state], colour=COLOURS[state], size=6))
        axes = Axis(clock.titled("time in the track")), Axis(speed.titled("speed"))
        title = f"Cell {own['cell'].iloc[0]}" + f" of {own['movie'].iloc[0]}" * (paths["movie"].nunique() > 1)
        panels.append(Panel(layers=layers, title=title, x=axes[0], y=axes[1]))
    return Section(
        key="courses",
        title="Speed along long tracks that switch" if split else "Speed along long tracks",
        caption="The speed of single steps varies by chance even in one state.",
        figure=Figure(panels, columns=2, panel_height=220),
    )


def _numbers(findings: Findings, split: bool) -> Section:
    states, units = findings.tables["states"], findings.units
    quantities = {
        "share": ("Share of the time", PERCENT),
        "dwell_time": ("Dwell time", time_scale(units)),
        "speed": ("Mean speed", speed_scale(units)),
        "leaving_rate": ("Rate of leaving", _rate_scale(units)),
        "persistence_time": ("Persistence time", time_scale(units)),
    }
    headings: dict[str, Any] = {"state": "State"}
    panels = []
    for name, (words, scale) in quantities.items():
        headings |= {name: (words, scale), **{f"{name}_{end}": (f"{words}, {end}", scale) for end in ("low", "high")}}
        value, low, high = (states[name + end].to_numpy(float) * scale.factor for end in ("", "_low", "_high"))
        points = Points(x=states["state"] - 1, y=value, y_interval=(low, high), size=9)
        panels.append(Panel(layers=[points], x=Axis(ticks=NAMES), y=Axis(scale.titled(words))))
    return Section(
        key="states",
        title="The states",
        caption="With 95% intervals. Dwell times are those of the model, which allows for visits too brief to be "
        "labelled and for the ends of tracks. Speeds include the noise." * split,
        figure=Figure(panels[:3], columns=3, panel_height=280, conditions="overlay") if split else None,
        table=headed(states, {**headings, "status": "Status", **LEVEL}),
        folded=not split,
    )


def _speeds(findings: Findings) -> Section:
    speeds, scale = findings.drawings["speeds"], speed_scale(findings.units)
    x = speeds["speed"].to_numpy() * scale.factor
    layers = [
        Bars(x=x, y=100 * speeds[name.lower()], width=0.92 * (x[1] - x[0]), name=name, colour=colour, opacity=0.6)
        for name, colour in zip(NAMES, COLOURS, strict=True)
    ]
    return Section(
        key="speeds",
        title="Speed by state",
        caption="The states overlap: a step is judged by its cell's own speed, and by the steps around it.",
        figure=Figure([Panel(layers=layers, x=Axis(scale.titled("speed")), y=Axis("% of steps"))]),
        folded=True,
    )


def _evidence(verdict: Any) -> Section:
    rows = [
        (words, getattr(verdict, f"{name}_gain"), getattr(verdict, f"{name}_advantage"))
        for name, words in CONTESTS.items()
    ]
    return Section(
        key="evidence",
        title="How the models compare",
        caption="The gain is twice the difference in log-likelihood, and the advantage is the gain in standard errors "
        f"over cells. To beat one state takes a gain of {number(verdict.least_gain)} and an advantage of 3. To beat a "
        "wandering speed takes an advantage of 2.",
        table=pd.DataFrame(rows, columns=["Comparison", "Gain", "Advantage"]),
        folded=True,
    )
