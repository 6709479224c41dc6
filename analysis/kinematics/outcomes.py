"""Whatever can be measured on a cell, by one name: per frame, and per track.

=========================  ==================================  =====================================
name                       per frame                           per track
=========================  ==================================  =====================================
`area`, `speed`            a column, or one of `OF_STEPS`      its mean
`approach_to_wound`        the fall in `distance_to_wound`     its mean
`straightness`             the track's value                   one of `OF_TRACKS`
`max(area)`                the track's value                   one of `SUMMARIES` of its frames
`distance <= 0.5`          1 or 0                              the share of its time
`contacts(distance <= 9)`  one per frame where one begins      their number per time
`mean(speed) > 2`          the track's value                   1 or 0
`type = CD4`               1 or 0, from a text column          the same, or the share of its time
=========================  ==================================  =====================================

Values are in the units of tables. A threshold is typed as people quote it: in minutes, where the interval is known.
"""

import operator
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import TWO_READINGS, Array, InputError, Tracks
from ..numerics import cell_counts, cell_means, norms
from .episodes import entries
from .steps import speed_factor, turning_angles, whole_track_measures

# Words and unit. The value of a step stands on the row at which it starts.
OF_STEPS = {
    "speed": ("speed", "{length}/{time}"),
    "speed_xy": ("speed in xy", "{length}/{time}"),
    "speed_z": ("speed along z", "{length}/{time}"),
    "turning_angle": ("turning angle", "°"),
    "direction_autocorrelation": ("direction autocorrelation", ""),
}
OF_TRACKS = {
    "displacement": ("displacement", "{length}"),
    "straightness": ("straightness", ""),
    "path_length": ("path length", "{length}"),
    "duration": ("duration", "{time}"),
}
SUMMARIES = {
    "mean": "mean",
    "median": "median",
    "sd": "SD of",
    "min": "lowest",
    "max": "highest",
    "first": "first",
    "last": "last",
    "change": "change in",
}
FAST_STATE = "fast_state"  # a column of 1 or 0, which `states.with_states` adds when it is asked for
CONTACTS = "contacts"  # a stage that follows a limit on a distance
RECORDED = "recorded "  # before a column that has the name of one of our measures
DISTANCE, APPROACH = "distance_to_", "approach_to_"  # before the name of a structure
MOST_NESTED, LONGEST_NAME = 3, 500
_COMPUTED = OF_STEPS | OF_TRACKS
_AXES = {"speed": slice(None), "speed_xy": slice(2), "speed_z": slice(2, 3)}
_RELATIONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_SIGNS = {"<=": "≤", ">=": "≥"}
_SUMMARY = re.compile(rf"({'|'.join([*SUMMARIES, CONTACTS])})\s*\((.+)\)")
_THRESHOLD = re.compile(r"(.*[^<>=\s])\s*(<=|>=|==|[<>=≤≥])\s*([^<>=≤≥]+)")


class Threshold(NamedTuple):
    relation: str
    value: float | str  # text only for a text column


class Recipe(NamedTuple):
    """A name taken apart: the column or measure that it starts from, and the summaries and thresholds that follow."""

    source: str
    stages: tuple[str | Threshold, ...] = ()

    @classmethod
    def of(cls, name: str, numbers: Collection[str], texts: Collection[str] = ()) -> "Recipe":
        """`numbers` are the `outcome_names`, and `texts` the text columns. Their own names may hold any sign."""
        if len(name) > LONGEST_NAME:
            raise InputError(f"The name of a measure can have at most {LONGEST_NAME} characters.")
        stages: list[str | Threshold] = []
        for _ in range(MOST_NESTED + 1):
            if (name := name.strip()) in numbers:
                return cls(name, tuple(stages))
            for text in texts:
                if name.startswith(text) and (match := re.fullmatch(r"\s*==?\s*(.+)", name.removeprefix(text))):
                    return cls(text, (Threshold("=", match[1]), *stages))
            if match := _SUMMARY.fullmatch(name):
                name, stages = match[2], [match[1], *stages]
            elif (match := _THRESHOLD.fullmatch(name)) and np.isfinite(value := _number(match[3])):
                relation = {"≤": "<=", "≥": ">=", "==": "="}.get(match[2], match[2])
                name, stages = match[1], [Threshold(relation, value), *stages]
            else:
                break
        raise InputError(
            f"There is no measure {name!r}. Choose from: {', '.join(numbers)}. A threshold is written as "
            "speed > 2.5, and a summary of each track as max(speed)."
        )

    @property
    def name(self) -> str:
        name = self.source
        for stage in self.stages:
            name = f"{stage}({name})" if isinstance(stage, str) else f"{name} {stage.relation} {_typed(stage.value)}"
        return name

    def rescaled(self, length: float, speed: float) -> "Recipe":
        """With its threshold in a new unit, from the new lengths and quoted speeds per old."""
        is_speed = self.source in _AXES or self.source.startswith(APPROACH)
        is_length = self.source in ("displacement", "path_length") or self.source.startswith(DISTANCE)
        factor = speed if is_speed else length if is_length else 1
        stages = list(self.stages)
        for place, stage in enumerate(stages):
            if isinstance(stage, Threshold) and not isinstance(stage.value, str):
                stages[place] = stage._replace(value=stage.value * factor)
                break  # what follows it is a share
        return self._replace(stages=tuple(stages))


