"""The page of the classic track measures."""

from typing import Any

import numpy as np

from amoeboid.analysis import Units
from amoeboid.analysis.motility import OK, MeasureOptions, all_arrested
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import GREY, Axis, Band, Figure, Line, Panel, Points, Rule
from amoeboid.views.headed import headed, with_interval
from amoeboid.views.motility.spread import no_diffusion, speed_headline, spread_of
from amoeboid.views.motility.tables import COUNTS, by_measure, tracks_table
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import cells_of, sample_note
from amoeboid.views.words import Scale, count, duration, number, over, speed_scale, time_scale

PLACES = {1: " along the channels", 2: " in the cells' plane"}


def present(findings: Findings, options: MeasureOptions) -> Page:
    units, summary = findings.units, findings.tables["measures"]
    rows = {row.measure: row for row in summary.itertuples()}
    settings = next(findings.tables["settings"].itertuples())
    speed, scale, steps = rows["speed"], speed_scale(units), int(findings.tables["tracks"]["steps"].sum())
    sampling = "from frame to frame" if units.frame_interval is None else f"every {duration(units.per_frame, units)}"
    details = [
        f"From {count(steps, 'step')} of {count(speed.tracks, 'track')}, measured {sampling}; a longer interval gives "
        "a lower speed. With each track counted once, the mean is "
        f"{scale.value(speed.mean)} and the median {scale.value(speed.median)}."
    ]
    if row := rows.get("straightness"):
        details.append(
            f"The median track ends {number(rows['displacement'].median)} {units.length} from its start, with a "
            f"straightness of {number(row.median, 2)}. Both depend on the length of the tracks."
        )
    if row := rows.get("arrest_coefficient"):
        unfit = all_arrested(row.pooled, options)
        reading = (
            ", the usual limit for lymphocytes: give an arrest speed that suits these cells" if unfit else " (arrested)"
        )
        details.append(f"{row.pooled:.0%} of steps are slower than {scale.value(settings.arrest_speed)}{reading}.")
    else:
        details.append("For the arrest coefficient, give an arrest speed: the usual 2 µm/min needs µm and an interval.")
    spread = spread_of(findings)
    if spread.status != OK:
        details.append(no_diffusion(spread, units))
    elif "msd_exponent" in rows:
        details.append(_diffusion(rows, settings, units))
    evidence = f"{scale.interval(speed.low, speed.high)}, {over(speed.level, speed.replicates)}"
    return Page(
        headline=speed_headline(scale.value(speed.pooled), evidence, spread),
        details=details,
        sections=[_distributions(findings, settings.dimensions), _summary(findings), _per_track(findings)],
    )


def _diffusion(rows: dict[Any, Any], settings: Any, units: Units) -> str:
    exponent, whole = rows["msd_exponent"].pooled, rows["diffusion_coefficient"]
    scale, along = Scale.of(whole.measure_unit, units), rows.get("diffusion_z")
    diffusion, place = whole, PLACES.get(settings.moving_axes, "") * (settings.moving_axes < settings.dimensions)
    apart = ""
    if along and along.status != OK:
        diffusion, place, apart = rows["diffusion_xy"], " in xy", f" Along z cells are {along.status}."
    elif along:
        apart = f" It is {scale.value(rows['diffusion_xy'].pooled)} in xy, and {scale.value(along.pooled)} along z."
    caveat = " Cells are persistent at these lags: the Overview says which value to report." * int(exponent > 1.2)
    caveat += " With so low an exponent, that value falls with the lag, so quote the lag too." * int(exponent < 0.8)
    return (
        f"Up to a lag of {duration(settings.fit_lag * units.per_frame, units)}, the MSD exponent is {number(exponent)} "
        f"(1 is a random walk, 2 a straight run) and the diffusion from the MSD{place} {scale.value(diffusion.pooled)} "
        f"({scale.interval(diffusion.low, diffusion.high)}).{apart}{caveat}"
    )


def _distributions(findings: Findings, dimensions: int) -> Section:
    turns, memory = findings.tables["turning_angles"], findings.tables["direction_autocorrelation"]
    clock = time_scale(findings.units)
    lag = memory["time"].to_numpy() * clock.factor
    edges = np.append(turns["from"].to_numpy(), 180.0)
    by_chance = np.diff(edges / 180 if dimensions == 2 else -np.cos(np.radians(edges)) / 2)
    panels = [
        Panel(
            layers=[
                Line(x=np.repeat(edges, 2), y=np.pad(np.repeat(100 * turns["share"].to_numpy(), 2), 1)),
                Line(x=edges[:-1] + np.diff(edges) / 2, y=100 * by_chance, colour=GREY, dashed=True, width=1),
            ],
            x=Axis("Turning angle (°)", limits=(0, 180)),
            y=Axis("Turns (%)"),
        ),
        Panel(
            layers=[
                Rule(y=0),
                Band(x=lag, low=memory["low"].clip(lower=-1), high=memory["high"].clip(upper=1)),
                Line(x=lag, y=memory["autocorrelation"]),
            ],
            x=Axis(clock.titled("lag")),
            y=Axis("Direction autocorrelation"),
        ),
    ]
    caption = "The dashed curve is what cells with no memory of their direction would give. The band is a 95% interval."
    figure = Figure(panels, columns=2, conditions="overlay")
    values = with_interval("autocorrelation", "Direction autocorrelation", Scale(""))
    table = headed(memory, {"lag": "Lag (frames)", "time": ("Lag", clock), **values, **COUNTS})
    return Section(key="turns", title="Turns, and the memory of direction", caption=caption, figure=figure, table=table)


def _summary(findings: Findings) -> Section:
    summary = findings.tables["measures"]
    headers = {"pooled": "Pooled", "low": "Low", "high": "High", "mean": "Mean of tracks", "median": "Median"}
    notes = {"depends_on": "Depends on"} | ({"status": "Status"} if (summary["status"] != OK).any() else {})
    table = by_measure(summary, headers, findings.units).join(headed(summary, COUNTS | notes))
    lag = duration(findings.tables["settings"]["fit_lag"].iloc[0] * findings.units.per_frame, findings.units)
    basis = over(summary["level"].iloc[0], summary["replicates"].iloc[0])
    fitted = f"The MSD is fitted up to a lag of {lag}. " * ("diffusion_coefficient" in summary["measure"].to_numpy())
    caption = (
        f"{fitted}Low and high bound a 95% interval, {basis}. Displacement and straightness depend on the length of "
        "the tracks, and most measures on the frame interval: to compare conditions, use Compare."
    )
    return Section(key="measures", title="All measures", caption=caption, table=table)


def _per_track(findings: Findings) -> Section:
    sample, tracks, scale = findings.drawings["sample"], findings.tables["tracks"], speed_scale(findings.units)
    clock, cells = time_scale(findings.units), cells_of(sample)
    pairs = (
        (sample["speed"] * scale.factor, scale.titled("speed"), "turning_angle", "Mean turning angle (°)"),
        (sample["duration"] * clock.factor, clock.titled("duration"), "straightness", "Straightness"),
    )
    panels = [
        Panel(layers=[Points(x=x, y=sample[y], size=5, opacity=0.55, cells=cells)], x=Axis(x_title), y=Axis(y_title))
        for x, x_title, y, y_title in pairs
    ]
    caption = "A point per track. Short tracks look straighter than long ones, whatever the cells do."
    caption += sample_note(len(sample), len(tracks))
    figure = Figure(panels, columns=2, conditions="overlay")
    return Section(
        key="tracks", title="Track by track", caption=caption, figure=figure, table=tracks_table(tracks, findings.units)
    )
