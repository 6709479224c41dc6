"""The one table reader: any `Table`, with its layout, to `Spots`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ... import AXES, InputError, NoTracks
from ...unit_names import length_unit
from ..options import HOW_TO_MAP, ROLES, ReadOptions
from ..spots import TEXT_ROWS, Spots
from .clocks import read_clock
from .labels import movies_by_place, place_columns, read_labels_of_rows
from .mapping import guess_roles, may_be_read_by_place, missing_roles, named_roles, unrecognised, unused_z
from .other_columns import read_other_columns
from .reshaping import BLOCK, number_blocks, stacked
from .table import Body, Table
from .values import is_number, is_whole_row

_LABELS = ("track", "cluster", "movie", "condition", "repeat", "type", "parent", "unit")
_SUMMARY = re.compile(r"(?i)\s*(grand )?(totals?|sum|mean|average|median)\b.*")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]$|#+$)")  # not a spreadsheet's #DIV/0!


def read_table(table: Table, options: ReadOptions, shown: dict[str, str], companions: Sequence[Table] = ()) -> Spots:
    """Read a table of spots. `shown` is kept up to date with the mapping in use, for the preview of a failure too."""
    layout, chosen = table.layout, options.chosen_columns
    if layout.refusal and "track" not in chosen:
        raise NoTracks(f"{table.name} {layout.refusal}", layout.advice)
    if len(table.header.columns) < 2:
        raise NoTracks(f"{table.name} is not a table of tracks: no columns were found in it.")
    if chosen.keys().isdisjoint(("track", *AXES)) and (tall := stacked(table)):
        table, layout = tall, tall.layout
    roles = named_roles(table, chosen)
    shown.update((role, column) for role, column in roles.items() if role in ROLES)
    if layout.refusal and missing_roles(roles):
        raise NoTracks(f"{table.name} {layout.refusal}", layout.advice)
    if roles.keys().isdisjoint("xy") and (roles or not may_be_read_by_place(table)):
        raise unrecognised(table, roles)
    places = [] if layout.exact or "movie" in roles | chosen else place_columns(table, roles)
    body = table.load([*(roles[role] for role in _LABELS if role in roles), *places])
    if "track" not in roles and {"x", "y"} <= roles.keys():
        number_blocks(table, body, roles)
    _drop_furniture(table, body, roles)
    may_be_shifted = table.header.named and not table.header.written[-1]  # as by the row names of R
    guessed = (layout.guessed or may_be_shifted) and not ("track" in chosen and chosen.keys() & {"frame", "time"})
    if missing_roles(roles):
        switched_off = {role for role, name in chosen.items() if not name}
        roles = {role: c for role, c in guess_roles(table, body, roles).items() if role not in switched_off}
        if missing := missing_roles(roles):
            raise InputError(f"{table.name} needs a column for {missing[0]}. {HOW_TO_MAP}")
        shown.update(roles)
        listed = ", ".join(f"{role} = {column}" for role, column in roles.items())
        body.notes.append(f"The columns were guessed from their order and values: {listed}.")
        guessed = True
    if "z" not in roles | chosen and (column := unused_z(table, roles)):
        body.notes.append(f"The tracks are 2-D. If the column {column!r} holds z, choose it (--column z=NAME).")
    if body.rows.empty:
        raise NoTracks(f"{table.name} has a header but no rows of data.")

    positions = {axis: body[roles[axis]].numbers() for axis in AXES if axis in roles}
    labels = read_labels_of_rows(table, body, roles)
    if filmed := movies_by_place(body, roles, places, labels["track"]):
        labels["movie"], shown["movie"] = filmed[1], filmed[0][0]
    columns, texts, units = read_other_columns(table, body, roles, filmed[0] if filmed else ())
    clock = read_clock(table, body, roles, labels, positions["x"])
    values = labels | positions | clock.stamps
    points = pd.DataFrame(values, body.rows.index, pd.Index(list(values), dtype=object), copy=False)
    spots = Spots(
        name=table.name,
        format=layout.name,
        points=points,
        columns=columns,
        measurement_units=units,
        texts=texts,
        unusable={reason: body[c].truth() for reason, key in layout.unusable.items() if (c := table.find(key))},
        length_unit=stated_length_unit(table, body, roles),
        time_unit=clock.unit,
        shared_clock=clock.shared,
        branches=layout.branches,
        links_advice=layout.advice,
        guessed=guessed,
        aside=_aside(table, roles, points),
        exact=layout.exact,
        dropped=Counter(body.dropped),
        notes=body.notes,
    )
    if layout.finish:
        layout.finish(table, body, roles, spots)
    if layout.companions and "spot" in roles:
        for other in companions:
            layout.companions.attach(spots, body[roles["spot"]].numbers(), other, options)
    return spots


def _aside(table: Table, roles: dict[str, str], points: pd.DataFrame) -> str:
    if table.layout.exact:
        return "is a table that amoeboid wrote."
    is_one_series = roles["track"] == BLOCK and points["track"].nunique() == 1
    return "holds one series of positions, and names no track." if is_one_series else ""


def _drop_furniture(table: Table, body: Body, roles: dict[str, str]) -> None:
    """Leave out blank rows, comments, copies of the header and a closing row of totals."""
    rows = body.rows
    odd = np.isnan(body[roles.get("x", table.header.columns[-1])].parse()[0])
    # Rows that begin alike are a track called Mean, not a summary.
    ends = [str(cell) for cell in rows[rows.columns[0]].array[-4:]]
    words = np.zeros(len(rows), bool)
    words[len(rows) - len(ends) :] = [bool(_SUMMARY.fullmatch(cell)) and ends.count(cell) == 1 for cell in ends]
    if not words.any() and not odd.any():
        return
    text = rows[odd].astype(str).fillna("").apply(lambda column: column.str.strip()).to_numpy()
    blank = odd.copy()
    blank[odd] = (text == "").all(axis=1)
    words[odd & ~blank] |= np.array(
        [bool(_COMMENT.match(cells[0])) or not any(map(is_number, cells)) for cells in text[~blank[odd]]], bool
    )
    first = replace(body, rows=rows[words])[table.header.columns[0]]
    if (unparted := np.array([is_whole_row(str(cell)) for cell in first.cells])).any():
        raise first.refuse(unparted, "holds a whole row. Part its values as those of the other rows are.")
    body.dropped[TEXT_ROWS] = int(words.sum())
    body.rows = rows[~(words | blank)]


def stated_length_unit(table: Table, body: Body, roles: dict[str, str]) -> str:
    units = {table.names[roles[axis]].unit for axis in "xy"} - {""}
    if "z" in roles and length_unit(unit := table.names[roles["z"]].unit):
        units.add(unit)
    if "unit" in roles:
        units = set(body[roles["unit"]].labels().categories)
    if len({length_unit(unit) or unit for unit in units}) > 1:
        raise InputError(f"{table.name} has positions in different units ({', '.join(sorted(units))}). Use one.")
    return min(units, default=table.layout.length_unit)
