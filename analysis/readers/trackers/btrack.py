"""btrack's HDF5 file: objects, and for each track the places of its objects among them."""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ...data import AXES, Array
from ...errors import InputError
from ..containers import members, open_hdf5
from ..files import File
from ..measurements import is_measurement, usual_name, varying
from ..options import ReadOptions
from ..spots import Spots

_FILTERS = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le, "==": operator.eq}


def is_btrack(file: File) -> bool:
    if file.start(4) != b"\x89HDF":
        return False
    with open_hdf5(file) as (root, _):
        return {"tracks", "objects"} <= members(root).keys()


def read_btrack(file: File, _: ReadOptions) -> Spots:
    with open_hdf5(file) as (root, read):
        tracked, found = (members(members(root)[name]) for name in ("tracks", "objects"))
        kinds = {
            kind: _tracks(file.name, members(found[kind]), tracked[kind], read) for kind in tracked if kind in found
        }
    table = pd.concat(kinds, names=["type"]).reset_index("type")
    table.index = pd.RangeIndex(1, len(table) + 1)
    prefix = table["type"] + "/" if len(kinds) > 1 else ""
    track, parent = (pd.Categorical(prefix + table[name].astype(str)) for name in ("track", "parent"))
    return Spots(
        name=file.name,
        points=table[["frame", *AXES]].assign(track=track),
        columns=varying({usual_name(name): table[name].to_numpy(float) for name in table if is_measurement(name)}),
        texts={"parent": parent} | ({"type": pd.Categorical(table["type"])} if len(kinds) > 1 else {}),
        unusable={"dummy points": table["dummy"].to_numpy()},
    )


def _tracks(name: str, objects: dict[str, Any], group: Any, read: Callable[[Any], Array]) -> pd.DataFrame:
    table = pd.DataFrame(read(objects["coords"])[:, :4].astype(float), columns=["frame", *AXES])
    for key, values in members(objects.get("properties", {})).items():
        if values.shape == (len(table),) and key not in table:
            table[key] = read(values)
    if rule := group.attrs.get("f_expr"):  # the places count only the objects that passed it
        parts = re.match(r"(\w+)([<>=]+)(\d+)", rule)
        if not parts or parts[1] not in table or parts[2] not in _FILTERS:
            raise InputError(f"{name} was tracked with a filter that cannot be applied. Export its tracks as CSV.")
        table = table[_FILTERS[parts[2]](table[parts[1]], int(parts[3]))]
    places, spans, lineage = (read(members(group)[key]).astype(np.int64) for key in ("tracks", "map", "LBEPR"))
    owner = np.searchsorted(spans[:, 1], np.arange(len(places)), side="right")
    # A negative place is a dummy, which btrack put into a gap.
    return table.iloc[places.clip(0)].assign(track=lineage[owner, 0], parent=lineage[owner, 3], dummy=places < 0)
