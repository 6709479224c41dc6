"""The first page: where the cells went, how fast, and how far."""

from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import AXES, Array, Units
from amoeboid.analysis.motility import OK, MotionOptions, to_report
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import GREY, INK, Axis, Band, Bars, Figure, Layer, Line, Panel, Points, Rule
from amoeboid.views.headed import LEVEL, Headings, headed, with_interval
from amoeboid.views.motility.spread import no_diffusion, speed_headline, spread_of
from amoeboid.views.motility.tables import COUNTS, tracks_table
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import broken, cells_of
from amoeboid.views.words import Scale, count, duration, interval, number, over, speed_scale, time_scale

TRACK_COLOURS = 7
PARTS = {"xy": "In xy", "z": "Along z"}


def present(findings: Findings, options: MotionOptions) -> Page:
    units, cells, msd = findings.units, findings.tables["cells"], to_report(findings, "msd")
    speed, paths = to_report(findings, "speed").iloc[0], findings.drawings["paths"]
    scale, spread = speed_scale(units), spread_of(findings)
    basis = over(speed["level"], speed["replicates"])
    if np.isnan(speed["speed"]):
        headline, details = "There is no step speed: no track has points in two consecutive frames.", []
    else:
        evidence = f"{interval(speed['low'] * scale.factor, speed['high'] * scale.factor)}, {basis}"
        headline = speed_headline(scale.value(speed["speed"]), evidence, spread)
        step = f"{number(speed['speed'] * units.per_frame)} {units.length}"
        frame = f" of {duration(units.per_frame, units)}"
        details = [
            f"The mean of {count(int(speed['steps']), 'step')} in {count(int(speed['tracks']), 'track')} "
            f"is {step} per frame"
            + (f"{frame}." if units.frame_interval else ". Confirm the frame interval to get speeds per minute.")
        ]
        if "speed_z" in speed:
            details[0] += (
                f" The speed is {scale.value(speed['speed_xy'])} in xy, and {scale.value(speed['speed_z'])} along z."
            )
        if "corrected_speed" in findings.tables:
            details.append(
                "Speed and spread are corrected for the flaws of the recording. Uncorrected, as a tracker would "
                f"report it, the speed is {scale.value(findings.tables['speed']['speed'].item())}."
            )
    filmed, *centred = _track_panels(paths, cells, units)
    caption = _tracks_caption(paths, cells)
    if filmed.z is None:
        figure = Figure([filmed, *centred], columns=2, panel_height=400)
        sections = [Section(key="tracks", title="Tracks", caption=caption, figure=figure)]
    else:
        figure = Figure(centred, columns=2, panel_height=400)
        sections = [
            Section(key="tracks", title="Tracks", caption=caption, figure=Figure([filmed], panel_height=520)),
            Section(key="origin", title="From a common origin", figure=figure),
        ]
    sections += [
        Section(
            key="speed",
            title="Speed",
            caption="Of the steps as recorded. The dashed line is their mean.",
            figure=_speed_figure(findings, findings.tables["speed"]["speed"].item()),
            table=headed(to_report(findings, "speed"), {**with_interval("speed", "Speed", scale), **COUNTS, **LEVEL}),
        ),
    ]
    if len(msd):
        free = spread.status == OK
        details.append(_reach(msd, findings.drawings["quoted"].iloc[0], units) if free else no_diffusion(spread, units))
        sections.append(
            Section(
                key="msd",
                title="Mean squared displacement",
                caption=f"Bands are 95% intervals, {basis}. The local exponent is the slope of the left curve: 1 for "
                "a random walk, 2 for a straight line, 0 on a plateau. Long lags rest on the tracks that last.",
                figure=_msd_figure(msd, units),
                table=_msd_table(msd, units),
            )
        )
    sections.append(Section(key="cells", title="Each track", table=tracks_table(cells, units), folded=True))
    return Page(headline=headline, details=details, sections=sections)


def _msd_table(msd: pd.DataFrame, units: Units) -> pd.DataFrame:
    area = with_interval("msd", "MSD", Scale(f"{units.length}²"))
    parts = {f"msd_{axes}": (words, Scale(f"{units.length}²")) for axes, words in PARTS.items()}
    lags: Headings = {"lag": "Lag (frames)", "time": ("Lag", time_scale(units))}
    return headed(msd, {**lags, **area, **parts, "exponent": "Local exponent", **COUNTS})


def _reach(msd: pd.DataFrame, row: pd.Series, units: Units) -> str:
    """How far cells get at the lag of `row`."""
    distance, low, high = np.sqrt(row[["msd", "low", "high"]].to_numpy(float))
    sentence = (
        f"After {duration(row['time'], units)} a cell is {number(distance)} {units.length} from where it was "
        f"(root mean square; {interval(low, high)}, {count(int(row['tracks']), 'track')})."
    )
    first = msd.iloc[0]
    if row["lag"] < 3 * first["lag"] or min(first["msd"], row["msd"]) <= 0:
        return sentence
    slope = np.log(row["msd"] / first["msd"]) / np.log(row["lag"] / first["lag"])
    return f"{sentence} Up to then the MSD grows as time to the power {slope:.1f} (1: random walk, 2: straight line)."