@dataclass(frozen=True, kw_only=True, eq=False)
class Outcome:
    """NaN marks a frame or a track without a value.

    Attributes
    ----------
    values : one per row if `of_frames`, else one per track.
    words : its name in a sentence, for a frame or for a track. `mean_words` is that of its mean.
    is_share : whether its values lie between 0 and 1 because they come from a threshold.
    of_length : whether longer tracks give other values, as with a maximum.
    """

    tracks: Tracks
    recipe: Recipe
    values: Array
    of_frames: bool
    words: str
    unit: str = ""
    is_share: bool = False
    of_length: bool = False

    @property
    def of_motion(self) -> bool:
        """Whether it is computed from the positions."""
        return self.recipe.source in (*_COMPUTED, FAST_STATE) or self.is_approach

    @property
    def is_recorded(self) -> bool:
        """Whether it is read off the images, and so may bleach."""
        return self.recipe.source in self.tracks.measurements and not self.recipe.source.startswith(DISTANCE)

    @property
    def is_approach(self) -> bool:
        return self.recipe.source.startswith(APPROACH) and self.recipe.source not in self.tracks.columns

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.recipe.stages) and isinstance(self.recipe.stages[-1], Threshold)

    @property
    def mean_words(self) -> str:
        return (
            f"share of {'time' if self.of_frames else 'cells'} with {self.words}" if self.is_yes_or_no else self.words
        )

    @property
    def as_quoted(self) -> tuple[float, str]:
        """The factor from its values to those in which a threshold is typed, and their unit."""
        if self.of_motion and self.unit.endswith("/s"):
            return speed_factor(self.tracks.units), self.unit.removesuffix("s") + "min"
        if self.of_motion and self.unit == "s":
            return 1 / speed_factor(self.tracks.units), "min"
        return 1.0, self.unit

    @property
    def per_frame(self) -> Array:
        return self.values if self.of_frames else self.values[self.tracks.cell_index]

    @cached_property
    def per_track(self) -> Array:
        return cell_means(self.values, self.tracks.starts) if self.of_frames else self.values

    @property
    def weights(self) -> Array:
        """Each track's frames that have a value. In a mean with these, a track that broke in two counts no more."""
        return cell_counts(self.per_frame, self.tracks.starts)


def outcome_names(measurements: Sequence[str], dimensions: int) -> list[str]:
    """What data with these `Tracks.measurements` offer, before any threshold or summary."""
    computed = [name for name in _COMPUTED if dimensions == 3 or name not in ("speed_xy", "speed_z")]
    approaches = [name.replace(DISTANCE, APPROACH, 1) for name in measurements if name.startswith(DISTANCE)]
    recorded = [RECORDED * (name in _COMPUTED) + name for name in measurements]
    return list(dict.fromkeys(computed + recorded + approaches))


def outcome_words(name: str) -> str:
    """Of one of the `outcome_names`."""
    if name.startswith((DISTANCE, APPROACH)):
        return name.replace("_to_", " to ", 1)
    return _COMPUTED[name][0] if name in _COMPUTED else name


def outcome(tracks: Tracks, name: str) -> Outcome:
    """Raises `InputError` for a name that these tracks do not offer. Pass them `repaired` for the speed of Compare."""
    recipe = Recipe.of(name, outcome_names(tracks.measurements, tracks.dimensions), tracks.texts)
    if recipe.source in tracks.texts and recipe.stages and isinstance(first := recipe.stages[0], Threshold):
        found, stages = _of_text(tracks, recipe, str(first.value)), recipe.stages[1:]
    else:
        found, stages = _of_source(tracks, recipe), recipe.stages
    uncut = found
    for before, stage in zip((None, *stages), stages, strict=False):
        if stage == CONTACTS:
            found = _contacts(uncut, before, found.words)
        else:
            uncut, found = found, _summarised(found, stage) if isinstance(stage, str) else _cut(found, stage)
    return found


