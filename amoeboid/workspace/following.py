"""Settings follow their cells when the same files are read again, in a new unit or under new names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import InputError, Tracks, as_text
from amoeboid.analysis.cleaning import PIECE, cell_key, cell_of_key
from amoeboid.analysis.groups import Picks, definition
from amoeboid.analysis.kinds import Rule
from amoeboid.analysis.kinematics import APPROACH, DISTANCE, Recipe, Threshold, outcome_names
from amoeboid.analysis.parts import NO_CONDITION
from amoeboid.analysis.structures import EVERY_MOVIE, Cells, Column, Shape, as_typed, shape_of, typed_shape
from amoeboid.project import Revision
from amoeboid.views.appearance import Appearance
from amoeboid.workspace.history import PICKS

# Lengths in the unit of the tracks. A limit's sign says which way lets more points through.
_LIMITS = {"min_span": -1, "border": -1, "z_border": -1} | {
    f"{axis}_{end}": sign for axis in "xyz" for end, sign in (("min", -1), ("max", 1))
}
_LENGTH_OPTIONS = ("contact_distance", "release_distance", "farthest", "sigma", "image_pixel_size")
_PATH = ["first x", "first y", "last x", "last y"]
# Each is tried on the cells that are still without a partner. The last is for paths that changed in shape.
_MATCH_ON = (["movie", "cell", "points", *_PATH], ["id", "points", *_PATH], ["movie", "cell", "points"])


@dataclass(frozen=True, eq=False)
class Rereading:
    """Two readings of a dataset. A cell is recognised by its ID and the shape of its path, whatever its unit."""

    before: Tracks
    after: Tracks

    def revision(self, revision: Revision) -> Revision:
        """The cleaning and corrections that do the same to the new tracks. Those of a cell that is gone go too."""
        corrections = [
            {**correction, "movie": new[0], "cell": new[1]}
            for correction in revision.axis_corrections
            if (new := self._names.get((correction["movie"], correction["cell"])))
        ]
        followed = Revision(cleaning=self._cleaning(revision.cleaning, 0), axis_corrections=corrections)
        every_nth = revision.cleaning.get("every_nth", 1)
        groups = {name: self._grouping(saved, every_nth) for name, saved in revision.groups.items()}
        followed = replace(followed, groups={name: saved for name, saved in groups.items() if saved})
        structures = {name: self._shapes(shapes, every_nth) for name, shapes in revision.structures.items()}
        followed = replace(followed, structures={name: shapes for name, shapes in structures.items() if shapes})
        if revision.cleaning.keys() & _LIMITS and self._scale != (1, 1, 1):
            # Whole pixels often lie exactly on a limit, where rounding must not push them over.
            loosened = replace(followed, cleaning=self._cleaning(revision.cleaning, 1e-9))
            if _points_left(self.after, followed) < _points_left(self.after, loosened):
                return loosened
        return followed

    def options(self, options: Mapping[str, Any], every_nth: int = 1) -> dict[str, Any]:
        """One analysis's options. `every_nth` is the cleaning's, which sets how long a frame is."""
        followed = dict(options)
        for name in options.keys() & _LENGTH_OPTIONS:
            followed[name] = _tidy(options[name] * self._scale[0])
        if "target" in options:
            followed["target"] = [_tidy(x * scale) for x, scale in zip(options["target"], self._scale, strict=False)]
        if "zones" in options:
            followed["zones"] = _rescaled(options["zones"], self._scale[:2])
        if "structure" in options:
            shape = _typed(options["structure"], self.before)
            in_own_unit = isinstance(shape, Column) and shape.column in self.before.columns
            moved = shape and self._shape(shape, every_nth)
            followed["structure"] = moved and as_typed(moved)
            if in_own_unit:
                followed |= {name: options[name] for name in options.keys() & {"contact_distance", "release_distance"}}
            if "bands" in options:
                scale = 1 if in_own_unit else self._scale[0]
                followed["bands"] = moved and [_tidy(edge * scale) for edge in options["bands"]]
        if "arrest_speed" in options:
            followed["arrest_speed"] = _tidy(options["arrest_speed"] * self._speed_scale(every_nth))
        for name, label in (("control", "condition"), ("movie", "movie")):
            if name in options:
                followed[name] = self._label(label, options[name])
        if "cell" in options and options["cell"] not in set(self.after.cells["cell"]):
            followed["cell"] = self._label("cell", options["cell"])
        for name in options.keys() & {"features", "time_shares", "measures"}:
            followed[name] = list(filter(None, (self._measure(own, every_nth) for own in options[name])))
        if "group_by" in options:
            followed["group_by"] = self._group_by(options["group_by"], every_nth)
        if "event" in options:
            followed["event"] = self._measure(options["event"], every_nth)
        if "zero_frame" in options:
            followed["zero_frame"] = re.sub(
                r"[^;\s][^;]*(?=:)",
                lambda movie: self._label("movie", movie[0].strip()) or movie[0],
                options["zero_frame"],
            )
        for name in options.keys() & {"only", "measure", "against"}:
            followed[name] = self._measure(options[name], every_nth)
        if "limit" in options:
            scale = 1.0
            with suppress(InputError):  # a name that the data never had
                scale = self._threshold_scale(options["share_of"], every_nth)
            followed["share_of"] = self._measure(options["share_of"], every_nth)
            limit = options["limit"] if scale == 1 else _rescaled(options["limit"].replace(",", "."), [scale])
            followed["limit"] = followed["share_of"] and limit
        if "measurements" in options:
            followed["measurements"] = list(
                dict.fromkeys(filter(None, map(self._measurement, options["measurements"])))
            )
        return {name: value for name, value in followed.items() if value not in (None, [])}

    def appearance(self, appearance: Appearance) -> Appearance:
        now = {name or NO_CONDITION for name in self.after.conditions}

        def renamed(name: str) -> str | None:
            return self._label("condition", "" if name == NO_CONDITION else name) or (name if name in now else None)

        return appearance.following(renamed)

    def _grouping(self, saved: Mapping[str, Any], every_nth: int) -> dict[str, Any]:
        """Empty if all of its cells are gone, or its measure is."""
        if isinstance(cut := definition(saved), Picks):
            picked = {}
            for key, group in cut.picked.items():
                movie, cell = cell_of_key(key)
                track, *piece = cell.partition(PIECE)
                if new := self._names.get((movie, track)):
                    picked[cell_key(new[0], "".join([new[1], *piece]))] = group
            measures = [self._measure(name, every_nth) or name for name in cut.measures]
            return {"picked": picked, "measures": measures} if picked else {}
        if (measure := self._measure(cut.measure, every_nth)) is None:
            return {}
        factor = self._threshold_scale(cut.measure, every_nth) if cut.cut_at == "values" else 1
        own = "; ".join(
            f"{self._label('condition', name) or name}: {as_text([_tidy(value * factor) for value in values])}"
            for name, values in cut.own_thresholds.items()
        )
        thresholds = tuple(_tidy(value * factor) for value in cut.thresholds)
        return replace(cut, measure=measure, thresholds=thresholds, by_condition=own).changed()

    def _shapes(self, shapes: Mapping[str, Any], every_nth: int) -> dict[str, Any]:
        """One structure's. Each follows its movie's name and scale. That of a movie which is gone waits for it."""
        followed: dict[str, Any] = {}
        for movie, stored in shapes.items():
            alone, name = self._of_movie(movie)
            if movie != EVERY_MOVIE and alone is self:
                followed.setdefault(movie, stored)
                continue
            if shape := alone._shape(shape_of(stored), every_nth):
                followed[movie if name in followed else name] = shape.stored
        return followed

    def _shape(self, shape: Shape, every_nth: int) -> Shape | None:
        """None if the column that it rests on is gone."""
        if isinstance(shape, Cells):
            which = self._measure(shape.which, every_nth)
            return replace(shape.rescaled(self._scale), which=which) if which else None
        if isinstance(shape, Column):
            column = self._measurement(shape.column)
            return replace(shape.rescaled(self._scale), column=column) if column else None
        return shape.rescaled(self._scale)

    def _of_movie(self, movie: str) -> tuple["Rereading", str]:
        """The rereading of its cells alone, and its new name."""
        if not (own := (self.before.cells["movie"] == movie).to_numpy()).any():
            return self, movie
        alone = Rereading(self.before.take_cells(own), self.after)
        return alone, alone._label("movie", movie) or movie

    def _group_by(self, name: str, every_nth: int) -> str | None:
        with suppress(InputError):
            if rule := Rule.of(name):
                return Rule(rule.options.of(self.options(rule.options.changed(), every_nth))).name
        return self._measure(name, every_nth)

    def _recipe(self, name: str) -> Recipe:
        # The tracks as read do not have the distances to saved structures.
        distances = [DISTANCE + own.strip() for own in re.findall(rf"(?:{DISTANCE}|{APPROACH})([^=<>≤≥()]+)", name)]
        measures = outcome_names([*self.before.measurements, *distances], self.before.dimensions)
        return Recipe.of(name, measures, self.before.texts)

    def _in_new_unit(self, recipe: Recipe, every_nth: int) -> Recipe:
        """A distance that came as a column keeps its values."""
        column = recipe.source.replace(APPROACH, DISTANCE, 1)
        if column.startswith(DISTANCE) and column in self.before.columns:
            return recipe
        return recipe.rescaled(self._scale[0], self._speed_scale(every_nth))

    def _measure(self, name: str, every_nth: int) -> str | None:
        """The name of an `outcome`, with its threshold in the new unit. None if its column is gone."""
        try:
            recipe = self._recipe(name)
        except InputError:
            return name
        source, rescaled = self._measurement(recipe.source), self._in_new_unit(recipe, every_nth)
        followed = rescaled._replace(source=source) if source else None
        return name if followed == recipe else followed.name if followed else None

    def _threshold_scale(self, measure: str, every_nth: int) -> float:
        recipe = self._recipe(measure)
        cut = recipe._replace(stages=(*recipe.stages, Threshold(">", 1.0)))
        last = self._in_new_unit(cut, every_nth).stages[-1]
        return float(last.value) if isinstance(last, Threshold) else 1

    def images(self, images: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """Attached images follow their movie's name and its own scale. Those of a movie that is gone wait for it."""
        followed: dict[str, dict[str, Any]] = {}
        for movie, attached in images.items():
            (alone, name), placement = self._of_movie(movie), attached["placement"]
            if alone is not self:
                scales = {"pixel_size": alone._scale[0], "left": alone._scale[0], "top": alone._scale[1]}
                placement = placement | {key: _tidy(placement[key] * scales[key]) for key in placement.keys() & scales}
            followed[movie if name in followed else name] = attached | {"placement": placement}
        return followed

    def _cleaning(self, cleaning: Mapping[str, Any], slack: float) -> dict[str, Any]:
        followed = dict(cleaning)
        for name in cleaning.keys() & _LIMITS:
            value = cleaning[name] * self._scale[{"y_": 1, "z_": 2}.get(name[:2], 0)]
            followed[name] = _tidy(value + _LIMITS[name] * slack * abs(value))
        for name in cleaning.keys() & PICKS:
            cells = (self._names.get(cell_of_key(key)) for key in cleaning[name])
            followed[name] = [cell_key(*cell) for cell in cells if cell]
        flat = self.after.dimensions == 2
        return {name: value for name, value in followed.items() if value != [] and not (flat and name[:2] == "z_")}

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        """A row per cell that is in both readings. The columns of the later one end in `_after`."""
        old, new, found = _described(self.before), _described(self.after), []
        for keys in _MATCH_ON:
            # Copies of one path are paired in order.
            old, new = (cells.assign(copy=cells.groupby(keys).cumcount()) for cells in (old, new))
            later = new.add_suffix("_after")
            pairs = old.merge(later, left_on=[*keys, "copy"], right_on=[f"{key}_after" for key in (*keys, "copy")])
            old, new = old[~old["row"].isin(pairs["row"])], new[~new["row"].isin(pairs["row_after"])]
            found.append(pairs)
        return pd.concat(found)

    @cached_property
    def _names(self) -> dict[tuple[str, str], tuple[str, str]]:
        names = self._pairs[["movie", "cell", "movie_after", "cell_after"]].to_numpy()
        return {(movie, cell): (new_movie, new_cell) for movie, cell, new_movie, new_cell in names}

    @cached_property
    def _scale(self) -> tuple[float, ...]:
        """New length per old, along x, y and z. Where movies differ, that of the median cell."""
        ratios = ((self._pairs[f"size {axis}_after"] / self._pairs[f"size {axis}"]).dropna() for axis in "xyz")
        x, y, z = (_tidy(ratio.quantile(interpolation="lower"), 12) if len(ratio) else None for ratio in ratios)
        return x or y or 1, y or x or 1, z or 1

    def _speed_scale(self, every_nth: int) -> float:
        """A speed is converted to a new unit only. Correcting a mistyped interval leaves 2 µm/min as it is."""
        length = self._scale[0] if self.before.length_unit != self.after.length_unit else 1
        old, new = (tracks.cells["frame_interval"].median() * every_nth / 60 for tracks in (self.before, self.after))
        return float(
            length / new if np.isnan(old) and new > 0 else length * old if np.isnan(new) and old > 0 else length
        )

    def _label(self, column: str, name: str) -> str | None:
        """The same name while any of its cells keep it, or else the one that most of them have now."""
        now = self._pairs.loc[self._pairs[column] == name, f"{column}_after"]
        return name if (now == name).any() else (now.mode().iloc[0] or None) if len(now) else None

    def _measurement(self, name: str) -> str | None:
        if name in self.after.columns or name not in self.before.columns:
            return name
        rows = self._pairs[["row", "row_after"]].to_numpy().T + self._pairs["points"].to_numpy() // 2
        old = self.before.columns[name][rows[0]]
        known = np.isfinite(old)
        alike = (new for new, values in self.after.columns.items() if np.allclose(values[rows[1]][known], old[known]))
        return next(alike, None) if known.any() else None


