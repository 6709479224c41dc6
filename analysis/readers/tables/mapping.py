"""Which column plays which role: recognised by name, chosen by the user, or guessed from its place."""

import re

import numpy as np
import pandas as pd

from ...data import AXES, Array
from ...errors import InputError, NoTracks
from ...unit_names import length_unit, seconds_per
from ...units import MICROMETRE
from ..names import ANY_ROLES, SHARED_ROLES, TRACK, Patterns, on_axis, parse_name
from ..options import HOW_TO_MAP
from .table import Body, Table, matches_any

_CLEARLY_SHORTER = 3


def named_roles(table: Table, chosen: dict[str, str]) -> dict[str, str]:
    """Role to column, for the roles that the user or the column names settle."""
    roles = {role: _resolve(table, name) for role, name in chosen.items() if name}
    if len(set(roles.values())) < len(roles) and any(
        list(roles.values()).count(roles[role]) > 1 for role in roles.keys() & {"track", "frame", "x", "y", "z"}
    ):
        raise InputError(f"{table.name}: one column is chosen for two roles. {HOW_TO_MAP}")
    own = table.layout.roles or ANY_ROLES
    shared = {role: patterns[:1] if table.layout.exact else patterns for role, patterns in SHARED_ROLES.items()}
    for role, patterns in {**own, **shared, **own}.items():
        if role not in chosen and (column := _beside_x(table, role, roles) or _match(table, role, patterns, roles)):
            roles[role] = column
    return roles


def _beside_x(table: Table, role: str, roles: dict[str, str]) -> str | None:
    """The y or z that is named like the x in use, whatever that name is."""
    names = on_axis(roles["x"], role) if role in ("y", "z") and "x" in roles else []
    return next((name for name in names if table.header.written.count(name) == 1 and name not in roles.values()), None)


def has_column(table: Table, wanted: str) -> bool:
    try:
        return bool(_resolve(table, wanted))
    except InputError:
        return False


def _resolve(table: Table, wanted: str) -> str:
    """The column that the user means by a name, in any letter case, or by its number counted from 1."""
    columns = table.header.columns
    numbered = [column for number, column in enumerate(columns, 1) if str(number) == wanted]
    headed = [column for column, name in zip(columns, table.header.written, strict=True) if name == wanted]
    if numbered and headed and numbered != headed:
        raise InputError(
            f"{table.name}: {wanted} could be the column of that number, {numbered[0]!r}, or the one that is headed "
            f"{wanted}, {headed[0]!r}. Choose it by one of these names."
        )
    spellings = (
        [column for column in columns if column == wanted],
        [column for column in columns if column.lower() == wanted.lower()],
        numbered or headed,
        [column for column, name in table.names.items() if name.key and name.key == parse_name(wanted).key],
    )
    if found := next((found for found in spellings if len(found) == 1), None):
        return found[0]
    error = table.no_such_column(repr(wanted))
    raise NoTracks(str(error)) if table.layout.refusal or not table.layout.needs else error


def _match(table: Table, role: str, patterns: Patterns, roles: dict[str, str]) -> str | None:
    if not any(matches_any(pattern, table.keys) for pattern in patterns):
        return None
    free = {
        column: name
        for column, name in table.names.items()
        if column not in roles.values() and not (role == "frame" and seconds_per(name.unit))
    }
    ranks = [[column for column, name in free.items() if re.fullmatch(pattern, name.key)] for pattern in patterns]
    if not (found := next(filter(None, ranks), [])):
        return None
    calibrated = [c for c in found if length_unit(free[c].unit) == MICROMETRE or seconds_per(free[c].unit)]
    tracked = [c for c in found if "track" in roles and _object(table, c) == _object(table, roles["track"])]
    found = calibrated or tracked or found
    if role in ("track", "frame", *AXES) and len(found) > 1:
        listed = " and ".join(map(repr, found))
        raise InputError(f"{table.name}: more than one column could be {role} ({listed}). {HOW_TO_MAP}")
    others = (column for rank in ranks for column in rank if role in AXES and column != found[0])
    return next((other for other in others if _is_rounded(table.head_of(found[0]), table.head_of(other))), found[0])


def _object(table: Table, column: str) -> str:
    """What a column is about, in a table of several kinds of object: the name above it, or its own first word."""
    return table.header.groups[table.header.columns.index(column)] or re.split("[_. ]", column)[0]


