"""What a structure is in one movie. A shape is stored as the JSON values of its fields, under its `kind`."""

import base64
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from .. import Array, InputError
from .geometry import Nearest, Segments, nearest_face

MOST_VERTICES = 10**6
MOST_VOXELS = 2**28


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
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False)
class Drawn(Fixed):
    """Each of the `copies` is a list of vertices. They are numbered from 1."""

    fewest: ClassVar[int]
    copies: Sequence[Sequence[Sequence[float]]]
    _segments: ClassVar[dict[int, Segments]]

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
        object.__setattr__(self, "_segments", {})

    @property
    def dimensions(self) -> int:
        return len(self.copies[0][0])

    def rescaled(self, scale: Sequence[float]) -> Self:
        copies = [[[_tidy(x * s) for x, s in zip(at, scale, strict=False)] for at in copy] for copy in self.copies]
        return replace(super().rescaled(scale), copies=copies)

    def nearest(self, places: Array) -> Nearest:
        if (dimensions := places.shape[1]) not in self._segments:
            self._segments[dimensions] = self.segments([np.array(copy)[:, :dimensions] for copy in self.copies])
        return self._segments[dimensions].nearest(places)

    def segments(self, copies: list[Array]) -> Segments:
        return Segments.of_lines(copies)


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

    def segments(self, copies: list[Array]) -> Segments:
        return Segments.of_polygons(copies)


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
        values = np.unique(image)
        if (values < 0).any() or (values != np.round(values)).any() or values[-1] >= 2**16:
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

    def nearest(self, places: Array) -> Nearest:
        axes = places.shape[1]
        labels = self.labels if axes == self.dimensions else self.labels.max(axis=0)
        return nearest_face(labels.T, np.array(self.voxel[:axes]), np.array(self.origin[:axes]), places)


@dataclass(frozen=True, kw_only=True, eq=False)
class Cells(Shape):
    """Tracked cells, which may move: those for which `which` holds, as in `type = tumour`."""

    kind = "cells"
    which: str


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
