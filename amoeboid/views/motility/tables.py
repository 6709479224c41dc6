"""Tables of measures, in words and in the units of the figures."""

import pandas as pd

from amoeboid.analysis import Units
from amoeboid.analysis.motility import MEASURES
from amoeboid.views.headed import CELL, headed
from amoeboid.views.words import Scale, time_scale

COUNTS = {"steps": "Steps", "pairs": "Pairs", "tracks": "Tracks"}


def measure_scales(units: Units) -> dict[str, Scale]:
    return {name: Scale.of(measure.unit_in(units), units) for name, measure in MEASURES.items()}


def by_measure(table: pd.DataFrame, headings: dict[str, str], units: Units) -> pd.DataFrame:
    """For a table with a `measure` in each row: that in words, and these columns in the unit of its figures."""
    scales, names = measure_scales(units), table["measure"].tolist()
    scaled = table[list(headings)].mul([scales[name].factor for name in names], axis=0).rename(columns=headings)
    scaled.insert(0, "Measure", [scales[name].titled(MEASURES[name].words) for name in names])
    return scaled


def tracks_table(tracks: pd.DataFrame, units: Units) -> pd.DataFrame:
    """A table with a row per track, in words and in the units of the figures."""
    measured = {name: (MEASURES[name].words, scale) for name, scale in measure_scales(units).items()}
    sizes = {"duration": ("Duration", time_scale(units)), "path_length": ("Path length", Scale(units.length))}
    return headed(tracks, {**CELL, "points": "Points", **COUNTS, **sizes, **measured})
