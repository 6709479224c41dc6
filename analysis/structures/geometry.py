"""The nearest of many segments, voxel faces or moving points, for many places. Each search is one k-d tree."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from .. import Array, UnsuitableData
from ..numerics import dot, norms, ratio, unit_vectors

CANDIDATES = 8  # the segments or faces that are looked at for each
PIECES = 500  # at least; shorter pieces make it surer that the nearest segment is among the candidates


class Nearest(NamedTuple):
    """For each place. Where the structure is absent, numbers are NaN and `copy` is -1.

    Attributes
    ----------
    distance : to its edge, and negative inside.
    direction : (places, dimensions), the unit vector along which the distance falls. NaN where there is none.
    copy : which point, line or polygon (from 1), label of a mask, or cell (its row in `cells`) is the nearest.
    centre : (places, dimensions), the centre of that copy.
    """

    distance: Array
    direction: Array
    copy: Array
    centre: Array

    @classmethod
    def absent(cls, places: int, dimensions: int) -> "Nearest":
        direction, centre = np.full((2, places, dimensions), np.nan)
        return cls(np.full(places, np.nan), direction, np.full(places, -1), centre)

    @classmethod
    def at(cls, offset: Array, copy: Array, centre: Array, inside: Array | bool = False) -> "Nearest":
        """From each place's `offset` to the nearest point of the edge."""
        sign = np.where(inside, -1.0, 1.0)
        return cls(sign * norms(offset), sign[..., None] * unit_vectors(offset), copy, centre)

    def take(self, rows: Array) -> "Nearest":
        return Nearest(*(values[rows] for values in self))

    def put(self, rows: Array | slice, found: "Nearest") -> None:
        for values, own in zip(self, found, strict=True):
            values[rows] = own


@dataclass(frozen=True, eq=False)
class Segments:
    """`copy` counts from 0 here. `area` is the shapely geometry that they enclose, if they do."""

    start: Array
    end: Array
    copy: Array
    centres: Array
    area: Any = None

    @classmethod
    def of_lines(cls, lines: list[Array]) -> "Segments":
        """A line of one vertex is a point."""
        starts, ends = [line[: max(len(line) - 1, 1)] for line in lines], [line[len(line) > 1 :] for line in lines]
        copy = np.repeat(np.arange(len(lines)), list(map(len, starts)))
        centres = np.array([(line.min(axis=0) + line.max(axis=0)) / 2 for line in lines])
        return cls(np.concatenate(starts), np.concatenate(ends), copy, centres)

    @classmethod
    def of_polygons(cls, outlines: list[Array]) -> "Segments":
        import shapely

        # A hand-drawn outline may cross itself.
        polygons = shapely.make_valid([*map(shapely.Polygon, outlines)], method="structure", keep_collapsed=False)
        shapely.prepare(area := shapely.union_all(polygons))
        rings = cls.of_lines([*map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(area)))])
        copy = shapely.STRtree(polygons).nearest(shapely.points((rings.start + rings.end) / 2))
        return cls(rings.start, rings.end, copy, shapely.get_coordinates(shapely.centroid(polygons)), area)

    @cached_property
    def _pieces(self) -> tuple["scipy.spatial.KDTree", Array]:
        """A tree of the middles of short pieces, and the segment of each."""
        length = norms(self.end - self.start)
        cuts = np.ceil(length / (length.sum() / max(PIECES, 3 * len(length)) or 1)).astype(int).clip(min=1)
        segment = np.repeat(np.arange(len(cuts)), cuts)
        along = (np.arange(len(segment)) - (np.cumsum(cuts) - cuts)[segment] + 0.5) / cuts[segment]
        return _tree(self.start[segment] + along[:, None] * (self.end - self.start)[segment]), segment

    def nearest(self, places: Array) -> Nearest:
        (offset, segment), inside = self._closest(places), False
        if self.area is not None:
            import shapely

            inside = shapely.contains_xy(self.area, *places.T)
        return Nearest.at(offset, self.copy[segment] + 1, self.centres[self.copy[segment]], inside)

    def _closest(self, places: Array) -> tuple[Array, Array]:
        if len(self.start) <= CANDIDATES:
            tried = np.broadcast_to(np.arange(len(self.start)), (len(places), len(self.start)))
        else:
            tree, segment = self._pieces
            points_only = np.array_equal(self.start, self.end)
            tried = segment[tree.query(places, [1] if points_only else CANDIDATES)[1]]
        span, offset = self.end[tried] - self.start[tried], self.start[tried] - places[:, None]
        along = -dot(offset, span) / np.maximum(dot(span, span), np.finfo(float).tiny)
        offset += along.clip(0, 1)[..., None] * span
        best = np.arange(len(places)), dot(offset, offset).argmin(axis=1)
        return offset[best], tried[best]


