"""XML as a stream of elements, and the lists of detections that several trackers write in it."""

import re
from array import array
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import pandas as pd

from ...data import AXES
from ...errors import InputError
from .. import limits
from ..files import File
from ..limits import check_limit
from ..options import ReadOptions
from ..spots import Spots
from ..text import decode

_VIRTUAL = "2"  # the type of a detection that Icy put into a gap


def xml_with(tag: str) -> Callable[[File], bool]:
    """Recognises XML that has this element near its start, even if it is damaged further on."""
    return lambda file: is_xml(file) and re.search(rf"<{tag}[\s/>]", "".join(decode(file).head)[:4096]) is not None


def is_xml(file: File) -> bool:
    return re.match(r"<[?!\w]", decode(file).first_line) is not None


def xml_elements(file: File) -> Iterator[Element]:
    """Each element as it opens, with its attributes. Nothing is kept, and no entity is expanded."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    name = file.name
    parents: list[Element] = []
    with decode(file).open() as stream:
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
            raise InputError(f"{name} declares XML entities, which are never expanded.") from None
        except ParseError as error:
            line = error.position[0]
            raise InputError(f"{name}, line {line}: the XML is damaged or cut short. Export it again.") from None


def attribute_number(name: str, element: Element, attribute: str, default: str | None = None) -> float:
    value = element.get(attribute, default)
    try:
        return float(value or "")
    except ValueError:
        which = f"{element.tag} {element.get('ID', '')}".strip()
        found = "is missing" if value is None else f"is {value[:40]!r}, not a number"
        raise InputError(f"{name}: {attribute} of the element {which} {found}. Export the file again.") from None


def read_detections(file: File, _: ReadOptions) -> Spots:
    """Tracks that list their detections, as TrackMate, Icy and the ISBI challenge write them."""
    name, elements = file.name, xml_elements(file)
    root = dict(next(elements).attrib)
    values, virtual, track = array("d"), array("b"), -1
    for element in elements:
        if element.tag in ("particle", "track"):
            track += 1
        elif element.tag == "detection":
            check_limit(name, len(values) // 5, limits.ROWS, "spots")
            virtual.append(element.get("type") == _VIRTUAL)
            values.extend(
                [track, *(attribute_number(name, element, key, "nan" if key == "z" else None) for key in "txyz")]
            )
    points = pd.DataFrame(np.array(values).reshape(-1, 5), columns=["track", "frame", *AXES])
    points.index += 1
    points["track"] = pd.Categorical(points["track"].astype(int).astype(str))
    if (interval := float(root.get("frameInterval", 0))) > 0:
        points["time"] = points["frame"] * interval
    return Spots(
        name=name,
        points=points,
        unusable={"dummy points": np.array(virtual, bool)},
        length_unit=root.get("spaceUnits", ""),
        time_unit=root.get("timeUnits", ""),
        branches=True,
    )
