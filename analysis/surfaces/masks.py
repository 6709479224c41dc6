"""From one frame of labels to each cell's boundary."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
import skimage

from .. import Array, InputError
from .boundary import IN_PIECES, LARGEST_PIECE, Boundary, Unusable, kernels, smooth_outline, smooth_surface

MOST_LABELS = 20_000  # in one frame
LARGEST_BOX = 2**25  # voxels in the box round one cell
# Smaller masks would be reshaped by the smoothing.
FEWEST_VOXELS, THINNEST = {2: 50, 3: 200}, 3


@dataclass(frozen=True, eq=False)
class Mask:
    """One label in one frame, cropped. Points are (x, y[, z]) times `spacing`, from the first voxel's centre."""

    inside: Array
    corner: Array
    spacing: Array
    cut: bool

    def boundary(self) -> Boundary:
        """The smoothed boundary of the largest piece, without its holes."""
        if self.cut:
            raise Unusable("cell cut by the image border")
        if self.inside.size > LARGEST_BOX:
            raise Unusable("cell too large to mesh")
        if self.inside.ndim == 2:
            contour, largest, total = kernels().trace(np.ascontiguousarray(self.inside))
            self._check(largest, total)
            return Boundary(smooth_outline(self._placed(contour)))
        pieces, _ = scipy.ndimage.label(np.pad(self.inside, 1))
        sizes = np.bincount(pieces.ravel())[1:]
        self._check(sizes.max(), sizes.sum())
        around, _ = scipy.ndimage.label(pieces != sizes.argmax() + 1)
        vertices, faces = skimage.measure.marching_cubes(around != around.flat[0], 0.5)[:2]
        return Boundary(smooth_surface(self._placed(vertices - 1), faces), faces)

    def _check(self, largest: int, total: int) -> None:
        if largest < LARGEST_PIECE * total:
            raise Unusable(IN_PIECES)
        if largest < FEWEST_VOXELS[self.inside.ndim] or min(self.inside.shape) < THINNEST:
            raise Unusable("cell too small or thin for a shape")

    def _placed(self, indices: Array) -> Array:
        return (indices + self.corner)[:, ::-1] * self.spacing


class Region(NamedTuple):
    label: int
    centroid: Array
    radius: float  # of the disc or ball of the same size
    mask: Mask


def regions_in(image: Array, spacing: Array, place: str) -> Iterator[Region]:
    """Each label of a frame (Y, X) or (Z, Y, X); 0 is the background."""
    # Runs of one value along x are far fewer than voxels, and give every box, size and centroid.
    flat, dimensions = image.ravel(), image.ndim
    changes = np.ones(flat.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:-1])
    changes[:: image.shape[-1]] = True
    edges = np.flatnonzero(changes)
    runs = np.flatnonzero(flat[edges[:-1]])
    labels = np.unique(values := flat[edges[runs]])
    if len(labels) > MOST_LABELS or not (np.isfinite(labels) & (labels > 0) & (labels == np.round(labels))).all():
        raise InputError(
            f"{place} is not a label image. It must hold 0 for the background, and one positive whole number for each "
            f"tracked cell (at most {MOST_LABELS:,} in a frame)."
        )
    order = np.argsort(values, kind="stable")
    runs, starts = runs[order], np.searchsorted(values[order], labels)
    first, last = (np.column_stack(np.unravel_index(at, image.shape)) for at in (edges[runs], edges[runs + 1] - 1))
    lengths = (edges[runs + 1] - edges[runs])[:, None]
    low, high = np.minimum.reduceat(first, starts), np.maximum.reduceat(last, starts) + 1
    sizes = np.add.reduceat(lengths, starts)
    centroids = (np.add.reduceat(lengths * (first + last), starts) / (2 * sizes))[:, ::-1] * spacing
    radii = (sizes[:, 0] * spacing.prod() / (np.pi * (dimensions + 1) / 3)) ** (1 / dimensions)
    cut = ((low == 0) | (high == image.shape)).any(axis=1).tolist()
    for n, (label, *ends) in enumerate(zip(labels.tolist(), low.tolist(), high.tolist(), strict=True)):
        mask = Mask(image[tuple(map(slice, *ends))] == label, low[n], spacing, cut[n])
        yield Region(int(label), centroids[n], radii[n], mask)
