"""The flaws of a recording: the evidence for each, what it touches, and the cleaning that answers it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from amoeboid.analysis.cleaning import QualityOptions
from amoeboid.analysis.result import Findings
from amoeboid.views.drawing import GREY, INK, Axis, Figure, Layer, Line, Panel, Points
from amoeboid.views.page import Page, Section
from amoeboid.views.panels import sample_note
from amoeboid.views.words import capitalised, count, listed


class Story(NamedTuple):
    title: str
    shown: str  # what the figure shows
    touches: str
    answer: str
    cleaning: Mapping[str, Any]
    axes: tuple[str, str] = ("", "")  # of its curves; {} is the unit of length


SPREADING = ("Lag (frames)", "Variance of the displacement ({}²)")
STORIES = {
    "shaking": Story(
        "Shaking stage",
        "Cells on both sides of the field jerk together; the curves are the stage's position, without its drift.",
        "Speeds and turning angles come out too high, and neighbours seem to move together.",
        "Remove jolts takes it out, and keeps the drift.",
        {"remove_jolts": True},
        ("Frame", "Stage position ({})"),
    ),
    "sway": Story(
        "Swaying field",
        "The whole field moves, smoothly but not steadily; the curves are its path, without its drift.",
        "If it is the stage, speed, persistence and diffusion are wrong. A changing cue or a flock looks the same.",
        "Only if it is the stage: Remove drift per frame takes it out, with any directed migration.",
        {"remove_drift": "per frame"},
        ("Frame", "Position of the field ({})"),
    ),
    "rounding": Story(
        "Rounded positions",
        "Steps take only a few values, as when positions are rounded to pixels, parts of a pixel or slices.",
        "Slow cells seem to stop and jump, and turning angles bunch at multiples of 45°.",
        "Export positions with more decimals if you can. Fewer frames make each step span more pixels.",
        {"every_nth": 2},
        ("Step ({})", "% of steps"),
    ),
    "smoothing": Story(
        "Smoothed tracks",
        "The quickest wiggles of the paths are weaker than any walk's, as the filter predicts.",
        "Cells seem slower, straighter and more persistent than they are.",
        "Use the positions from before smoothing. Failing that, keep only frames that were not averaged together.",
        {},
        ("Wiggles per frame", "Relative power"),
    ),
    "filled gaps": Story(
        "Filled gaps",
        "The marked points lie midway between their neighbours, copy the point before, or stand in for a lost cell.",
        "They pass for persistence, and for calm stretches.",
        "Drop filled points turns them into gaps again, which every analysis allows for.",
        {"drop_filled": True},
    ),
    "stray points": Story(
        "Stray points",
        "At the marked points a track leaps out and comes straight back.",
        "They raise the speed, and pass for bursts and sharp turns.",
        "Fitted models leave them out. Check what the tracker detected in these frames.",
        {},
    ),
    "wrong links": Story(
        "Wrong links",
        "Paths kink or never cross where cells meet, or all scatter in one frame. The marked links are in doubt.",
        "The persistence time and the diffusion coefficient come out too low, and cells seem to repel.",
        "Film more often, or track with a motion model. Cut unsafe links ends the tracks at the marks.",
        {"cut_unsafe_links": True},
    ),
    "broken tracks": Story(
        "Broken tracks",
        "At each mark one track ends and another begins, within three frames.",
        "There are fewer cells than tracks, and long lags are lost.",
        "Let the tracker close gaps, or use Join broken tracks.",
        {"join_pieces": True},
    ),
    "lost steps": Story(
        "Long steps lost",
        "The lengths of steps stop short where they should tail off, and tracks end there.",
        "Speed, persistence and diffusion come out too low.",
        "Track again with a larger search radius. If short tracks were kept, Join broken tracks brings most back.",
        {"join_pieces": True},
        ("Length of a step ({})", "% of steps"),
    ),
    "double tracking": Story(
        "Cells tracked twice",
        "At the marked points a track keeps step with another, close by. Two cells that stick together look the same.",
        "One cell counts twice, and passes for two neighbours that align.",
        "Drop doubles keeps the longer track of each pair.",
        {"drop_doubles": True},
    ),
    "border": Story(
        "Cut off by the border",
        "At the marks, tracks begin or end at the edge of the field.",
        "Fast cells leave sooner, so long lags and long tracks stand for the slow ones.",
        "No cleaning brings them back. Trust short lags, and do not drop short tracks.",
        {},
    ),
    "fewer dimensions": Story(
        "Motion along a line or in a plane",
        "Along some direction cells get no further with time.",
        "An average over all of the file's axes understates the diffusion coefficient.",
        "In channels and on surfaces this is as it should be, and needs no cleaning.",
        {},
        SPREADING,
    ),
    "noise": Story(
        "Mostly noise",
        "Cells get little further in two frames than in one.",
        "Speeds and turning angles from frame to frame describe the noise, not the cells.",
        "Fewer frames make each step longer, if the cells move at all.",
        {"every_nth": 3},
        SPREADING,
    ),
}
WITHOUT_Z = {"answer": "Only z is affected, and Project onto xy leaves it out.", "cleaning": {"project_xy": True}}
NOT_A_SHARE = {"smoothing": "{:.0f} frames", "fewer dimensions": "{:.0f} empty"}


def present(findings: Findings, options: QualityOptions) -> Page:
    flaws, found = findings.tables["flaws"], findings.drawings["found"]
    movies = flaws["movie"].nunique()
    overview = Section(
        key="flaws",
        title="All checks",
        caption="A flaw counts if it is beyond chance and large enough to matter. Few or short tracks can hide one.",
        table=_overview(flaws),
    )
    sections = [*(_section(findings, row, movies) for _, row in found.iterrows()), overview]
    if movies > 1:
        table = flaws.set_axis(["Movie", "Flaw", "Found", "Size", "Standard errors above chance"], axis=1)
        sections.append(Section(key="movies", title="Each movie", table=table, folded=True))
    if found.empty:
        checked = f"Checked: {count(movies, 'movie')}."
        return Page(headline="No flaw was found.", details=[checked], sections=_sound(findings, movies) + sections)
    return Page(headline=f"{capitalised(listed(list(found['phrase'])))}.", sections=sections)


def _sound(findings: Findings, movies: int) -> list[Section]:
    """Without a flaw to show, the tracks themselves."""
    if (marks := findings.drawings.get("sound marks")) is None:
        return []
    caption = "A dot marks where a track ends."
    caption += f" Movie {marks['movie'].iloc[0]} is drawn." * (movies > 1)
    caption += sample_note(len(marks), marks["tracks"].iloc[0])
    figure = Figure(_maps(findings, "sound"), panel_height=380)
    return [Section(key="sound", title="Tracks in which no flaw was found", caption=caption, figure=figure)]


def _overview(flaws: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for flaw, own in flaws.groupby("flaw", sort=False):
        sizes = own["size"][own["found"]]
        verdict = "yes" if len(sizes) == len(own) else f"in {len(sizes):,} of {len(own):,} movies"
        if sizes.empty:
            verdict = "no" if own["size"].notna().any() else "cannot be told"
        size = "" if sizes.empty else NOT_A_SHARE.get(str(flaw), "{:.0%}").format(sizes.max())
        rows.append((STORIES[str(flaw)].title, verdict, size))
    return pd.DataFrame(rows, columns=["Flaw", "Found", "Largest size"])


def _section(findings: Findings, row: pd.Series, movies: int) -> Section:
    flaw, story = row["flaw"], STORIES[row["flaw"]]
    story = story._replace(**WITHOUT_Z) if row["only_z"] else story  # type: ignore[arg-type]
    sentences = [story.shown, story.touches, story.answer]
    if flaw == "smoothing":
        flaws, per_movie = findings.tables["flaws"], findings.tables["movies"].set_index("movie")
        sentences.insert(1, f"The best fit is {per_movie['filter'][row['movie']]}.")
        story = story._replace(cleaning={"every_nth": int(flaws["size"][flaws["flaw"] == flaw].max()) + 1})
    elif movies > 1:
        sentences.insert(1, f"Movie {row['movie']} is drawn.")
    curves = findings.drawings.get(f"{flaw} curves")
    panels = _maps(findings, flaw) if curves is None else [_curves(curves, story, findings.units.length, flaw)]
    figure = Figure(panels, columns=len(panels), panel_height=420 if curves is None else 300)
    key = flaw.replace(" ", "-")
    return Section(key=key, title=story.title, caption=" ".join(sentences), figure=figure, cleaning=story.cleaning)


def _curves(curves: pd.DataFrame, story: Story, unit: str, flaw: str) -> Panel:
    spectrum, names = flaw == "smoothing", list(curves.columns[1:])
    layers = [
        Line(
            x=curves["at"],
            y=curves[name],
            name=name if spectrum else f"along {name}",
            colour=(0, GREY, INK)[number] if spectrum else number,
            dashed=spectrum and number > 0,
        )
        for number, name in enumerate(names)
    ]
    x, y = (title.format(unit) for title in story.axes)
    limits = (0.0, 1.05 * float(np.nanmax(curves[names]))) if story.axes == SPREADING else None
    return Panel(layers=layers, x=Axis(x), y=Axis(y, log=spectrum, limits=limits))


def _maps(findings: Findings, flaw: str) -> list[Panel]:
    paths, marks, unit = findings.drawings[f"{flaw} paths"], findings.drawings[f"{flaw} marks"], findings.units.length
    breaks = np.flatnonzero(np.diff(paths["track"])) + 1
    cells = list(zip(*(marks[name].tolist() for name in ("movie", "cell", "frame")), strict=True))
    panels = []
    for plane in ("xy", "xz") if "z" in paths and flaw == "border" else ("xy",):
        x, y = (np.insert(paths[axis].to_numpy(), breaks, np.nan) for axis in plane)
        layers: list[Layer] = [
            Line(x=x, y=y, colour=GREY, width=1),
            Points(x=marks["x"], y=marks[plane[1]], size=4, cells=cells),
        ]
        across, up = (Axis(f"{axis} ({unit})") for axis in plane)
        panels.append(Panel(layers=layers, x=across, y=up, equal_aspect=plane == "xy"))
    return panels