def _is_rounded(coarse: Array, fine: Array) -> bool:
    return bool((coarse % 1 == 0).all() and (fine % 1 != 0).any() and (np.abs(coarse - fine) < 1).all())


def unused_z(table: Table, roles: dict[str, str]) -> str | None:
    """A column that may hold z, though none was taken for it: by that word in its name, or by its place after y."""
    columns = table.header.columns
    worded = [column for column in columns if re.search(r"(?<![A-Za-z])[zZ](?![A-Za-z])|[a-z]Z\b", column)]
    placed = [] if table.header.named else columns[columns.index(roles["y"]) + 1 :][:1]
    free = (column for column in (*worded, *placed) if column not in roles.values())
    return next((column for column in free if pd.Series(table.head_of(column)).nunique() > 1), None)


def missing_roles(roles: dict[str, str]) -> list[str]:
    has_clock = not roles.keys().isdisjoint(("frame", "time", "order"))
    return [role for role in ("track", "frame", "x", "y") if role not in roles and not (role == "frame" and has_clock)]


def guess_roles(table: Table, body: Body, roles: dict[str, str]) -> dict[str, str]:
    """Complete a mapping from the values. Raises where they leave doubt."""
    if not roles:
        guess = _by_place(table, body)
    elif missing_roles(roles) == ["frame"]:
        # A second ID-like column must be the clock, though not always the one that it seems.
        others = [c for c, name in table.names.items() if re.fullmatch("|".join(TRACK), name.key)]
        others = [column for column in others if column not in roles.values()]
        guess = {**roles, "time": others[0]} if len(others) == 1 else {}
        if len(body.rows) > 1 and body.rows[roles["track"]].is_unique:
            raise NoTracks(f"{table.name} has one row per {roles['track']} and no time.", HOW_TO_MAP)
    else:
        guess = {}
    if guess:
        swapped = {**guess, "track": guess["time"], "time": guess["track"]}
        as_is, other = (_typical_step(body, option) for option in (guess, swapped))
        if _CLEARLY_SHORTER * as_is < other:
            return guess
        if _CLEARLY_SHORTER * other < as_is:
            return swapped
    raise unrecognised(table, roles, may_be_tracks=bool(guess))


def unrecognised(table: Table, roles: dict[str, str], may_be_tracks: bool = False) -> InputError:
    """A table without positions, or with nothing but positions, holds no tracks. Any other needs the user."""
    missing = missing_roles(roles)
    finding = table.no_such_column("recognised as " + ", ".join(missing))
    if may_be_tracks or not ({"x", "y"} <= set(missing) or {"track", "frame"} <= set(missing)):
        return InputError(f"{finding} {HOW_TO_MAP}")
    return NoTracks(str(finding), HOW_TO_MAP)


def may_be_read_by_place(table: Table) -> bool:
    columns = table.header.columns
    return len(columns) == 5 or (len(columns) in (4, 6) and not table.header.named)


def _by_place(table: Table, body: Body) -> dict[str, str]:
    """The usual order: perhaps a row number, then track, time, x, y and perhaps z."""
    columns = table.header.columns
    if not may_be_read_by_place(table) or body.rows.empty:
        return {}
    first, third = body.rows[columns[0]], body.rows[columns[2]]
    # R's row names may restart in each track, in step with the time.
    numbered = len(columns) == 6 or (len(columns) == 5 and third.groupby(first).nunique().max() == 1)
    if (body[columns[0]].parse()[0] % 1 > 0).any():
        return {}  # neither row numbers nor IDs
    columns = columns[1:] if numbered else columns
    if len(columns) > 5 or (table.header.named and not (numbered and len(columns) == 4)):
        return {}
    if any(body[column].parse()[1].mean() > 0.5 for column in columns[1:]):
        return {}
    return dict(zip(("track", "time", "x", "y", "z"), columns, strict=False))


def _typical_step(body: Body, roles: dict[str, str]) -> float:
    """The mean distance between successive points of a track; infinite if the mapping makes no tracks."""
    track = body[roles["track"]].ids().codes
    time, x, y = (body[roles[role]].parse()[0] for role in ("time", "x", "y"))
    order = np.lexsort((time, track))
    steps, elapsed = np.hypot(np.diff(x[order]), np.diff(y[order])), np.diff(time[order])
    inside = (np.diff(track[order]) == 0) & np.isfinite(steps + elapsed)
    return float(steps[inside].mean()) if inside.any() and (elapsed[inside] > 0).mean() > 0.8 else np.inf
