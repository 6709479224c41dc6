"""What a movie can be coloured by. The scale is that of the whole dataset, so that its movies compare."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale

from amoeboid.analysis import Array, InputError, Tracks, Units
from amoeboid.analysis.groups import OTHERS
from amoeboid.analysis.kinematics import OF_STEPS, OF_TRACKS, Outcome, outcome, outcome_names, outcome_words
from amoeboid.analysis.motility import MEASURES, TRACK_MEASURES
from amoeboid.analysis.parts import group_labels
from amoeboid.analysis.result import Result
from amoeboid.analysis.viewing import Movie, filmed_like
from amoeboid.views.appearance import Appearance
from amoeboid.views.drawing.theme import GREY, MARKS, PALETTE
from amoeboid.views.states.behaviours import named_states
from amoeboid.views.words import Scale, capitalised, number, time_scale

MEASURE, OF_FRAMES, GROUP = "track", "frame", "group"  # a choice is KIND:NAME
STATE = "state"
SHADES = 24
MOST_COLOURS = len(PALETTE)
PERCENTILES = (2, 98)  # of the values that the scale spans, so that one stray point cannot flatten it
# The stretch of Viridis that shows on white, and on an image.
RAMP = {False: (0.0, 0.9), True: (0.3, 1.0)}
# Slate would pass for the grey of cells without a group, and the other marks are too dark for an image.
DISTINCT = {False: MARKS[1:], True: PALETTE[5::-1]}


class Colouring(NamedTuple):
    """Row `n` of the movie is drawn in `colours[shades[n]]`. The last colour is for rows without a value."""

    shades: Array
    colours: list[str]
    legend: dict[str, Any]  # a `title`, and either the `ends` of a scale or `entries` of (name, colour)


def colour_choices(tracks: Tracks) -> dict[str, str]:
    """Each way to colour, and its name in words."""
    solid = tracks.dimensions == 3
    names = [name for name in outcome_names(tracks.measurements, tracks.dimensions) if name not in OF_TRACKS]
    choices = {f"{OF_FRAMES}:speed": "Speed", "time": "Time", "cell": "Cell", STATE: "State"} | (
        {"z": "Depth, z"} if solid else {}
    )
    choices |= {"condition": "Condition"} if len(tracks.conditions) > 1 else {}
    choices |= {f"{GROUP}:{name}": f"Group: {name}" for name in tracks.texts}
    choices |= {
        f"{MEASURE}:{name}": f"Track's {words}"
        for name, (words, _) in _measures(Units()).items()
        if solid or not name.endswith(("_xy", "_z"))
    }
    return choices | {f"{OF_FRAMES}:{name}": capitalised(outcome_words(name)) for name in names}


def needed_analysis(choice: str) -> str | None:
    """That whose result `colouring` needs."""
    return {MEASURE: "measures", STATE: "behaviours"}.get(choice.partition(":")[0])


def _measures(units: Units) -> dict[str, tuple[str, Scale]]:
    """The columns of the table of tracks. A migration index needs a cue, and is not among them."""
    names = [name for name in (*TRACK_MEASURES, "diffusion_xy", "diffusion_z") if not name.startswith("fmi")]
    known = {name: (MEASURES[name].words, Scale.of(MEASURES[name].unit_in(units), units)) for name in names}
    return known | {"duration": ("duration", time_scale(units)), "path_length": ("path length", Scale(units.length))}


def as_quoted(found: Outcome) -> tuple[str, Array]:
    """A title with its unit, and the values per row in that unit. What a tracker recorded keeps its own."""
    scale = Scale.of(found.unit, found.tracks.units) if found.of_motion else Scale(found.unit)
    return scale.titled(found.words), found.per_frame * scale.factor


def colouring(
    tracks: Tracks, movie: Movie, choice: str, measures: Result | None, appearance: Appearance, on_image: bool
) -> Colouring:
    """`measures` is the result of the `needed_analysis`, if there is one."""
    if choice not in colour_choices(tracks):
        raise InputError(f"These tracks cannot be coloured by {choice!r}. Choose something else under Colour by.")
    (kind, _, name), own, units = choice.partition(":"), movie.tracks, movie.tracks.units
    if kind == "cell":
        return Colouring(own.cell_index % len(DISTINCT[on_image]), [*DISTINCT[on_image], GREY], {})
    if kind == "condition":
        named, here = list(filter(None, tracks.conditions)), set(own.conditions)
        colours = appearance.colours_of(named if len(named) <= len(PALETTE) else list(filter(None, own.conditions)))
        shown = {old: new for old, new in appearance.shown(named).items() if old in here}
        names = pd.Categorical(own.cells["condition"].map(shown), list(shown.values()))
        return _by_name(names[own.cell_index], "Condition", [colours[name] for name in shown][:MOST_COLOURS] or MARKS)
    if kind == GROUP:
        names = tracks.text(name)[movie.rows]
        if name in tracks.provenance.groupings:  # these have an order, and cells that were not picked stay grey
            order = [group for group in group_labels(tracks, name).categories if group != OTHERS]
            return _by_name(names.set_categories(order), capitalised(name), DISTINCT[on_image], OTHERS)
        return _by_name(names, capitalised(name), DISTINCT[on_image])
    if kind == STATE:
        assert measures is not None
        return _by_name(named_states(measures, own), "State", DISTINCT[on_image][1:])
    if kind == "time":
        times = (own.frame - movie.zero_frame) * units.per_frame * time_scale(units).factor
        return _by_value(times, times, time_scale(units).titled("time"), on_image, (0, 100))
    if kind == MEASURE:
        assert measures is not None
        words, scale = _measures(units)[name]
        table = _measured(measures, name, units)
        values = own.cells[["movie", "cell"]].merge(table, how="left")[name].to_numpy(float)[own.cell_index]
        everywhere = table[name].to_numpy(float)
        return _by_value(values * scale.factor, everywhere * scale.factor, scale.titled(f"track's {words}"), on_image)
    if kind == "z":
        return _by_value(own.position[:, 2], tracks.position[:, 2], f"z ({units.length})", on_image)
    title, values = as_quoted(outcome(own, name))
    if name in OF_STEPS:  # no step starts where a track ends, and its dot keeps the colour that it came with
        values = np.where(~own.has_step & np.roll(own.has_step, 1), np.roll(values, 1), values)
    return _by_value(values, as_quoted(outcome(filmed_like(tracks, movie), name))[1], title, on_image)


def _measured(measures: Result, name: str, units: Units) -> pd.DataFrame:
    """Of every track whose times have this unit."""
    columns = ["movie", "cell", name]
    tables = [
        findings.tables["tracks"].reindex(columns=columns)
        for findings in measures.by_condition.values()
        if "tracks" in findings.tables and findings.units.time == units.time
    ]
    return pd.concat(tables).drop_duplicates(columns[:2]) if tables else pd.DataFrame(columns=columns)


def _by_value(
    values: Array, everywhere: Array, title: str, on_image: bool, percentiles: tuple[int, int] = PERCENTILES
) -> Colouring:
    colours = [*sample_colorscale("Viridis", np.linspace(*RAMP[on_image], SHADES).tolist()), GREY]
    known, everywhere = np.isfinite(values), everywhere[np.isfinite(everywhere)]
    if not known.any():
        return Colouring(np.full(len(values), SHADES), colours, {"title": title, "entries": [("no value", GREY)]})
    low, high = np.percentile(everywhere, percentiles)
    if low == high:
        low, high = everywhere.min(), everywhere.max()
    shades = np.where(known, np.clip((values - low) / (high - low or 1) * SHADES, 0, SHADES - 1), SHADES).astype(int)
    digits = 3 + int(np.log10(max(abs(low), abs(high), high - low) / (high - low))) if high > low else 3
    ends = [
        "≤ " * bool(everywhere.min() < low) + number(low, digits),
        "≥ " * bool(everywhere.max() > high) + number(high, digits),
    ]
    return Colouring(
        shades, colours, {"title": title, "ends": ends, "entries": [("no value", GREY)] * (not known.all())}
    )


def _by_name(names: pd.Categorical, title: str, palette: Sequence[str], rest: str = "none") -> Colouring:
    """A name keeps its colour in every movie. The legend lists those of this one, while their colours differ."""
    codes = np.asarray(names.codes, np.int64)
    present = np.unique(codes[codes >= 0])
    entries = [(str(names.categories[code]), palette[code % len(palette)]) for code in present[: len(palette) + 1]]
    if len({colour for _, colour in entries}) < len(present):
        title, entries = f"{title}: {len(present):,} names share {len(palette)} colours", []
    entries += [(rest, GREY)] * bool((codes < 0).any())
    shades = np.where(codes < 0, len(palette), codes % len(palette))
    return Colouring(shades, [*palette, GREY], {"title": title, "entries": entries})
