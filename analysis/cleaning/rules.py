"""Cleaning: what is left out of a dataset, or corrected, before any analysis. Nothing happens unasked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd

from .. import AXES, SAME_INTERVAL, SHAPE_COLUMNS, SURFACE_PREFIX, Array, InputError, Settings, Tracks, option
from ..kinematics import FEWEST_CELLS, movie_range, shared_motion, without_motion
from ..parts import NO_CONDITION
from ..quality import diagnose, padding
from .relinking import PIECE, cut_after, rejoined
from .span import spans_at_least

MOST_NAMED = 5  # conditions
_LIMIT = "Points beyond it are dropped. In the length unit of the data."
_PICKS = "Cells as MOVIE/CELL, with special characters percent-encoded."


@dataclass(frozen=True, kw_only=True)
class Cleaning(Settings):
    """The steps of cleaning. The defaults do nothing; `clean` gives the order in which the steps act."""

    min_points: int = option(1, "Minimum points", "Tracks with fewer points are dropped.", low=1)
    min_span: float = option(
        0.0,
        "Minimum span",
        "Drops cells whose two farthest points are closer than this, in the length unit. The T-cell paper used 20 µm.",
        low=0,
    )
    first_frame: int | None = option(None, "First frame", "Earlier frames are dropped.")
    last_frame: int | None = option(None, "Last frame", "Later frames are dropped.")
    project_xy: bool = option(False, "Project onto xy", "Forget z, as when it is too coarse.")
    every_nth: int = option(1, "Every n-th frame", "The frame interval grows n-fold.", low=1, high=10**6)
    remove_drift: Literal["no", "steady", "per frame"] = option(
        "no",
        "Remove drift",
        "Subtract each movie's mean velocity, or each frame's mean step. Directed migration goes with it.",
    )
    remove_jolts: bool = option(False, "Remove jolts", "Steadies movies whose stage shakes, and keeps their drift.")
    drop_filled: bool = option(
        False, "Drop filled points", "Points that a tracker copied, or drew on a straight line, become gaps."
    )
    drop_doubles: bool = option(False, "Drop doubles", "Of two tracks that follow one cell, the longer is kept.")
    join_pieces: bool = option(
        False, "Join broken tracks", "Links a track's end to a start close by, up to 3 frames later."
    )
    cut_unsafe_links: bool = option(False, "Cut unsafe links", "Ends tracks where two cells may have been confused.")
    match_intervals: bool = option(
        False, "Match frame intervals", "Thin faster movies to the interval of the slowest.", advanced=True
    )
    border: float = option(
        0.0, "Border in xy", "Drops points this near the edge of what a movie's tracks cover.", low=0, advanced=True
    )
    z_border: float = option(0.0, "Border in z", "The same at the top and the bottom.", low=0, advanced=True)
    x_min: float | None = option(None, "Lowest x", _LIMIT, advanced=True)
    x_max: float | None = option(None, "Highest x", _LIMIT, advanced=True)
    y_min: float | None = option(None, "Lowest y", _LIMIT, advanced=True)
    y_max: float | None = option(None, "Highest y", _LIMIT, advanced=True)
    z_min: float | None = option(None, "Lowest z", _LIMIT, advanced=True)
    z_max: float | None = option(None, "Highest z", _LIMIT, advanced=True)
    left_out: tuple[str, ...] = option((), "Left out by hand", _PICKS, advanced=True)
    kept: tuple[str, ...] = option((), "Kept despite length and span", _PICKS, advanced=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        for low, high in (("first_frame", "last_frame"), *((f"{axis}_min", f"{axis}_max") for axis in AXES)):
            if None not in (limits := (getattr(self, low), getattr(self, high))) and limits[0] > limits[1]:
                raise InputError(f"{low} ({limits[0]:g}) must not exceed {high} ({limits[1]:g}).")
        if both := sorted(set(map(cell_of_key, self.left_out)) & set(map(cell_of_key, self.kept))):
            raise InputError(f"Cell {both[0][1]} of movie {both[0][0]} is both left out and kept.")


class Cleaned(NamedTuple):
    """The cleaned tracks, what each step dropped, and the drift removed (`SharedMotion.table`; no rows if none).

    `steps` has `step`, `tracks_dropped`, `points_dropped`, `tracks` and `points` (left); its first row is the input.
    """

    tracks: Tracks
    steps: pd.DataFrame
    drift: pd.DataFrame


def cell_key(movie: str, cell: str) -> str:
    """How `left_out` and `kept` name a cell. It holds no comma or space, whatever the names do."""
    return f"{quote(movie, safe='')}/{quote(cell, safe='')}"


def cell_of_key(key: str) -> tuple[str, str]:
    """The (movie, cell) that `cell_key` encoded."""
    if key.count("/") != 1:
        raise InputError(f"Name a cell as MOVIE/CELL, with %2F for a slash inside a name, not {key!r}.")
    movie, cell = key.split("/")
    return unquote(movie), unquote(cell)


def clean(tracks: Tracks, cleaning: Cleaning = Cleaning()) -> Cleaned:
    """Apply the steps of `cleaning` that are switched on, and count what each drops.

    The order is: padding, cells left out by hand, time window, region and border, projection, repairs, drift, thinning,
    minimum length, minimum span. So limits refer to the frames and positions of the file, still cells help to estimate
    the drift, and a cell that only drifts does not pass for motile. A dropped point leaves a gap.

    Raises `InputError` if a step leaves nothing, or if a cell picked by hand is not in the data.
    """
    _check_fits(tracks, cleaning)
    log = _Log(tracks)
    if cleaning.changed() and (padded := padding(tracks)).any():  # once moved or cut, it could not be told
        log.keep_original("padding", ~padded)
    for step, keep in _selections(tracks, cleaning):
        log.keep_original(step, keep)
    if cleaning.project_xy and tracks.dimensions == 3:
        log.change("projection onto xy", *_projected(log.tracks))
    _repair(log, cleaning)
    drift = pd.DataFrame(columns=["movie", "frame", "cells", "estimated", *AXES[: log.tracks.dimensions]])
    if cleaning.remove_drift != "no":
        motion = shared_motion(log.tracks, steady=cleaning.remove_drift == "steady")
        drift, note = motion.table, _drift_note(motion.table, cleaning.remove_drift == "per frame")
        log.change(f"drift removal ({cleaning.remove_drift})", without_motion(log.tracks, motion), note)
    if (strides := _strides(log.tracks, cleaning)).max() > 1:
        log.change("frames skipped", *_thinned(log.tracks, strides))
    if cleaning.min_points > 1:
        long_enough = log.tracks.lengths >= cleaning.min_points
        log.keep_cells(f"tracks under {cleaning.min_points} points", long_enough | _picked(log.tracks, cleaning.kept))
    if cleaning.min_span > 0:
        motile = spans_at_least(log.tracks, cleaning.min_span) | _picked(log.tracks, cleaning.kept)
        log.keep_cells(f"span under {cleaning.min_span:g} {tracks.length_unit}", motile)
    return Cleaned(log.finished(), log.table(), drift)


class _Log:
    """The tracks as they pass through the steps, with the counts after each."""

    def __init__(self, tracks: Tracks) -> None:
        self.tracks = tracks
        self.remaining = np.ones(len(tracks.frame), bool)
        self.counts = [("as read", len(tracks.cells), len(tracks.frame))]
        self.notes: list[str] = []
        self.emptied: list[str] = []

    def change(self, step: str, tracks: Tracks, note: str = "") -> None:
        left = set(tracks.conditions)
        if gone := [name or NO_CONDITION for name in self.tracks.conditions if name not in left]:
            names = ", ".join(gone[:MOST_NAMED]) + f" and {len(gone) - MOST_NAMED:,} more" * (len(gone) > MOST_NAMED)
            self.emptied.append(f"Cleaning leaves no track of {names}, at the step '{step}'.")
        self.tracks = tracks
        self.counts.append((step, len(tracks.cells), len(tracks.frame)))
        self.notes += [note] if note else []

    def keep_rows(self, step: str, keep: Array) -> None:
        if not keep.any():
            raise InputError(f"Cleaning leaves no tracks at the step '{step}'. Loosen that setting.")
        self.change(step, self.tracks if keep.all() else self.tracks.take_rows(keep))

    def keep_original(self, step: str, keep: Array) -> None:
        """`keep` is a mask on the rows of the input."""
        self.keep_rows(step, keep[self.remaining])
        self.remaining &= keep

    def keep_cells(self, step: str, keep: Array) -> None:
        self.keep_rows(step, np.repeat(keep, self.tracks.lengths))

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.counts, columns=["step", "tracks", "points"])
        for place, name in enumerate(("tracks", "points"), start=1):
            table.insert(place, f"{name}_dropped", -np.diff(table[name], prepend=table[name].iloc[0]))
        return table

    def finished(self) -> Tracks:
        if len(self.counts) == 1:
            return self.tracks
        origin, table = self.tracks.provenance, self.table()
        dropped = dict(origin.dropped)
        for step, points in zip(table["step"], table["points_dropped"].tolist(), strict=True):
            if points:
                reason = f"points cleaned away: {step}"
                dropped[reason] = dropped.get(reason, 0) + points
        loss = " ".join([*self.emptied, origin.loss]).strip()
        notes = (*[loss] * bool(loss), *(note for note in origin.notes if note != origin.loss), *self.notes)
        return replace(self.tracks, provenance=replace(origin, dropped=dropped, loss=loss, notes=notes))


def _repair(log: _Log, cleaning: Cleaning) -> None:
    """The steps that answer a flaw. Each acts only on the movies in which the diagnosis finds it."""
    if cleaning.drop_filled:
        log.keep_rows("filled points", ~diagnose(log.tracks).filled)
    if cleaning.remove_jolts:
        diagnosis = diagnose(log.tracks)
        note = "The stage's jolts were removed, and with them any turn that all cells make at once."
        log.change("jolts removed", diagnosis.steadied, note * diagnosis.found("shaking"))
    if cleaning.drop_doubles:
        log.keep_rows("doubles", ~diagnose(log.tracks).doubled)
    if cleaning.join_pieces:
        log.change("broken tracks joined", rejoined(log.tracks, diagnose(log.tracks).breaks))
    if cleaning.cut_unsafe_links:
        log.change("unsafe links cut", cut_after(log.tracks, diagnose(log.tracks).unsafe))


def _check_fits(tracks: Tracks, cleaning: Cleaning) -> None:
    if picks := (*cleaning.left_out, *cleaning.kept):
        known = set(zip(tracks.cells["movie"], tracks.cells["cell"], strict=True))
        for movie, cell in map(cell_of_key, picks):
            if (movie, cell) not in known and (movie, cell.rpartition(PIECE)[0]) not in known:
                raise InputError(f"Cell {cell} of movie {movie} was picked by hand, but is not in the data.")
    if tracks.dimensions == 2 and {"z_min", "z_max", "z_border"} & set(cleaning.changed()):
        raise InputError("These tracks have no z, so no limit or border along z can be set.")
    if cleaning.remove_drift == "per frame" and not tracks.provenance.shared_clock:
        raise InputError("These tracks have no start frames, so only a steady drift can be removed.")


def _picked(tracks: Tracks, keys: tuple[str, ...]) -> Array:
    if not keys:
        return np.zeros(len(tracks.cells), bool)
    picks = list(map(cell_of_key, keys))
    picks += [
        (movie, cell.rpartition(PIECE)[0]) for movie, cell in picks if PIECE in cell
    ]  # a piece stands for its track
    return pd.MultiIndex.from_frame(tracks.cells[["movie", "cell"]]).isin(picks)


def _selections(tracks: Tracks, cleaning: Cleaning) -> Iterator[tuple[str, Array]]:
    """The steps that only choose among the rows of the input, each with the rows it allows."""
    changed = set(cleaning.changed())
    if cleaning.left_out:
        yield "left out by hand", np.repeat(~_picked(tracks, cleaning.left_out), tracks.lengths)
    if changed & {"first_frame", "last_frame"}:
        yield "outside the time window", _between(tracks.frame, cleaning.first_frame, cleaning.last_frame)
    if changed & {f"{axis}_{end}" for axis in AXES for end in ("min", "max")}:
        inside = [
            _between(values, getattr(cleaning, f"{axis}_min"), getattr(cleaning, f"{axis}_max"))
            for axis, values in zip(AXES, tracks.position.T, strict=False)
        ]
        yield "outside the region", np.all(inside, axis=0)
    if changed & {"border", "z_border"}:
        margin = np.array([cleaning.border, cleaning.border, cleaning.z_border][: tracks.dimensions])
        low, high = movie_range(tracks, tracks.position)
        low, high = low + margin, high - margin
        inner = _between(tracks.position, low[tracks.cell_index], high[tracks.cell_index])
        yield "near the border", np.all(inner, axis=1)


def _between(values: Array, low: Array | float | None, high: Array | float | None) -> Array:
    return (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))


def _projected(tracks: Tracks) -> tuple[Tracks, str]:
    solid = [
        n
        for n in tracks.columns
        if n in SHAPE_COLUMNS[3] or n.startswith(("xaxis_", "lab_s2_", "lab_s3_", SURFACE_PREFIX))
    ]
    columns = {name: values for name, values in tracks.columns.items() if name not in (*solid, "uropod_z")}
    note = "The tracks were projected onto xy."
    if solid:
        note += " The 3-D shape has no meaning in the plane, and was dropped."
    return replace(tracks, position=tracks.position[:, :2].copy(), columns=columns), note


def _drift_note(drift: pd.DataFrame, per_frame: bool) -> str:
    steps, missed = drift["cells"].sum(), drift["cells"][~drift["estimated"]].sum()
    if missed == steps:
        raise InputError(
            f"Drift cannot be told from the cells' own motion: that takes {FEWEST_CELLS} cells moving in one movie."
        )
    note = "Drift was removed, and with it any migration that the cells of a movie share."
    if (lost := drift["estimated"].sum() / steps) > 0.05 and per_frame:
        note += f" With so few cells in a frame, {lost:.0%} of the variance of their own steps went with it."
    if missed:
        note += f" {missed:,} of {steps:,} steps had fewer than {FEWEST_CELLS} cells beside them and were left as read."
    return note


def _strides(tracks: Tracks, cleaning: Cleaning) -> Array:
    """For each cell, how many of its frames become one."""
    if not cleaning.match_intervals:
        return np.full(len(tracks.cells), cleaning.every_nth)
    intervals = tracks.cells["frame_interval"].to_numpy()
    if np.isnan(intervals).any():
        raise InputError("Confirm every movie's frame interval before matching them.")
    ratio = intervals.max() / intervals
    if (uneven := np.abs(np.round(ratio) / ratio - 1) > SAME_INTERVAL).any():
        raise InputError(
            f"Frame intervals cannot be matched: {intervals.max():g} s is no multiple of {intervals[uneven][0]:g} s."
        )
    return np.round(ratio).astype(np.int64) * cleaning.every_nth


def _thinned(tracks: Tracks, strides: Array) -> tuple[Tracks, str]:
    """Every n-th frame, counted from each movie's first, so that its cells keep one clock."""
    first, _ = movie_range(tracks, tracks.frame)
    stride = strides[tracks.cell_index]
    keep = (tracks.frame - first[tracks.cell_index]) % stride == 0
    slower = tracks.cells.assign(frame_interval=tracks.cells["frame_interval"] * strides)
    thinned = replace(tracks, cells=slower).take_rows(keep)
    amount = " or ".join(map(str, np.unique(strides)))
    note = f"One frame in {amount} was kept, and frames were renumbered: a frame is now {amount} of the original ones."
    return replace(thinned, frame=thinned.frame // stride[keep]), note