def _described(tracks: Tracks) -> pd.DataFrame:
    first, last = tracks.starts[:-1], tracks.starts[1:] - 1
    sizes = np.add.reduceat(np.abs(tracks.position), first)
    sizes[sizes == 0] = np.nan
    ends = np.hstack([tracks.position[rows, :2] / sizes[:, :2] for rows in (first, last)])
    return tracks.cells[["movie", "cell", "condition"]].assign(
        id=tracks.cells["cell"].str.replace(r"^file \d+/", "", regex=True),  # as two files of one movie are told apart
        row=first,
        points=tracks.lengths,
        # Single precision forgets the rounding of a change of unit.
        **dict(zip(_PATH, np.nan_to_num(ends).astype(np.float32).T, strict=True)),
        **{f"size {axis}": sizes[:, n] if n < tracks.dimensions else np.nan for n, axis in enumerate("xyz")},
    )


def _typed(text: str, tracks: Tracks) -> Shape | None:
    with suppress(InputError):
        return typed_shape(text, tracks.measurements)
    return None


def _points_left(tracks: Tracks, revision: Revision) -> int:
    with suppress(InputError):
        return len(revision.cleaned(tracks).frame)
    return 0


def _rescaled(text: str, scales: Sequence[float]) -> str:
    """With its numbers multiplied by the scales in turn."""
    factors = cycle(scales)
    return re.sub(r"\d*\.?\d+([eE][-+]?\d+)?", lambda x: f"{float(x[0]) * next(factors):.10g}", text)


def _tidy(value: float, digits: int = 11) -> float:
    return float(f"{value:.{digits}g}")
