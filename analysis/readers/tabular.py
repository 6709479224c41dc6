"""The one table reader: any `Table`, with its layout, to `Spots`."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from ..data import AXES, Array
from ..errors import InputError
from ..unit_names import length_unit, seconds_per
from ..units import MICROMETRE
from .companions import attach
from .files import distinct_endings
from .graphs import link_rows
from .layouts import OWN_TABLE, NoTracks
from .mapping import HOW_TO_MAP, counts_frames, guess_roles, missing_roles, named_roles
from .measurements import read_measurements, unescaped
from .options import ROLES, ReadOptions
from .spots import Spots
from .table import Body, Table
from .values import MISSING, Column, is_number

_LABELS = ("track", "cluster", "movie", "condition", "repeat", "unit")
_UNTRACKED = (*MISSING, "-1")
_SUMMARY = re.compile(r"(?i)\s*(grand )?(totals?|sum|mean|average|median)\b.*")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|#+$)")  # not a spreadsheet's #DIV/0!
_LARGEST_FRAME = 2**40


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

    exact = layout is OWN_TABLE
    points = pd.DataFrame(_labels(table, body, roles) | _positions(table, body, roles), body.rows.index, copy=False)
    spots = Spots(
        name=table.name,
        format=_format(table, roles),
        points=points,
        columns=read_measurements(table, body, roles),
        length_unit=stated_length_unit(table, body, roles),
        branches=layout.branches,
        guessed=guessed,
        exact=exact,
        dropped=Counter(body.dropped),
        notes=body.notes,
    )
    _read_clock(table, body, roles, spots)
    if "dummy" in roles:
        points["dummy"] = _is_true(body.rows[roles["dummy"]])
    if exact and (column := table.find("sharedclock")):
        spots.shared_clock = bool(_is_true(body.rows[column].dropna()).all())
    if exact and (column := table.find("driftremoved")):
        spots.drift_removed = bool(_is_true(body.rows[column].dropna()).any())
    if {"frame", "object", "parent_image", "parent_object"} <= roles.keys():
        spots.links = _parent_links(table, body, roles)
    if layout.name == "Fiji Manual Tracking":
        _offer_calibration(table, body, spots)
    if "spot" in roles and companions:
        attach(spots, table.column(body, roles["spot"]).numbers(), companions, use_time=chosen.get("time") is None)
    return spots


def _format(table: Table, roles: dict[str, str]) -> str:
    """Layouts that differ only in the order of their columns get their name here."""
    columns = table.header.columns
    place = {role: columns.index(column) for role, column in roles.items()}
    clock = place.get("frame", place.get("time"))
    if table.layout.name != "table":
        return table.layout.name
    if (place["track"], clock, place["x"], place["y"]) == (1, 2, 3, 4) and len(columns) == 5:
        return "ibidi table"
    if (place["track"], place.get("time")) == (0, 1) and place["y"] < place["x"]:
        return "napari tracks"
    return "table" if table.header.named else "table without a header"


def _drop_furniture(table: Table, body: Body, roles: dict[str, str]) -> None:
    """Leave out blank rows, comments, copies of the header and a closing row of totals."""
    rows = body.rows
    probe = table.column(body, roles.get("x", table.header.columns[-1]))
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
    exact = table.layout is OWN_TABLE
    tracks = table.column(body, roles["track"])
    labels = {"track": tracks.labels() if exact else tracks.ids(_UNTRACKED)}
    if "cluster" in roles:
        pairs = pd.Series(table.column(body, roles["cluster"]).ids()).astype(str) + "/" + labels["track"].astype(str)
        labels["track"] = pd.Categorical(pairs.mask(labels["track"].isna()))
    for role in roles.keys() & {"movie", "condition", "repeat"}:
        column = table.column(body, roles[role])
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


def _positions(table: Table, body: Body, roles: dict[str, str]) -> dict[str, Array]:
    return {axis: table.column(body, roles[axis]).numbers() for axis in AXES if axis in roles}


def stated_length_unit(table: Table, body: Body, roles: dict[str, str]) -> str:
    units = {table.names[roles[axis]].unit for axis in "xy"} - {""}
    if "z" in roles and length_unit(unit := table.names[roles["z"]].unit):
        units.add(unit)
    if "unit" in roles:
        units = set(table.column(body, roles["unit"]).labels().categories)
    if len({length_unit(unit) or unit for unit in units}) > 1:
        raise InputError(f"{table.name} has positions in different units ({', '.join(sorted(units))}). Use one.")
    return min(units, default=table.layout.length_unit)


def _read_clock(table: Table, body: Body, roles: dict[str, str], spots: Spots) -> None:
    points, roles = spots.points, dict(roles)
    if "frame" in roles and not counts_frames(table, roles["frame"]):
        # Only the name could tell frames 24, 48, 72 from seconds, so such a column is taken as time stamps.
        roles["time"] = roles.pop("frame")
    if "time" in roles:
        column = table.column(body, roles["time"])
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
    column = table.column(body, roles[role])
    if role == "frame":
        points["frame"] = pd.Series(_frame_numbers(column), points.index, copy=False)
    if points[role].hasnans and (empty := points[role].isna() & points[["track", "x"]].notna().all(axis=1)).any():
        raise column.refuse(empty.to_numpy(), f"gives no {role} for this position. Fill it in, or delete the row.")


def _frame_numbers(column: Column) -> Array:
    frames = column.cells.to_numpy()
    if frames.dtype == np.int64 and -_LARGEST_FRAME < frames.min() <= frames.max() < _LARGEST_FRAME:
        return frames
    frames = np.round(numbers := column.numbers())
    if (bad := (np.abs(numbers - frames) > 1e-6) | (np.abs(frames) > _LARGEST_FRAME)).any():
        raise column.refuse(bad, "is not a frame number. If the column holds times, choose it as time, not frame.")
    return frames


def _is_true(cells: pd.Series) -> Array:
    return cells.astype(str).str.strip().str.fullmatch(r"(?i)true|yes|1([.,]0*)?|1\.0+e\+00").to_numpy(bool)


def _parent_links(table: Table, body: Body, roles: dict[str, str]) -> Array:
    """CellProfiler names each object's predecessor by its image and its number there."""
    image = table.column(body, str(table.find("imagenumber"))).numbers()
    number, parent_image, parent = (
        table.column(body, roles[role]).numbers() for role in ("object", "parent_image", "parent_object")
    )
    span = np.nan_to_num(np.fmax(number, parent)).max() + 1
    own = image * span + number
    return link_rows(table.name, own, np.column_stack([parent_image * span + parent, own]))


def _offer_calibration(table: Table, body: Body, spots: Spots) -> None:
    """Manual Tracking's Distance and Velocity hold the calibration that was typed into it, right or wrong."""
    distance, velocity = (table.column(body, str(table.find(key))).parse()[0][1:] for key in ("distance", "velocity"))
    points = spots.points
    pixels = np.hypot(np.diff(points["x"]), np.diff(points["y"]))
    usable = (distance > 0) & (velocity > 0) & (pixels > 0)
    if not usable.any():
        return
    units = re.search(r" in (\S+) per ([a-z]+)", table.name)  # only the file's default name has them
    step = float(f"{distance[usable].sum() / velocity[usable].sum():.3g}")
    if not units or length_unit(units[1]) == MICROMETRE:
        spots.offered_pixel_size = float(f"{np.median(distance[usable] / pixels[usable]):.4g}")
    if units and seconds_per(units[2]):
        spots.offered_interval = f"{step:g}{units[2]}"
    else:
        spots.offered_step = step
