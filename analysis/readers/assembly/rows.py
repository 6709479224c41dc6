"""The usable rows of `Spots`, grouped into cells and put in order, each moment of a cell once."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter

import numpy as np
import pandas as pd

from ...data import AXES, Array
from ...errors import InputError, NoTracks
from ...numerics import map_threads, run_starts
from ..limits import LARGEST_FRAME
from ..options import HOW_TO_MAP
from ..spots import CUT_LINKS, Spots
from .graphs import unbranched

_LABELS = ("movie", "track", "condition", "repeat")
# More repeated (track, frame) pairs than this are not slips of the hand.
_REPEATED_SHARE = 0.2
_NUMBERED = re.compile("[0-9]{1,15}").fullmatch

Cells = dict[str, Array]  # a value per cell. A DataFrame's overhead would be most of the work on a small file


@dataclass
class Rows:
    """The rows being worked on, as arrays under the names of `Spots.points`, with `cell` and the file's `row`."""

    values: dict[str, Array]
    columns: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self.values[name]

    def take(self, rows: Array) -> None:
        for arrays in (self.values, self.columns):
            arrays.update(zip(list(arrays), list(map_threads(itemgetter(rows), arrays.values())), strict=True))

    @property
    def clock(self) -> Array:
        """The file's frames, or else its times."""
        return self["frame" if "frame" in self.values else "time"]

    @property
    def inside(self) -> Array:
        """For each row but the last, whether the next is of the same cell."""
        return self["cell"][1:] == self["cell"][:-1]


def usable_rows(spots: Spots) -> Rows:
    points = spots.points
    values = {name: column.array.codes if name in _LABELS else column.to_numpy() for name, column in points.items()}
    if "z" in values and _is_empty(values["z"]):
        del values["z"]
        spots.notes.append("The z column is empty, so the tracks are 2-D.")
    columns = {name: column for name, column in spots.columns.items() if not _is_empty(column)}
    rows = Rows({**values, "row": np.arange(len(points), dtype=np.int32)}, columns)
    if spots.links is not None:
        rows.values["segment"], spots.dropped[CUT_LINKS] = unbranched(rows.clock, spots.links)
    reasons = {
        "untracked spots": values["track"] < 0,
        **spots.unusable,
        "points without a position": ~reduce(np.logical_and, (np.isfinite(values[a]) for a in AXES if a in values)),
    }
    unusable = np.zeros(len(points), bool)
    for reason, found in reasons.items():
        if found.any():
            spots.dropped[reason] += int((found & ~unusable).sum())
            unusable |= found
    if unusable.all():
        counts = ", ".join(f"{count:,} {reason}" for reason, count in spots.dropped.items() if count) or "no spots"
        raise NoTracks(f"{spots.name} holds no tracked positions ({counts}).", "Track the cells, and export again.")
    if unusable.any():
        rows.take(~unusable)
    return rows


def _is_empty(values: Array) -> bool:
    return bool(np.isnan(values[:1]).all() and np.isnan(values).all())


def number_cells(spots: Spots, rows: Rows) -> Cells:
    """The cells, movie after movie; each row gets the number of its own as `cell`."""
    keys = [rows.values.pop(name) for name in (*_LABELS, "segment") if name in rows.values]
    runs = run_starts(*keys)
    code = np.zeros(len(runs) - 1, np.int64)
    for key in keys:
        code = pd.factorize(code * (int(key.max()) + 2) + key[runs[:-1]] + 1)[0]
    first = rows["row"][runs[np.flatnonzero(np.diff(np.maximum.accumulate(code), prepend=-1))]]
    cells = {name: np.full(len(first), "", object) for name in _LABELS}
    for name in cells.keys() & spots.points.columns:
        own = spots.points[name].array
        cells[name] = np.array([*map(str, own.categories.tolist()), ""], object)[own.codes[first]]
    _separate_movies(spots, cells)
    order = [pd.factorize(cells["movie"])[0]]
    if not spots.exact:  # by ID where IDs are numbers, so that results do not depend on the order of the rows
        order.append(np.array([float(own) if _NUMBERED(own) else np.nan for own in cells["track"].tolist()]))
    if spots.links is not None:
        order += [pd.factorize(cells["track"])[0], pd.Series(rows.clock).groupby(np.repeat(code, np.diff(runs))).min()]
    ordered = np.lexsort(order[::-1])
    rows.values["cell"] = np.repeat(np.argsort(ordered).astype(np.int32)[code], np.diff(runs))
    return {name: values[ordered] for name, values in cells.items()}