def _of_source(tracks: Tracks, recipe: Recipe) -> Outcome:
    name = recipe.source
    if name == FAST_STATE:
        values, words = tracks.columns[name], "share of time in the fast state"
        return Outcome(tracks=tracks, recipe=recipe, values=values, of_frames=True, words=words, is_share=True)
    if name.startswith(APPROACH) and name not in tracks.columns:
        distance = _of_source(tracks, Recipe(name.replace(APPROACH, DISTANCE, 1)))
        values, unit = -tracks.increments(distance.values) / tracks.units.per_frame, distance.unit or "units"
        return replace(
            distance, recipe=recipe, values=values, words=outcome_words(name), unit=f"{unit}/{tracks.units.time}"
        )
    if name not in _COMPUTED:
        column = name if name in tracks.columns else name.removeprefix(RECORDED)
        values = np.where(np.isfinite(tracks.columns[column]), tracks.columns[column], np.nan)
        of_shapes = column == "area" and (tracks.level == "shape" or tracks.has_lab_shape)
        unit = tracks.measurement_units.get(column, f"{tracks.units.length}²" * of_shapes)
        return Outcome(
            tracks=tracks, recipe=recipe, values=values, of_frames=True, words=outcome_words(name), unit=unit
        )
    if name in OF_TRACKS:
        values = whole_track_measures(tracks)[name].to_numpy(float)
    elif name in _AXES:
        values = norms(tracks.steps[:, _AXES[name]]) / tracks.units.per_frame
    else:
        turn = turning_angles(tracks.steps)
        values = turn if name == "turning_angle" else np.cos(np.radians(turn))
    words, unit = _COMPUTED[name]
    unit, whole = unit.format(length=tracks.units.length, time=tracks.units.time), name in OF_TRACKS
    return Outcome(
        tracks=tracks, recipe=recipe, values=values, of_frames=not whole, words=words, unit=unit, of_length=whole
    )


def _of_text(tracks: Tracks, recipe: Recipe, word: str) -> Outcome:
    of_frames = recipe.source not in tracks.cells
    text = tracks.text(recipe.source) if of_frames else pd.Categorical(tracks.cells[recipe.source].replace("", None))
    if word not in text.categories:
        known = ", ".join(text.categories[:20])
        raise InputError(f"The column {recipe.source} never says {word!r}. Choose from: {known}.")
    values, words = np.where(text.codes < 0, np.nan, text == word), f"{recipe.source} {word}"
    return Outcome(tracks=tracks, recipe=recipe, values=values, of_frames=of_frames, words=words, is_share=True)


def _summarised(found: Outcome, summary: str) -> Outcome:
    if not found.of_frames:
        return found
    if summary == "mean":
        words = found.mean_words if found.is_share else f"mean {found.words}"
        return replace(found, values=found.per_track, of_frames=False, words=words)
    frames = pd.Series(found.values).groupby(found.tracks.cell_index)
    how: dict[str, Callable[[], pd.Series]] = {"sd": frames.std, "change": lambda: frames.last() - frames.first()}
    values = (how[summary] if summary in how else getattr(frames, summary))().to_numpy()
    return replace(
        found,
        values=values,
        of_frames=False,
        words=f"{SUMMARIES[summary]} {found.words}",
        is_share=found.is_share and summary not in how,
        of_length=summary != "median",
    )


def _cut(found: Outcome, threshold: Threshold) -> Outcome:
    factor, unit = found.as_quoted
    relation, limit = threshold.relation, float(threshold.value) / factor
    values = np.where(np.isnan(found.values), np.nan, _RELATIONS[relation](found.values, limit))
    words = f"{found.words} {_SIGNS.get(relation, relation)} {_typed(threshold.value)} {unit}".replace(" °", "°")
    return replace(found, values=values, words=words.rstrip(), unit="", is_share=True)


def _contacts(distance: Outcome, limit: str | Threshold | None, words: str) -> Outcome:
    if not (isinstance(limit, Threshold) and limit.relation in ("<", "<=") and distance.of_frames):
        raise InputError("Contacts need an upper limit on a distance, as in contacts(distance <= 12).")
    units, value = distance.tracks.units, float(limit.value) / distance.as_quoted[0]
    begun = entries(distance.tracks, distance.values, value if limit.relation == "<=" else np.nextafter(value, -np.inf))
    words = f"rate of contacts at {words}"
    return replace(distance, values=begun / units.per_frame, words=words, unit=f"1/{units.time}")


def _number(text: str) -> float:
    try:
        return np.nan if TWO_READINGS.fullmatch(text) else float(text.translate(str.maketrans(",−", ".-")))
    except ValueError:
        return np.nan


def _typed(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
