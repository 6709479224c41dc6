"""Imaris's statistics, each in a file or sheet of its own beside the positions."""

import re

import numpy as np
import pandas as pd

from ...data import Array
from ..measurements import RESERVED, usual_name
from ..options import ReadOptions
from ..spots import Spots
from ..tables import Table

_POSITION = r"(?i)(.*)position(?:[ _]reference[ _]frame[^./]*)?(\.\w+)?"
_OTHER_STATISTICS = "Statistics of whole tracks or movies, and other copies of the position, were not read."


def is_statistic_of(spots: Table, other: Table) -> bool:
    """The positions in a reference frame count as one, where the plain ones are there."""
    is_copy = other.layout.name == "Imaris" and _in_reference_frame(other) and not _in_reference_frame(spots)
    return bool(_statistic(spots.name, other.name)) and (is_copy or other.layout.name == "Imaris statistic")


def _in_reference_frame(table: Table) -> bool:
    return table.find("positionxreferenceframe") is not None


def _statistic(positions: str, other: str) -> str:
    """`a_Position.csv` and `a_Area.csv` give `Area`; files of different objects give nothing."""
    parts = re.fullmatch(_POSITION, positions)
    if parts is None or not other.startswith(parts[1]):
        return ""
    return other.removeprefix(parts[1]).removesuffix(parts[2] or "")


def attach_statistic(spots: Spots, spot_ids: Array, table: Table, options: ReadOptions) -> None:
    """The values stand before the column Unit. A sheet may hold a row for each channel of each spot."""
    statistic = _statistic(spots.name, table.name)
    if not table.find("time(index)?|birth") or re.match("(?i)track|overall|position|time.index", statistic):
        spots.notes.append(_OTHER_STATISTICS)
        return
    body, columns = table.load(), table.header.columns
    values = columns[: columns.index(table.need("unit"))]
    units = body[table.need("unit")].labels().categories
    ids = body[table.need("id")].numbers()
    kinds = {
        column: body[column].labels().astype(str)
        for column, name in table.names.items()
        if re.fullmatch("channel|image|referenceframe|surfaces?|spots?", name.key) and body.rows[column].nunique() > 1
    }
    for kind, rows in pd.DataFrame(kinds).groupby(list(kinds)).indices.items() if kinds else [((), slice(None))]:
        suffix = "".join(f" {column}={own}" for column, own in zip(kinds, np.atleast_1d(kind), strict=True))
        for value in values:
            joined = pd.Series(body[value].parse()[0][rows], ids[rows]).groupby(level=0).first().reindex(spot_ids)
            name = usual_name((statistic if len(values) == 1 else value) + suffix)
            if name.lower() == "time":
                if "time" not in options.chosen_columns:
                    spots.points["time"], spots.time_unit = joined.to_numpy(), units[0] if len(units) == 1 else ""
            elif name not in RESERVED:
                spots.columns[name] = joined.to_numpy()
                if len(units) == 1 and name not in ("area", "volume"):
                    spots.measurement_units[name] = units[0]