def _separate_movies(spots: Spots, cells: Cells) -> None:
    """One movie cannot span two repeats, nor use one ID in two conditions: those are different movies."""
    by_track = ["movie", "track"]
    for label, within in (("repeat", by_track if spots.exact else ["movie"]), ("condition", by_track)):
        if label not in spots.points or len(set(cells[label])) < 2:
            continue
        if pd.DataFrame(cells, dtype=object).groupby(within)[label].nunique().max() > 1:
            cells["movie"] = joined_names(cells[label], cells["movie"])
            spots.notes.append(f"Each {label} is taken to have its own movies.")


def joined_names(first: Array, second: Array) -> Array:
    return np.array([name.strip("/") for name in first + "/" + second], object)


def sort_rows(name: str, rows: Rows) -> None:
    if "frame" in rows.values and (frames := rows["frame"]).dtype != np.int64:
        if not ((frames == np.round(frames)) & (np.abs(frames) <= LARGEST_FRAME)).all():
            raise InputError(f"{name} has a spot whose frame is not a whole number. Export the file again.")
        rows.values["frame"] = frames.astype(np.int64)
    cell, clock = rows["cell"], rows.clock
    if (cell[1:] < cell[:-1]).any() or ((clock[1:] < clock[:-1]) & rows.inside).any():
        rows.take(_order(cell, clock))


def _order(cell: Array, clock: Array) -> Array:
    """By cell, then by clock. NumPy sorts 16-bit keys in linear time, so whole numbers are cut into such digits."""

    def digits(values: Array) -> list[Array]:
        return [(values >> shift).astype(np.uint16) for shift in range(0, int(values.max()).bit_length() or 1, 16)]

    return np.lexsort([*(digits(clock - clock.min()) if clock.dtype.kind == "i" else [clock]), *digits(cell)])


def drop_repeated(spots: Spots, rows: Rows, cells: Cells) -> None:
    """Keep one of identical rows. Where a track is in two places at once, keep neither."""

    def repeats() -> Array:
        return rows.inside & (rows["number"][1:] == rows["number"][:-1])

    if not (again := repeats()).any():
        return
    copies = np.logical_and.reduce([again, *(rows[a][1:] == rows[a][:-1] for a in AXES if a in rows.values)])
    spots.dropped["duplicate rows"] += int(copies.sum())
    rows.take(np.append(True, ~copies))
    again = repeats()
    ambiguous = np.append(again, False) | np.append(False, again)
    if ambiguous.all() or (not spots.branches and again.sum() > 2 and ambiguous.mean() > _REPEATED_SHARE):
        at = int(np.argmax(again))
        first, second = sorted(spots.points.index[rows["row"][at : at + 2]])
        apart = _telling_apart(spots, rows["row"][:-1][again], rows["row"][1:][again])
        raise InputError(
            f"{spots.name}, rows {first} and {second}: track {cells['track'][rows['cell'][at]]} is in two places in "
            f"one frame, and {ambiguous.mean():.0%} of all rows are such duplicates. If the file holds several movies, "
            f"choose the column that tells them apart{apart} (--column movie=NAME). Otherwise a column is mistaken. "
            + HOW_TO_MAP
        )
    if spots.branches:
        spots.dropped["points of dividing or merging tracks"] += int(ambiguous.sum())
        rows.values["source"] = rows["cell"]
        rows.values["cell"] = np.cumsum(np.append(False, ~rows.inside | ambiguous[:-1]))
        if again.any():
            spots.notes.append(
                "Some tracks hold several spots in one frame, as after a division. This table does not say which "
                f"follows which, so they are cut there and those frames left out. {spots.links_advice}".strip()
            )
    else:
        spots.dropped["duplicate points in one frame"] += int(ambiguous.sum())
    rows.take(~ambiguous)


def _telling_apart(spots: Spots, first: Array, second: Array) -> str:
    """Words for a column of text that differs within every one of these pairs of rows."""
    names = (name for name, text in spots.texts.items() if (text.codes[first] != text.codes[second]).all())
    return next((f", such as {name!r}" for name in names), "")
