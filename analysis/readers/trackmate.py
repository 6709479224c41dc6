"""TrackMate's two XML formats: the full session, and the simple list of tracks."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import pandas as pd

from ..data import AXES
from ..errors import InputError
from . import limits
from .graphs import link_rows
from .layouts import NoTracks
from .limits import check_limit, refusing_damage
from .measurements import is_measurement, usual_name, varying
from .spots import Spots
from .text import Text

Elements = Iterator[Element]


def read_xml(text: Text) -> Spots:
    name = text.file.name
    with refusing_damage(name, "XML file"):
        elements = _elements(text)
        root = next(elements)
        if root.tag == "TrackMate":
            spots = _session(name, elements)
        elif root.tag == "Tracks":
            spots = _simple(name, dict(root.attrib), elements)
        else:
            raise NoTracks(f"{name} is XML, but not TrackMate's. Bring a TrackMate file or a table of positions.")
    frames = spots.points["frame"]
    if (frames % 1 != 0).any() or (frames.abs() > 2**40).any():
        raise InputError(f"{name} has a spot whose frame is not a whole number. Export the file again.")
    return spots


def _elements(text: Text) -> Elements:
    """Each element as it opens, with its attributes. Nothing is kept, and no entity is expanded."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    name = text.file.name
    parents: list[Element] = []
    with text.open() as stream:
        try:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    check_limit(name, len(parents), limits.XML_DEPTH, "levels of nesting")
                    yield element
                else:
                    parents.pop()
                    if parents:
                        parents[-1].remove(element)
        except DefusedXmlException:
            raise InputError(
                f"{name} declares XML entities, which are never expanded. TrackMate writes none."
            ) from None
        except ParseError as error:
            line = error.position[0]
            raise InputError(f"{name}, line {line}: the XML is damaged or cut short. Export it again.") from None


def _number(name: str, element: Element, attribute: str, default: str | None = None) -> float:
    value = element.get(attribute, default)
    try:
        return float(value or "")
    except ValueError:
        which = f"{element.tag} {element.get('ID', '')}".strip()
        found = "is missing" if value is None else f"is {value[:40]!r}, not a number"
        raise InputError(f"{name}: {attribute} of the element {which} {found}. Export the file again.") from None


def _session(name: str, elements: Elements) -> Spots:
    """Of the session's log and settings, which hold user names and paths, only the interval is read."""
    values: dict[str, array[float]] = {key: array("d") for key in ("ID", "FRAME", *(f"POSITION_{a}" for a in "XYZT"))}
    features: dict[str, array[float]] = defaultdict(lambda: array("d"))
    is_feature: dict[str, bool] = {"name": False, "ROI_N_POINTS": False}
    edges, units, track, interval = array("d"), {}, np.nan, None
    kept: list[float] | None = None
    for element in elements:
        if element.tag == "Spot":
            row = len(values["ID"])
            check_limit(name, row, limits.ROWS, "spots")
            for key, column in values.items():
                column.append(_number(name, element, key, "nan" if key in ("POSITION_Z", "POSITION_T") else None))
            for key in element.attrib:
                if key not in is_feature:
                    is_feature[key] = key not in values and is_measurement(key)
                    check_limit(name, len(is_feature), limits.COLUMNS, "features")
                if is_feature[key]:
                    features[key].extend([np.nan] * (row - len(features[key])) + [_number(name, element, key)])
        elif element.tag == "Edge":
            edges.extend([_number(name, element, "SPOT_SOURCE_ID"), _number(name, element, "SPOT_TARGET_ID"), track])
        elif element.tag == "Track":
            track = _number(name, element, "TRACK_ID")
        elif element.tag == "FilteredTracks":
            kept = []
        elif element.tag == "TrackID" and kept is not None:
            kept.append(_number(name, element, "TRACK_ID"))
        elif element.tag == "Model":
            units = dict(element.attrib)
        elif element.tag == "ImageData" and "timeinterval" in element.attrib:
            interval = _number(name, element, "timeinterval")

    ids, frame, *position, time = map(np.array, values.values())
    links = np.array(edges).reshape(-1, 3)
    rows = link_rows(name, ids, links[:, :2])
    if len(rows) < len(links):
        raise InputError(f"{name} links spots that it does not list. Export the file again.")
    owner = np.full(len(ids), np.nan)
    owner[rows] = links[:, 2:]
    rejected = np.isfinite(owner) & ~np.isin(owner, owner if kept is None else kept)
    owner[rejected] = np.nan
    # The spots' own times are what TrackMate's speeds rest on; the image's interval serves where they have none.
    time = frame * interval if interval and np.isnan(time).all() else time
    points = {"track": pd.Categorical(pd.array(owner, "Int64").astype(str)), "frame": frame}
    points |= dict(zip(AXES, position, strict=True)) | ({"time": time} if len(np.unique(time)) > 1 else {})
    columns = {usual_name(key): np.append(v, np.full(len(ids) - len(v), np.nan)) for key, v in features.items()}
    return Spots(
        name=name,
        format="TrackMate XML",
        points=pd.DataFrame(points, pd.RangeIndex(1, len(ids) + 1)),
        columns=varying({key: np.where(np.isinf(column), np.nan, column) for key, column in columns.items()}),
        links=rows[~rejected[rows[:, 0]]],
        length_unit=units.get("spatialunits", ""),
        time_unit=units.get("timeunits", ""),
        notes=[f"{rejected.sum():,} of the untracked spots are in tracks that TrackMate's filters rejected."]
        * bool(rejected.any()),
    )


def _simple(name: str, root: dict[str, str], elements: Elements) -> Spots:
    values, track = array("d"), -1
    for element in elements:
        if element.tag == "particle":
            track += 1
        elif element.tag == "detection":
            check_limit(name, len(values) // 5, limits.ROWS, "spots")
            values.extend([track, *(_number(name, element, key, "nan" if key == "z" else None) for key in "txyz")])
    points = pd.DataFrame(np.array(values).reshape(-1, 5), columns=["track", "frame", *AXES])
    points.index += 1
    points["track"] = pd.Categorical(points["track"].astype(int).astype(str))
    if (interval := float(root.get("frameInterval", 0))) > 0:
        points["time"] = points["frame"] * interval
    return Spots(
        name=name,
        format="TrackMate simple XML",
        points=points,
        length_unit=root.get("spaceUnits", ""),
        time_unit=root.get("timeUnits", ""),
        branches=True,
    )
