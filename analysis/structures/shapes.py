"""What a structure is in one movie. A shape is stored as the JSON values of its fields, under its `kind`."""

import base64
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import scipy

from .. import Array, InputError
from ..numerics import evenly
from .geometry import Faces, Nearest, Segments

AT_ONCE = 20_000  # places
MOST_VERTICES = 10**6
MOST_VOXELS = 2**27
DRAWN_PLANES = 9  # of a stack


@dataclass(frozen=True, kw_only=True, eq=False)
class Shape:
    """`radius` thickens it: a point becomes a disc or a ball, a line a vessel, and a cell gets a body."""

    kind: ClassVar[str]
    radius: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.radius, int | float) and 0 <= self.radius < math.inf):
            raise InputError(f"The radius of a structure must be 0 or more, not {self.radius!r}.")

    @property
    def stored(self) -> dict[str, Any]:
        values = {spec.name: getattr(self, spec.name) for spec in fields(self)}
        return {"kind": self.kind} | {name: value for name, value in values.items() if value}

    @property
    def words(self) -> str:
        return f"a {self.kind}"

    def rescaled(self, scale: Sequence[float]) -> Self:
        """In a new unit, from the new length per old along x, y and z."""
        return replace(self, radius=_tidy(self.radius * scale[0]))


@dataclass(frozen=True, kw_only=True, eq=False)
class Fixed(Shape):
    """A shape that stays where it is. One that has no z spans all depths; for tracks without z, its own is dropped."""

    @property
    def dimensions(self) -> int:
        raise NotImplementedError

    def nearest(self, places: Array) -> Nearest:
        """Before the `radius`. The places have at most its `dimensions`."""
        found, axes = Nearest.absent(*places.shape), places.shape[1]
        if axes not in self._edges:
            self._edges[axes] = self._edge(axes)
        for first in range(0, len(places), AT_ONCE):
            found.put(chunk := slice(first, first + AT_ONCE), self._edges[axes].nearest(places[chunk]))
        return found

    @cached_property
    def _edges(self) -> dict[int, Segments | Faces]:
        return {}

    def _edge(self, axes: int) -> Segments | Faces:
        raise NotImplementedError

    def outlines(self) -> list[Array]:
        """Lines that draw it, each (vertices, `dimensions`). A point without a radius is a line of one vertex."""
        raise NotImplementedError

    def _thickened(self, lines: list[Array], closed: bool) -> list[Array]:
        """The edge at the `radius` around each line, as seen along z and at its mean depth."""
        import shapely

        kind = shapely.Polygon if closed else shapely.LineString
        rims = []
        for line in lines if self.radius else ():
            body = (kind(line[:, :2]) if len(line) > 1 + closed else shapely.Point(line[0, :2])).buffer(self.radius)
            for rim in map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(body))):
                rims.append(np.hstack([rim, np.tile(line[:, 2:].mean(axis=0), (len(rim), 1))]))
        return rims or lines


@dataclass(frozen=True, kw_only=True, eq=False)
class Drawn(Fixed):
    """Each of the `copies` is a list of vertices. They are numbered from 1."""

    fewest: ClassVar[int]
    copies: Sequence[Sequence[Sequence[float]]]

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            copies = [np.array(copy, float, ndmin=2) for copy in self.copies]
            vertices = np.concatenate(copies)
        except (ValueError, TypeError):
            vertices = np.empty((0, 0))
        if vertices.ndim != 2 or vertices.shape[1] not in (2, 3) or not (np.abs(vertices) < 1e100).all():
            raise InputError(f"Give every vertex of a {self.kind} as x,y or every one as x,y,z, in numbers.")
        if len(vertices) > MOST_VERTICES:
            raise InputError(f"A structure can have {MOST_VERTICES:,} vertices in a movie, not {len(vertices):,}.")
        if min(map(len, copies)) < self.fewest:
            raise InputError(f"A {self.kind} needs at least {self.fewest} vertices.")
        object.__setattr__(self, "copies", [copy.tolist() for copy in copies])

    @property
    def dimensions(self) -> int:
        return len(self.copies[0][0])

    @property
    def words(self) -> str:
        return f"{len(self.copies):,} {self.kind}s" if self.copies[1:] else f"a {self.kind}"

    def outlines(self) -> list[Array]:
        closed = self.kind == "polygon"
        return self._thickened([np.array([*copy, *copy[:closed]]) for copy in self.copies], closed)

    def rescaled(self, scale: Sequence[float]) -> Self:
        copies = [[[_tidy(x * s) for x, s in zip(at, scale, strict=False)] for at in copy] for copy in self.copies]
        return replace(super().rescaled(scale), copies=copies)

    def _edge(self, axes: int) -> Segments:
        return Segments.of_lines([np.array(copy)[:, :axes] for copy in self.copies])


@dataclass(frozen=True, kw_only=True, eq=False)
class Points(Drawn):
    kind, fewest = "point", 1

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "copies", [[at] for copy in self.copies for at in copy])


@dataclass(frozen=True, kw_only=True, eq=False)
class Lines(Drawn):
    kind, fewest = "line", 2


@dataclass(frozen=True, kw_only=True, eq=False)
class Polygons(Drawn):
    """In the xy plane. Where they overlap or touch, distances are to the outline of all together."""

    kind, fewest = "polygon", 3

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "copies", [[at[:2] for at in copy] for copy in self.copies])
        if any(np.linalg.matrix_rank(np.subtract(copy, copy[0])) < 2 for copy in self.copies):
            raise InputError("A polygon must enclose an area, but these vertices lie on one line.")

    def _edge(self, axes: int) -> Segments:
        return Segments.of_polygons([*map(np.array, self.copies)])


