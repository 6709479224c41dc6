"""The Langevin page: for how long cells remember their shape and motion."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.dynamics.langevin import SHORTEST_SINGLE_CELL, LangevinOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import Figure
from amoeboid.views.drawing.scales import on_one_scale
from amoeboid.views.dynamics.langevin import walk_page
from amoeboid.views.dynamics.langevin.linear_figures import (
    Rows,
    cells_panel,
    eigenmodes_panel,
    times_panel,
)
from amoeboid.views.headed import CELL, Headings, headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, capitalised, count, duration, fitted_time, listed, number, time_scale

MAIN_SHARE = 0.7  # a mode is named after the variables that hold this much of it
EIGENMODES: Headings = {
    "m": "Sector m",
    "rank": "Mode",
    "meaning": "Variable",
    "variable": "Symbol",
    **with_interval("share", "Share", Scale("%", 100)),
    "real": "Component, real",
    "imag": "Component, imaginary",
}
MATRICES: Headings = {
    "m": "Sector m",
    "matrix": "Matrix",
    "row": "Row",
    "column": "Column",
    **with_interval("value", "Value"),
    "value_per_frame": "Value, in frames",
}


def present(findings: Findings, options: LangevinOptions) -> Page:
    if "walk" not in findings.tables:
        return _present_sectors(findings, options)
    times = findings.tables["times"]
    linear = times["model"].to_numpy() == "linear"
    of_sectors = pd.concat([times[linear], findings.tables.get("shape_times")], ignore_index=True)
    if of_sectors.empty:
        return walk_page.present(findings, options)
    page = _present_sectors(replace(findings, tables={**findings.tables, "times": of_sectors}), options)
    if linear.all():
        return page
    walk = walk_page.present(replace(findings, tables={**findings.tables, "times": times[~linear]}), options)
    # Only the first details are in view, and the verdict on the motion must not be folded away.
    details = [walk.headline, *page.details, *walk.details]
    return replace(page, details=details, sections=[*page.sections, *walk.sections])


def _present_sectors(findings: Findings, options: LangevinOptions) -> Page:
    tables, units = findings.tables, findings.units
    times, modes, moments, cells = (
        _by_sector(tables.get(name)) for name in ("times", "eigenmodes", "moment_times", "cell_times")
    )
    if not times:
        return Page(headline="These data have none of the chosen sectors.")
    failures = [f"m = {m} has no model. {rows['reason'][0]}" for m, rows in times.items() if m not in modes]
    if not modes:
        section = Section(
            key="correlation-times", title="Correlation times", table=_times_table(tables["times"], units)
        )
        return Page(headline="No model could be fitted.", details=failures, sections=[section])
    details = [_sentence(m, times[m], modes[m], units) for m in modes] + failures
    if matched := [
        f"{duration(rows['time'][0], units, 2)} (m = {m})"
        for m, rows in moments.items()
        if rows["status"][0] == "matched"
    ]:
        details.append(
            f"For comparison, the paper's estimator (moment matching, with no noise term) gives {listed(matched)}."
        )
    variables = {m: listed(rows["meaning"][rows["rank"] == 1].tolist()) for m, rows in modes.items()}
    # A section per sector, so that ticking one off draws nothing again.
    sections = [
        Section(
            key=f"correlation-times-{m}",
            title=f"Correlation times of {variables[m]}",
            caption="The time over which each mode of the pooled model fades to 37%, with its 95% interval. Grey "
            "times are not resolved, and are cut off at half a frame and at the longest time that the tracks can show.",
            figure=Figure(on_one_scale([times_panel(times[m], moments[m], f"m = {m}", units)]), panel_height=240),
            table=_times_table(tables["times"][tables["times"]["m"] == m], units),
        )
        for m in modes
    ]
    sections += [
        Section(
            key="eigenmodes",
            title="What each mode is made of",
            caption="Each variable's share of a mode, with variables in units of their standard deviation. Modes "
            "with similar times cannot be told apart: see the intervals in the table.",
            figure=Figure([eigenmodes_panel(modes[m], f"m = {m}") for m in modes], panel_height=200),
            table=headed(tables["eigenmodes"], EIGENMODES),
            folded=True,
        ),
    ]
    if cells:
        sections.append(_single_cells(cells, times, findings, options))
    return Page(headline=_headline(times, modes, units), details=details, sections=[*sections, *_numbers(findings)])


def _times_table(times: pd.DataFrame, units: Units) -> pd.DataFrame:
    clock = time_scale(units)
    labels = {"m": "Sector m", **CELL, "rank": "Mode"}
    more: Headings = {
        "status": "Status",
        "best_fit": ("Best fit", clock),
        "period": ("Period", clock),
        "reason": "Note",
    }
    return headed(times, {**labels, **with_interval("time", "Time", clock), **more})


def _headline(times: dict[int, Rows], modes: dict[int, Rows], units: Units) -> str:
    resolved = [m for m in modes if times[m]["status"][0] == "ok"]
    parts = [f"{_main_variables(modes[m], 1)} for about {duration(times[m]['time'][0], units, 2)}" for m in resolved]
    sentences = [f"Cells remember {listed(parts, '; and ', '; ')}."] if parts else []
    names = {m: f"{_main_variables(modes[m], 1)} (m = {m})" if m in modes else f"sector {m}" for m in times}
    if open_ := [name for m, name in names.items() if m not in resolved]:
        sentences.append(f"The longest memory is not resolved in {listed(open_, '; and in ', '; in ')}.")
    return " ".join(sentences)


def _sentence(m: int, times: Rows, modes: Rows, units: Units) -> str:
    sample = f"m = {m}, {count(times['cells'][0], 'cell')}, {count(times['steps'][0], 'step')}"
    if times["level"][0] != "cells":
        sample += f", interval over {times['replicates'][0]:g} {times['level'][0]}"
    longest, *others = (
        fitted_time(*row, units) for row in zip(times["time"], times["low"], times["high"], strict=True)
    )
    sentence = f"{capitalised(_main_variables(modes, 1))} ({sample}): {longest}"
    if times["status"][0] != "ok":
        if math.isinf(times["high"][0]):
            sentence += f"; tracks of this length cannot resolve a time beyond {duration(times['span'][0], units)}"
    elif others and times["best_fit"][1] < times["best_fit"][0]:
        sentence += f". The next longest time, mainly in {_main_variables(modes, 2)}, is {others[0]}"
    return f"{sentence}."


def _main_variables(modes: Rows, rank: int) -> str:
    rows = np.flatnonzero(modes["rank"] == rank)
    rows = rows[np.argsort(-modes["share"][rows])]
    return listed(modes["meaning"][rows[: np.searchsorted(modes["share"][rows].cumsum(), MAIN_SHARE) + 1]].tolist())


def _single_cells(
    cells: dict[int, Rows], times: dict[int, Rows], findings: Findings, options: LangevinOptions
) -> Section:
    caption = (
        f"Each cell with {SHORTEST_SINGLE_CELL} points or more, fitted alone. One cell says little about its longest "
        "time, so much of the scatter is chance: rely on the pooled fit."
    )
    panels = []
    for m, rows in cells.items():
        status = rows["status"][rows["rank"] == 1]
        sampled = "a random " if len(status) == options.single_cells < times[m]["cells"][0] else ""
        failed = np.count_nonzero(status == "failed")
        caption += (
            f" In m = {m}, it is resolved in {np.count_nonzero(status == 'ok'):,} of {sampled}"
            f"{count(len(status), 'cell')}{f', and {failed:,} could not be fitted' if failed else ''}."
        )
        if failed < len(status):
            panels.append(cells_panel(rows, times[m], f"m = {m}", findings.units))
    figure = Figure(on_one_scale(panels), columns=len(panels)) if panels else None
    table = _times_table(findings.tables["cell_times"], findings.units)
    return Section(key="cell-times", title="Cell by cell", caption=caption, figure=figure, table=table, folded=True)


def _numbers(findings: Findings) -> Iterator[Section]:
    units = findings.units
    time = "frames" if units.frame_interval is None else f"s, or where stated in frames of {number(units.per_frame)} s"
    matrices = (
        f"A d before a name marks its rate of change. Lengths are in {units.length}, and angles in radians. "
        f"Times are in {time}."
    )
    caution = "A time under a frame can pass for noise: the entries then run small, and may all miss their intervals."
    for name, title, caption in (
        ("matrices", "Matrices and measurement noise", f"{matrices} {caution}"),
        ("moment_times", "Moment matching: times", "The paper's estimator."),
        ("moment_matrices", "Moment matching: matrices", matrices),
    ):
        if len(table := findings.tables.get(name, pd.DataFrame())):
            table = _times_table(table, units) if name == "moment_times" else headed(table, MATRICES)
            yield Section(key=name.replace("_", "-"), title=title, caption=caption, table=table, folded=True)


def _by_sector(table: pd.DataFrame | None) -> dict[int, Rows]:
    if table is None:
        return {}
    columns = {name: values.to_numpy() for name, values in table.items()}
    sector = columns["m"]
    return {m: {name: values[sector == m] for name, values in columns.items()} for m in np.unique(sector).tolist()}