def _tracks_caption(paths: pd.DataFrame, cells: pd.DataFrame) -> str:
    drawn, available = paths["track"].nunique(), int((cells["points"].to_numpy() > 1).sum())
    caption = "Colours only tell tracks apart. A dot marks where each ends."
    if drawn < available:
        caption += f" A random {drawn:,} of the {available:,} tracks are drawn."
    if (stride := paths["stride"].iloc[0]) > 1:
        caption += f" One point in {stride} is drawn."
    if (movies := cells["movie"].nunique()) > 1:
        caption += f" The {movies:,} movies are drawn on top of one another."
    return caption


def _track_panels(paths: pd.DataFrame, cells: pd.DataFrame, units: Units) -> list[Panel]:
    names = [axis for axis in AXES if axis in paths]
    points, track = paths[names].to_numpy(), paths["track"].to_numpy()
    _, firsts, number_of = np.unique(track, return_index=True, return_inverse=True)
    lasts = np.append(firsts[1:], len(track)) - 1
    owners, few = cells_of(cells.iloc[track[firsts]]), len(firsts) <= 150

    def panel(title: str, points: Array, axes: list[Axis], *extra: Layer) -> Panel:
        width, size = (2.5 if len(axes) == 3 else 1.5, 5) if few else (1.0, 3)
        layers: list[Layer] = []
        for colour in range(min(TRACK_COLOURS, len(firsts))):
            rows, own = number_of % TRACK_COLOURS == colour, owners[colour::TRACK_COLOURS]
            line, ends = _place(broken(points[rows], track[rows])), _place(points[lasts[colour::TRACK_COLOURS]])
            layers.append(Line(**line, colour=colour, width=width, opacity=0.8))
            layers.append(Points(**ends, colour=colour, size=size, cells=own, labels=[cell for _, cell in own]))
        z = axes[2] if len(axes) == 3 else None
        return Panel(title=title, layers=[*extra, *layers], x=axes[0], y=axes[1], z=z, equal_aspect=True)

    shifted = points - points[firsts][number_of]
    cross = Rule(x=0, colour=GREY, dashed=False), Rule(y=0, colour=GREY, dashed=False)
    planes = {"From a common origin": [0, 1]} if len(names) == 2 else {"Seen along z": [0, 1], "Seen along y": [0, 2]}
    return [panel("As filmed", points, [Axis(f"{name} ({units.length})") for name in names])] + [
        panel(title, shifted[:, plane], [Axis(f"Δ{names[axis]} ({units.length})") for axis in plane], *cross)
        for title, plane in planes.items()
    ]


def _place(points: Array) -> dict[str, Any]:
    return dict(zip(AXES, points.T, strict=False))


def _speed_figure(findings: Findings, mean: float) -> Figure | None:
    if np.isnan(mean):
        return None
    unit, factor = speed_scale(findings.units)
    panels = []
    for noun, title, quantity in (("step", "Single steps", "Speed"), ("track", "Whole tracks", "Mean speed")):
        speed, share = findings.drawings[f"{noun}_speeds"].to_numpy().T
        bars = Bars(x=speed * factor, y=100 * share, width=0.92 * (speed[1] - speed[0]) * factor)
        layers = [bars, Rule(x=mean * factor, colour=INK)]
        panels.append(Panel(title=title, layers=layers, x=Axis(f"{quantity} ({unit})"), y=Axis(f"% of {noun}s")))
    return Figure(panels, columns=2, conditions="overlay")


def _msd_figure(msd: pd.DataFrame, units: Units) -> Figure:
    time, mean, low, high = (msd[name].to_numpy(float) for name in ("time", "msd", "low", "high"))
    unit, factor = time_scale(units)
    time, lag, area = time * factor, f"Lag ({unit})", f"MSD ({units.length}²)"
    logarithmic = bool(mean.min() > 0 and len(time) > 1)
    x, y = Axis(lag, log=logarithmic), Axis(area, log=logarithmic)
    curve: list[Layer] = [Band(x=time, low=low, high=high), Line(x=time, y=mean)]
    if not logarithmic:
        return Figure([Panel(layers=[*curve, Points(x=time, y=mean, size=3)], x=x, y=y)], conditions="overlay")
    ends = time[[0, -1]]
    guide = Line(x=ends, y=mean[0] * ends / ends[0], name="Random walk (slope 1)", colour=GREY, dashed=True)
    exponent, least, most = (msd[f"exponent{end}"].to_numpy(float) for end in ("", "_low", "_high"))
    slope = [Rule(y=1, colour=GREY), Band(x=time, low=least, high=most), Line(x=time, y=exponent)]
    panels = [
        Panel(layers=[guide, *curve], x=x, y=y),
        Panel(layers=slope, x=x, y=Axis("Local exponent", limits=(-0.25, 2.25))),
    ]
    return Figure(panels, columns=2, panel_height=360, conditions="overlay")
