"""Imaris's statistics, each in a file or sheet of its own beside the positions."""

import re

import pandas as pd

from ...data import Array
from ..measurements import usual_name
from ..options import ReadOptions
from ..spots import Spots
from ..tables import Table

_SHAPE_STATISTIC = r"(?i)(area|volume|sphericity|ellipticity.*|ellipsoid.axis.length.*|intensity.(mean|sum).*)"


def is_statistic_of(spots: Table, other: Table) -> bool:
    wanted = re.fullmatch(f"{_SHAPE_STATISTIC}|[Tt]ime", _statistic(spots.name, other.name))
    return other.layout.name == "Imaris statistic" and wanted is not None


def _statistic(positions: str, other: str) -> str:
    """`a_Position.csv` and `a_Area.csv` give `Area`; files of different objects give nothing."""
    parts = re.fullmatch(r"(?i)(.*)position(\.\w+)?", positions)
    if parts is None or not other.startswith(parts[1]):
        return ""
    return other.removeprefix(parts[1]).removesuffix(parts[2] or "")


def attach_statistic(spots: Spots, spot_ids: Array, table: Table, options: ReadOptions) -> None:
    body, statistic = table.load(), _statistic(spots.name, table.name)
    values = pd.Series(body[table.header.columns[0]].numbers(), body[table.need("id")].numbers())
    joined = values.groupby(level=0).first().reindex(spot_ids).to_numpy()
    if statistic.lower() != "time":
        spots.columns[usual_name(statistic)] = joined
    elif "time" not in options.chosen_columns:
        units = body[table.need("unit")].labels().categories
        spots.points["time"], spots.time_unit = joined, units[0] if len(units) == 1 else ""
