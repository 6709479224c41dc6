"""The columns that have no role: numbers become measurements, and text is kept as text."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data import GEOMETRY, UROPOD, Array
from ..measurements import RESERVED, is_measurement, unescaped, usual_name, varying
from ..names import parse_name
from .table import Body, Table
from .values import Column

# Text that says nothing about a cell, or that may hold people's names and local paths.
_NOT_KEPT = (
    r".*(file|path|url|folder|directory|digest|colou?r|unit|author|user(name)?$).*|category|collection|referenceframe"
    r"|(.*time|.*date|image)?|.*column\d+"
)
_PATH = re.compile(r"[A-Za-z]:[\\/]|[\\/].+[\\/]")
_SAMPLE = 200
_FEW_WORDS = 20
_MOST_CELLS_AT_ONCE = 20_000  # so that a table ordered by frame shows some track twice


class OtherColumns(NamedTuple):
    measurements: dict[str, Array]
    texts: dict[str, pd.Categorical]
    units: dict[str, str]  # of the measurements


def read_other_columns(table: Table, body: Body, roles: Mapping[str, str], used: Collection[str] = ()) -> OtherColumns:
    exact = table.layout.exact
    columns = {role: body[roles[role]].numbers() for role in UROPOD if role in roles}
    texts = {role: body[roles[role]].labels() for role in ("type", "parent") if role in roles}
    if "parent" in roles and not exact:
        texts["parent"] = body[roles["parent"]].ids()
    units = {}
    for source, (key, unit) in table.names.items():
        name, column = unescaped(source) if exact else usual_name(source), body[source]
        if source in (*roles.values(), *used) or name in (*UROPOD, *RESERVED, *columns):
            continue
        if name in GEOMETRY:
            columns[name] = column.numbers()
        elif _is_text(column, exact):
            if exact or (not re.fullmatch(_NOT_KEPT, key) and _describes_cells(column)):
                texts[name] = column.labels()
        elif exact or (key and is_measurement(source, table.layout.derived)):
            columns[name] = _measured(column, body)
            if unit and not parse_name(source).unit and name not in ("area", "volume"):
                units[name] = unit
    if not exact:
        return OtherColumns(varying(columns), texts, units)
    texts = {name: text.rename_categories(unescaped) for name, text in texts.items() if len(text.categories)}
    units = {name: texts.pop(f"{name}_unit").categories[0] for name in columns if f"{name}_unit" in texts}
    return OtherColumns(columns, texts, units)


def _is_text(column: Column, exact: bool) -> bool:
    """Whether most cells hold words; in our own tables, whether any does."""
    if column.cells.dtype.kind in "iufb":
        return False
    values, bad = replace(column, cells=column.cells.dropna().iloc[: None if exact else _SAMPLE]).parse()
    return bad.sum() > (0 if exact else np.isfinite(values).sum())


def _describes_cells(column: Column) -> bool:
    """Not a name for each single spot, nor a path."""
    sample = column.cells.head(_MOST_CELLS_AT_ONCE).dropna().astype(str)
    names_spots = len(sample) > _FEW_WORDS and sample.is_unique
    return not names_spots and not sample.head(_SAMPLE).str.contains(_PATH).any()


def _measured(column: Column, body: Body) -> Array:
    values, bad = column.parse()
    if bad.any() and column.cells.dtype.kind not in "iufb":
        row = column.cells.index[np.argmax(bad)]
        body.notes.append(f"{column.name!r} is taken as missing in {bad.sum():,} cells with no number, from row {row}.")
    return np.where(bad, np.nan, values) if bad.any() else values
