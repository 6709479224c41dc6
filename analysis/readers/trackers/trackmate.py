"""TrackMate's session in XML, and the table of edges that goes with its table of spots."""

import re
from array import array
from itertools import chain, pairwise
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from ...data import AXES, Array
from ...errors import InputError
from .. import limits
from ..assembly import link_rows
from ..files import File
from ..limits import check_limit
from ..measurements import is_measurement, usual_name, varying
from ..options import ReadOptions
from ..spots import Spots
from ..tables import Table
from .xml_files import Attributes, attribute_number, xml_elements

_NEEDED = ("ID", "FRAME", "POSITION_X", "POSITION_Y")
_PLACING = (*_NEEDED, "POSITION_Z", "POSITION_T")
_ENDS = ("SPOT_SOURCE_ID", "SPOT_TARGET_ID")


class _SpotNumbers:
    """The numeric attributes of spots. Those that have the same ones, as nearly all do, are converted together."""

    def __init__(self, name: str) -> None:
        self.name, self.count = name, 0
        self._wanted = dict.fromkeys(_PLACING, True) | {"name": False, "ROI_N_POINTS": False}
        self._blocks: dict[tuple[str, ...], tuple[array[int], Attributes]] = {}  # with their rows

    def add(self, spot: Element) -> None:
        check_limit(self.name, self.count, limits.ROWS, "spots")
        if (block := self._blocks.get(names := tuple(spot.attrib))) is None:
            self._wanted |= {key: is_measurement(key) for key in names if key not in self._wanted}
            check_limit(self.name, len(self._wanted), limits.COLUMNS, "features")
            keys = [*_NEEDED, *(key for key in names if self._wanted[key] and key not in _NEEDED)]
            block = self._blocks[names] = array("q"), Attributes(self.name, "Spot", keys)
        block[0].append(self.count)
        block[1].add(spot)
        self.count += 1

    def columns(self) -> dict[str, Array]:
        """NaN where a spot lacks the attribute."""
        columns = {key: np.full(self.count, np.nan) for key, wanted in self._wanted.items() if wanted}
        while self._blocks:
            rows, attributes = self._blocks.popitem()[1]
            for key, values in zip(attributes.keys, attributes.numbers().T, strict=True):
                columns[key][np.asarray(rows)] = values
        return columns


def read_session(file: File, _: ReadOptions) -> Spots:
    """Of the session's log and settings, which hold user names and paths, only the interval is read."""
    name = file.name
    numbers, edges, edge_tracks = _SpotNumbers(name), Attributes(name, "Edge", _ENDS), array("d")
    units, track, interval = {}, np.nan, None
    kept: list[float] | None = None
    outlines: dict[int, Array] = {}
    # An element's text is complete only once the next has opened.
    for element, _next in pairwise(chain(xml_elements(file), [None])):
        assert element is not None
        if element.tag == "Spot":
            if element.text and element.text.strip():
                outlines[numbers.count] = _contour(name, element)
            numbers.add(element)
        elif element.tag == "Edge":
            edges.add(element)
            edge_tracks.append(track)
        elif element.tag == "Track":
            track = attribute_number(name, element, "TRACK_ID")
        elif element.tag == "FilteredTracks":
            kept = []
        elif element.tag == "TrackID" and kept is not None:
            kept.append(attribute_number(name, element, "TRACK_ID"))
        elif element.tag == "Model":
            units = dict(element.attrib)
        elif element.tag == "ImageData" and "timeinterval" in element.attrib:
            interval = attribute_number(name, element, "timeinterval")

    features = numbers.columns()
    ids, frame, *position, time = map(features.pop, _PLACING)
    rows = link_rows(name, ids, edges.numbers(), name)
    owner = np.full(len(ids), np.nan)
    owner[rows] = np.array(edge_tracks)[:, None]
    rejected = np.isfinite(owner) & ~np.isin(owner, owner if kept is None else kept)
    owner[rejected] = np.nan
    # The spots' own times are what TrackMate's speeds rest on; the image's interval serves where they have none.
    time = frame * interval if interval and np.isnan(time).all() else time
    points = {"track": pd.Categorical(pd.array(owner, "Int64").astype(str)), "frame": frame}
    points |= dict(zip(AXES, position, strict=True)) | ({"time": time} if len(np.unique(time)) > 1 else {})
    columns = {usual_name(key): values for key, values in features.items()}
    return Spots(
        name=name,
        points=pd.DataFrame(points, pd.RangeIndex(1, len(ids) + 1)),
        columns=varying({key: np.where(np.isinf(column), np.nan, column) for key, column in columns.items()}),
        outlines=outlines,
        links=rows[~rejected[rows[:, 0]]],
        length_unit=units.get("spatialunits", ""),
        time_unit=units.get("timeunits", ""),
        notes=[f"{rejected.sum():,} of the untracked spots are in tracks that TrackMate's filters rejected."]
        * bool(rejected.any()),
    )


def _contour(name: str, spot: Element) -> Array:
    """Its vertices, measured from the spot's position."""
    try:
        return np.array((spot.text or "").split(), float).reshape(-1, 2)
    except ValueError:
        raise InputError(f"{name}: the contour of spot {spot.get('ID')} is damaged. Save the file again.") from None


def are_edges_of(spots: Table, other: Table) -> bool:
    stems = {re.sub(r"spots?|vertices|edges?|links?", "", table.name.lower()) for table in (spots, other)}
    return other.layout.name == "links" and len(stems) == 1


def attach_edges(spots: Spots, spot_ids: Array, table: Table, _: ReadOptions) -> None:
    body = table.load()
    pairs = np.column_stack([body[table.need(pattern)].numbers() for pattern in table.layout.needs])
    spots.links = link_rows(spots.name, spot_ids, pairs[np.isfinite(pairs[:, 0])], table.name)
