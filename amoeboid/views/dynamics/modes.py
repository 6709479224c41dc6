"""One cell's shape, velocity and turning through time, and the averages over all cells."""

import numpy as np
import pandas as pd

from amoeboid.analysis import Units, zero_frame
from amoeboid.analysis.dynamics import ModeSummaryOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import Axis, Figure, Line, Panel
from amoeboid.views.headed import headed, with_interval
from amoeboid.views.page import Page, Section
from amoeboid.views.words import Scale, capitalised, count, interval, number, speed_scale, time_scale

DRAWN_FRAMES = 3000


def present(findings: Findings, options: ModeSummaryOptions) -> Page:
    summary, cells = findings.tables["summary"], findings.drawings["cells"]
    headline, *details = _sentences(summary, findings.units) or ["These data have none of the chosen sectors."]
    chosen = np.ones(len(cells), bool)
    for name, wanted in (("movie", options.movie), ("cell", options.cell)):
        chosen &= True if wanted is None else (cells[name] == wanted).to_numpy()
    if not chosen.any():
        details.append("The chosen cell is not among these, so the longest track is drawn.")
    points = cells["points"].to_numpy()
    cell = cells.iloc[int(np.argmax(points * chosen if chosen.any() else points))]
    rows = findings.tables["modes"].iloc[cell["first_row"] : cell["first_row"] + min(cell["points"], DRAWN_FRAMES)]
    rows = rows.assign(frame=rows["frame"] - zero_frame(findings.tables["modes"]["frame"].to_numpy()))
    variables = findings.drawings["variables"]
    panels = [_series_panel(rows, v.name, v.words, v.column, findings.units) for v in variables.itertuples()]
    caption = f"Track {cell['cell']}" + ("" if cell["movie"] == cell["cell"] else f" of movie '{cell['movie']}'")
    caption += ". A break in a line is a missing frame."
    if "th_re" in rows:
        caption += " Real parts lie along the cell's own x axis, imaginary ones along y (for flattening, at 45°)."
    if cell["points"] > DRAWN_FRAMES:
        caption += f" The first {DRAWN_FRAMES:,} of {cell['points']:,} points are drawn."
    sections = [
        Section(
            key="series",
            title="One cell through time",
            caption=caption,
            figure=Figure(panels, columns=2, panel_height=200) if panels else None,
        ),
        Section(
            key="summary",
            title="Averages over cells",
            caption=f"Low and high bound a 95% interval over {next(iter(summary['level']), 'cells')}.",
            table=_summary_table(summary, findings.units),
        ),
    ]
    return Page(headline=headline, details=details, sections=sections if panels else ())


def _scale(variable: str, units: Units) -> Scale:
    """From a variable's unit in the tables, where velocities are per frame."""
    unit, factor = speed_scale(units)
    speed = Scale(unit, factor / units.per_frame)
    return {"v0": speed, "v1": speed, "th": Scale("°/frame", 180 / np.pi)}.get(variable, Scale(""))


def _summary_table(summary: pd.DataFrame, units: Units) -> pd.DataFrame:
    names, factors = [], []
    for kind, variable, meaning in summary[["kind", "of", "meaning"]].itertuples(index=False):
        unit, factor = _scale(variable, units)
        if kind == "exp mean":
            unit = units.length
        names.append(Scale(f"{unit}, squared" if unit and kind == "var" else unit).titled(meaning))
        factors.append(factor**2 if kind == "var" else factor)
    values = {name: summary[name] * factors for name in ("estimate", "low", "high")}
    headings = {"meaning": "Quantity", **with_interval("estimate", "Estimate"), "quantity": "Symbol"}
    return headed(summary.assign(meaning=names, **values), headings)


def _sentences(summary: pd.DataFrame, units: Units) -> list[str]:
    rows = {row.quantity: row for row in summary.itertuples()}
    unit, factor = _scale("v0", units)
    sentences = []
    if v0 := rows.get("mean v0"):
        spread = f"{interval(v0.low * factor, v0.high * factor)}, {count(v0.cells, 'cell')}"
        sentences.append(
            f"Cells advance along their polarity axis at {number(v0.estimate * factor)} {unit} ({spread})."
        )
    shapes = (
        (("s20", "c2_even"), "longer along their axis than across", "wider than they are long"),
        (("s30", "c3_even"), "narrower at the front than at the rear", "wider at the front than at the rear"),
    )
    for names, positive, negative in shapes:
        for name in names:
            if row := rows.get(f"mean {name}"):
                shape = positive if row.estimate > 0 else negative
                value = f"{row.meaning} {number(row.estimate)}, {interval(row.low, row.high)}"
                doubt = "" if row.low * row.high > 0 else ", which does not establish that for cells of this kind"
                sentences.append(f"On average these cells are {shape} ({value}){doubt}.")
    if (th := rows.get("var th")) and (v1 := rows.get("var v1")):
        sentences.append(
            f"The axis turns by {number(np.degrees(np.sqrt(th.estimate)), 2)}° per frame, and the centroid moves "
            f"sideways at {number(np.sqrt(v1.estimate) * factor)} {unit} (root mean squares)."
        )
    if not sentences and (s22 := rows.get("var s22")):
        sentences.append(
            f"The cross-section is flattened by {number(np.sqrt(s22.estimate))} (root mean square of s22)."
        )
    return sentences


def _series_panel(rows: pd.DataFrame, name: str, words: str, column: str, units: Units) -> Panel:
    frame = rows["frame"].to_numpy()
    gaps = np.flatnonzero(np.diff(frame) > 1) + 1
    unit, factor = _scale(name, units)
    parts = (
        [(column, "", 0)]
        if column in rows
        else [(f"{column}_re", "Real part", 0), (f"{column}_im", "Imaginary part", 1)]
    )
    time_name, time_factor = time_scale(units)
    time = np.insert(frame * units.per_frame * time_factor, gaps, np.nan)
    lines = [
        Line(
            x=time, y=np.insert(rows[part].to_numpy(float) * factor, gaps, np.nan), name=side, colour=colour, width=1.4
        )
        for part, side, colour in parts
    ]
    y = Axis(f"{name} ({unit})" if unit else name)
    return Panel(title=capitalised(words), layers=lines, x=Axis(f"Time ({time_name})"), y=y)