class Faces:
    """Those between a label and the background, in an image (x, y[, z]). The image's own border is no edge."""

    def __init__(self, labels: Array, voxel: Array, origin: Array) -> None:
        filled, faces, owners = labels > 0, [], []
        for axis, step in enumerate(np.eye(labels.ndim, dtype=int)):
            before = np.argwhere(np.diff(filled, axis=axis))
            faces.append(origin + (before + step / 2) * voxel)
            owners.append(np.maximum(labels[tuple(before.T)], labels[tuple((before + step).T)]))
        if not any(map(len, faces)):
            raise UnsuitableData("Seen along z, this mask has no edge, and these tracks have no z.")
        self._labels, self._voxel, self._origin = labels, voxel, origin
        self._tree, self._owner = _tree(np.concatenate(faces)), np.concatenate(owners)
        self._centres = _label_centres(labels) * voxel + origin

    def nearest(self, places: Array) -> Nearest:
        pixel = np.rint((places - self._origin) / self._voxel).clip(0, np.array(self._labels.shape) - 1).astype(int)
        label = self._labels[tuple(pixel.T)]
        distance, near = self._tree.query(places, [*range(1, min(CANDIDATES, self._tree.n) + 1)])
        copy = np.where(label > 0, label, self._owner[near[:, 0]])
        # One face alone would give the direction of the pixels' staircase. Those of another edge must not count.
        offsets = self._tree.data[near] - places[:, None]
        same_edge = norms(offsets - offsets[:, :1]) <= CANDIDATES * self._voxel.max()
        found = Nearest.at((offsets * same_edge[..., None]).sum(axis=1), copy, self._centres[copy], label > 0)
        return found._replace(distance=np.where(label > 0, -1, 1) * distance[:, 0])


def nearest_moving(
    targets: Array, target_frame: Array, target_cell: Array, places: Array, frame: Array, cell: Array | None
) -> Nearest:
    """To the `targets` of each place's own frame, other than the place's own `cell`."""
    found, frames = Nearest.absent(*places.shape), np.intersect1d(frame, target_frame)

    def by_frame(times: Array) -> list[Array]:
        order = np.argsort(times, kind="stable")
        low, high = (np.searchsorted(times[order], frames, side) for side in ("left", "right"))
        return [order[first:stop] for first, stop in zip(low, high, strict=True)]

    which = np.full(len(places), -1)
    for rows, own in zip(by_frame(frame), by_frame(target_frame), strict=True):
        two = np.append(own, -1)[_tree(targets[own]).query(places[rows], 2)[1]]
        which[rows] = two[:, 0] if cell is None else np.where(target_cell[two[:, 0]] == cell[rows], *two.T[::-1])
    rows = np.flatnonzero(which >= 0)
    found.put(rows, Nearest.at(targets[which[rows]] - places[rows], target_cell[which[rows]], targets[which[rows]]))
    return found


def facing(vectors: Array, towards: Array) -> Array:
    """The components along the unit vectors `towards`, a quarter turn on from +x to +y, and in 3-D along the third.

    Where `towards` is the z axis, the second is +x.
    """
    level, across = norms(towards[:, :2]), np.zeros_like(towards)
    across[:, 0], across[:, 1] = np.where(level == 0, [[1], [0]], ratio(towards[:, 1::-1].T * [[-1], [1]], level))
    axes = [towards, across, *([np.cross(towards, across)] if towards.shape[1] == 3 else [])]
    return np.column_stack([dot(vectors, axis) for axis in axes])


def _label_centres(labels: Array) -> Array:
    """By label, in pixels."""
    centres = np.full((int(labels.max()) + 1, labels.ndim), np.nan)
    for label, box in enumerate(scipy.ndimage.find_objects(labels), 1):
        if box is not None:
            centres[label] = np.add(scipy.ndimage.center_of_mass(labels[box] == label), [side.start for side in box])
    return centres


def _tree(points: Array) -> "scipy.spatial.KDTree":
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
