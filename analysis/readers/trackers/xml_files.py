"""XML as a stream of elements, and the lists of detections that several trackers write in it."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np
import pandas as pd
import pyarrow as pa

from ...data import AXES, Array
from ...errors import InputError
from .. import limits
from ..files import File
from ..limits import check_limit
from ..options import ReadOptions
from ..spots import Spots
from ..text import decode

_BATCH = 10_000  # values
_VIRTUAL = "2"  # the type of a detection that Icy put into a gap


def xml_with(tag: str) -> Callable[[File], bool]:
    """Recognises XML that has this element near its start, even if it is damaged further on."""
    return lambda file: is_xml(file) and re.search(rf"<{tag}[\s/>]", "".join(decode(file).head)[:4096]) is not None


def is_xml(file: File) -> bool:
    return re.match(r"<[?!\w]", decode(file).first_line) is not None


def xml_elements(file: File) -> Iterator[Element]:
    """Each element as it opens, with its attributes. Nothing is kept, and no entity is expanded."""
    from defusedxml import DefusedXmlException, ElementTree

    name = file.name
    parents: list[Element] = []
    with decode(file).open() as stream:
        try:
            # Entities can be declared only above the root, so the guarded parser, which is slow, need go no further.
            next(ElementTree.iterparse(stream, ("start",)))
            stream.seek(0)
            for event, element in iterparse(stream, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    if len(parents) > limits.XML_DEPTH:  # a call for each element would show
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


class Attributes:
    """Two or more numbers of each of many elements. Arrow converts a batch five times as fast as `float` does."""

    def __init__(self, name: str, tag: str, keys: Sequence[str]) -> None:
        self.name, self.tag, self.keys = name, tag, keys
        self._pick = itemgetter(*keys)
        self._texts: list[str] = []
        self._values = array("d")

    def add(self, element: Element) -> None:
        try:
            self._texts += self._pick(element.attrib)
        except KeyError as missing:
            attribute_number(self.name, element, missing.args[0])  # which refuses it
        if len(self._texts) > _BATCH:
            self._convert()

    def numbers(self) -> Array:
        """(elements, keys)"""
        self._convert()
        return np.array(self._values, copy=False).reshape(-1, len(self.keys))

    def _convert(self) -> None:
        try:
            self._values.frombytes(pa.array(self._texts, pa.string()).cast(pa.float64()).to_numpy().tobytes())
        except pa.ArrowInvalid:  # a stray space, or a fault that is to be named
            for row in zip(*[iter(self._texts)] * len(self.keys), strict=True):
                element = Element(self.tag, dict(zip(self.keys, row, strict=True)))
                self._values.extend(attribute_number(self.name, element, key) for key in self.keys)
        self._texts.clear()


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
