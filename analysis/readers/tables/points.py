"""The one table reader: any `Table`, with its layout, to `Spots`."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from ...data import AXES, Array
from ...errors import InputError, NoTracks
from ...unit_names import length_unit
from ..files import distinct_endings
from ..limits import LARGEST_FRAME
from ..measurements import GEOMETRY, RESERVED, UROPOD, is_measurement, unescaped, usual_name, varying
from ..options import HOW_TO_MAP, ROLES, ReadOptions
from ..spots import Spots
from .mapping import counts_frames, guess_roles, missing_roles, named_roles
from .table import Body, Table
from .values import MISSING, Column, is_number

_LABELS = ("track", "cluster", "movie", "condition", "repeat", "unit")
_UNTRACKED = (*MISSING, "-1")
_SUMMARY = re.compile(r"(?i)\s*(grand )?(totals?|sum|mean|average|median)\b.*")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|#+$)")  # not a spreadsheet's #DIV/0!


def read_table(table: Table, options: ReadOptions, shown: dict[str, str], companions: Sequence[Table] = ()) -> Spots:
    """Read a table of spots. `shown` is kept up to date with the mapping in use, for the preview of a failure too."""
    layout, chosen = table.layout, options.chosen_columns
    if layout.refusal and "track" not in chosen:
        raise NoTracks(f"{table.name} {layout.refusal}")
    if len(table.header.columns) < 2:
        raise NoTracks(f"{table.name} is not a table of tracks: no columns were found in it.")
    roles = named_roles(table, chosen)
    shown.update((role, column) for role, column in roles.items() if role in ROLES)
    if layout.refusal and missing_roles(roles):
        raise NoTracks(f"{table.name} {layout.refusal}")
    body = table.load([roles[role] for role in _LABELS if role in roles])
    _drop_furniture(table, body, roles)
    guessed = layout.guessed and not ("track" in chosen and chosen.keys() & {"frame", "time"})
    if missing_roles(roles):
        switched_off = {role for role, name in chosen.items() if not name}
        roles = {role: c for role, c in guess_roles(table, body, roles).items() if role not in switched_off}
        if missing := missing_roles(roles):
            raise InputError(f"{table.name} needs a column for {missing[0]}. {HOW_TO_MAP}")
        shown.update(roles)
        listed = ", ".join(f"{role} = {column}" for role, column in roles.items())
        body.notes.append(f"The columns were guessed from their order and values: {listed}.")
        guessed = True
    if body.rows.empty:
        raise NoTracks(f"{table.name} has a header but no rows of data.")

    positions = {axis: body[roles[axis]].numbers() for axis in AXES if axis in roles}
    points = pd.DataFrame(_labels(table, body, roles) | positions, body.rows.index, copy=False)
    spots = Spots(
        name=table.name,
        format=layout.name,
        points=points,
        columns=read_measurements(table, body, roles),
        length_unit=stated_length_unit(table, body, roles),
        branches=layout.branches,
        guessed=guessed,
        exact=layout.exact,
        dropped=Counter(body.dropped),
        notes=body.notes,
    )
    _read_clock(table, body, roles, spots)
    if "dummy" in roles:
        points["dummy"] = body[roles["dummy"]].truth()
    if layout.finish:
        layout.finish(table, body, roles, spots)
    if layout.companions and "spot" in roles:
        for other in companions:
            layout.companions.attach(spots, body[roles["spot"]].numbers(), other, options)
    return spots


def _drop_furniture(table: Table, body: Body, roles: dict[str, str]) -> None:
    """Leave out blank rows, comments, copies of the header and a closing row of totals."""
    rows = body.rows
    probe = body[roles.get("x", table.header.columns[-1])]
    # Rows that begin alike are a track called Mean, not a summary.
    ends = [str(cell) for cell in rows.iloc[-4:, 0]]
    totals = [
        n for n, cell in zip(rows.index[-4:], ends, strict=True) if _SUMMARY.fullmatch(cell) and ends.count(cell) == 1
    ]
    odd = np.isnan(probe.parse()[0])
    if not totals and not odd.any():
        return
    text = rows[odd].astype(str).fillna("").apply(lambda column: column.str.strip())
    filled = (text != "").any(axis=1).to_numpy()
    wordy = [
        _COMMENT.match(cells[0]) is not None or not any(map(is_number, cells)) for cells in text[filled].to_numpy()
    ]
    words = text.index[filled][wordy].union(totals)
    body.dropped["rows of text or totals"] = len(words)
    body.rows = rows.drop(words.union(text.index[~filled]))


def _labels(table: Table, body: Body, roles: dict[str, str]) -> dict[str, pd.Categorical]:
    exact = table.layout.exact
    tracks = body[roles["track"]]
    labels = {"track": tracks.labels() if exact else tracks.ids(_UNTRACKED)}
    if "cluster" in roles:
        pairs = pd.Series(body[roles["cluster"]].ids()).astype(str) + "/" + labels["track"].astype(str)
        labels["track"] = pd.Categorical(pairs.mask(labels["track"].isna()))
    for role in roles.keys() & {"movie", "condition", "repeat"}:
        column = body[roles[role]]
        values = column.labels()
        if not len(values.categories):
            continue
        if not exact and (empty := values.isna() & labels["track"].notna()).any():
            raise column.refuse(empty, f"names no {role}, though other rows do. Fill it in.")
        if role == "movie" and table.names[roles[role]].key != "movie":
            clock = body.rows[roles.get("frame") or roles.get("time") or roles["order"]]
            if len(values.categories) == 1 or clock[values.codes == 0].nunique() == 1:
                continue  # one name for the whole file, or the file name of each single image
            names = distinct_endings([PureWindowsPath(name) for name in values.categories])
            values = values.rename_categories(names)
        labels[role] = values
    return {role: values.rename_categories(unescaped) for role, values in labels.items()} if exact else labels


def stated_length_unit(table: Table, body: Body, roles: dict[str, str]) -> str:
    units = {table.names[roles[axis]].unit for axis in "xy"} - {""}
    if "z" in roles and length_unit(unit := table.names[roles["z"]].unit):
        units.add(unit)
    if "unit" in roles:
        units = set(body[roles["unit"]].labels().categories)
    if len({length_unit(unit) or unit for unit in units}) > 1:
        raise InputError(f"{table.name} has positions in different units ({', '.join(sorted(units))}). Use one.")
    return min(units, default=table.layout.length_unit)


def _read_clock(table: Table, body: Body, roles: dict[str, str], spots: Spots) -> None:
    points, roles = spots.points, dict(roles)
    if "frame" in roles and not counts_frames(table, roles["frame"]):
        # Only the name could tell frames 24, 48, 72 from seconds, so such a column is taken as time stamps.
        roles["time"] = roles.pop("frame")
    if "time" in roles:
        column = body[roles["time"]]
        seconds = column.clock_times()
        spots.time_unit = table.names[roles["time"]].unit if seconds is None else "s"
        if seconds is None and "frame" in roles and not spots.time_unit and column.parse()[1].mean() > 0.5:
            spots.notes.append(f"The column {column.name!r} holds no times that can be read, so only frames are used.")
        else:
            points["time"] = column.numbers() if seconds is None else seconds
    if "order" in roles and "frame" not in roles and ("time" not in points or points["time"].nunique() < 2):
        roles["frame"] = roles["order"]
        spots.shared_clock = False
        spots.notes.append(
            "The times are all the same, so points are ordered by their number within the track. Start frames are "
            "unknown, which rules out analyses of cells at the same moment."
        )
    if "frame" in roles and "time" in points and not points["time"].min() < points["time"].max():
        del points["time"]
    role = "frame" if "frame" in roles else "time"
    column = body[roles[role]]
    if role == "frame":
        points["frame"] = pd.Series(_frame_numbers(column), points.index, copy=False)
    if points[role].hasnans and (empty := points[role].isna() & points[["track", "x"]].notna().all(axis=1)).any():
        raise column.refuse(empty.to_numpy(), f"gives no {role} for this position. Fill it in, or delete the row.")


def _frame_numbers(column: Column) -> Array:
    frames = column.cells.to_numpy()
    if frames.dtype == np.int64 and -LARGEST_FRAME < frames.min() <= frames.max() < LARGEST_FRAME:
        return frames
    frames = np.round(numbers := column.numbers())
    if (bad := (np.abs(numbers - frames) > 1e-6) | (np.abs(frames) > LARGEST_FRAME)).any():
        raise column.refuse(bad, "is not a frame number. If the column holds times, choose it as time, not frame.")
    return frames


def read_measurements(table: Table, body: Body, roles: Mapping[str, str]) -> dict[str, Array]:
    exact = table.layout.exact
    columns = {role: body[roles[role]].numbers() for role in UROPOD if role in roles}
    for source in table.header.columns:
        name = unescaped(source) if exact else usual_name(source)
        wanted = name not in RESERVED if exact else is_measurement(source, table.layout.derived)
        if source in roles.values() or name in UROPOD or name in columns or not wanted:
            continue
        column = body[source]
        if name in GEOMETRY:
            columns[name] = column.numbers()
            continue
        is_numeric = column.cells.dtype.kind in "iufb"
        if not is_numeric and replace(column, cells=column.cells.head(100)).parse()[1].mean() > 0.5:
            continue
        values, bad = column.parse()
        columns[name] = np.where(bad, np.nan, values) if bad.any() else values
        if bad.any() and not is_numeric and not np.isnan(columns[name]).all():
            row = column.cells.index[np.argmax(bad)]
            body.notes.append(f"{source!r} is taken as missing in {bad.sum():,} cells with no number, from row {row}.")
    return columns if exact else varying(columns)
