"""The data model: ragged tracks, with whatever else was measured on each row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from .errors import InputError, UnsuitableData
from .numerics import Array, run_starts
from .units import UNKNOWN_LENGTH, Units

Level = Literal["tracks", "uropod", "shape"]

AXES = ("x", "y", "z")
LABELS = ("movie", "cell", "condition", "repeat")
# The (l, m) of each shape variable; in 2-D, `SHAPE_COLUMNS[2]` names the outline's circular harmonics.
HARMONICS = ((2, 0), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3))
SHAPE_COLUMNS = {
    2: ("c2_even", "c2_odd", "c3_even", "c3_odd"),
    3: tuple(f"s{ell}_{m}{part}" for ell, m in HARMONICS for part in (("_re", "_im") if m else ("",))),
}
# The same variables along the lab's axes, which need no polarity axis.
LAB_SHAPE_COLUMNS = {
    2: ("lab_c2_re", "lab_c2_im", "lab_c3_re", "lab_c3_im"),
    3: tuple(f"lab_{name}" for name in SHAPE_COLUMNS[3]),
}
UROPOD = tuple(f"uropod_{axis}" for axis in AXES)
REFERENCE_AXIS = tuple(f"xaxis_{axis}" for axis in AXES)
# The columns that analyses look up by name.
GEOMETRY = (
    *UROPOD,
    *REFERENCE_AXIS,
    *SHAPE_COLUMNS[2],
    *SHAPE_COLUMNS[3],
    *LAB_SHAPE_COLUMNS[2],
    *LAB_SHAPE_COLUMNS[3],
)
# Columns with this prefix hold a coarse copy of the cell's surface, for drawing. They are no measurements.
SURFACE_PREFIX = "surface_"
# Those with this one hold text that changes along a track, as places in `Tracks.words`.
TEXT_PREFIX = "text:"
# Intervals worked out from rounded time stamps differ in their last digits.
SAME_INTERVAL = 1e-3
# The facts of `Provenance` that change verdicts, with their usual values. A tidy table has a column for any other.
FLAGS = {"shared_clock": True, "drift_removed": False}
DRIFT_REMOVED = (
    "Drift was removed in cleaning, and with it any migration that the cells of a movie share. To ask whether "
    "migration is directed, use the tracks as first read, with Remove drift set to no."
)


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where tracks came from, and what was assumed or dropped on the way. Plain JSON values only."""

    format: str = "tidy table"
    files: Mapping[str, str] = field(default_factory=dict)  # name -> SHA-256
    dropped: Mapping[str, int] = field(default_factory=dict)  # reason -> count
    notes: tuple[str, ...] = ()
    loss: str = ""  # that many rows or a whole condition were left out, which is said first; it is the first note too
    pixel_sizes: str = ""  # those that the user gave, in words
    polarity_axis: str = ""  # what the axis rests on, in words; empty for the table's own uropod
    shared_clock: bool = True  # False when start frames are unknown, which rules out pairing cells
    coarse_z: float = 0  # the z step of masks over the cells' radius, where it is large enough to roughen their shapes
    simulated: bool = False
    drift_removed: bool = False
    # Per column of `cells` that we made: its `groups` in order, and the `measures` that defined them.
    groupings: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)

    @property
    def drift_warnings(self) -> tuple[str, ...]:
        """For an analysis whose answer includes a drift or a field."""
        return (DRIFT_REMOVED,) * self.drift_removed


def zero_frame(frames: Array) -> int:
    """The frame from which the time of a movie counts. Files number their frames from 0 or from 1."""
    return int(frames.min() == 1)


