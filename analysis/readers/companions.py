"""Tables that complete the spots beside them: Imaris's times and shape statistics, and TrackMate's links."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data import Array
from ..errors import InputError
from .graphs import link_rows
from .measurements import usual_name
from .spots import Spots
from .table import Table

_SHAPE_STATISTIC = r"(?i)(area|volume|sphericity|ellipticity.*|ellipsoid.axis.length.*|intensity.(mean|sum).*)"


def companion_of(spots: Table, other: Table) -> bool:
    """Whether `other` adds to `spots`, going by the names that the two programs give their exports."""
    if spots.layout.name == "Imaris" and other.layout.companion == "statistic":
        return re.fullmatch(f"{_SHAPE_STATISTIC}|[Tt]ime", _statistic(spots.name, other.name)) is not None
    if spots.layout.name == "TrackMate spots" and other.layout.companion == "edges":
        return len({re.sub(r"spots?|edges?|links?", "", table.name.lower()) for table in (spots, other)}) == 1
    return False


def _statistic(positions: str, other: str) -> str:
    """`a_Position.csv` and `a_Area.csv` give `Area`; files of different objects give nothing."""
    parts = re.fullmatch(r"(?i)(.*)position(\.\w+)?", positions)
    if parts is None or not other.startswith(parts[1]):
        return ""
    return other.removeprefix(parts[1]).removesuffix(parts[2] or "")


def attach(spots: Spots, spot_ids: Array, companions: Sequence[Table], use_time: bool) -> None:
    for table in companions:
        body = table.load(())
        if table.layout.companion == "edges":
            ends = [table.column(body, str(table.find(pattern))).numbers() for pattern in table.layout.needs]
            pairs = np.column_stack(ends)[np.isfinite(ends[0])]
            spots.links = link_rows(spots.name, spot_ids, pairs)
            if len(spots.links) < len(pairs):
                raise InputError(f"{table.name} links spots that {spots.name} lacks. Export both tables again.")
            continue
        value = table.header.columns[0]
        values = pd.Series(table.column(body, value).numbers(), table.column(body, str(table.find("id"))).numbers())
        joined = values.groupby(level=0).first().reindex(spot_ids).to_numpy()
        statistic = _statistic(spots.name, table.name)
        if statistic.lower() != "time":
            spots.columns[usual_name(statistic)] = joined
        elif use_time:
            units = table.column(body, str(table.find("unit"))).labels().categories
            spots.points["time"], spots.time_unit = joined, units[0] if len(units) == 1 else ""
