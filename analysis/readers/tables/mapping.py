"""Which column plays which role: recognised by name, chosen by the user, or guessed from its place."""

import re

import numpy as np

from ...errors import InputError, NoTracks
from ...unit_names import length_unit, seconds_per
from ...units import MICROMETRE
from ..names import ANY_ROLES, FRAME, SHARED_ROLES, TRACK, parse_name
from ..options import HOW_TO_MAP
from .table import Body, Table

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
        if role not in chosen and (column := _match(table, role, patterns, set(roles.values()))):
            roles[role] = column
    return roles


def _resolve(table: Table, wanted: str) -> str:
    """The column that the user means by a name, in any letter case, or by its number counted from 1."""
    columns = table.header.columns
    spellings = (
        [column for column in columns if column == wanted],
        [column for column in columns if column.lower() == wanted.lower()],
        [column for column, name in table.names.items() if name.key == parse_name(wanted).key],
        [column for number, column in enumerate(columns, 1) if str(number) == wanted],
    )
    if found := next((found for found in spellings if len(found) == 1), None):
        return found[0]
    error = table.no_such_column(repr(wanted))
    raise NoTracks(error) if table.layout.refusal or not table.layout.needs else error


def _match(table: Table, role: str, patterns: tuple[str, ...], taken: set[str]) -> str | None:
    for pattern in patterns:
        found = [
            column
            for column, name in table.names.items()
            if re.fullmatch(pattern, name.key) and column not in taken
            if not (role == "frame" and name.key == "time" and seconds_per(name.unit))
        ]
        calibrated = [
            c for c in found if length_unit(table.names[c].unit) == MICROMETRE or seconds_per(table.names[c].unit)
        ]
        found = calibrated[:1] or found
        if (
            role in ("track", "frame", "x", "y", "z")
            and found
            and (len(found) > 1 or found[0] in table.header.repeated)
        ):
            listed = " and ".join(map(repr, found))
            raise InputError(f"{table.name}: more than one column could be {role} ({listed}). {HOW_TO_MAP}")
        if found:
            return found[0]
    return None


def missing_roles(roles: dict[str, str]) -> list[str]:
    has_clock = not roles.keys().isdisjoint(("frame", "time", "order"))
    return [role for role in ("track", "frame", "x", "y") if role not in roles and not (role == "frame" and has_clock)]


def counts_frames(table: Table, column: str) -> bool:
    """Whether the column's name says that it numbers images, so that a step of 5 skips four of them."""
    patterns = (*FRAME, *table.layout.roles.get("frame", ()))
    return any(re.fullmatch(pattern, table.names[column].key) for pattern in patterns)


def guess_roles(table: Table, body: Body, roles: dict[str, str]) -> dict[str, str]:
    """Complete a mapping from the values. Raises where they leave doubt."""
    if not roles:
        guess = _by_place(table, body)
    elif missing_roles(roles) == ["frame"]:
        # A second ID-like column must be the frame, though not always the one that it seems.
        others = [c for c, name in table.names.items() if re.fullmatch("|".join(TRACK), name.key)]
        others = [column for column in others if column not in roles.values()]
        guess = {**roles, "frame": others[0]} if len(others) == 1 else {}
    else:
        guess = {}
    if guess:
        clock = "frame" if "frame" in guess else "time"
        swapped = {**guess, "track": guess[clock], clock: guess["track"]}
        as_is, other = (_typical_step(body, option, clock) for option in (guess, swapped))
        if _CLEARLY_SHORTER * as_is < other:
            return guess
        if _CLEARLY_SHORTER * other < as_is:
            return swapped
    missing = missing_roles(roles)
    message = f"{table.no_such_column('recognised as ' + ', '.join(missing))} {HOW_TO_MAP}"
    raise (NoTracks if {"x", "y"} <= set(missing) and not guess else InputError)(message)


def _by_place(table: Table, body: Body) -> dict[str, str]:
    """The usual order: perhaps a row number, then track, time, x, y and perhaps z."""
    columns = table.header.columns
    if len(columns) not in (4, 5, 6) or body.rows.empty:
        return {}
    first, third = body.rows[columns[0]], body.rows[columns[2]]
    # R's row names may restart in each track, in step with the time.
    numbered = len(columns) == 6 or (len(columns) == 5 and third.groupby(first).nunique().max() == 1)
    columns = columns[1:] if numbered else columns
    if len(columns) > 5 or (table.header.named and not (numbered and len(columns) == 4)):
        return {}
    if any(body[column].parse()[1].mean() > 0.5 for column in columns[1:]):
        return {}
    return dict(zip(("track", "time", "x", "y", "z"), columns, strict=False))


def _typical_step(body: Body, roles: dict[str, str], clock: str) -> float:
    """The mean distance between successive points of a track; infinite if the mapping makes no tracks."""
    track = body[roles["track"]].ids().codes
    time, x, y = (body[roles[role]].parse()[0] for role in (clock, "x", "y"))
    order = np.lexsort((time, track))
    steps, elapsed = np.hypot(np.diff(x[order]), np.diff(y[order])), np.diff(time[order])
    inside = (np.diff(track[order]) == 0) & np.isfinite(steps + elapsed)
    return float(steps[inside].mean()) if inside.any() and (elapsed[inside] > 0).mean() > 0.8 else np.inf