class Company(NamedTuple):
    """All the cells that a group was filmed among, and a mask of those that are its members."""

    whole: "Tracks"
    members: Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Tracks:
    """Cell tracks, stored cell after cell in frame order. A gap is a missing frame; nothing is interpolated.

    Attributes
    ----------
    position : (rows, 2 or 3), finite.
    frame : (rows,), strictly increasing within a cell. Cells of one movie share a clock.
    starts : (cells + 1,). Cell `c` holds rows `starts[c]:starts[c + 1]`, at least one.
    cells : a row per cell: `movie`, `cell`, `condition`, `repeat` as text (the last two empty when not given),
        and `frame_interval` in seconds (NaN while unconfirmed). A track is identified by (movie, cell).
        Any further column is text, empty where unknown: `type`, `parent` (a `cell` of the same movie), ...
    columns : further (rows,) float arrays under their tidy-table names: `uropod_x`, `xaxis_x`, `area`, `s2_0`, ...
        and per-frame measurements. NaN marks a value that is missing on that row.
    measurement_units : the units of those measurements that have one, unless their name holds it.
    words : the values of each text column that changes along a track. `texts` spells them out.
    structures : by name and then by movie, the JSON values of their shapes. `structures.structure_of` reads them.
    among : set by `group` alone. Tracks that are made from these do not inherit it.
    """

    position: Array
    frame: Array
    starts: Array
    cells: pd.DataFrame
    columns: Mapping[str, Array] = field(default_factory=dict)
    measurement_units: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    structures: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    length_unit: str = UNKNOWN_LENGTH
    provenance: Provenance = field(default_factory=Provenance)
    among: Company | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        rows = len(self.frame)
        if rows == 0:
            raise InputError("No track points are left.")
        if self.position.shape not in ((rows, 2), (rows, 3)) or not np.isfinite(self.position).all():
            raise InputError("Positions must be finite, with two or three coordinates for each row.")
        if len(self.starts) != len(self.cells) + 1 or self.starts[-1] != rows or (self.lengths < 1).any():
            raise InputError("`starts` must give each cell's first row, followed by the number of rows.")
        backwards = self.frame[1:] <= self.frame[:-1]
        backwards[self.starts[1:-1] - 1] = False
        if backwards.any():
            raise InputError("Frames must increase within each track.")
        for array in (self.position, self.frame, self.starts, *self.columns.values()):
            array.flags.writeable = False

    @classmethod
    def from_table(
        cls,
        table: pd.DataFrame,
        *,
        frame_interval: float | None = None,
        length_unit: str = UNKNOWN_LENGTH,
        provenance: Provenance | None = None,
    ) -> "Tracks":
        """Build tracks from a tidy table that is already clean; `amoeboid.read` takes any other.

        Rows may come in any order. Cells are ordered by first appearance of their movie, then of their ID.
        A `frame_interval` column, in seconds, gives each movie its own. Other columns are numbers or text.
        """
        code, ids = pd.factorize(table["cell"])
        if "movie" in table:
            movie = pd.factorize(table["movie"])[0]
            # Numbered afresh, so that one movie's order of cells does not depend on another's IDs.
            code = movie * len(table) + pd.factorize(movie * len(ids) + code)[0]
        frame = table["frame"].to_numpy(np.int64)
        order = np.lexsort((frame, code))
        starts = run_starts(code[order])
        first = table.iloc[order[starts[:-1]]].reset_index(drop=True)
        defaults = {"movie": "1", "condition": "", "repeat": ""}
        cells = pd.DataFrame({name: first[name].astype(str) if name in first else defaults[name] for name in LABELS})
        cells["frame_interval"] = first.get("frame_interval", frame_interval or np.nan)
        axes = [axis for axis in AXES if axis in table]
        reserved = (*LABELS, *AXES, "frame", "time_s", "frame_interval", "length_unit", *FLAGS)
        others = [name for name in table if name not in reserved]
        units = {name: str(table[f"{name}_unit"].iloc[0]) for name in others if f"{name}_unit" in table}
        others = [name for name in others if name not in [f"{measurement}_unit" for measurement in units]]
        texts = {
            name: pd.Categorical(table[name])[order] for name in others if pd.api.types.is_string_dtype(table[name])
        }
        return cls(
            position=table[axes].to_numpy(float)[order],
            frame=frame[order],
            starts=starts,
            cells=cells.astype({"frame_interval": float}),
            columns={name: table[name].to_numpy(float)[order] for name in others if name not in texts},
            measurement_units=units,
            length_unit=length_unit,
            provenance=provenance or Provenance(),
        ).with_texts(texts)

    def with_texts(self, texts: Mapping[str, pd.Categorical]) -> "Tracks":
        """With these columns of text, a value per row. One that is the same along each track describes the cells."""
        if not texts:
            return self
        cells, columns, words = self.cells.copy(), dict(self.columns), dict(self.words)
        for name, text in texts.items():
            last = np.maximum.reduceat(text.codes, self.starts[:-1])
            if ((text.codes == last[self.cell_index]) | (text.codes < 0)).all():
                cells[name] = pd.array([*text.categories, ""], str)[last]
            else:
                columns[TEXT_PREFIX + name] = np.where(text.codes < 0, np.nan, text.codes)
                words[name] = list(text.categories)
        return replace(self, cells=cells, columns=columns, words=words)

    def with_groups(
        self, name: str, labels: Iterable[str], measures: Iterable[str] = (), groups: Iterable[str] = ()
    ) -> "Tracks":
        """With a grouping: a label per cell, empty for one in no group. `group_by=name` then analyses each group.

        Name the `measures` that the labels were made from, so that the groups are not tested on them. `groups` gives
        their order, and may list some that have no cells.
        """
        taken = (*LABELS, *AXES, "frame", "frame_interval", "time_s", *self.columns, *self.texts)
        if not name.strip() or (name in taken and name not in self.provenance.groupings):
            raise InputError(f"Groups cannot be called {name!r}: choose a name that no column of the data has.")
        if len(texts := pd.Series(list(labels), dtype=object).fillna("").astype(str)) != len(self.cells):
            raise InputError(f"Give a label for each of the {len(self.cells):,} cells, not {len(texts):,} labels.")
        groupings = {**self.provenance.groupings, name: {"groups": list(groups), "measures": list(measures)}}
        return self.described(self.cells.assign(**{name: texts}), replace(self.provenance, groupings=groupings))

    def to_table(self) -> pd.DataFrame:
        """The tidy table: a row per cell and frame."""
        labels = [name for name in LABELS if name in ("movie", "cell") or (self.cells[name] != "").any()]
        table = self.cells[labels].iloc[self.cell_index].reset_index(drop=True)
        table["frame"] = self.frame
        if self.cells["frame_interval"].notna().any():
            table["time_s"] = self.frame * self.cells["frame_interval"].to_numpy()[self.cell_index]
        measured = {name: v for name, v in self.columns.items() if not name.startswith((SURFACE_PREFIX, TEXT_PREFIX))}
        numbers = dict(zip(AXES, self.position.T, strict=False)) | measured
        texts = {name: self.text(name).astype(str) for name in self.texts}
        units = {f"{name}_unit": unit for name, unit in self.measurement_units.items() if name in measured}
        flags = {name: not usual for name, usual in FLAGS.items() if getattr(self.provenance, name) != usual}
        rest = pd.DataFrame({**numbers, **texts, "length_unit": self.length_unit, **units, **flags})
        return pd.concat([table, rest], axis=1)

    @property
    def measurements(self) -> list[str]:
        """The names of the columns that are neither geometry nor text."""
        return [n for n in self.columns if n not in GEOMETRY and not n.startswith((SURFACE_PREFIX, TEXT_PREFIX))]

    @property
    def texts(self) -> list[str]:
        """The names of the text columns: first those of `cells`, then those that change along a track."""
        of_cells = [name for name in self.cells if name not in (*LABELS, "frame_interval")]
        return of_cells + [name for name in self.words if TEXT_PREFIX + name in self.columns]

    def text(self, name: str) -> pd.Categorical:
        """One of `texts`, with a value per row."""
        if name in self.cells:
            return pd.Categorical(self.cells[name].replace("", None))[self.cell_index]
        codes = np.nan_to_num(self.columns[TEXT_PREFIX + name], nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, list(self.words[name]))

    @property
    def dimensions(self) -> int:
        return self.position.shape[1]

    @property
    def lengths(self) -> Array:
        """Points per cell."""
        return np.diff(self.starts)

    @cached_property
    def cell_index(self) -> Array:
        """For each row, the number of its cell."""
        return np.repeat(np.arange(len(self.cells)), self.lengths)

    @cached_property
    def movie_index(self) -> Array:
        """For each cell, the number of its movie, in order of appearance."""
        return pd.factorize(self.cells["movie"])[0]

    @property
    def age(self) -> Array:
        """For each row, the frames since its cell's first."""
        return self.frame - np.repeat(self.frame[self.starts[:-1]], self.lengths)

    @property
    def spans(self) -> Array:
        """For each cell, the frames from its first point to its last."""
        return self.frame[self.starts[1:] - 1] - self.frame[self.starts[:-1]]

    @property
    def step_counts(self) -> Array:
        """Steps per cell."""
        return np.add.reduceat(self.has_step, self.starts[:-1], dtype=np.int64)

    @cached_property
    def has_step(self) -> Array:
        """For each row, whether the next row is the same cell one frame later."""
        joined = np.append(np.diff(self.frame) == 1, False)
        joined[self.starts[1:] - 1] = False
        return joined

    def increments(self, values: Array) -> Array:
        """Each row's change up to the next frame; NaN at the end of a track and before a gap."""
        change = np.empty_like(values, np.result_type(values, float))
        np.subtract(values[1:], values[:-1], out=change[:-1])
        change[np.flatnonzero(~self.has_step)] = np.nan
        return change

    @property
    def steps(self) -> Array:
        """The `increments` of the position, as a new array."""
        return self.increments(self.position)

    def vectors(self, name: str) -> Array | None:
        """The columns `name_x`, `name_y`[, `name_z`] as (rows, dimensions), or None if the data lack them."""
        names = [f"{name}_{axis}" for axis in AXES[: self.dimensions]]
        return np.column_stack([self.columns[n] for n in names]) if set(names) <= set(self.columns) else None

    @property
    def level(self) -> Level:
        """How much is known: positions alone, also the polarity axis, or also the shape."""
        if not all(f"uropod_{axis}" in self.columns for axis in AXES[: self.dimensions]):
            return "tracks"
        return "shape" if set(SHAPE_COLUMNS[self.dimensions]) <= set(self.columns) else "uropod"

    @property
    def has_lab_shape(self) -> bool:
        """Whether the shape is known along the lab's axes, as it is of boundaries without a polarity axis."""
        return set(LAB_SHAPE_COLUMNS[self.dimensions]) <= set(self.columns)

    @cached_property
    def units(self) -> Units:
        """The units that all cells share. Raises `UnsuitableData` if the movies' frame intervals differ."""
        intervals = self.cells["frame_interval"].to_numpy(float)
        if np.isnan(intervals).all():
            return Units(self.length_unit)
        if np.isnan(intervals).any() or intervals.max() > intervals.min() * (1 + SAME_INTERVAL):
            examples = self.cells.drop_duplicates("frame_interval").head(4)
            listed = ", ".join(
                f"{movie}: {'unconfirmed' if np.isnan(interval) else f'{interval:g} s'}"
                for movie, interval in zip(examples["movie"], examples["frame_interval"], strict=True)
            )
            raise UnsuitableData(
                f"These movies cannot be pooled, because their frame intervals differ ({listed}), and steps, speeds "
                "and lags all depend on the interval. Analyse them apart or as separate conditions, or keep every "
                "n-th frame of the faster ones."
            )
        return Units(self.length_unit, float(np.median(intervals)))

    @cached_property
    def zero_frame(self) -> int:
        return self.among.whole.zero_frame if self.among else zero_frame(self.frame)

    @property
    def conditions(self) -> list[str]:
        """Condition names in order of appearance; `[""]` when none were given."""
        return list(self.cells["condition"].unique())

    def described(self, cells: pd.DataFrame, provenance: Provenance) -> "Tracks":
        """The same points under other labels. Unlike `replace`, this does not check every point again."""
        tracks = object.__new__(Tracks)
        vars(tracks).update({spec.name: getattr(self, spec.name) for spec in fields(self)})
        vars(tracks).update(cells=cells, provenance=provenance)
        return tracks

    def take_rows(self, keep: Array | slice) -> "Tracks":
        """The rows that `keep` selects (a mask, a slice or ascending numbers). Cells left with no row disappear."""
        owner = self.cell_index[keep]
        starts = run_starts(owner)
        return replace(
            self,
            position=self.position[keep],
            frame=self.frame[keep],
            starts=starts,
            cells=self.cells.iloc[owner[starts[:-1]]].reset_index(drop=True),
            columns={name: values[keep] for name, values in self.columns.items()},
        )

    def take_cells(self, keep: Array) -> "Tracks":
        """The cells where the boolean `keep` holds."""
        return self.take_rows(np.repeat(keep, self.lengths))

    def group(self, members: Array) -> "Tracks":
        """As `take_cells`, but the others remain their neighbours, and count in the diagnosis of the recording."""
        tracks = self.take_cells(members)
        vars(tracks)["among"] = Company(self, members)
        return tracks

    def split(self, label: str) -> dict[str, "Tracks"]:
        """One `Tracks` per value of a column of `cells`, in order of appearance."""
        codes, names = pd.factorize(self.cells[label])
        if len(names) == 1:
            return {names[0]: self}
        row_codes = np.repeat(codes, self.lengths)
        rows = np.split(np.argsort(row_codes, kind="stable"), np.cumsum(np.bincount(row_codes))[:-1])
        return {name: self.take_rows(own) for name, own in zip(names, rows, strict=True)}

    def __getstate__(self) -> dict[str, Any]:
        """A copy, since one thread may cache a property while another sends the tracks to a process."""
        return dict(vars(self))

    def __repr__(self) -> str:
        return f"<Tracks: {len(self.cells):,} cells, {len(self.frame):,} points, {self.dimensions}-D, {self.level}>"
