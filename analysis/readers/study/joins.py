"""Second tables, joined to the tracks by ID and frame: uropod positions, and per-frame measurements."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data import AXES, GEOMETRY, UROPOD, Array
from ...errors import InputError
from ...unit_names import seconds_per
from ..measurements import check_geometry
from ..names import ANY_ROLES, MOVIE, TIME, TYPE
from ..spots import InputTracks
from ..tables import Body, Table, read_other_columns

_KEYS = ("movie", "cell", "frame", "time")


def uropod_rows(table: Table) -> pd.DataFrame:
    """`cell, frame, x, y` and perhaps `z`, `movie`, `time_s`."""
    rows, body, _ = _keyed(table, {})
    for axis in AXES:
        if column := table.find(f"uropod{axis}", axis, f"position{axis}"):
            rows[axis] = body[column].numbers()
    if missing := [name for name in ("frame", "x", "y") if name not in rows]:
        raise table.no_such_column(f"{missing[0]!r} (a table of uropods has cell, frame, x, y and, in 3-D, z)")
    if "time" in rows and (size := seconds_per(table.names[str(table.find(*TIME))].unit)):
        rows["time_s"] = rows["time"] * size
    return rows.drop(columns="time", errors="ignore").reset_index(drop=True)


def as_uropod_columns(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns="time_s", errors="ignore").rename(columns=dict(zip(AXES, UROPOD, strict=True)))


def measurement_rows(table: Table, chosen: Mapping[str, str]) -> pd.DataFrame:
    rows, body, roles = _keyed(table, chosen)
    roles |= {"type": column} if (column := table.find(TYPE)) else {}
    measurements, texts, _ = read_other_columns(table, body, roles)
    if not (columns := measurements | texts):
        raise InputError(
            f"{table.name} has no column of measurements to join: text, or numbers that vary, besides ID and frame."
        )
    return rows.assign(**columns)


def _keyed(table: Table, chosen: Mapping[str, str]) -> tuple[pd.DataFrame, Body, dict[str, str]]:
    patterns = {**(table.layout.roles or ANY_ROLES), "movie": MOVIE[:1]}
    keys = {role: patterns.get(role, ()) for role in ("movie", "track", "frame", "time")}
    found = {r: chosen[r] if chosen.get(r) in table.header.columns else table.find(*p) for r, p in keys.items()}
    roles = {role: column for role, column in found.items() if column}
    if "track" not in roles or roles.keys().isdisjoint(("frame", "time")):
        raise table.no_such_column("for the track's ID and for the frame (name them cell and frame)")
    body = table.load([roles[role] for role in ("movie", "track") if role in roles])
    body.rows = body.rows[body[roles["track"]].ids().notna()]
    rows = body.by_role(roles)
    key = [name for name in ("movie", "cell", "frame" if "frame" in rows else "time") if name in rows]
    if (twice := rows.duplicated(key).to_numpy()).any():
        raise body[roles["track"]].refuse(twice, "has two rows for one frame. Keep one, or add a movie column.")
    return rows, body, roles


def join_rows(parts: Sequence[InputTracks], name: str, rows: pd.DataFrame) -> tuple[list[InputTracks], str]:
    """The parts with the other columns of `rows`, and a note on how well they matched."""
    if "movie" not in rows:
        cells = pd.concat([part.tracks.cells[["movie"]].assign(id=part.track_ids) for part in parts]).drop_duplicates()
        if (shared := cells["id"].duplicated() & cells["id"].isin(rows["cell"])).any():
            raise InputError(
                f"{name} needs a movie column, since several movies have a track {cells['id'][shared].iloc[0]}. "
                f"The movies are: {', '.join(cells['movie'].unique()[:10])}."
            )
    matches = [_matching_rows(part, rows) for part in parts]
    matched, points = np.concatenate(matches) >= 0, sum(map(len, matches))
    if not matched.any():
        raise InputError(f"No row of {name} has the ID and frame of a track point. Use the tracks' own IDs and frames.")
    joined = []
    for part, match in zip(parts, matches, strict=True):
        tracks = part.tracks
        added = {
            c: np.append(rows[c].to_numpy(float), np.nan)[match] for c in rows.select_dtypes("number") if c not in _KEYS
        }
        texts = {c: rows[c].array.take(match, allow_fill=True) for c in rows.select_dtypes("category")}
        texts = {f"{c} (joined)" if c in tracks.texts else c: text for c, text in texts.items()}
        if tracks.dimensions == 2:
            added.pop("uropod_z", None)
        # A measurement that the tracks already have keeps its name; the other is told apart.
        added = {f"{c} (joined)" if c in tracks.columns and c not in GEOMETRY else c: v for c, v in added.items()}
        if tracks.level == "shape" and not added.keys().isdisjoint(UROPOD):
            raise InputError(f"{name} would replace the uropods from which the table's shape variables were measured.")
        check_geometry(name, {**tracks.columns, **added}, tracks.dimensions)
        joined.append(replace(part, tracks=replace(tracks, columns={**tracks.columns, **added}).with_texts(texts)))
    unused = len(rows) - matched.sum()
    note = f"{name} gave values for {matched.sum():,} of {points:,} points"
    return joined, note + (f"; {unused:,} of its rows match no point." if unused > 0 else ".")


def _matching_rows(part: InputTracks, rows: pd.DataFrame) -> Array:
    """For each point, its place in `rows`, or -1."""
    tracks = part.tracks
    clock = "frame" if "frame" in rows else "time"
    own = {
        "movie": tracks.cells["movie"].to_numpy()[tracks.cell_index],
        "cell": part.track_ids[tracks.cell_index],
        clock: part.stamps.get(clock, next(iter(part.stamps.values()))).astype(float),
    }
    key = [name for name in own if name in rows]
    return pd.MultiIndex.from_frame(rows[key]).get_indexer(pd.MultiIndex.from_arrays([own[name] for name in key]))