@dataclass(frozen=True, kw_only=True, eq=False)
class Mask(Fixed):
    """A label image, in which 0 is the background and each other value a copy. Make one with `Mask.of`.

    `size`, `voxel` and `origin` (the centre of the first voxel) are along x, y and any z.
    """

    kind = "mask"
    packed: str = field(repr=False)
    size: Sequence[int]
    voxel: Sequence[float]
    origin: Sequence[float]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (len(self.size) == len(self.voxel) == len(self.origin) in (2, 3) and min(*self.voxel, *self.size) > 0):
            raise InputError("A mask is a plane or a stack, with a positive pixel size along each of its axes.")
        if math.prod(self.size) > MOST_VOXELS:
            raise InputError(f"A mask can have {MOST_VOXELS:,} pixels, not {math.prod(self.size):,}. Scale it down.")

    @classmethod
    def of(cls, image: Array, voxel: Sequence[float], origin: Sequence[float] = (), radius: float = 0.0) -> "Mask":
        """`image` is ([z,] y, x). If it has one value besides 0, each connected piece is a copy."""
        size, origin = list(image.shape[::-1]), [*map(float, origin)] or [0.0] * image.ndim
        empty = cls(packed="", size=size, voxel=[*map(float, voxel)], origin=origin, radius=radius)
        values = np.sort(pd.unique(image.ravel()))
        if (values < 0).any() or (values % 1).any() or values[-1] >= 2**16:
            raise InputError("A mask holds 0 for the background, and whole numbers below 65,536 for the structure.")
        if values[0] != 0 or len(values) == 1:
            raise InputError("This mask has no edge: it needs both a background of 0 and other values.")
        if len(values) == 2:
            pieces, count = scipy.ndimage.label(image, np.ones((3,) * image.ndim))
            image = pieces if count < 2**16 else image > 0
        return replace(empty, packed=base64.b64encode(zlib.compress(image.astype("<u2").tobytes())).decode())

    @cached_property
    def labels(self) -> Array:
        """([z,] y, x)."""
        raw = zlib.decompressobj().decompress(base64.b64decode(self.packed), 2 * math.prod(self.size))
        return np.frombuffer(raw, "<u2").reshape(self.size[::-1])

    @property
    def dimensions(self) -> int:
        return len(self.size)

    def rescaled(self, scale: Sequence[float]) -> Self:
        voxel, origin = ([_tidy(x * s) for x, s in zip(v, scale, strict=False)] for v in (self.voxel, self.origin))
        return replace(super().rescaled(scale), voxel=voxel, origin=origin)

    def outlines(self) -> list[Array]:
        from skimage.measure import approximate_polygon, find_contours

        planes, lines = self.labels.reshape(-1, *self.labels.shape[-2:]), []
        filled = np.flatnonzero(planes.any(axis=(1, 2)))
        for z in filled[evenly(len(filled), DRAWN_PLANES)]:
            for contour in find_contours(planes[z] > 0, 0.5) if min(planes[z].shape) > 1 else ():
                pixels = np.insert(approximate_polygon(contour, 0.4)[:, ::-1], 2, z, axis=1)
                lines.append(pixels[:, : self.dimensions] * self.voxel + self.origin)
        return self._thickened(lines, closed=False)

    def _edge(self, axes: int) -> Faces:
        labels = self.labels if axes == self.dimensions else self.labels.max(axis=0)
        return Faces(labels.T, np.array(self.voxel[:axes]), np.array(self.origin[:axes]))


@dataclass(frozen=True, kw_only=True, eq=False)
class Cells(Shape):
    """Tracked cells, which may move: those for which `which` holds, as in `type = tumour`."""

    kind = "cells"
    which: str

    @property
    def words(self) -> str:
        return f"the cells with {self.which}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Column(Shape):
    """A distance that the tracker exported. It has no direction, and is known only where a cell was.

    Times `factor` it is in the unit of the tracks. Without one it stays in its own unit.
    """

    kind = "column"
    column: str
    factor: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.factor is not None and not 0 < self.factor < math.inf:
            raise InputError(f"The factor of a distance column must be positive, not {self.factor!r}.")

    @property
    def words(self) -> str:
        return f"the column {self.column}" + (f" × {self.factor:g}" if self.factor else "")

    def rescaled(self, scale: Sequence[float]) -> Self:
        return replace(super().rescaled(scale), factor=_tidy(self.factor * scale[0])) if self.factor else self


DRAWN: dict[str, type[Drawn]] = {shape.kind: shape for shape in (Points, Lines, Polygons)}
_KINDS: dict[str, type[Shape]] = {**DRAWN, Mask.kind: Mask, Cells.kind: Cells, Column.kind: Column}


def shape_of(stored: Mapping[str, Any]) -> Shape:
    """The reverse of `Shape.stored`."""
    try:
        return _KINDS[stored["kind"]](**{name: value for name, value in stored.items() if name != "kind"})
    except (KeyError, TypeError):
        raise InputError(f"This is no structure. Its kind is one of: {', '.join(_KINDS)}.") from None


def _tidy(value: float) -> float:
    return float(f"{value:.11g}")
