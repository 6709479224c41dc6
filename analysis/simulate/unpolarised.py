"""Cells without a front or rear, whose outlines wobble as they walk, and a segmentation that errs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from .. import LAB_SHAPE_COLUMNS, Array, Tracks
from ..numerics import shape_variables
from ..surfaces import Acquisition, Collection, Mask
from ..unit_names import PIXEL
from .planted import fluctuations

NODES = 48
# The root mean square and the memory, in frames, of the deformations with m = 0, 2 and 3.
SIZE, ELONGATION, THREE_SIDED = (0.08, 10), (0.2, 6), (0.08, 4)
STEP_MEMORY = 1.5
_TURNS = np.exp(2j * np.pi * np.arange(NODES) / NODES)


@dataclass(frozen=True, kw_only=True)
class Wobble:
    """Lengths are in pixels.

    Attributes
    ----------
    speed : the SD of a step along each axis, in the typical cell.
    along : how much wider steps spread along the long axis, and narrower across it.
    lead : by how many frames the shape that does so comes before the step.
    narrow_end : the mean step towards the narrow end, over `speed`.
    spin : the turn of the long axis, in radians per frame.
    noise : the SD of the segmentation's error along the outline. It is larger at the cell's far ends.
    blobs : the share of frames in which one end gains or loses a lobe.
    lasting : the mean number of frames for which a lobe stays, and the memory of the noise if that is over 1.
    growing : lobes grow over their whole time and vanish at once, as when a neighbour nears and is then told apart.
    divisions : the share of frames in which a cell loses one half for good, and its track goes on with the other.
    slow : if not 0, the memory in frames of a second part of the elongation, as large as the first.
    aligned : an elongation along x that all cells share, in units of its fluctuation.
    """

    frames: int = 40
    radius: float = 9.0
    speed: float = 1.0
    along: float = 0.0
    lead: int = 0
    narrow_end: float = 0.0
    spin: float = 0.0
    noise: float = 0.7
    blobs: float = 0.05
    lasting: float = 1.0
    growing: bool = False
    divisions: float = 0.0
    slow: float = 0.0
    aligned: float = 0.0
    drift: float = 0.0

    def radii(self, seed: int, cells: int) -> tuple[Array, Array]:
        """Each cell's centre as x + iy (cells, frames), and its segmented radius (cells, frames, `NODES`)."""
        rng, margin = np.random.default_rng(seed), abs(self.lead)
        span, shown = self.frames + 1 + 2 * margin, slice(margin, margin + self.frames)

        def wander(memory: float) -> Array:
            return fluctuations(np.full(2 * cells, memory), span, rng).view(complex).T / np.sqrt(2)

        size, long, sided, step = map(wander, (SIZE[1], ELONGATION[1], THREE_SIDED[1], STEP_MEMORY))
        long = (long + wander(self.slow)) / np.sqrt(2) if self.slow else long
        long = long * np.exp(2j * self.spin * np.arange(span)) + self.aligned
        axis, narrow = (
            (own + np.roll(own, -1, axis=1)) / 2 for own in (np.roll(long, self.lead, axis=1), sided * long.conj())
        )
        step = np.sqrt(2) * (step + self.along * axis * step.conj()) + self.narrow_end * narrow
        step = (self.speed * rng.lognormal(0, 0.3, (cells, 1)) * step + self.drift)[:, shown]
        bulge = ELONGATION[0] * long[:, shown, None] / _TURNS**2 + THREE_SIDED[0] * sided[:, shown, None] / _TURNS**3
        relative = np.exp(bulge.real)
        waves = np.fft.irfft(rng.normal(size=(cells, self.frames, 14)).view(complex), NODES)
        end = np.exp(0.5j * np.angle(long[:, shown])) * rng.choice([-1, 1], step.shape)
        lobe = (rng.random(step.shape) < self.blobs) * rng.choice([-0.3, 0.5], step.shape)
        if self.lasting > 1:
            waves = self._lasting_noise(waves)
            lobe, end = self._lasting_lobes(lobe, end, rng)
        errors = self.noise * relative**3 * waves / waves.std()
        errors += self.radius * lobe[..., None] * np.exp(6 * ((_TURNS / end[..., None]).real - 1))
        radii = self.radius * relative * np.exp(np.sqrt(2) * SIZE[0] * size.real[:, shown, None]) + errors
        if self.divisions:
            halved = rng.random(step.shape) < self.divisions
            step = step + halved * end * self.radius / 2
            regrowth = scipy.signal.lfilter([0, -np.log(2) / 2], [1, -np.exp(-self.divisions * 2)], halved)
            radii *= np.exp(regrowth - regrowth.mean())[..., None]
        start = 100 * self.radius * rng.random((cells, 2)).view(complex)
        return start + step.cumsum(axis=1) - step, radii.clip(self.radius / 4)

    def _lasting_noise(self, waves: Array) -> Array:
        kept = np.exp(-1 / self.lasting)
        for frame in range(1, self.frames):
            waves[:, frame] = kept * waves[:, frame - 1] + np.sqrt(1 - kept**2) * waves[:, frame]
        return waves

    def _lasting_lobes(self, lobe: Array, end: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each lobe stays where it appeared, until its time is up or the next appears."""
        cell, frame = np.indices(lobe.shape)
        born = np.maximum.accumulate(np.where(lobe != 0, frame, 0), axis=1)
        age = (frame - born + 1) / rng.geometric(1 / self.lasting, lobe.shape)[cell, born]
        return lobe[cell, born] * (age <= 1) * (age if self.growing else 1), end[cell, born]

    def masks(self, seed: int, cells: int) -> Tracks:
        """Drawn on pixels, and measured as label images are."""
        collection, (centres, radii) = Collection("label images"), self.radii(seed, cells)
        for (cell, frame), centre in np.ndenumerate(centres):
            own = radii[cell, frame]
            sides = np.arange(-(reach := int(own.max()) + 2), reach + 1)
            corner = np.array([round(centre.imag), round(centre.real)]) - reach
            pixels = sides + 1j * sides[:, None] + np.round(centre) - centre
            inside = np.abs(pixels) < np.interp(np.angle(pixels), np.angle(_TURNS), own, period=2 * np.pi)
            centroid = np.array([centre + pixels[inside].mean()]).view(float)
            collection.add(str(cell + 1), frame, "", Mask(inside, corner, np.ones(2), cut=False).boundary, centroid)
        return collection.tracks(Acquisition(polarity="never"), PIXEL)

    def outlines(self, seed: int, cells: int) -> Tracks:
        """Measured all at once, which is far quicker. Positions are the centroids of the outlines."""
        centres, radii = self.radii(seed, cells)
        points = (centres[..., None] + radii * _TURNS).reshape(-1, NODES)
        lengths = np.abs(np.roll(points, -1, axis=1) - np.roll(points, 1, axis=1)) / 2
        centroid = np.average(points, axis=1, weights=lengths)
        shape = shape_variables(np.stack([points.real, points.imag], axis=-1), lengths)
        cell, frame = np.indices(centres.shape).reshape(2, -1)
        area = np.pi * np.mean(radii**2, axis=-1).ravel()
        table = pd.DataFrame({"cell": cell + 1, "frame": frame, "x": centroid.real, "y": centroid.imag, "area": area})
        return Tracks.from_table(
            table.assign(**dict(zip(LAB_SHAPE_COLUMNS[2], shape.T, strict=True))), length_unit=PIXEL
        )
