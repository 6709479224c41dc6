"""From one frame of labels to each cell's boundary."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy
import skimage

from .. import Array, InputError
from .boundary import IN_PIECES, LARGEST_PIECE, Boundary, Unusable, smooth_outline, smooth_surface

MOST_LABELS = 20_000  # in one frame
LARGEST_BOX = 2**25  # voxels in the box round one cell
# Smaller masks would be reshaped by the smoothing.
FEWEST_VOXELS, THINNEST = {2: 50, 3: 200}, 3


@dataclass(frozen=True, eq=False)
class Mask:
    """One label in one frame, cropped. Points are (x, y[, z]) times `spacing`, from the first voxel's centre."""

    label: int
    inside: Array
    corner: Array
    spacing: Array
    cut: bool

    def centroid(self) -> Array:
        return (np.mean(np.nonzero(self.inside), axis=1) + self.corner)[::-1] * self.spacing

    def radius(self) -> float:
        """Of the disc or ball of the same size."""
        dimensions = self.inside.ndim
        return (self.inside.sum() * self.spacing.prod() / (np.pi * (dimensions + 1) / 3)) ** (1 / dimensions)

    def boundary(self) -> Boundary:
        """The smoothed boundary of the largest piece, without its holes."""
        if self.cut:
            raise Unusable("cell cut by the image border")
        if self.inside.size > LARGEST_BOX:
            raise Unusable("cell too large to mesh")
        pieces, _ = scipy.ndimage.label(np.pad(self.inside, 1))
        sizes = np.bincount(pieces.ravel())[1:]
        if sizes.max() < LARGEST_PIECE * sizes.sum():
            raise Unusable(IN_PIECES)
        if sizes.max() < FEWEST_VOXELS[pieces.ndim] or min(self.inside.shape) < THINNEST:
            raise Unusable("cell too small or thin for a shape")
        around, _ = scipy.ndimage.label(pieces != sizes.argmax() + 1)
        solid = around != around.flat[0]
        if solid.ndim == 2:
            contour = max(skimage.measure.find_contours(solid, 0.5), key=len)[:-1]
            return Boundary(self._placed(smooth_outline(contour)))
        vertices, faces = skimage.measure.marching_cubes(solid, 0.5)[:2]
        return Boundary(smooth_surface(self._placed(vertices), faces), faces)

    def _placed(self, padded_indices: Array) -> Array:
        return (padded_indices + (self.corner - 1.0))[:, ::-1] * self.spacing


def masks_in(image: Array, spacing: Array, place: str) -> Iterator[Mask]:
    """Each label of a frame (Y, X) or (Z, Y, X); 0 is the background."""
    occupied = image != 0
    values = image[occupied]
    labels = np.unique(values)
    if len(labels) > MOST_LABELS or not (np.isfinite(labels) & (labels > 0) & (labels == np.round(labels))).all():
        raise InputError(
            f"{place} is not a label image. It must hold 0 for the background, and one positive whole number for each "
            f"tracked cell (at most {MOST_LABELS:,} in a frame)."
        )
    numbered = np.zeros(image.shape, np.uint16)
    numbered[occupied] = np.searchsorted(labels, values) + 1
    for number, box in enumerate(scipy.ndimage.find_objects(numbered)):
        cut = any(side.start == 0 or side.stop == size for side, size in zip(box, image.shape, strict=True))
        corner = np.array([side.start for side in box])
        yield Mask(int(labels[number]), numbered[box] == number + 1, corner, spacing, cut)
